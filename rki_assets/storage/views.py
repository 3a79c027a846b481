"""Views over Parquet files. They name full paths, which change when the data folder is moved."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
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


def renew(db: DuckDBPyConnection, queries: Mapping[str, str]) -> None:
    """Each view's comment is a digest of its query, as creating it again would change the file."""
    listing = "SELECT schema_name || '.' || view_name, comment FROM duckdb_views()"
    stored = set(map(tuple, db.execute(f"{listing} WHERE NOT internal").fetchall()))
    digests = {view: hashlib.sha256(query.encode()).hexdigest() for view, query in queries.items()}
    if due := {view: digest for view, digest in digests.items() if (view, digest) not in stored}:
        ownership.claim(db, due)
    for view, digest in due.items():
        schema, name = map(identifier, view.split("."))
        db.execute(f"""CREATE SCHEMA IF NOT EXISTS {schema};
            CREATE OR REPLACE VIEW {schema}.{name} AS {queries[view]};
            COMMENT ON VIEW {schema}.{name} IS {literal(digest)}""")
