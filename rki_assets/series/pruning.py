"""Removes the raw and bronze files of a series' older versions, where nothing is lost by it.

A version's files go only if its values are in history and published, and its source still has it.
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import NamedTuple

import numpy as np

from rki_assets.errors import PlainError
from rki_assets.series.bronze import parquet
from rki_assets.series.bronze.parquet import GONE, Manifest, ParsedFile
from rki_assets.series.declaration import Series
from rki_assets.series.raw.origins import Origin
from rki_assets.series.raw.shelf import Shelf
from rki_assets.series.silver import shared_tables, sweep
from rki_assets.series.silver.contents import Contents
from rki_assets.series.silver.history import Rewrite
from rki_assets.series.silver.sequence import LOOK_AHEAD
from rki_assets.series.silver.shared_tables import HISTORY, TriedVersion
from rki_assets.storage import builds
from rki_assets.storage.builds import Slice
from rki_assets.storage.database import Database
from rki_assets.storage.edition import standing_edition
from rki_assets.storage.staging import lock

ALWAYS_KEPT = LOOK_AHEAD + 1
"""The newest version, and those that are judged again if it is replaced."""


class PrunedVersion(NamedTuple):
    series: str
    day: date
    freed_bytes: int


def prune(
    series: Series, shelf: Shelf, database: Database, origin: Origin, keep: int
) -> list[PrunedVersion]:
    """Keeps the files of the newest `keep` versions. Raises if the source cannot be asked."""
    folder, db = shelf.folder, database.connection
    manifest, edition = parquet.manifest(folder, series.name), standing_edition(folder)
    verdicts = shared_tables.verdicts(db, series.name)
    older = [verdicts[day] for day in sorted(verdicts)[: -max(keep, ALWAYS_KEPT)]]
    older = [one for one in older if _is_plainly_loaded(one, manifest)]
    if not (older and edition) or sweep.stale_days(db, series, manifest):
        return []
    if edition.series.get(series.name) != shared_tables.version_counts(db)[series.name]:
        return []
    look = shelf.last_look()
    stamps = origin.listing(series, look.search if look else None).stamps
    pruned = []
    with lock(folder.root, f"raw-{series.name}"):
        entries = shelf.entries()
        for version in _held_by_history(series, shelf, database, older, manifest):
            day = version.publication_date
            entry = entries[day][-1] if day in entries else None
            if not entry or (entry.stamp, entry.sha256) != (stamps.get(day), version.sha256):
                continue
            # The log goes first, so that no run takes the files for lost and fetches them again.
            shelf.log(entry.model_copy(update={"is_pruned": True}))
            paths = [shelf.file_of(entry), parquet.path(folder, series.name, day, entry.sha256)]
            freed = 0
            for path in filter(None, paths):
                freed += path.stat().st_size
                path.unlink()
            pruned.append(PrunedVersion(series.name, day, freed))
    if pruned:
        _note_as_gone(series, shelf, database, manifest, [one.day for one in pruned])
    return pruned


def _is_plainly_loaded(version: TriedVersion, manifest: Manifest) -> bool:
    """A day with a refused, replaced or accepted file keeps all, as its verdict may be undone."""
    files = manifest.get(version.publication_date, [])
    return (
        version.is_loaded
        and not (version.accepted_implausible or version.failed_check or version.ended)
        and [(file.sha256, file.problem) for file in files] == [(version.sha256, None)]
    )


def _held_by_history(
    series: Series,
    shelf: Shelf,
    database: Database,
    versions: list[TriedVersion],
    manifest: Manifest,
) -> Iterator[TriedVersion]:
    """Those whose bronze file gives just the values that history has for its day."""
    known = shared_tables.indicators(database.connection, series.name)
    first = versions[0].publication_date
    history = Rewrite(database.connection, list(known), first, weekly=series.period == "week")
    contents = Contents(series, shelf.folder, history, known)
    for version in versions:
        with suppress(PlainError):
            read = contents.of_file(manifest[version.publication_date][0], None).values
            stored = history.stored(version.publication_date)
            places, is_there = stored.find(read.keys)
            # History also has what has left a moving window.
            is_all = series.is_moving_window or len(stored.keys) == len(read.keys)
            if is_all and is_there.all() and np.array_equal(stored.values[places], read.values):
                yield version


def _note_as_gone(
    series: Series, shelf: Shelf, database: Database, manifest: Manifest, days: list[date]
) -> None:
    """The next run would note the same, but only after judging all these versions again."""
    same = {"day", "sha256", "simulated", "override_asked", "code_version"}
    gone = {
        day: [ParsedFile(**manifest[day][0].model_dump(include=same), problem=GONE)] for day in days
    }
    staging = database.locked_staging() / f"{series.name}.pruned"
    staging.mkdir(exist_ok=True)
    parquet.keep(shelf.folder, parquet.ParsedFiles(series.name, manifest | gone, staging))
    with database.transaction() as db:
        noted = builds.read(db, HISTORY.name, series.name)
        renewed = {
            at: sweep.build_of(series, gone[at.day], noted[at].output_digest)
            for at in (Slice(series.name, day) for day in days)
        }
        builds.note(db, HISTORY.name, renewed)
