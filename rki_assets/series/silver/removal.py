"""Takes a user's series out of the warehouse, or one of its indicators out of the way."""

import itertools
import logging

from duckdb import DuckDBPyConnection

from rki_assets.series.silver.shared_tables import REMOVED
from rki_assets.storage import ownership
from rki_assets.storage.edition import Edition
from rki_assets.storage.sql import identifier

_log = logging.getLogger(__name__)


def give_way(db: DuckDBPyConnection, series: str, indicator: str) -> None:
    """Renames a user's indicator in all our tables, as one of RKI's series needs its name."""
    taken = {name for (name,) in db.execute("SELECT indicator FROM gold.indicators").fetchall()}
    spare = (f"{indicator}_yours{number or ''}" for number in itertools.count())
    renamed = next(name for name in spare if name not in taken)
    for table in _tables_with(db, "indicator"):
        db.execute(f"UPDATE {table} SET indicator = ? WHERE indicator = ?", [renamed, indicator])
    for column in ("cases", "sister", "detail_of"):
        update = f"UPDATE gold.indicators SET {column} = ? WHERE {column} = ? AND series = ?"
        db.execute(update, [renamed, indicator, series])
    db.execute("DELETE FROM meta.model_states WHERE name = ?", [indicator])
    _log.warning(f"{indicator} of your series {series} is now {renamed}, as its name is needed.")


def remove(db: DuckDBPyConnection, series: str, published: Edition | None) -> None:
    """Deletes every row and view of the series. Belongs in a transaction."""
    listed = db.execute("SELECT indicator FROM gold.indicators WHERE series = ?", [series])
    indicators = [name for (name,) in listed.fetchall()]
    by_series = _tables_with(db, "series")
    for table in by_series:
        db.execute(f"DELETE FROM {table} WHERE series = ?", [series])
    for table in _tables_with(db, "indicator") - by_series:
        db.execute(
            f"DELETE FROM {table} WHERE list_contains(?::VARCHAR[], indicator)", [indicators]
        )
    db.execute("DELETE FROM meta.builds WHERE source = ?", [series])
    db.execute(
        "DELETE FROM meta.model_states WHERE list_contains(?::VARCHAR[], name)", [indicators]
    )
    if published:
        db.execute(f"INSERT INTO {REMOVED} VALUES (?, ?)", [series, published.version])
    for schema in ("bronze", "silver"):
        if f"{schema}.{series}" in ownership.ours(db):
            db.execute(f"DROP VIEW IF EXISTS {schema}.{identifier(series)}")
            db.execute("DELETE FROM meta.our_tables WHERE name = ?", [f"{schema}.{series}"])


def _tables_with(db: DuckDBPyConnection, column: str) -> set[str]:
    """Ours alone, and no view."""
    query = """SELECT schema_name || '.' || table_name
        FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (database_oid, table_oid)
        WHERE database_name = current_database() AND column_name = ?"""
    return ownership.ours(db) & {name for (name,) in db.execute(query, [column]).fetchall()}
