"""Opens SQLite files with plain errors, and copies DuckDB tables into them."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from duckdb import DuckDBPyRelation

from rki_assets.errors import BadFileError
from rki_assets.storage.sql import identifier

WRITTEN_BY_US = "/* written by rki-assets */"
_TYPES = {
    "integer": "INTEGER",
    "bigint": "INTEGER",
    "boolean": "BOOLEAN",
    "double": "REAL",
    "date": "DATE",
}
_BATCH_ROWS = 20_000


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One consistent, read-only view of the file."""
    with path.open("rb") as file:
        in_wal_mode = file.read(20).endswith(b"\2\2")  # The format versions in the header.
    # Even read-only, SQLite would create a log beside an idle file in WAL mode.
    idle = in_wal_mode and not write_ahead_log(path).exists()
    with _transaction(path, "immutable=1" if idle else "mode=ro", "BEGIN") as db:
        yield db


@contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    """Everything done in the block is committed, or nothing."""
    with _transaction(path, "mode=rwc", "BEGIN IMMEDIATE") as db:
        yield db
        db.execute("COMMIT")


def snapshot(path: Path, copy: Path) -> Path:
    """A copy that, unlike one of the bare file, includes what is still in the log."""
    with _transaction(path, "mode=ro", "BEGIN") as db, closing(sqlite3.connect(copy)) as target:
        db.backup(target)
    return copy


def write_ahead_log(path: Path) -> Path:
    return Path(f"{path.resolve()}-wal")


def replace_table(db: sqlite3.Connection, name: str, rows: DuckDBPyRelation) -> None:
    columns = {
        identifier(column): _TYPES.get(sql_type.id, "TEXT")
        for column, sql_type in zip(rows.columns, rows.types, strict=True)
    }
    definitions = ", ".join(f"{column} {sql_type}" for column, sql_type in columns.items())
    db.execute(f"DROP TABLE IF EXISTS {identifier(name)}")
    db.execute(f"CREATE TABLE {identifier(name)} ({WRITTEN_BY_US} {definitions})")
    rows = rows.select(
        ", ".join(
            f"{column}::VARCHAR" if sql_type == "DATE" else column
            for column, sql_type in columns.items()
        )
    )
    insert = f"INSERT INTO {identifier(name)} VALUES ({', '.join('?' * len(columns))})"
    for batch in rows.to_arrow_reader(_BATCH_ROWS):
        db.executemany(insert, zip(*batch.to_pydict().values(), strict=True))


@contextmanager
def _transaction(path: Path, mode: str, begin: str) -> Iterator[sqlite3.Connection]:
    address = f"{path.resolve().as_uri()}?{mode}"
    try:
        with closing(sqlite3.connect(address, uri=True, isolation_level=None)) as db:
            db.execute(begin)
            yield db
    except sqlite3.Error as error:
        raise BadFileError(f"{path} cannot be used as a SQLite database: {error}.") from None
