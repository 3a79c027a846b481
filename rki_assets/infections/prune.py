"""Removes the raw and bronze files of older days, once history is proven to hold their rows."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import duckdb

from rki_assets.errors import PlainError
from rki_assets.infections import bronze, builds, history, records, warehouse
from rki_assets.infections.source import Source
from rki_assets.storage.database import Database
from rki_assets.storage.folder import DataFolder


@dataclass(frozen=True)
class Pruned:
    day: date
    verified: bool
    freed_bytes: int = 0


def prune(folder: DataFolder, database: Database, keep: int, source: Source) -> Iterator[Pruned]:
    """Keeps the files of the newest `keep` loaded days."""
    db = database.connection
    loaded = builds.loaded(db)
    for day in list(loaded)[: max(len(loaded) - keep, 0)]:
        if not folder.bronze_file(day).exists():
            continue
        try:
            file = bronze.read(folder, day)
            proven = file.receipt.sha256 == loaded[day] and history.holds_exactly(db, file)
        except (PlainError, duckdb.Error):
            proven = False
        if not proven:
            yield Pruned(day, verified=False)
            continue
        # Raw goes first, so that a prune that was killed still finds bronze and finishes the job.
        paths = [*_own_raw_files(folder, day, loaded[day], source), file.path]
        freed = sum(path.stat().st_size for path in paths)
        for path in paths:
            path.unlink()
        with suppress(OSError):
            file.path.parent.rmdir()
        yield Pruned(day, verified=True, freed_bytes=freed)
    warehouse.renew_bronze_view(folder, db)


def _own_raw_files(folder: DataFolder, day: date, sha256: str, source: Source) -> Iterator[Path]:
    """Refused and replaced versions stay, since history cannot give them back."""
    for file in records.read(folder, day).files:
        path = file.path(folder)
        is_a_source = file.origin == str(path) or source.holds(path)
        if file.sha256 == sha256 and path.exists() and not is_a_source:
            yield path
