"""Writes a table or a shape to a file of the user's, and labels it if the data is simulated."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from rki_assets import writing
from rki_assets.api import places, shapes, tables
from rki_assets.api.choice import Ages, Choice, Day, Indicators, Regions, indicators_of
from rki_assets.api.credits import credits_of
from rki_assets.api.errata import errata_of
from rki_assets.api.own_regions import RegionNames
from rki_assets.api.reading import Answer, reading
from rki_assets.errors import PlainError
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.realness import NOTICE, is_simulated
from rki_assets.storage.sql import literal

# What runs replace, clear or read back in a data folder.
_MANAGED = ("raw", "bronze", "published", "published.previous", "dagster", ".staging", ".locks")


class Exported(NamedTuple):
    file: Path
    rows: int
    publication_date: date | None
    simulated: bool
    errata: Sequence[str] = ()


def export(
    folder: Path,
    name: str,
    file: str | PathLike[str],
    *,
    as_of: Day = None,
    region: Regions = None,
    age_group: Ages = None,
    since: Day = None,
    until: Day = None,
    indicator: Indicators = None,
    by: str | None = None,
    max_delay: int | None = None,
    names: bool | None = None,
    german_excel: bool = False,
    newest: bool = False,
    target: str | None = None,
    samples: int | None = None,
) -> Exported:
    """The options are those of `rki-assets export`."""
    file, asked = Path(file).expanduser().resolve(), name.strip().lower()
    refuse_managed(folder, file)
    is_shape, is_workbook = asked in shapes.SHAPES, file.suffix.lower() == ".xlsx"
    if not is_shape and (by or max_delay is not None):
        raise PlainError(f"A period and a maximum delay are for {', '.join(shapes.OF_VERSIONS)}.")
    if asked not in shapes.SUBMISSIONS and (target or samples is not None):
        raise PlainError(f"A target and samples are for {', '.join(shapes.SUBMISSIONS)}.")
    with reading(folder, warehouse=asked.startswith(("bronze.", "bronze/"))) as db:
        indicators = indicators_of(db, indicator) or ["cases"] * is_shape
        if not is_shape:
            asked = tables.full_name(db, name, ("bronze.infections", *shapes.SHAPES))
        is_of_series = indicators or asked.startswith(tables.OF_SERIES)
        region_ids = RegionNames(db, indicators) if is_of_series else places.region_ids
        choice = Choice.of(region, age_group, as_of, since, until, region_ids)
        if is_shape:
            answer = shapes.shape(db, asked, indicators, choice, by, max_delay, target, samples)
        else:
            answer = tables.table(db, asked, choice, indicators)
        if newest and asked not in shapes.SUBMISSIONS:
            answer = _of_newest(db, answer, asked, choice, indicators)
        if names or (names is None and (german_excel or is_workbook)):
            answer = tables.with_names(db, answer, indicators)
        errata = errata_of(db, f"{asked} {indicators}", choice.as_of, asked in shapes.OF_VERSIONS)
        credits = credits_of(db, answer, asked, indicators, errata) if is_workbook else None
        done = write_answer(db, answer, file, asked.rpartition(".")[2], german_excel, credits)
    return done._replace(errata=list(map(str, errata)))


def _of_newest(
    db: DuckDBPyConnection, answer: Answer, table: str, choice: Choice, indicators: list[str]
) -> Answer:
    """Keeps the rows of each indicator's or series' newest publication in the table."""
    columns = db.sql(answer.query).columns
    if "publication_date" not in columns:
        raise PlainError(f"{table} has no publication_date, so --newest has no rows to choose.")
    owner = next((name for name in ("indicator", "series") if name in columns), "''")
    # A region or date that the newest publication lacks must not bring back an older one.
    whole = replace(choice, regions=None, ages=None, since=None, until=None)
    query = f"""SELECT {owner}, max(publication_date)
        FROM ({tables.table(db, table, whole, indicators).query}) GROUP BY 1"""
    days = dict(db.execute(query).fetchall())
    cases = " ".join(f"WHEN {literal(name)} THEN {literal(day)}" for name, day in days.items())
    newest = f"FROM ({answer.query}) WHERE publication_date = CASE {owner} {cases} END"
    return Answer(newest, max(days.values())) if days else answer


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
