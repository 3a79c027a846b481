"""Finds a folder's database, and opens it for one answer."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import duckdb
from duckdb import DuckDBPyConnection

from rki_assets.errors import PlainError
from rki_assets.storage.database import FORMAT_VERSION, hide_progress_bar, open_for_reading
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.realness import NOTICE_VIEW
from rki_assets.storage.sql import first_row, literal
from rki_assets.storage.staging import lock


class Answer(NamedTuple):
    query: str
    publication_date: date | None
    """The newest publication that it draws on; None for a table that no publication changes."""


def published_database(path: Path) -> Path:
    """`path` is a data folder, a published folder, or that one's database."""
    in_data_folder = DataFolder(path).published_database
    for candidate in (in_data_folder, path / in_data_folder.name, path):
        if candidate.is_file() and candidate.name != DataFolder(path).warehouse.name:
            return candidate
    raise _nothing_at(in_data_folder)


@contextmanager
def reading(path: Path, warehouse: bool = False) -> Iterator[DuckDBPyConnection]:
    """Opens the published database, which blocks no run, or the warehouse under its lock."""
    with ExitStack() as stack:
        try:
            if not warehouse:
                yield _attach(stack, published_database(path))
                return
            if not DataFolder(path).warehouse.exists():
                raise _nothing_at(DataFolder(path).warehouse)
            stack.enter_context(lock(path, "writer"))
            yield stack.enter_context(open_for_reading(DataFolder(path).warehouse))
        except duckdb.Error as error:
            raise PlainError(str(error)) from None


def _attach(stack: ExitStack, database: Path) -> DuckDBPyConnection:
    """Attaches the file to a private database. DuckDB shares direct connections to one path within
    a process, so a direct one could show a version that has since been replaced.
    """
    spill = stack.enter_context(TemporaryDirectory(prefix="rki-assets-"))
    settings: dict[str, Any] = {"autoinstall_known_extensions": False, "temp_directory": spill}
    db = stack.enter_context(duckdb.connect(config=settings))
    hide_progress_bar(db)
    db.execute(f"ATTACH {literal(database)} AS rki (READ_ONLY, TYPE duckdb); USE rki")
    with suppress(duckdb.CatalogException):
        if first_row(db, "SELECT max(version) FROM meta.format")[0] <= FORMAT_VERSION:
            return db
        raise PlainError(f"{database} has a later format version. Please upgrade rki-assets.")
    raise PlainError(f"{database} was not written by rki-assets.")


def table_names(db: DuckDBPyConnection) -> list[str]:
    query = f"""SELECT table_schema || '.' || table_name AS name FROM information_schema.tables
        WHERE table_catalog = current_database() AND table_schema <> 'meta'
            AND name <> '{NOTICE_VIEW}' ORDER BY 1"""
    return [name for (name,) in db.execute(query).fetchall()]


def _nothing_at(database: Path) -> PlainError:
    return PlainError(
        f"There is no {database} yet. Load a day with `rki-assets run`, or name another data "
        "folder (for a command, in RKI_DATA_DIR)."
    )
