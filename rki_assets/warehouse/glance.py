"""Reads the ledger without waiting for a run, and without importing pandas."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import duckdb

from rki_assets.errors import PlainError
from rki_assets.infections import ledger
from rki_assets.infections.ledger import Ledger
from rki_assets.storage.database import format_of, open_for_reading
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.realness import is_simulated
from rki_assets.storage.sql import has_table
from rki_assets.storage.staging import BusyError, lock

RUN_IS_WRITING = "A run is writing."


@dataclass(frozen=True)
class Glance:
    ledger: Ledger
    series: Sequence[dict[str, Any]] = ()
    """The rows of gold.series_publications."""
    simulated: bool | None = None
    caveat: str | None = None
    """Why this is only what was last published."""


def glance(folder: DataFolder) -> Glance:
    if not (folder.warehouse.exists() or folder.published_database.exists()):
        return Glance(Ledger())
    try:
        with lock(folder.root, "writer", wait=False):
            if not folder.warehouse.exists():
                raise PlainError("The warehouse is missing, and the next run restores it.")
            known = _read(folder.warehouse)
        return known or _after_upgrading(folder)
    except BusyError:
        caveat = RUN_IS_WRITING
    except (PlainError, duckdb.Error) as error:
        caveat = str(error)
    with suppress(PlainError, duckdb.Error):
        return replace(_read(folder.published_database) or Glance(Ledger()), caveat=caveat)
    return Glance(Ledger(), caveat=caveat)


def is_busy(folder: DataFolder) -> bool:
    with suppress(BusyError), lock(folder.root, "writer", wait=False):
        return False
    return True


def _read(path: Path) -> Glance | None:
    """None for a file of format 1, which has no ledger until it is upgraded."""
    with open_for_reading(path, wait=False) as db:
        return _of(db) if format_of(db) != 1 else None


def _after_upgrading(folder: DataFolder) -> Glance:
    from rki_assets.warehouse.opening import Warehouse

    with Warehouse(folder) as warehouse:
        return _of(warehouse.connection)


def _of(db: duckdb.DuckDBPyConnection) -> Glance:
    table = "gold.series_publications"
    query = f"SELECT row FROM {table} AS row WHERE series != 'covid' ORDER BY publication_date"
    rows = [row for (row,) in db.execute(query).fetchall()] if has_table(db, table) else []
    if has_table(db, "meta.private_reasons"):
        query = "SELECT series, publication_date, row FROM meta.private_reasons AS row"
        private = {(series, day): row for series, day, row in db.execute(query).fetchall()}
        rows = [row | private.get((row["series"], row["publication_date"]), {}) for row in rows]
    return Glance(ledger.read(db), rows, is_simulated(db))
