"""Everything of ours in the warehouse. Whatever else is there belongs to the user."""

from duckdb import DuckDBPyConnection

from rki_assets.infections import gold, ledger, silver
from rki_assets.infections.bronze import counties
from rki_assets.infections.gold import reference
from rki_assets.infections.schemas import Bronze
from rki_assets.infections.silver import history
from rki_assets.series import gold as series_gold
from rki_assets.series.bronze import parquet
from rki_assets.series.rki import RKI_SERIES
from rki_assets.series.silver import merging
from rki_assets.series.silver import shared_tables as series
from rki_assets.storage import builds, derived, ownership, tables, views
from rki_assets.storage.builds import CASE_FILE, WHOLE, Build
from rki_assets.storage.code import code_version
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.sql import has_table
from rki_assets.warehouse import source_states

TABLES = [*silver.TABLES, *gold.TABLES, *series.TABLES, *series_gold.TABLES]
"""The documented ones. Each one's stored SQL uses only that of those before it."""
BOOKKEEPING = {
    **ledger.TABLES,
    **history.TABLES,
    **counties.TABLES,
    **builds.TABLES,
    **source_states.TABLES,
    **series.BOOKKEEPING,
    "meta.shared_tables": "name VARCHAR",
}
"""With their columns. They travel in published/, so that it can restore a lost warehouse."""

_STORED_SQL = "\n".join(table.stored_sql for table in TABLES)
_SHAPES = [(table.name, list(table.model.__annotations__)) for table in TABLES]
_WANTED = {WHOLE: Build.of([_STORED_SQL, _SHAPES, BOOKKEEPING], code_version(reference.__name__))}


def is_complete(db: DuckDBPyConnection) -> bool:
    return has_table(db, "meta.builds") and not builds.stale(builds.read(db, "catalog"), _WANTED)


def complete(db: DuckDBPyConnection) -> None:
    """Creates what is missing, and renews the views and macros after an upgrade."""
    if not is_complete(db):
        create_tables(db)
        db.execute(_STORED_SQL)
        builds.note(db, "catalog", _WANTED)


def create_tables(db: DuckDBPyConnection) -> None:
    db.execute("CREATE SCHEMA IF NOT EXISTS silver; CREATE SCHEMA IF NOT EXISTS gold")
    internal = BOOKKEEPING | derived.TABLES | series.PRIVATE
    ownership.claim(db, [*internal, *(table.name for table in TABLES)])
    for name, columns in internal.items():
        db.execute(f"CREATE TABLE IF NOT EXISTS {name} ({columns})")
    for table in TABLES:
        if not table.is_view and not has_table(db, table.name):
            tables.create_table(db, table.name, tables.columns(table.model))
    # A table can be built before the assets that keep these two up to date have run.
    for table, rows in reference.ROWS.items():
        db.execute(f"DELETE FROM {table.name}")
        tables.insert_frame(db, table.name, tables.to_frame(table.model, rows()))


def renew_views(folder: DataFolder, db: DuckDBPyConnection) -> None:
    """Those over bronze's files, and the view of each series in silver."""
    files = sorted(filter(views.is_parquet, folder.bronze.glob("*/infections.parquet")))
    columns = [parquet.PUBLICATION_DATE, *tables.columns(Bronze)]
    query = f"""SELECT {", ".join(column.name for column in columns)}
        FROM read_parquet({views.file_list(files)}, hive_types = {{'publication_date': DATE}})"""
    queries = {"bronze.infections": query if files else views.no_rows(columns)}
    declared = {one.name: parquet.columns(one) for one in RKI_SERIES}
    for name, loaded in series.loaded_files(db).items():
        queries |= merging.view_of(name)
        if name != CASE_FILE:
            paths = (parquet.path(folder, name, day, sha256) for day, sha256 in loaded)
            files = list(filter(views.is_parquet, paths))
            options = "hive_partitioning = false, union_by_name = true"
            query = f"FROM read_parquet({views.file_list(files)}, {options})"
            empty = views.no_rows(declared.get(name, [parquet.PUBLICATION_DATE]))
            queries[f"bronze.{name}"] = query if files else empty
    views.renew(db, queries)
