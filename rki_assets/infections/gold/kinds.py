"""The two kinds of gold table that derive from the loaded publications."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import TypeAlias

import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection

from rki_assets.storage.sql import literal
from rki_assets.storage.tables import Table

BOTH_FORMATS = ("parquet", "csv")
"""For tables that stay small enough for a spreadsheet, however many publications are loaded."""

Rows: TypeAlias = pa.Table | pd.DataFrame


@dataclass(frozen=True)
class NewestOnly:
    """It shows the newest publication, whatever the order in which days were loaded."""

    table: Table
    inputs: Sequence[Table]
    """It is as up to date as the first of them."""
    as_of: Callable[[DuckDBPyConnection, date], Rows]
    """The rows that it had, or would have had, on a publication day."""
    wrong_totals: Callable[[DuckDBPyConnection, date, pd.DataFrame], Iterable[str]] | None = None


@dataclass(frozen=True)
class ByPublication:
    """It has rows for every publication, and renews those of the days that are out of date."""

    table: Table
    inputs: Sequence[Table]
    rows: Callable[[DuckDBPyConnection, Sequence[date], Sequence[date]], Iterator[Rows]]
    """Given all loaded days and those to renew, the rows in pieces of whole days."""
    affected: Callable[[Sequence[date], Collection[date]], list[date]]
    """Given all loaded days and those added, replaced or withdrawn, the days to renew."""
    wrong_totals: Callable[[DuckDBPyConnection, Sequence[date], str], Iterable[str]] | None = None
    """Given the renewed days and the name of a table with their rows."""


def stored_macro(table: Table) -> Callable[[DuckDBPyConnection, date], Rows]:
    def as_of(db: DuckDBPyConnection, day: date) -> Rows:
        query = f"FROM {table.name}_as_of({literal(day)}) ORDER BY {table.order}"
        return db.sql(query).to_arrow_table()

    return as_of
