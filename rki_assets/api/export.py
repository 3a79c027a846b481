"""Writes an answer to a file of the user's, and labels it if the data is simulated."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from rki_assets import writing
from rki_assets.api.reading import Answer
from rki_assets.errors import PlainError
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.realness import NOTICE, is_simulated

# What runs replace, clear or read back in a data folder.
_MANAGED = ("raw", "bronze", "published", "published.previous", "dagster", ".staging", ".locks")


class Exported(NamedTuple):
    file: Path
    rows: int
    publication_date: date | None
    simulated: bool
    errata: Sequence[str] = ()


def write_answer(
    db: DuckDBPyConnection,
    answer: Answer,
    file: Path,
    title: str,
    german_excel: bool,
    credits: str | None,
) -> Exported:
    simulated = bool(is_simulated(db))
    if simulated and file.suffix.lower() == ".xlsx":
        title = f"SIMULATED {title}"
    rows = writing.write(
        db, answer.query, file, name=title, german_excel=german_excel, credits=credits
    )
    # The label is a file of its own, as an extra row or column would trip other programs.
    label = file.with_name(f"{file.name}.SIMULATED.txt")
    if simulated:
        label.write_text(f"{file.name}: {NOTICE}\n", encoding="utf-8")
    elif file.suffix.lower() in (".csv", ".parquet", ".xlsx"):
        # A SQLite file may still hold other tables of simulated rows.
        label.unlink(missing_ok=True)
    return Exported(file, rows, answer.publication_date, simulated)


def refuse_managed(path: Path, file: Path) -> None:
    """Refuses a file in a folder that runs manage, in any data folder and also through links."""
    roots = [path, *(folder for folder in file.parents if DataFolder(folder).warehouse.exists())]
    if any(file.is_relative_to((root / name).resolve()) for root in roots for name in _MANAGED):
        raise PlainError(f"Runs manage the folder that {file} is in. Export to another place.")
