"""Everything of ours in the warehouse. Whatever else is there belongs to the user."""

import hashlib
from importlib.metadata import version

from duckdb import DuckDBPyConnection

from rki_assets.infections import counties, gold, history, ledger, silver
from rki_assets.infections.gold import reference
from rki_assets.infections.schemas import Bronze
from rki_assets.series import bronze as series_bronze
from rki_assets.series import covid
from rki_assets.series import gold as series_gold
from rki_assets.series import warehouse as series
from rki_assets.series.rki import RKI_SERIES
from rki_assets.storage import builds, tables, views
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.sql import first_row, has_table

TABLES = [*silver.TABLES, *gold.TABLES, *series.TABLES, *series_gold.TABLES]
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
    columns = tables.columns(Bronze)
    files = sorted(filter(views.is_parquet, folder.bronze.glob("*/infections.parquet")))
    query = f"""
        SELECT publication_date, {", ".join(column.name for column in columns)}
        FROM read_parquet({views.file_list(files)}, hive_types = {{'publication_date': DATE}})"""
    empty = views.no_rows([series_bronze.PUBLICATION_DATE, *columns])
    views.renew(db, "bronze", "infections", query if files else empty)
    known = {one.name: series_bronze.columns(one) for one in RKI_SERIES}
    for name in set(series.names(db)) - {covid.NAME}:
        series_bronze.renew_views(
            folder, db, name, known.get(name, [series_bronze.PUBLICATION_DATE])
        )


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
