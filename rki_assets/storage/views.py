"""Views over Parquet files. They name full paths, which change when the data folder is moved."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from duckdb import DuckDBPyConnection

from rki_assets.storage import ownership
from rki_assets.storage.sql import identifier, literal, without_wildcards
from rki_assets.storage.tables import Column


def is_parquet(path: Path) -> bool:
    """One damaged file would make every query of a view fail, and even its creation."""
    with suppress(OSError), path.open("rb") as file:
        file.seek(-4, os.SEEK_END)
        return file.read() == b"PAR1"
    return False


def file_list(files: Iterable[Path]) -> str:
    return f"[{', '.join(literal(without_wildcards(path)) for path in files)}]"


def no_rows(columns: Sequence[Column]) -> str:
    nulls = (f"NULL::{column.sql_type} AS {identifier(column.name)}" for column in columns)
    return f"SELECT {', '.join(nulls)} WHERE false"


def renew(db: DuckDBPyConnection, schema: str, name: str, query: str) -> None:
    # The comment spares an unchanged view, whose creation would change the file.
    digest = hashlib.sha256(query.encode()).hexdigest()
    comment = "SELECT comment FROM duckdb_views() WHERE schema_name = ? AND view_name = ?"
    if db.execute(comment, [schema, name]).fetchall() != [(digest,)]:
        view = f"{schema}.{identifier(name)}"
        ownership.claim(db, [f"{schema}.{name}"])
        db.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")
        db.execute(f"CREATE OR REPLACE VIEW {view} AS {query}")
        db.execute(f"COMMENT ON VIEW {view} IS '{digest}'")
