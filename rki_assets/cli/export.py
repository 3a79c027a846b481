"""`rki-assets export`: any table, as of any day, to Parquet, CSV or SQLite."""

import sqlite3
import tempfile
from contextlib import closing
from datetime import date
from pathlib import Path

from duckdb import DuckDBPyConnection

from rki_assets.cli.query import reading
from rki_assets.errors import PlainError
from rki_assets.infections import aggregates, shapes
from rki_assets.infections.cleaning import COMPLETE
from rki_assets.infections.gold_schemas import GOLD, NEWEST_TABLES, REFERENCE_TABLES
from rki_assets.reference.regions import GERMANY
from rki_assets.storage import tables
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.sql import first_row, identifier, literal
from rki_assets.storage.staging import move_into_place

_SHAPES = {
    "baselinenowcast": (shapes.triangle, GERMANY),
    "epinowcast": (shapes.triangle, GERMANY),
    "epiprocess": (shapes.archive, "states"),
}
_BRONZE = "bronze.infections"
_NAMES = [
    "silver.infections",
    "silver.infections_complete",
    "silver.changes",
    *GOLD,
    _BRONZE,
    *_SHAPES,
]
_COPY_OPTIONS = {".parquet": "FORMAT parquet, COMPRESSION zstd", ".csv": "FORMAT csv, HEADER"}
_SQLITE_SUFFIXES = (".sqlite", ".sqlite3", ".db")
_SQLITE_TYPES = {"VARCHAR": "TEXT", "DATE": "TEXT", "DOUBLE": "REAL"}


def export(folder: DataFolder, name: str, file: Path, day: date | None, region: str | None) -> int:
    """Returns the number of rows written."""
    table, suffix, file = _full_name(name), file.suffix.lower(), file.expanduser().resolve()
    if suffix not in (*_COPY_OPTIONS, *_SQLITE_SUFFIXES):
        raise PlainError(f"{file.name} must end in .parquet, .csv or .sqlite.")
    if region and table not in _SHAPES:
        raise PlainError(f"--region is for {', '.join(_SHAPES)}. Filter {table} with `query`.")
    ours = (folder.published, folder.previously_published, folder.raw, folder.bronze)
    if any(map(file.is_relative_to, ours)):
        raise PlainError(f"Runs manage the folder that {file} is in. Export to another place.")
    with reading(folder, warehouse=table == _BRONZE) as db:
        query = _query(db, table, day, region)
        file.parent.mkdir(parents=True, exist_ok=True)
        if suffix in _SQLITE_SUFFIXES:
            return _write_sqlite(db, query, file, table.rpartition(".")[2])
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".export") as staging:
            staged = Path(staging) / "rows"
            count = first_row(db, f"COPY ({query}) TO {literal(staged)} ({_COPY_OPTIONS[suffix]})")
            move_into_place(staged, file)
        return int(count[0])


def _full_name(name: str) -> str:
    asked = name.lower().replace("/", ".")
    for known in _NAMES:
        if asked in (known, known.rpartition(".")[2]):
            return known
    raise PlainError(f"There is no table {name}. Choose from {', '.join(_NAMES)}.")


def _query(db: DuckDBPyConnection, table: str, asked: date | None, region: str | None) -> str:
    day = first_row(db, f"SELECT meta.loaded_on({literal(asked or date.max)})")[0]
    if table in _SHAPES:
        shape, default_region = _SHAPES[table]
        region = region or default_region
        if not first_row(
            db, f"SELECT count(*) FROM gold.regions WHERE {shapes.regions_matching(region)}"
        )[0]:
            raise PlainError(f"There is no region {region}. gold.regions lists the ids.")
        return shape(region, day)
    if asked is None or table in REFERENCE_TABLES:
        return f"FROM {table}"
    if table in NEWEST_TABLES:
        db.register("rows_then", tables.to_frame(GOLD[table], aggregates.as_of(db, table, day)))
        return "FROM rows_then"
    if table == _BRONZE:
        query = f"FROM {table} WHERE publication_date = {literal(day)}"
        if not first_row(db, f"SELECT count(*) {query}")[0]:
            raise PlainError(f"The bronze file of {day} is pruned. silver.infections has its rows.")
        return query
    if table.startswith("silver.infections"):
        condition = COMPLETE if table.endswith("_complete") else "true"
        return f"FROM silver.infections_as_of({literal(day)}) WHERE {condition}"
    return f"FROM {table} WHERE publication_date <= {literal(asked)}"


def _write_sqlite(db: DuckDBPyConnection, query: str, file: Path, table: str) -> int:
    """Replaces one table in one transaction. Any other table in the file stays."""
    types = {row[0]: row[1] for row in db.execute(f"DESCRIBE {query}").fetchall()}
    definitions = [f"{identifier(n)} {_SQLITE_TYPES.get(t, 'INTEGER')}" for n, t in types.items()]
    values = [identifier(n) + ("::VARCHAR" if t == "DATE" else "") for n, t in types.items()]
    result, count = db.execute(f"SELECT {', '.join(values)} FROM ({query})"), 0
    try:
        with closing(sqlite3.connect(file, isolation_level=None)) as target:
            target.execute("BEGIN")
            target.execute(f"DROP TABLE IF EXISTS {table}")
            target.execute(f"CREATE TABLE {table} ({', '.join(definitions)})")
            while rows := result.fetchmany(50_000):
                target.executemany(
                    f"INSERT INTO {table} VALUES ({', '.join('?' * len(types))})", rows
                )
                count += len(rows)
            target.execute("COMMIT")
    except sqlite3.Error as error:
        raise PlainError(
            f"{file} cannot be written as SQLite, and is unchanged: {error}."
        ) from None
    return count
