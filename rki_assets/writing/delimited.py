"""CSV in which no text runs as a spreadsheet formula, plain or for German Excel."""

import csv
import io
import re
from collections.abc import Collection
from pathlib import Path

from duckdb import DuckDBPyConnection

from rki_assets.storage.sql import first_row, identifier, literal

# Text that starts with apostrophes of its own gets one more, so that the guard can be undone.
_FORMULA = "'*[-=+@\t\r]"
_NEGATIVE_NUMBER = "-[0-9]*[.,]?[0-9]+"
# Excel makes 1001 of the id 01001 and a date of the ages 05-14, in quotes too, but not in ="...".
_LIKE_A_NUMBER = "[0-9][-+0-9.,:/ eE]{0,200}"


def write_csv(
    db: DuckDBPyConnection,
    query: str,
    path: Path,
    german_excel: bool = False,
    trim_zeros: bool = False,
    money: Collection[str] = (),
) -> int:
    """`german_excel` means semicolons, decimal commas, a byte order mark and Windows line ends.

    With `trim_zeros` numbers lose their trailing zeros, but `money` columns keep two places.
    """
    rows = db.sql(query)
    cells = []
    for name, sql_type in zip(rows.columns, rows.types, strict=True):
        cell = identifier(name)
        if sql_type.id in ("varchar", "enum"):
            cell = _text(f"{cell}::VARCHAR", german_excel)
        elif sql_type.id in ("decimal", "double", "float"):
            zeros = r"(\.\d\d\d*?)0+$" if name in money else r"\.0+$|(\.\d*?)0+$"
            cell = rf"regexp_replace({cell}::VARCHAR, '{zeros}', '\1')" if trim_zeros else cell
            cell = f"replace({cell}::VARCHAR, '.', ',')" if german_excel else cell
        cells.append(f"{cell} AS {identifier(_guarded(name))}")
    options = _german(rows.columns) if german_excel else "HEADER"
    select = f"SELECT {', '.join(cells)} FROM ({query})"
    return int(first_row(db, f"COPY ({select}) TO {literal(path)} (FORMAT csv, {options})")[0])


def unguarded(cell: str) -> str:
    """The text that `write_csv` was given."""
    if re.fullmatch(f'="{_LIKE_A_NUMBER}"', cell):
        return cell[2:-1]
    return cell[1:] if re.match(f"'{_FORMULA}", cell) else cell


def _guarded(name: str) -> str:
    return f"'{name}" if re.match(_FORMULA, name) else name


def _text(column: str, for_excel: bool) -> str:
    as_text = f"""WHEN regexp_full_match({column}, '{_LIKE_A_NUMBER}')
        THEN '="' || {column} || '"'"""
    return f"""CASE WHEN regexp_matches({column}, {literal(f"^{_FORMULA}")})
        AND NOT regexp_full_match({column}, '{_NEGATIVE_NUMBER}') THEN '''' || {column}
        {as_text if for_excel else ""} ELSE {column} END"""


def _german(names: list[str]) -> str:
    # DuckDB writes either its header or a prefix, and only a prefix can hold the mark.
    header = io.StringIO()
    csv.writer(header, delimiter=";").writerow(map(_guarded, names))
    prefix = literal("\ufeff" + header.getvalue())
    return f"HEADER false, DELIMITER ';', NEW_LINE '\r\n', PREFIX {prefix}, SUFFIX '\r\n'"
