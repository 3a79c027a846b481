"""gold.revisions: what each publication changed, from which most other tables add up."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from datetime import date

import pyarrow as pa
from duckdb import DuckDBPyConnection
from pandera.pandas import DataFrameModel

from rki_assets.infections import ledger, silver
from rki_assets.infections.gold.columns import (
    PUBLISHED,
    REPORTED,
)
from rki_assets.infections.gold.kinds import replacing_days
from rki_assets.infections.schemas import AGE_GROUPS, UNKNOWN
from rki_assets.storage.derived import Changes, Derived, Update
from rki_assets.storage.sql import one_of as among
from rki_assets.storage.tables import (
    BigCount,
    Day,
    Table,
    Text,
    described,
    one_of,
    optional,
)


class Revisions(DataFrameModel):
    """One row is a net change against the loaded publication before. The first appears whole.

    Unlike RKI's flags, these also show cases that moved to another county, age or date.
    """

    publication_date: Day = described(PUBLISHED)
    previous_publication_date: Day = optional("The loaded publication before, if any.")
    reporting_date: Day = described(REPORTED)
    county_id: Text = described("The county.")
    age_group: Text = one_of([*AGE_GROUPS, UNKNOWN], "The age group.")
    cases: BigCount = described("Cases added, or taken away if negative.")
    deaths: BigCount = described("Deaths added, or taken away if negative.")


TABLE = Table(
    "gold.revisions",
    Revisions,
    """
CREATE OR REPLACE MACRO meta.last_revised(day) AS TABLE
    SELECT max(publication_date) AS newest FROM meta.builds
    WHERE table_name = 'gold.revisions' AND source = 'covid' AND publication_date <= day::DATE;

CREATE OR REPLACE MACRO meta.revised_on(day) AS (
    SELECT meta.in_force(newest, day) FROM meta.last_revised(day)
);

-- The reporting days that a publication covers.
CREATE OR REPLACE MACRO meta.days_before(day) AS TABLE
    SELECT DATE '2020-01-01' + unnest(range(day - DATE '2020-01-01'))::INTEGER AS reporting_date;

CREATE OR REPLACE MACRO meta.revisions_until(day) AS TABLE
    FROM gold.revisions WHERE publication_date <= day::DATE;
""",
)
# Bounds the memory of grouping, however many days are renewed.
_CHANGES_AT_ONCE = 3_000_000


def affected(loaded: Sequence[date], changed: Collection[date]) -> list[date]:
    """A day's changes depend on its own rows, and on those of the loaded day before."""
    following = {day for other in changed for day in loaded[bisect_right(loaded, other) :][:1]}
    return [day for day in loaded if day in changed or day in following]


def _update(db: DuckDBPyConnection, changes: Changes) -> Update:
    days = affected(changes.days, changes.stale_days)
    return replacing_days(changes, days, _pieces(db, days))


def _pieces(db: DuckDBPyConnection, days: Sequence[date]) -> Iterator[pa.Table]:
    counts = f"""SELECT publication_date, count(*) FROM silver.changes
        WHERE {among("publication_date", days)} GROUP BY ALL ORDER BY 1"""
    piece: list[date] = []
    size = 0
    for day, count in db.execute(counts).fetchall():
        if piece and size + count > _CHANGES_AT_ONCE:
            yield _net_changes(db, piece)
            piece, size = [], 0
        piece, size = [*piece, day], size + count
    if piece:
        yield _net_changes(db, piece)


def _net_changes(db: DuckDBPyConnection, days: Sequence[date]) -> pa.Table:
    return db.sql(f"""
        WITH net AS (
            SELECT publication_date, reporting_date, county_id, age_group,
                sum(change * (new_case >= 0)::INTEGER * number_of_cases)::BIGINT AS cases,
                sum(change * (new_death >= 0)::INTEGER * number_of_deaths)::BIGINT AS deaths
            FROM silver.changes WHERE {among("publication_date", days)} GROUP BY ALL
        ), sequence AS (
            SELECT publication_date,
                lag(publication_date) OVER (ORDER BY publication_date) AS previous_publication_date
            FROM meta.loads
        )
        FROM net JOIN sequence USING (publication_date) WHERE cases <> 0 OR deaths <> 0
        ORDER BY publication_date, county_id, age_group, reporting_date
    """).to_arrow_table()


def _wrong_totals(db: DuckDBPyConnection, rows: str) -> Iterator[str]:
    sums = f"SELECT publication_date, sum(cases), sum(deaths) FROM {rows} GROUP BY ALL"
    found = {day: (cases, deaths) for day, cases, deaths in db.execute(sums).fetchall()}
    before = (0, 0)
    for day, load in ledger.read(db).loads.items():
        now = load.stats.figures.totals
        expected, before = (now.cases - before[0], now.deaths - before[1]), now
        if found.get(day, (0, 0)) != expected:
            yield f"On {day} cases and deaths change by {found.get(day)}, in bronze by {expected}."


REVISIONS = Derived(TABLE, [silver.HISTORY], _update, _wrong_totals)
