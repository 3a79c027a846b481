"""Writes a table or a shape to a file of the user's."""

from datetime import date
from pathlib import Path
from typing import NamedTuple

from rki_assets import writing
from rki_assets.api import shapes, tables
from rki_assets.api.choice import Choice
from rki_assets.api.reading import SIMULATED, is_simulated, reading
from rki_assets.errors import PlainError
from rki_assets.storage.folder import DataFolder

# What runs replace, clear or read back in a data folder.
_MANAGED = ("raw", "bronze", "published", "published.previous", "dagster", ".staging", ".locks")


class Exported(NamedTuple):
    file: Path
    rows: int
    publication_date: date | None
    simulated: bool


def export(
    path: Path,
    name: str,
    file: Path,
    choice: Choice,
    *,
    indicator: str | None,
    by: str | None,
    max_delay: int | None,
    names: bool | None,
    german_excel: bool,
) -> Exported:
    file, asked = file.expanduser().resolve(), name.strip().lower()
    _refuse_managed(path, file)
    if asked not in shapes.SHAPES and (by or max_delay is not None):
        raise PlainError(f"A period and a maximum delay are for {', '.join(shapes.SHAPES)}.")
    with reading(path, warehouse=asked.startswith(("bronze.", "bronze/"))) as db:
        if asked in shapes.SHAPES:
            answer = shapes.shape(db, asked, indicator or "cases", choice, by, max_delay)
        else:
            asked = tables.full_name(db, name, ("bronze.infections", *shapes.SHAPES))
            answer = tables.table(db, asked, choice, indicator)
        for_people = german_excel or file.suffix.lower() == ".xlsx"
        query = answer.query
        if for_people if names is None else names:
            query = tables.with_names(db, query)
        simulated, title = is_simulated(db), asked.rpartition(".")[2]
        if simulated and file.suffix.lower() == ".xlsx":
            title = f"SIMULATED {title}"
        rows = writing.write(db, query, file, name=title, german_excel=german_excel)
    # Beside the file, as a row or column of its own would trip the programs that read it.
    label = file.with_name(f"{file.name}.SIMULATED.txt")
    if simulated:
        label.write_text(f"{file.name}: {SIMULATED}\n", encoding="utf-8")
    elif file.suffix.lower() in (".csv", ".parquet", ".xlsx"):
        # A SQLite file may still hold other tables of simulated rows.
        label.unlink(missing_ok=True)
    return Exported(file, rows, answer.publication_date, simulated)


def _refuse_managed(path: Path, file: Path) -> None:
    """In any data folder, not only the one that is read, and wherever their links lead."""
    roots = [path, *(folder for folder in file.parents if DataFolder(folder).warehouse.exists())]
    if any(file.is_relative_to((root / name).resolve()) for root in roots for name in _MANAGED):
        raise PlainError(f"Runs manage the folder that {file} is in. Export to another place.")
