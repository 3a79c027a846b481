"""`rki-assets status`. It never waits for a run."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from rki_assets import days
from rki_assets.days import day_ranges
from rki_assets.errors import PlainError
from rki_assets.infections.ledger import Ledger
from rki_assets.infections.raw import fetch_log
from rki_assets.infections.raw.fetch_log import Record
from rki_assets.infections.status import state_of, troubles
from rki_assets.settings import Settings
from rki_assets.storage.edition import fingerprint_of, read_edition
from rki_assets.storage.folder import DataFolder
from rki_assets.warehouse.glance import RUN_IS_WRITING, Glance, glance

if TYPE_CHECKING:
    from rki_assets.series.status import SeriesStatus


def status(settings: Settings) -> str:
    folder = settings.folder
    seen, logs = glance(folder), list(fetch_log.each(folder))
    known, loads = seen.ledger, seen.ledger.loads
    tried = {*loads, *known.rejections, *(record.day for record in logs)}
    statuses = _statuses(settings, seen)
    if not (tried or statuses or seen.caveat):
        return f"Nothing is loaded in {folder.root}. Start with `rki-assets run`."
    edition = read_edition(folder.published)
    published = edition.rows if edition else {}
    groups = {
        "Loaded": list(loads),
        "  not in published/ until a run finishes": [
            day
            for day, load in loads.items()
            if published.get(str(day)) != fingerprint_of(load.stats.figures.fingerprint)
        ],
        "  equal to RKI's totals": [d for d, load in loads.items() if known.agrees(load.stats)],
        "  different from RKI's totals": [
            d for d, load in loads.items() if known.agrees(load.stats) is False
        ],
        "  accepted although implausible": [d for d, load in loads.items() if load.overridden],
        "  pruned": [day for day in loads if not folder.bronze_file(day).exists()],
        "Fetched, and still to do": fetch_log.unjudged(folder, known),
        "Not tried": [d for d in days.between(min(tried), max(tried)) if d not in tried]
        if tried
        else [],
    }
    lines = [f"Data folder: {folder.root}{' (SIMULATED data)' if seen.simulated else ''}"]
    if seen.caveat:
        lines.append(f"{seen.caveat} This is the state last published.")
    up_to = f", up to {max(published)}" if published else ""
    lines.append(
        f"Published: version {edition.version}{up_to}" if edition else "Published: nothing yet"
    )
    if tried:
        lines.append(f"Case file: {state_of(known, logs)}")
    lines += [
        f"{name}: {len(found)} ({day_ranges(found)})" for name, found in groups.items() if found
    ]
    if loads and not seen.simulated and days.has_ended(max(loads)):
        lines.append(f"No publication after {max(loads)} is loaded. RKI is ending the daily file.")
    return "\n".join([*lines, *_problems(known, logs), *_series(statuses), *_disk(folder)])


def status_as_json(settings: Settings) -> str:
    folder = settings.folder
    seen, edition = glance(folder), read_edition(folder.published)
    newest = max(seen.ledger.loads, default=None)
    logs = list(fetch_log.each(folder))
    answer = {
        "data_folder": folder.root,
        "simulated": bool(seen.simulated),
        "caveat": seen.caveat,
        "published_version": edition.version if edition else None,
        "infections": {
            "state": state_of(seen.ledger, logs),
            "loaded": len(seen.ledger.loads),
            "first_publication": min(seen.ledger.loads, default=None),
            "last_publication": newest,
            "has_ended": bool(newest and days.has_ended(newest) and not seen.simulated),
            "problems": [
                {"publication_date": day, "status": kind, "reason": reason}
                for day, (kind, reason) in sorted(troubles(seen.ledger, logs).items())
            ],
        },
        "series": [asdict(one) for one in _statuses(settings, seen)],
        "bytes": _sizes(folder),
    }
    return json.dumps(answer, indent=2, ensure_ascii=False, default=str)


def check_sources(settings: Settings, ignored: Collection[str]) -> None:
    """Raises what a monitor should report. A source that has ended is in order."""
    folder = settings.folder
    seen = glance(folder)
    if seen.caveat not in (None, RUN_IS_WRITING):
        raise PlainError(seen.caveat)
    states = {one.series: one.state for one in _statuses(settings, seen)}
    # Many folders hold the series alone.
    if (state := state_of(seen.ledger, list(fetch_log.each(folder)))) != "empty":
        states["infections"] = state
    if not states:
        raise PlainError(f"Nothing is loaded in {folder.root}.")
    if unknown := sorted(set(ignored) - {*states, "infections"}):
        raise PlainError(f"There is no source {unknown[0]}. There are: {', '.join(states)}.")
    if bad := [
        f"{name} is {state}"
        for name, state in states.items()
        if state in ("failing", "late", "empty") and name not in ignored
    ]:
        raise PlainError(f"{', '.join(bad)}.")


def _statuses(settings: Settings, seen: Glance) -> "list[SeriesStatus]":
    # Declaring the series takes pandas, which is spared where there are none.
    looks = settings.folder.root.glob("raw/*/last-look.json")
    if not (seen.series or settings.own_series or any(looks)):
        return []
    from rki_assets.series.status import statuses

    return statuses(settings, seen.series)


def _series(statuses: "list[SeriesStatus]") -> Iterator[str]:
    if statuses:
        from rki_assets.series.status import status_table

        yield status_table(statuses)
        for one in statuses:
            ended = ", ".join(one.ended_indicators)
            notes = one.problem, one.new_normal, ended and f"No longer in the file: {ended}."
            yield from (f"  {one.series}: {said}" for said in notes if said)


def _problems(known: Ledger, logs: list[Record]) -> Iterator[str]:
    found = troubles(known, logs)
    for kind in ("missing", "unreachable", "refused", "failed"):
        by_reason: dict[str, list[date]] = {}
        for day, (its_kind, reason) in sorted(found.items()):
            if its_kind == kind:
                by_reason.setdefault(reason.replace(str(day), "that day"), []).append(day)
        if by_reason:
            yield f"{kind.capitalize()}: {sum(map(len, by_reason.values()))}"
            yield from (f"  {day_ranges(some)}: {reason}" for reason, some in by_reason.items())


def _sizes(folder: DataFolder) -> dict[str, int]:
    return {path.name: _size(path) for path in sorted(folder.root.glob("[!.]*"))}


def _disk(folder: DataFolder) -> Iterator[str]:
    sizes = _sizes(folder)
    yield f"Disk: {megabytes(sum(sizes.values()))}"
    yield from (f"  {name:20}{megabytes(size):>12}" for name, size in sizes.items() if size > 5e4)


def _size(path: Path) -> int:
    # A run may be swapping files at this moment.
    with suppress(FileNotFoundError):
        return sum(map(_size, path.iterdir())) if path.is_dir() else path.stat().st_size
    return 0


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
