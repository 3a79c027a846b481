"""The Parquet and CSV files of a published folder."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from duckdb import DuckDBPyConnection

from rki_assets.infections.bronze import parquet
from rki_assets.infections.bronze.file_stats import FileStats
from rki_assets.infections.silver import cleaning
from rki_assets.storage.edition import copy_if_as_listed, listed_files
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.realness import NOTICE
from rki_assets.storage.sql import identifier, literal
from rki_assets.storage.tables import Column, Table
from rki_assets.writing.delimited import write_csv

LABEL = Column("simulated", "BOOLEAN", False, NOTICE)


def path_of(folder: Path, table: Table, suffix: str) -> Path:
    path = folder / table.file(suffix)
    path.parent.mkdir(exist_ok=True)
    return path


def write_table(
    db: DuckDBPyConnection, table: Table, folder: Path, simulated: bool, rows: str | None = None
) -> None:
    """`rows` is a subquery to write in place of the stored ones."""
    query = f"FROM {rows or table.name}" + (f" ORDER BY {table.order}" if table.order else "")
    for suffix in table.files:
        _write(db, query, path_of(folder, table, suffix), simulated)


def copy_tables(published: Path, tables: Iterable[Table], folder: Path) -> set[str]:
    """Returns the names of those whose files were all there, as we wrote them."""
    listed = listed_files(published)

    def is_copied(table: Table, suffix: str) -> bool:
        name = table.file(suffix)
        return copy_if_as_listed(published / name, listed.get(name), path_of(folder, table, suffix))

    return {one.name for one in tables if all(is_copied(one, suffix) for suffix in one.files)}


def write_shared(db: DuckDBPyConnection, name: str, folder: Path, simulated: bool) -> None:
    """A table of the user's."""
    schema, table = name.split(".")
    (folder / schema).mkdir(exist_ok=True)
    query = f"FROM {identifier(schema)}.{identifier(table)}"
    for suffix in ("parquet", "csv"):
        _write(db, query, folder / schema / f"{table}.{suffix}", simulated)


def _write(db: DuckDBPyConnection, query: str, path: Path, simulated: bool) -> None:
    """A file of simulated data says so itself, as it may be passed on alone."""
    if path.suffix == ".csv":
        # CSV has no place for a remark, and a last column moves none of the others.
        if simulated and LABEL.name not in map(str.lower, db.sql(query).columns):
            query = f"SELECT *, true AS {LABEL.name} FROM ({query})"
        write_csv(db, query, path)
    else:
        label = f", KV_METADATA {{{LABEL.name}: {literal(NOTICE)}}}" if simulated else ""
        db.execute(f"COPY ({query}) TO {literal(path)} (FORMAT parquet, COMPRESSION zstd{label})")


def silver_from_bronze(folder: DataFolder, newest: FileStats, target: Path) -> bool:
    """Writes silver's rows in RKI's order, twice as fast as from history, if bronze is whole."""
    if source := parquet.read(folder.bronze_file(newest.day), newest.sha256):
        with (
            suppress(parquet.DamagedBronzeError),
            parquet.parquet_writer(target, cleaning.SCHEMA) as writer,
        ):
            for rows in cleaning.cleaned(source.path):
                writer.write_table(rows.cast(writer.schema))
            if newest.simulated:
                writer.add_key_value_metadata({LABEL.name: NOTICE})
            return True
    return False
