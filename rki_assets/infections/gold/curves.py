"""The large tables by date. A new publication adds only its own changes to them."""

from collections.abc import Callable, Iterator
from datetime import date

from duckdb import DuckDBPyConnection

from rki_assets.days import FIRST_REPORTING_DAY
from rki_assets.infections.gold import reference, revisions
from rki_assets.infections.gold.kinds import macro_rows
from rki_assets.storage.builds import CASE_FILE
from rki_assets.storage.derived import Changes, Derived, Rows, Update
from rki_assets.storage.sql import first_row, literal
from rki_assets.storage.tables import Table

_FIRST = literal(FIRST_REPORTING_DAY)


def lacking(changes: str, column: str, shown: str, newest: str) -> str:
    """A subquery of the changes that a table by `column` has yet to count.

    A publication can hold rows that are dated too late for it. They count once a later one comes.
    """
    return f"""(FROM {changes} WHERE {column} >= {_FIRST} AND {column} < {newest}
        AND (publication_date > {shown} OR {column} >= {shown}))"""


def added_up(table: Table, gains: str, counts: str) -> str:
    """A query of the key and the `counts` of each row that has gains, with those added."""
    return f"""SELECT {table.order}, sum(COLUMNS(* EXCLUDE ({table.order})))::BIGINT FROM (
        FROM {gains} UNION ALL
        SELECT {table.order}, {counts} FROM {table.name} SEMI JOIN {gains} USING ({table.order})
    ) GROUP BY ALL"""


def curve(table: Table, source: Table, changed_rows: Callable[[str, str], str]) -> Derived:
    """`table.order` is the table's key.

    `changed_rows` gives a query of the rows that are new or differ. It takes as SQL the
    publication day that the table shows, and the one that it is to show.
    """

    def compute(db: DuckDBPyConnection, changes: Changes) -> Rows | Update:
        if not changes.days:
            return Update([])
        shown, newest = changes.appended_to(CASE_FILE), changes.days[-1]
        if shown is None or _population_changes(db, shown, newest):
            return Update([macro_rows(db, table, newest)])
        rows = db.sql(changed_rows(literal(shown), literal(newest))).to_arrow_table()
        return Update([rows], f"({table.order}) IN (SELECT {table.order} FROM {{new}})")

    inputs = [source, reference.REGIONS, reference.POPULATION]
    return Derived(table, inputs, compute, _wrong_totals if source is revisions.TABLE else None)


def _population_changes(db: DuckDBPyConnection, after: date, until: date) -> bool:
    switches = f"FROM gold.population WHERE used_from > {literal(after)} AND used_from <= "
    return bool(first_row(db, f"SELECT count(*) {switches} {literal(until)}")[0])


def _wrong_totals(db: DuckDBPyConnection, rows: str) -> Iterator[str]:
    sums = "SELECT coalesce(sum(cases), 0), coalesce(sum(deaths), 0)"
    covered = (
        f"reporting_date >= {_FIRST} AND reporting_date < (FROM meta.last_revised('infinity'))"
    )
    expected = first_row(db, f"{sums} FROM gold.revisions WHERE {covered}")
    found = first_row(db, f"{sums} FROM {rows} WHERE region_id = '00' AND age_group = 'all'")
    if found != expected:
        yield f"Germany's cases and deaths come to {found}, and in silver to {expected}."
