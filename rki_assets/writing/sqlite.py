"""Copies rows into a table of a SQLite file, in one transaction."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from duckdb import DuckDBPyRelation

from rki_assets.errors import BadFileError
from rki_assets.storage.sql import identifier
from rki_assets.writing.records import records

WRITTEN_BY_US = "/* written by rki-assets */"
_WHOLE = ("tinyint", "smallint", "integer", "bigint", "hugeint")
_TYPES = {
    **dict.fromkeys(["boolean", *_WHOLE, *(f"u{name}" for name in _WHOLE)], "INTEGER"),
    **dict.fromkeys(["float", "double", "decimal"], "REAL"),
}
_CASTS = {"INTEGER": "BIGINT", "REAL": "DOUBLE", "TEXT": "VARCHAR"}


@contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    """Everything done in the block is committed, or nothing."""
    with transaction(path, "mode=rwc", "BEGIN IMMEDIATE") as db:
        yield db
        db.execute("COMMIT")


@contextmanager
def transaction(path: Path, mode: str, begin: str = "BEGIN") -> Iterator[sqlite3.Connection]:
    address = f"{path.resolve().as_uri()}?{mode}"
    try:
        with closing(sqlite3.connect(address, uri=True, isolation_level=None)) as db:
            db.execute(begin)
            yield db
    except sqlite3.Error as error:
        raise BadFileError(
            f"{path} cannot be used as a SQLite database, and is unchanged: {error}."
        ) from None


def replace_table(
    db: sqlite3.Connection,
    name: str,
    rows: DuckDBPyRelation,
    declared: Mapping[str, str] | None = None,
) -> int:
    """Dates are text, and truth is 0 or 1. `declared` gives DuckDB types other names there."""
    definitions, values = [], []
    for column, sql_type in zip(map(identifier, rows.columns), rows.types, strict=True):
        stored = _TYPES.get(sql_type.id, "TEXT")
        definitions.append(f"{column} {(declared or {}).get(sql_type.id, stored)}")
        values.append(f"{column}::{_CASTS[stored]}")
    table = identifier(name)
    db.execute(f"DROP TABLE IF EXISTS {table}")
    db.execute(f"CREATE TABLE {table} ({WRITTEN_BY_US} {', '.join(definitions)})")
    insert = f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})"
    return db.executemany(insert, records(rows.select(", ".join(values)))).rowcount
