"""The warehouse's tables, macros and views."""

import hashlib
from functools import partial
from pathlib import Path

from duckdb import DuckDBPyConnection

from rki_assets.infections.gold_schemas import GOLD, Population, Regions
from rki_assets.infections.schemas import Bronze, Changes
from rki_assets.reference import regions
from rki_assets.storage import tables
from rki_assets.storage.database import Database
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.sql import first_row, literal, without_wildcards

_BOOKKEEPING = """
CREATE SCHEMA meta; CREATE SCHEMA bronze; CREATE SCHEMA silver; CREATE SCHEMA gold;
CREATE TABLE meta.loads (publication_date DATE, sha256 VARCHAR, receipt VARCHAR);
CREATE TABLE meta.builds (table_name VARCHAR, publication_date DATE, sha256 VARCHAR);
CREATE TABLE meta.fingerprints (publication_date DATE, reporting_date DATE, fingerprint UBIGINT);
CREATE TABLE meta.macros AS SELECT '' AS sha256;
"""


def database(folder: DataFolder) -> Database:
    return Database(folder.warehouse, partial(_prepare, folder))


def renew_bronze_view(folder: DataFolder, db: DuckDBPyConnection) -> None:
    """The view names its files by full path, which changes when the data folder is moved."""
    columns = tables.columns(Bronze)
    if any(folder.bronze.glob("*/infections.parquet")):
        files = literal(without_wildcards(folder.bronze) + "/*/infections.parquet")
        query = f"""
            SELECT publication_date, {", ".join(column.name for column in columns)}
            FROM read_parquet({files}, hive_types = {{'publication_date': DATE}})"""
    else:
        # A pattern that matches no file is an error to DuckDB.
        nulls = ", ".join(f"NULL::{column.sql_type} AS {column.name}" for column in columns)
        query = f"SELECT NULL::DATE AS publication_date, {nulls} WHERE false"
    # The comment spares an unchanged view, whose creation would list every file again.
    comment = "SELECT max(comment) FROM duckdb_views() WHERE schema_name = 'bronze'"
    if first_row(db, comment)[0] != _sha256(query):
        db.execute(f"CREATE OR REPLACE VIEW bronze.infections AS {query}")
        db.execute(f"COMMENT ON VIEW bronze.infections IS '{_sha256(query)}'")


def _prepare(folder: DataFolder, db: DuckDBPyConnection) -> None:
    if not first_row(db, "SELECT count(*) FROM duckdb_schemas() WHERE schema_name = 'silver'")[0]:
        _create_tables(db)
    scripts = sorted((Path(__file__).parent / "sql").glob("*.sql"))
    macros = "\n".join(script.read_text(encoding="utf-8") for script in scripts)
    if first_row(db, "FROM meta.macros")[0] != _sha256(macros):
        db.execute(macros)
        db.execute("UPDATE meta.macros SET sha256 = ?", [_sha256(macros)])
    renew_bronze_view(folder, db)


def _create_tables(db: DuckDBPyConnection) -> None:
    db.execute(_BOOKKEEPING)
    tables.create_table(db, "silver.changes", tables.columns(Changes))
    for name, model in GOLD.items():
        tables.create_table(db, name, tables.columns(model))
    # A day can be loaded before the unpartitioned assets that keep these two up to date have run.
    tables.insert_frame(db, "gold.regions", tables.to_frame(Regions, regions.regions()))
    tables.insert_frame(db, "gold.population", tables.to_frame(Population, regions.population()))


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
