"""Writes the rows of a DuckDB query to a file: CSV, Excel, SQLite or Parquet."""

from pathlib import Path
from tempfile import TemporaryDirectory

from duckdb import DuckDBPyConnection

from rki_assets.errors import PlainError
from rki_assets.storage.sql import first_row, literal
from rki_assets.storage.staging import move_into_place
from rki_assets.writing import sqlite
from rki_assets.writing.delimited import write_csv
from rki_assets.writing.workbook import write_workbook

_SQLITE_SUFFIXES = (".sqlite", ".sqlite3", ".db")


def write(
    db: DuckDBPyConnection,
    query: str,
    file: Path,
    *,
    name: str,
    german_excel: bool = False,
    credits: str | None = None,
) -> int:
    """Writes the format that the suffix names, whole or not at all. Returns the number of rows.

    `name` is that of the sheet, or of the one table that is replaced in a SQLite file.
    `write_csv` explains `german_excel`. A workbook gets the query `credits` as a second sheet.
    """
    suffix = file.suffix.lower()
    if suffix not in (".csv", ".xlsx", ".parquet", *_SQLITE_SUFFIXES):
        raise PlainError(f"{file.name} must end in .parquet, .csv, .xlsx or .sqlite.")
    if german_excel and suffix != ".csv":
        raise PlainError(f"The form for German Excel is one of CSV, and {file.name} is none.")
    file.parent.mkdir(parents=True, exist_ok=True)
    if suffix in _SQLITE_SUFFIXES:
        with sqlite.writing(file) as target:
            return sqlite.replace_table(target, name, db.sql(query))
    with TemporaryDirectory(dir=file.parent, prefix=".export") as staging:
        staged = Path(staging) / "rows"
        if suffix == ".csv":
            count = write_csv(db, query, staged, german_excel)
        elif suffix == ".xlsx":
            further = {"Credit": db.sql(credits)} if credits else {}
            count = write_workbook(db.sql(query), staged, name, further)
        else:
            copy = f"COPY ({query}) TO {literal(staged)} (FORMAT parquet, COMPRESSION zstd)"
            (count,) = first_row(db, copy)
        move_into_place(staged, file)
    return count
