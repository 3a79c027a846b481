"""Reads a sheet of an Excel workbook as rows of text, one row at a time."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime, time
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from rki_assets.errors import BadFileError
from rki_assets.limits import MAX_SHEET_BYTES, MAX_WORKBOOK_PART_BYTES
from rki_assets.tabular.header import MAX_TITLE_LINES, Columns
from rki_assets.tabular.reader import Row

# What openpyxl and the parsers below it raise for a damaged file.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    SyntaxError,
    LookupError,
    ValueError,
    TypeError,
)


class TypedNumber(str):
    """The text of a cell that holds a number. Its point is a decimal point in any language."""


def sheet_names(path: Path) -> list[str] | None:
    """The visible sheets that hold anything, or None if the file is no workbook."""
    try:
        with zipfile.ZipFile(path) as archive:
            sizes = {part.filename: part.file_size for part in archive.infolist()}
    except zipfile.BadZipFile:
        return None
    if "xl/workbook.xml" not in sizes:
        return None
    for name, size in sizes.items():
        # Sheets are streamed, but their shared texts and styles are held in memory.
        limit = MAX_SHEET_BYTES if name.startswith("xl/worksheets/") else MAX_WORKBOOK_PART_BYTES
        if size > limit and not name.startswith("xl/pivotCache/"):
            raise BadFileError(
                f"The workbook's part {name} unpacks to over {limit >> 20:,} MiB, which is the "
                "limit. Save the sheet as CSV."
            )
    with _opened(path) as book:
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        return [sheet.title for sheet in visible if any(_rows(sheet))]


def sheet_rows(path: Path, name: str) -> list[Row]:
    """The rows that are not blank, all of one length."""
    with _opened(path) as book:
        rows = list(_rows(book[name]))
    width = max(len(row.cells) for row in rows)
    for _, cells in rows:
        cells += [""] * (width - len(cells))
    return rows


class Sheet:
    """Has the `header` and `rows` of a `DelimitedFile`. Formulas give their saved results."""

    def __init__(self, path: Path, name: str, columns: Columns) -> None:
        self._path = path
        self._name = name
        with _opened(path) as book:
            head = list(islice(_rows(book[name]), MAX_TITLE_LINES + 1))
        header = columns.find((line, "", list(map(str, cells))) for line, cells in head)
        # An extra column takes remarks beside the table, so that their rows are not rejected.
        self.header = replace(header, names=[*header.names, ""])

    def rows(self) -> Iterator[Row]:
        named = len(self.header.names) - 1
        with _opened(self._path) as book:
            for line, cells in _rows(book[self._name]):
                if line > self.header.line:
                    remarks = " | ".join(filter(None, cells[named:]))
                    yield Row(line, [*cells[:named], *[""] * (named - len(cells)), remarks])


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    # Imported here, as most runs read no workbook.
    from openpyxl import load_workbook

    try:
        # openpyxl gets an open file, because it refuses paths with an unknown suffix.
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")
            book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
            with closing(book):
                yield book
    except _DAMAGE as error:
        raise BadFileError(f"The workbook is damaged ({error}).") from None


def _rows(sheet: Any) -> Iterator[Row]:
    # Some programs state too small a size, which would cut rows off.
    sheet.reset_dimensions()
    for line, cells in enumerate(sheet.iter_rows(), start=1):
        texts = list(map(_text, cells))
        while texts and not texts[-1]:
            texts.pop()
        if texts:
            yield Row(line, texts)


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time.min else value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value).strip()
    # Excel shows 15 digits, which hides the noise of its arithmetic.
    digits = str(value) if isinstance(value, int) else f"{Decimal(f'{value:.15g}'):f}"
    # The id 01067 is often the number 1067 in the format 00000.
    padded = digits.isdigit() and re.fullmatch("0+", cell.number_format)
    return TypedNumber(digits.zfill(len(cell.number_format)) if padded else digits)
