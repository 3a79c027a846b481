"""Opens a text file, a zip or a workbook as a table."""

import zipfile
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd

from rki_assets.errors import BadFileError, PlainError
from rki_assets.forecast_file.notes import listed, note
from rki_assets.forecast_file.reading.options import Options
from rki_assets.forecast_file.reading.table import Table, is_number, table_of
from rki_assets.limits import MAX_FORECAST_BYTES
from rki_assets.tabular import Row, TypedNumber, sheet_names, survstat
from rki_assets.tabular.cells import read_rows
from rki_assets.tabular.workbook import sheet_rows

_TOO_LARGE = (
    f"The file has more than {MAX_FORECAST_BYTES >> 20} MiB, unpacked, which is the limit. Save "
    "only the rows and columns that you need."
)
# A sheet with fewer numbers is a cover or a page of notes.
_FEWEST_NUMBERS = 10


def open_table(path: Path, options: Options) -> Table:
    if zipfile.is_zipfile(path):
        _refuse_large_sheets(path)
    if (sheets := sheet_names(path)) is not None:
        sheet, rows = _sheet(path, sheets, options.sheet)
        notes = [note("The sheet is {name}.", name=repr(sheet))] * (len(sheets) > 1)
    elif options.sheet:
        raise PlainError("--sheet is for a workbook, and the file is none.")
    else:
        rows, notes = read_rows(path, MAX_FORECAST_BYTES, _TOO_LARGE), []
    if not rows:
        raise BadFileError("The file has only empty cells.")
    for _, cells in rows:
        # Labels that look the same are the same, however an accent or a space is encoded.
        if not "".join(cells).isascii():
            cells[:] = [
                cell if cell.isascii() else " ".join(normalize("NFC", cell).split())
                for cell in cells
            ]
    table = _of_survstat(rows, options) if survstat.is_download(rows) else table_of(rows)
    table.notes[:0] = notes
    table.keep_where(options.where)
    return table


def _refuse_large_sheets(path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            sheets = [part for part in archive.infolist() if "worksheets/" in part.filename]
    except zipfile.BadZipFile:
        # The reader names the damage.
        return
    if sum(sheet.file_size for sheet in sheets) > MAX_FORECAST_BYTES:
        raise BadFileError(_TOO_LARGE)


def _sheet(path: Path, sheets: list[str], chosen: str | None) -> tuple[str, list[Row]]:
    if not sheets:
        raise BadFileError("The workbook has no visible sheet with anything in it.")
    wanted = [one for one in sheets if not chosen or one.strip().lower() == chosen.strip().lower()]
    found = []
    for name in wanted:
        rows = sheet_rows(path, name)
        numbers = sum(is_number(cell) for row in rows[:200] for cell in row.cells[:200])
        if len(wanted) == 1 or numbers >= _FEWEST_NUMBERS:
            found.append((name, rows))
        if len(found) > 1:
            break
    if len(found) != 1:
        raise PlainError(
            f"The workbook has the sheets {listed(sheets, 30)}. Say which to read, as in "
            f'--sheet "{found[0][0] if found else sheets[0]}".'
        )
    return found[0]


def _of_survstat(rows: list[Row], options: Options) -> Table:
    if options.weeks == "mmwr":
        raise PlainError("SurvStat counts ISO weeks. Leave out --weeks mmwr.")
    try:
        download = survstat.read_download(rows, options.year)
    except survstat.YearIsLackingError as error:
        raise PlainError(f"{error} Or give their year, as in --year 2026.") from None
    weeks = np.array([f"{day:%G-W%V}" for day in download.dates], object)
    codes, values = pd.factorize(download.values.ravel())
    # A week without a value has the code -1, and so takes the last text.
    texts = np.array([*(TypedNumber(f"{value:.15g}") for value in values), ""], object)
    columns = {"week": np.tile(weeks, len(download.labels)), "value": texts[codes]}
    if download.attribute:
        columns[download.attribute] = np.repeat(np.array(download.labels, object), len(weeks))
    notes = [
        note("The file is a download from SurvStat, in which an empty cell is 0."),
        note("Late reports still add to SurvStat's newest weeks, so these may be too low."),
    ]
    if download.empty_weeks:
        notes.append(
            note(
                "Weeks at the end that are empty throughout, and so are no data: {count}.",
                count=download.empty_weeks,
            )
        )
    return Table(
        pd.DataFrame(columns), notes, labels=[download.attribute] * bool(download.attribute)
    )
