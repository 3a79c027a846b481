"""gold.incidence: cases by reporting day."""

from pandera.pandas import DataFrameModel

from rki_assets.infections.gold import revisions
from rki_assets.infections.gold.columns import (
    IN_FORCE,
    INCIDENCE,
    REGION,
    REPORTED,
    age_group,
    level,
)
from rki_assets.infections.gold.curves import added_up, curve, lacking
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


def _daily_counts(changes: str) -> str:
    """Each level has its own scan, which a filter on region_id reaches, so one county is quick."""
    return f"""
    SELECT county_id AS region_id, 'all' AS age_group, reporting_date,
        sum(cases)::BIGINT AS cases, sum(deaths)::BIGINT AS deaths
    FROM {changes} GROUP BY county_id, reporting_date
    UNION ALL
    SELECT region_id, coalesce(age_group, 'all'), reporting_date,
        sum(cases)::BIGINT, sum(deaths)::BIGINT
    FROM (
        SELECT meta.state_of(county_id) AS region_id, age_group, reporting_date,
            sum(cases)::BIGINT AS cases, sum(deaths)::BIGINT AS deaths
        FROM {changes} GROUP BY ALL
        UNION ALL
        SELECT '00', age_group, reporting_date, sum(cases)::BIGINT, sum(deaths)::BIGINT
        FROM {changes} GROUP BY age_group, reporting_date
    ) GROUP BY region_id, reporting_date, ROLLUP (age_group)"""


TABLE = Table(
    "gold.incidence",
    Incidence,
    f"""
CREATE OR REPLACE MACRO meta.daily_counts(day) AS TABLE
    {_daily_counts("meta.revisions_until(day)")};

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


def _changed_rows(shown: str, newest: str) -> str:
    """A count enters seven windows. So do the stored days, for the windows of the new days."""
    unseen = lacking("gold.revisions", "reporting_date", shown, newest)
    return f"""
        WITH shifts AS (SELECT range::INTEGER AS shift FROM range(7)), gains AS (
            SELECT region_id, age_group, reporting_date + shift AS reporting_date,
                if(shift = 0, cases, 0) AS cases, if(shift = 0, deaths, 0) AS deaths,
                counts.cases AS cases_7d
            FROM ({_daily_counts(unseen)}) AS counts, shifts
            UNION ALL
            SELECT region_id, age_group, reporting_date + shift, 0, 0, cases
            FROM gold.incidence, shifts
            WHERE reporting_date >= {shown} - 6 AND reporting_date + shift >= {shown}
            UNION ALL
            SELECT region_id, age_group, {shown} + range::INTEGER, 0, 0, 0
            FROM gold.incidence, range({newest} - {shown}) WHERE reporting_date = {shown} - 1
        )
        SELECT *, meta.per_100k(cases_7d, population) AS incidence_7d
        FROM ({added_up(TABLE, "gains", "cases, deaths, cases_7d")})
        JOIN meta.groups_on({newest}) USING (region_id, age_group)
        WHERE reporting_date < {newest}"""


DAILY = curve(TABLE, revisions.TABLE, _changed_rows)
