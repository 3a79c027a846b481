"""The Parquet and CSV files of a published folder."""

from contextlib import suppress
from pathlib import Path

from duckdb import DuckDBPyConnection

from rki_assets import writing
from rki_assets.infections.bronze import parquet
from rki_assets.infections.bronze.file_stats import FileStats
from rki_assets.infections.silver import cleaning
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.sql import identifier, literal
from rki_assets.storage.tables import Table

_COPY_OPTIONS = {"parquet": "COMPRESSION zstd", "csv": "HEADER"}


def path_of(folder: Path, table: Table, suffix: str) -> Path:
    schema, name = table.key
    (folder / schema).mkdir(exist_ok=True)
    return folder / schema / f"{name}.{suffix}"


def write_table(db: DuckDBPyConnection, table: Table, folder: Path) -> None:
    query = f"FROM {table.name}" + (f" ORDER BY {table.order}" if table.order else "")
    for suffix in table.files:
        path = literal(path_of(folder, table, suffix))
        db.execute(f"COPY ({query}) TO {path} ({_COPY_OPTIONS[suffix]})")


def write_shared(db: DuckDBPyConnection, name: str, folder: Path) -> None:
    """A user's table, whose text must stay text in a spreadsheet."""
    schema, table = name.split(".")
    query = f"FROM {identifier(schema)}.{identifier(table)}"
    for suffix in _COPY_OPTIONS:
        writing.write(db, query, folder / schema / f"{table}.{suffix}", name=table)


def silver_from_bronze(folder: DataFolder, newest: FileStats, target: Path) -> bool:
    """Writes silver's rows in RKI's order, twice as fast as from history, if bronze is whole."""
    if source := parquet.read(folder.bronze_file(newest.day), newest.sha256):
        with (
            suppress(parquet.DamagedBronzeError),
            parquet.parquet_writer(target, cleaning.SCHEMA) as writer,
        ):
            for rows in cleaning.cleaned(source.path):
                writer.write_table(rows)
            return True
    return False
