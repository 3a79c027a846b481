"""`rki-assets status`. It reads records and never the warehouse, so it never waits for a run."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from itertools import groupby
from pathlib import Path

from rki_assets import days
from rki_assets.infections import records
from rki_assets.infections.records import Record
from rki_assets.publishing.edition import read_edition
from rki_assets.storage.folder import DataFolder


def status(folder: DataFolder) -> str:
    known = list(records.each(folder))
    if not known:
        return f"Nothing is loaded in {folder.root}. Start with `rki-assets run`."
    edition = read_edition(folder.published)
    accepted = {record.day: record.accepted for record in known if record.accepted}
    waiting = [day for day, receipt in accepted.items() if not (edition and edition.holds(receipt))]
    compared = {
        record.day: record.official.equal(record.accepted.figures)
        for record in known
        if record.accepted and record.official
    }
    tried = {record.day for record in known if record.accepted or record.problem}
    groups = {
        "Loaded": list(accepted),
        "  not in published/ until a run finishes": waiting,
        "  equal to RKI's totals": [day for day, equal in compared.items() if equal],
        "  different from RKI's totals": [day for day, equal in compared.items() if not equal],
        "  accepted although implausible": [d for d, r in accepted.items() if r.implausible],
        "  pruned": [day for day in accepted if not folder.bronze_file(day).exists()],
        "Not tried": [day for day in days.between(known[0].day, known[-1].day) if day not in tried],
    }
    simulated = any(receipt.simulated for receipt in accepted.values())
    return "\n".join(
        [
            f"Data folder: {folder.root}{' (SIMULATED data)' if simulated else ''}",
            f"Published: version {edition.version}, up to {max(edition.rows)}"
            if edition
            else "Published: nothing yet",
            *(
                f"{name}: {len(found)} ({day_ranges(found)})"
                for name, found in groups.items()
                if found
            ),
            *_problems(known),
            *_disk(folder),
        ]
    )


def day_ranges(some_days: Iterable[date]) -> str:
    runs = groupby(enumerate(sorted(some_days)), lambda pair: pair[1].toordinal() - pair[0])
    spans = ([day for _, day in run] for _, run in runs)
    return ", ".join(f"{span[0]} to {span[-1]}" if span[1:] else str(span[0]) for span in spans)


def _problems(known: list[Record]) -> Iterator[str]:
    for kind in ("missing", "unreachable", "refused"):
        by_reason: dict[str, list[date]] = {}
        for record in known:
            if record.problem and record.problem.kind == kind:
                stays = "The version loaded before stays. " if record.accepted else ""
                reason = record.problem.reason.replace(str(record.day), "that day")
                by_reason.setdefault(stays + reason, []).append(record.day)
        if by_reason:
            yield f"{kind.capitalize()}: {sum(map(len, by_reason.values()))}"
            yield from (f"  {day_ranges(found)}: {reason}" for reason, found in by_reason.items())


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
