"""What gold.incidence and gold.weekly share: a new day adds only its own changes to them."""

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


def curve(table: Table, changed_rows: Callable[[str, str, str], str]) -> Derived:
    """`table.order` is the table's key.

    `changed_rows` gives a query of the rows that are new or differ. It takes as SQL the revisions
    that the table lacks, the publication day that it shows, and the one that it is to show.
    """

    def compute(db: DuckDBPyConnection, changes: Changes) -> Rows | Update:
        if not changes.days:
            return Update([])
        shown, newest = changes.appended_to(CASE_FILE), changes.days[-1]
        if shown is None or _population_changes(db, shown, newest):
            return Update([macro_rows(db, table, newest)])
        # A publication can hold rows that are dated too late for it. They count once it is later.
        lacking = f"""(FROM gold.revisions
            WHERE reporting_date >= {_FIRST} AND reporting_date < {literal(newest)}
                AND (publication_date > {literal(shown)} OR reporting_date >= {literal(shown)}))"""
        rows = db.sql(changed_rows(lacking, literal(shown), literal(newest))).to_arrow_table()
        return Update([rows], f"({table.order}) IN (SELECT {table.order} FROM {{new}})")

    inputs = [revisions.TABLE, reference.REGIONS, reference.POPULATION]
    return Derived(table, inputs, compute, _wrong_totals)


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
