"""An Excel workbook with typed numbers and dates. Text is never a formula."""

import math
import re
from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyRelation

from rki_assets.errors import PlainError
from rki_assets.writing.records import records

MAX_ROWS = 1_048_575
MAX_CELL_LENGTH = 32_767
# Excel keeps 15 digits, and its calendar is wrong before March 1900.
_EXACT_BELOW = 10**15
_FIRST_DAY = date(1900, 3, 1)
_NUMBER_FORMATS = {"date": "yyyy-mm-dd", "timestamp": "yyyy-mm-dd hh:mm:ss", "varchar": "@"}


def write_workbook(
    rows: DuckDBPyRelation, path: Path, name: str, further: Mapping[str, DuckDBPyRelation]
) -> int:
    """`further` are short sheets after the first. Returns the first one's number of rows."""
    # Imported here, as most runs write no workbook.
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    count: int = rows.aggregate("count(*)").fetchall()[0][0]
    if count > MAX_ROWS:
        raise PlainError(
            f"{name} has {count:,} rows, and an Excel sheet holds {MAX_ROWS:,} below its header. "
            "Take fewer rows, or another format."
        )
    options = {"constant_memory": True, "tmpdir": path.parent, "remove_timezone": True}
    try:
        with Workbook(path, options) as book:
            # A fixed day, so that the same rows give the same bytes.
            book.set_properties({"created": datetime(2000, 1, 1)})
            sheet = book.add_worksheet(re.sub(r"[][:*?/\\']", "_", name)[:31])
            _lay_out(book, sheet, rows)
            sheet.autofilter(0, 0, count, len(rows.columns) - 1)
            _fill(sheet, rows)
            for title, its_rows in further.items():
                is_taken = title.lower() == sheet.name.lower()
                _lay_out(book, other := book.add_worksheet(title + " (2)" * is_taken), its_rows, 44)
                _fill(other, its_rows)
    except FileCreateError as error:
        raise OSError(str(error)) from None
    return count


def _lay_out(book: Any, sheet: Any, rows: DuckDBPyRelation, text_width: int = 18) -> None:
    widths = {"timestamp": 20, "varchar": text_width}
    bold = book.add_format({"bold": True})
    for at, (column, sql_type) in enumerate(zip(rows.columns, rows.types, strict=True)):
        shown = _NUMBER_FORMATS.get(sql_type.id, "General")
        width = max(len(column) + 4, widths.get(sql_type.id, 12))
        sheet.set_column(at, at, width, book.add_format({"num_format": shown}))
        sheet.write_string(0, at, column, bold)
    sheet.freeze_panes(1, 0)


def _fill(sheet: Any, rows: DuckDBPyRelation) -> None:
    for line, record in enumerate(records(rows), start=1):
        for at, value in enumerate(record):
            if isinstance(value, str) and len(value) > MAX_CELL_LENGTH:
                raise PlainError(
                    f"Row {line:,} has {len(value):,} characters in {rows.columns[at]}, and an "
                    f"Excel cell holds {MAX_CELL_LENGTH:,}. Take another format."
                )
            if value is not None:
                _write_cell(sheet, line, at, value)


def _write_cell(sheet: Any, line: int, at: int, value: object) -> None:
    if isinstance(value, bool):
        sheet.write_boolean(line, at, value)
    elif (isinstance(value, float) and math.isfinite(value)) or (
        isinstance(value, int | Decimal) and -_EXACT_BELOW < value < _EXACT_BELOW
    ):
        sheet.write_number(line, at, value)
    elif isinstance(value, date) and value.toordinal() >= _FIRST_DAY.toordinal():
        sheet.write_datetime(line, at, value)
    elif (text := str(value)).startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup, and write it unescaped.
        sheet.write_rich_string(line, at, text[0], text[1], text[2:])
    else:
        sheet.write_string(line, at, text)
