"""Everything of ours in the warehouse. Whatever else is there belongs to the user."""

import hashlib
import os
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from duckdb import DuckDBPyConnection

from rki_assets.infections import counties, gold, history, ledger, silver
from rki_assets.infections.gold import reference
from rki_assets.infections.schemas import Bronze
from rki_assets.storage import builds, tables
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.sql import first_row, has_table, literal, without_wildcards

TABLES = [*silver.TABLES, *gold.TABLES]
"""The documented ones. Each one's stored SQL uses only that of those before it."""
BOOKKEEPING = {
    **ledger.TABLES,
    **history.TABLES,
    **counties.TABLES,
    **builds.TABLES,
    "meta.shared_tables": "name VARCHAR",
}
"""With their columns. They travel in published/, so that it can restore a lost warehouse."""

_STORED_SQL = "\n".join(table.stored_sql for table in TABLES)


def complete(db: DuckDBPyConnection) -> None:
    """Creates what is missing, and renews the views and macros after an upgrade."""
    shapes = [(table.name, table.model.__annotations__.keys()) for table in TABLES]
    digest = _sha256(f"{version('rki-assets')} {_STORED_SQL} {shapes} {BOOKKEEPING}")
    if has_table(db, "meta.macros") and first_row(db, "FROM meta.macros")[0] == digest:
        return
    create_tables(db)
    db.execute(_STORED_SQL)
    # The next run builds them again, as they may now be worked out differently.
    db.execute("DELETE FROM meta.builds WHERE list_contains(?, table_name)", [[*gold.NEWEST_ONLY]])
    db.execute(f"CREATE OR REPLACE TABLE meta.macros AS SELECT '{digest}' AS sha256")


def create_tables(db: DuckDBPyConnection) -> None:
    db.execute("CREATE SCHEMA IF NOT EXISTS silver; CREATE SCHEMA IF NOT EXISTS gold")
    for name, columns in BOOKKEEPING.items():
        db.execute(f"CREATE TABLE IF NOT EXISTS {name} ({columns})")
    for table in TABLES:
        if not table.is_view and not has_table(db, table.name):
            tables.create_table(db, table.name, tables.columns(table.model))
    # A table can be built before the assets that keep these two up to date have run.
    for table, frame in reference.FRAMES.items():
        db.execute(f"DELETE FROM {table.name}")
        tables.insert_frame(db, table.name, frame())


def renew_bronze_view(folder: DataFolder, db: DuckDBPyConnection) -> None:
    """The view names its files by full path, which changes when the data folder is moved."""
    columns = tables.columns(Bronze)
    # One damaged file would make every query of the view fail, and even its creation.
    files = sorted(filter(_is_parquet, folder.bronze.glob("*/infections.parquet")))
    if files:
        listed = ", ".join(literal(without_wildcards(path)) for path in files)
        query = f"""
            SELECT publication_date, {", ".join(column.name for column in columns)}
            FROM read_parquet([{listed}], hive_types = {{'publication_date': DATE}})"""
    else:
        nulls = ", ".join(f"NULL::{column.sql_type} AS {column.name}" for column in columns)
        query = f"SELECT NULL::DATE AS publication_date, {nulls} WHERE false"
    # The comment spares an unchanged view, whose creation would change the file.
    comment = """SELECT max(comment) FROM duckdb_views()
        WHERE schema_name = 'bronze' AND view_name = 'infections'"""
    if first_row(db, comment)[0] != _sha256(query):
        db.execute("CREATE SCHEMA IF NOT EXISTS bronze")
        db.execute(f"CREATE OR REPLACE VIEW bronze.infections AS {query}")
        db.execute(f"COMMENT ON VIEW bronze.infections IS '{_sha256(query)}'")


def _is_parquet(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        file.seek(-4, os.SEEK_END)
        return file.read() == b"PAR1"
    return False


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
