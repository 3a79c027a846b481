"""Writes tables as CSV files in which no cell runs as a spreadsheet formula."""

import re
from collections.abc import Collection
from pathlib import Path

import pandas as pd
from duckdb import DuckDBPyConnection

from rki_assets.errors import BadFileError
from rki_assets.recipes.parts.rows import TEXT
from rki_assets.storage import tables
from rki_assets.storage.sql import identifier, literal

# Text that starts with apostrophes of its own gets one more, so that the guard can be undone.
_FORMULA = "'*[-=+@\t\r]"
_NEGATIVE_NUMBER = "-[0-9]*[.,]?[0-9]+"


def write_csv(db: DuckDBPyConnection, table: str, path: Path, money: Collection[str] = ()) -> None:
    """Numbers lose their trailing zeros, but the `money` columns keep two decimal places."""
    relation = db.table(table)
    cells = ", ".join(
        f"{_cell(identifier(name), sql_type.id, name in money)} AS {identifier(_guarded(name))}"
        for name, sql_type in zip(relation.columns, relation.types, strict=True)
    )
    db.execute(f"COPY (SELECT {cells} FROM {table}) TO {literal(path)} (FORMAT csv, HEADER)")


def read_csv(path: Path, model: tables.Model) -> pd.DataFrame:
    """The table that `write_csv` was given."""
    try:
        texts = pd.read_csv(path, dtype=str, keep_default_na=False, na_values=[""])
        texts = texts.rename(columns=_unguarded).map(_unguarded, na_action="ignore").astype(TEXT)
        frame = tables.to_frame(model, texts)
    except (KeyError, ValueError) as error:
        raise BadFileError(f"{path} is not as a recipe wrote it: {error}") from None
    return frame.join(texts.drop(columns=list(frame)))


def _unguarded(cell: str) -> str:
    return cell[1:] if re.match(f"'{_FORMULA}", cell) else cell


def _guarded(name: str) -> str:
    return f"'{name}" if re.match(_FORMULA, name) else name


def _cell(column: str, sql_type: str, is_money: bool) -> str:
    if sql_type == "varchar":
        return f"""CASE WHEN regexp_matches({column}, {literal(f"^{_FORMULA}")})
            AND NOT regexp_full_match({column}, {literal(_NEGATIVE_NUMBER)})
            THEN '''' || {column} ELSE {column} END"""
    if sql_type in ("decimal", "double"):
        zeros = r"(\.\d\d\d*?)0+$" if is_money else r"\.0+$|(\.\d*?)0+$"
        return rf"regexp_replace({column}::VARCHAR, {literal(zeros)}, '\1')"
    return column
