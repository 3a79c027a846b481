"""gold.incidence: cases by reporting day."""

from collections.abc import Iterator
from datetime import date

import pandas as pd
from duckdb import DuckDBPyConnection
from pandera.pandas import DataFrameModel

from rki_assets.days import FIRST_REPORTING_DAY
from rki_assets.infections.gold import reference, revisions
from rki_assets.infections.gold.columns import (
    IN_FORCE,
    INCIDENCE,
    REGION,
    REPORTED,
    age_group,
    level,
)
from rki_assets.infections.gold.kinds import NewestOnly, stored_macro
from rki_assets.infections.schemas import ALL
from rki_assets.reference.regions import GERMANY
from rki_assets.storage.sql import first_row, literal
from rki_assets.storage.tables import BigCount, Count, Day, Real, Table, Text, described, optional


class Incidence(DataFrameModel):
    """One row is a region, age group and reporting day, as the newest publication has it.

    There are no gaps from 2020-01-01 to the day before the publication. Counties have the age
    group `all` only. `gold.incidence_as_of(day)` gives the table as it stood on that day.
    """

    region_id: Text = described(REGION)
    level: Text = level()
    age_group: Text = age_group()
    reporting_date: Day = described(REPORTED)
    cases: BigCount = described("Cases reported on this day.")
    deaths: BigCount = described("Deaths among those cases, whenever they died.")
    cases_7d: BigCount = described("Cases reported on this day and the six before.")
    population: Count = optional(IN_FORCE, gt=0)
    incidence_7d: Real = optional(INCIDENCE)


TABLE = Table(
    "gold.incidence",
    Incidence,
    """
-- Each level has a scan of its own, which a filter on region_id reaches: one county is quick.
CREATE OR REPLACE MACRO meta.daily_counts(day) AS TABLE
    SELECT county_id AS region_id, 'all' AS age_group, reporting_date,
        sum(cases)::BIGINT AS cases, sum(deaths)::BIGINT AS deaths
    FROM meta.revisions_until(day) GROUP BY county_id, reporting_date
    UNION ALL
    SELECT region_id, coalesce(age_group, 'all'), reporting_date,
        sum(cases)::BIGINT, sum(deaths)::BIGINT
    FROM (
        SELECT meta.state_of(county_id) AS region_id, age_group, reporting_date,
            sum(cases)::BIGINT AS cases, sum(deaths)::BIGINT AS deaths
        FROM meta.revisions_until(day) GROUP BY ALL
        UNION ALL
        SELECT '00', age_group, reporting_date, sum(cases)::BIGINT, sum(deaths)::BIGINT
        FROM meta.revisions_until(day) GROUP BY age_group, reporting_date
    ) GROUP BY region_id, reporting_date, ROLLUP (age_group);

CREATE OR REPLACE MACRO gold.incidence_as_of(day) AS TABLE
    SELECT *, meta.per_100k(cases_7d, population) AS incidence_7d FROM (
        SELECT region_id, level, age_group, reporting_date,
            coalesce(cases, 0) AS cases, coalesce(deaths, 0) AS deaths,
            sum(coalesce(cases, 0)) OVER (
                PARTITION BY region_id, age_group ORDER BY reporting_date ROWS 6 PRECEDING
            )::BIGINT AS cases_7d,
            population
        FROM meta.groups_on(meta.revised_on(day))
        CROSS JOIN meta.days_before(meta.revised_on(day))
        LEFT JOIN meta.daily_counts(day) USING (region_id, age_group, reporting_date)
        WHERE level <> 'county' OR age_group = 'all'
    );
""",
    order="region_id, age_group, reporting_date",
)


def wrong_series_totals(db: DuckDBPyConnection, newest: date, frame: pd.DataFrame) -> Iterator[str]:
    expected = first_row(
        db,
        f"""SELECT coalesce(sum(cases), 0), coalesce(sum(deaths), 0) FROM gold.revisions
        WHERE reporting_date BETWEEN {literal(FIRST_REPORTING_DAY)} AND {literal(newest)} - 1""",
    )
    germany = frame[["cases", "deaths"]][(frame.region_id == GERMANY) & (frame.age_group == ALL)]
    if (found := tuple(germany.sum())) != expected:
        yield f"Germany's cases and deaths come to {found}, and in silver to {expected}."


INPUTS = [revisions.TABLE, reference.REGIONS, reference.POPULATION]
DAILY = NewestOnly(TABLE, INPUTS, stored_macro(TABLE), wrong_series_totals)
