"""Finds the versions that a shelf lacks, downloads them, and keeps them."""

import gzip
import hashlib
from dataclasses import dataclass
from datetime import date
from io import BytesIO
from pathlib import Path

from rki_assets.errors import PlainError
from rki_assets.series.declaration import Series
from rki_assets.series.raw.origins import Origin, Served
from rki_assets.series.raw.shelf import Entry, Look, Shelf
from rki_assets.series.silver.sequence import LOOK_AHEAD
from rki_assets.sources.progress import progress_bar
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.realness import SIMULATED, refuse_a_mix
from rki_assets.storage.staging import lock, move_into_place
from rki_assets.tabular.unpack import archive_kind


@dataclass(frozen=True)
class Downloads:
    """Raw's output: log entries, whose files lie in a staging folder."""

    series: str
    entries: list[Entry]
    staging: Path


def look(
    series: Series, shelf: Shelf, origin: Origin, since: date | None = None, force: bool = False
) -> dict[date, str]:
    """The versions to fetch, with their stamps."""
    series.refuse_if_faulty()
    last = shelf.last_look()
    stamps, search = origin.listing(series, last.search if last else None)
    shelf.note(Look(newest_offered=max(stamps), search=search))
    held = {day: entries[-1] for day, entries in shelf.entries().items()}
    if since is None and origin.is_remote and series.first_load_days:
        start = date.fromordinal(max(stamps).toordinal() - series.first_load_days + 1)
        since = min([start, *held])
    known = {
        day: one.stamp
        for day, one in held.items()
        if one.problem or one.is_pruned or shelf.file_of(one)
    }
    wanted = {
        day
        for day, stamp in stamps.items()
        if day >= (since or date.min) and (force or known.get(day) != stamp)
    }
    if wanted:
        # The versions that these cause to be judged again need their files back, if pruned.
        earlier = sorted(day for day in held if day < min(wanted))
        unaffected = set(earlier[:-LOOK_AHEAD])
        wanted |= {day for day in held.keys() & stamps.keys() - unaffected if held[day].is_pruned}
    return {day: stamps[day] for day in sorted(wanted)}


def fetch(
    series: Series,
    shelf: Shelf,
    origin: Origin | None,
    staging: Path,
    holds_simulated: bool | None,
    since: date | None = None,
    force: bool = False,
) -> Downloads:
    """Notes a source that fails, and raises its error."""
    downloads = Downloads(series.name, [], staging / series.name)
    downloads.staging.mkdir(exist_ok=True)
    try:
        series.refuse_if_faulty()
        if origin and origin.has(series) and (wanted := look(series, shelf, origin, since, force)):
            served = origin.files(series, wanted, downloads.staging)
            title = f"Fetching {series.name}"
            for one in progress_bar(iterable=served, desc=title, total=len(wanted), unit=" files"):
                entry = _entry(series, origin, one, wanted[one.day])
                downloads.entries.append(_stage(entry, one, downloads.staging))
        refuse_a_mix(holds_simulated, *(entry.simulated for entry in downloads.entries))
    except PlainError as error:
        # A stand-in's name may be a guess, which must leave no folder behind.
        if not series.fault or shelf.path.exists():
            shelf.note(Look(problem=str(error)))
        raise
    return downloads


def keep(folder: DataFolder, downloads: Downloads) -> None:
    shelf = Shelf(folder, downloads.series)
    with lock(folder.root, f"raw-{shelf.series}"):
        for entry in downloads.entries:
            if entry.file:
                move_into_place(downloads.staging / entry.file, shelf.path / entry.file)
            shelf.log(entry)


def _entry(series: Series, origin: Origin, served: Served, stamp: str) -> Entry:
    simulated = SIMULATED in served.name.lower()
    return Entry(
        publication_date=served.day,
        stamp=stamp,
        source=origin.describe(series),
        licence="CC0-1.0" if simulated else series.licence,
        simulated=simulated,
        problem=served.problem,
    )


def _stage(entry: Entry, served: Served, staging: Path) -> Entry:
    """Writes the file, with gzip unless it came packed, and adds it to the entry."""
    if served.problem:
        return entry
    content, sha256 = served.content, hashlib.sha256(served.content).hexdigest()
    name = f"{served.day}_{sha256[:12]}{''.join(Path(served.name).suffixes)}"
    kept = {"file": name, "sha256": sha256}
    if not archive_kind(BytesIO(content)):
        # Level 2 packs to a fifth. Level 6 packs to a seventh, and takes four times as long.
        content = gzip.compress(content, 2, mtime=0)
        kept |= {"file": f"{name}.gz", "gzip_sha256": hashlib.sha256(content).hexdigest()}
    (staging / kept["file"]).write_bytes(content)
    return entry.model_copy(update=kept)
