"""`rki-assets status`. It never waits for a run."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path

from rki_assets import days
from rki_assets.days import day_ranges
from rki_assets.infections import records
from rki_assets.infections.ledger import Ledger
from rki_assets.infections.records import Record
from rki_assets.storage.edition import fingerprint_of, read_edition
from rki_assets.storage.folder import DataFolder
from rki_assets.warehouse.glance import glance


def status(folder: DataFolder) -> str:
    seen, logs = glance(folder), list(records.each(folder))
    known, loads = seen.ledger, seen.ledger.loads
    tried = {*loads, *known.rejections, *(record.day for record in logs)}
    if not (tried or seen.caveat):
        return f"Nothing is loaded in {folder.root}. Start with `rki-assets run`."
    edition = read_edition(folder.published)
    published = edition.rows if edition else {}
    groups = {
        "Loaded": list(loads),
        "  not in published/ until a run finishes": [
            day
            for day, load in loads.items()
            if published.get(str(day)) != fingerprint_of(load.receipt.figures.fingerprint)
        ],
        "  equal to RKI's totals": [d for d, load in loads.items() if known.agrees(load.receipt)],
        "  different from RKI's totals": [
            d for d, load in loads.items() if known.agrees(load.receipt) is False
        ],
        "  accepted although implausible": [d for d, load in loads.items() if load.overridden],
        "  pruned": [day for day in loads if not folder.bronze_file(day).exists()],
        "Fetched, and still to do": records.unjudged(folder, known),
        "Not tried": [d for d in days.between(min(tried), max(tried)) if d not in tried]
        if tried
        else [],
    }
    simulated = any(load.receipt.simulated for load in loads.values())
    lines = [f"Data folder: {folder.root}{' (SIMULATED data)' if simulated else ''}"]
    if seen.caveat:
        lines.append(f"{seen.caveat} This is the state last published.")
    up_to = f", up to {max(published)}" if published else ""
    lines.append(
        f"Published: version {edition.version}{up_to}" if edition else "Published: nothing yet"
    )
    lines += [
        f"{name}: {len(found)} ({day_ranges(found)})" for name, found in groups.items() if found
    ]
    if loads and not simulated and days.has_ended(max(loads)):
        lines.append(f"No publication after {max(loads)} is loaded. RKI is ending the daily file.")
    return "\n".join([*lines, *_problems(known, logs), *_disk(folder)])


def _problems(known: Ledger, logs: list[Record]) -> Iterator[str]:
    found = {
        record.day: (str(record.absence.kind), record.absence.reason)
        for record in logs
        if record.absence and record.day not in known.loads
    }
    for day, rejection in known.rejections.items():
        stays = "The version loaded before stays. " if day in known.loads else ""
        found[day] = rejection.status, stays + (rejection.detail or rejection.reason)
    for kind in ("missing", "unreachable", "refused", "failed"):
        by_reason: dict[str, list[date]] = {}
        for day, (its_kind, reason) in sorted(found.items()):
            if its_kind == kind:
                by_reason.setdefault(reason.replace(str(day), "that day"), []).append(day)
        if by_reason:
            yield f"{kind.capitalize()}: {sum(map(len, by_reason.values()))}"
            yield from (f"  {day_ranges(some)}: {reason}" for reason, some in by_reason.items())


def _disk(folder: DataFolder) -> Iterator[str]:
    sizes = {
        path.name: _size(path) for path in sorted(folder.root.iterdir()) if path.name[0] != "."
    }
    yield f"Disk: {megabytes(sum(sizes.values()))}"
    yield from (f"  {name:20}{megabytes(size):>12}" for name, size in sizes.items() if size > 5e4)


def _size(path: Path) -> int:
    # A run may be swapping files at this moment.
    with suppress(FileNotFoundError):
        return sum(map(_size, path.iterdir())) if path.is_dir() else path.stat().st_size
    return 0


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
