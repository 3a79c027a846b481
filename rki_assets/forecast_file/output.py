"""Hands an answer over: as text, or as a CSV file, a workbook or a page."""

from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pandas as pd
from tabulate import tabulate

from rki_assets.forecast_file.answer import Answer
from rki_assets.forecast_file.page import page
from rki_assets.forecast_file.wording import Wording
from rki_assets.storage.staging import move_into_place
from rki_assets.writing.delimited import write_csv
from rki_assets.writing.workbook import write_workbook


def as_text(answer: Answer, language: str) -> str:
    wording = Wording(answer, language)
    parts = wording.cautions()
    for title, sentences, table in wording.sections():
        parts.append("\n".join([title, *(f"  {_printable(one)}" for one in sentences)]))
        if table[1:]:
            head, *rows = ([*map(_printable, row)] for row in table)
            sides = ["left", *["right"] * (len(head) - 1)]
            lines = tabulate(rows, head, disable_numparse=True, colalign=sides).splitlines()
            parts.append("\n".join(f"  {line}".rstrip() for line in lines))
    return "\n\n".join(parts)


def _printable(text: str) -> str:
    """A cell of the file must not steer the terminal."""
    return "".join(one if one.isprintable() else " " for one in text)


def write(
    answer: Answer, source: str, file: Path, language: str | None, german_excel: bool
) -> None:
    """Whole or not at all. `source` is the name of the user's file."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=file.parent, prefix=".forecast") as staging, duckdb.connect() as db:
        staged, suffix = Path(staging) / "answer", file.suffix.lower()
        db.register("forecasts", answer.forecasts)
        query = """SELECT * REPLACE (publication_date::DATE AS publication_date, date::DATE AS date,
            reason::VARCHAR AS reason) FROM forecasts"""
        if suffix == ".html":
            staged.write_text(page(answer, source, language), encoding="utf-8")
        elif suffix == ".csv":
            write_csv(db, query, staged, german_excel)
        else:
            wording = Wording(answer, language or "en")
            said = [one for section in wording.sections() for one in section.sentences]
            notes = pd.DataFrame({wording.t("Notes"): [*wording.cautions(), *said]})
            write_workbook(db.sql(query), staged, "forecast", {notes.columns[0]: db.from_df(notes)})
        move_into_place(staged, file)
