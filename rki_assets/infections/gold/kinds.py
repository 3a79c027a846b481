"""What the gold tables of the case file have in common."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date

from duckdb import DuckDBPyConnection

from rki_assets.storage.derived import Changes, Derived, Rows, Update
from rki_assets.storage.sql import literal, one_of
from rki_assets.storage.tables import Table

BOTH_FORMATS = ("parquet", "csv")
"""For tables that stay small enough for a spreadsheet, however many publications are loaded."""


def macro_rows(db: DuckDBPyConnection, table: Table, day: date) -> Rows:
    return db.sql(
        f"FROM {table.name}_as_of({literal(day)}) ORDER BY {table.order}"
    ).to_arrow_table()


def newest_only(
    table: Table,
    inputs: Sequence[Table],
    as_of: Callable[[DuckDBPyConnection, date], Rows] | None = None,
) -> Derived:
    """A table that shows the newest publication. Its rows come from `as_of`, or its own macro."""

    def compute(db: DuckDBPyConnection, changes: Changes) -> Rows | Update:
        if not changes.days:
            return Update([])
        return as_of(db, changes.days[-1]) if as_of else macro_rows(db, table, changes.days[-1])

    return Derived(table, inputs, compute)


def replacing_days(changes: Changes, days: Iterable[date], pieces: Iterable[Rows]) -> Update:
    """For a table with rows for every publication. Those of withdrawn days go too."""
    return Update(pieces, one_of("publication_date", {*changes.stale_days, *days}))
