"""Removes the raw and bronze files of older days, once history is proven to hold their rows."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from rki_assets.errors import PlainError
from rki_assets.infections import ledger
from rki_assets.infections.bronze import parquet
from rki_assets.infections.raw import fetching
from rki_assets.infections.raw.source import Source
from rki_assets.infections.silver import history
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
    loads = ledger.read(db).loads
    for day in list(loads)[: max(len(loads) - keep, 0)]:
        in_bronze, sha256 = folder.bronze_file(day), loads[day].stats.sha256
        if not in_bronze.exists():
            continue
        if not _is_proven(folder, db, database.locked_staging(), day, sha256):
            yield Pruned(day, verified=False)
            continue
        # Raw goes first, so that a prune that was killed still finds bronze and finishes the job.
        paths = [*_own_raw_file(folder, day, sha256, source), in_bronze]
        freed = sum(path.stat().st_size for path in paths)
        for path in paths:
            path.unlink()
        with suppress(OSError):
            in_bronze.parent.rmdir()
        yield Pruned(day, verified=True, freed_bytes=freed)


def _is_proven(
    folder: DataFolder, db: DuckDBPyConnection, staging: Path, day: date, sha256: str
) -> bool:
    # A damaged bronze file can show only while DuckDB reads it.
    with suppress(duckdb.InvalidInputException):
        if file := parquet.read(folder.bronze_file(day), sha256):
            return history.holds_exactly(db, day, file.path)
    # Bronze is damaged or another version, so the raw file has to tell.
    with suppress(PlainError, duckdb.InvalidInputException):
        file = parquet.from_kept_files(folder, day, sha256, staging)
        return history.holds_exactly(db, day, file.path)
    return False


def _own_raw_file(folder: DataFolder, day: date, sha256: str, source: Source) -> Iterator[Path]:
    """Refused and replaced versions stay, since history cannot give them back."""
    if file := fetching.kept_version(folder, day, sha256):
        path = file.path(folder)
        if not (file.origin == str(path) or source.holds(path)):
            yield path
