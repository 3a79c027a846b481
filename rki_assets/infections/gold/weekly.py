"""gold.weekly: cases by ISO week."""

from pandera.pandas import DataFrameModel

from rki_assets.infections.gold import revisions
from rki_assets.infections.gold.columns import IN_FORCE, REGION, age_group, level
from rki_assets.infections.gold.curves import added_up, curve, lacking
from rki_assets.storage.tables import (
    BigCount,
    Count,
    Day,
    Real,
    Table,
    Text,
    Truth,
    described,
    optional,
)


class Weekly(DataFrameModel):
    """One row is a region, age group and ISO week, as the newest publication has it."""

    region_id: Text = described(REGION)
    level: Text = level()
    age_group: Text = age_group()
    week_start: Day = described("The week's Monday.")
    iso_year: Count = described("The year that the ISO week belongs to.", ge=2020)
    iso_week: Count = described("The week's number.", ge=1, le=53)
    is_complete: Truth = described("False for the week that the publication covers only in part.")
    cases: BigCount = described("Cases reported in this week.")
    deaths: BigCount = described("Deaths among those cases, whenever they died.")
    population: Count = optional(IN_FORCE, gt=0)
    incidence: Real = optional("Cases per 100,000 people, to one decimal.")


def _weekly_counts(changes: str) -> str:
    # A subtraction is several times faster than date_trunc. 2019-12-30 was a Monday.
    by_week = f"""(
        SELECT county_id, age_group, cases, deaths,
            reporting_date - ((reporting_date - DATE '2019-12-30') % 7)::INTEGER AS week_start
        FROM {changes})"""
    return f"""
    SELECT county_id AS region_id, coalesce(age_group, 'all') AS age_group, week_start,
        sum(cases)::BIGINT AS cases, sum(deaths)::BIGINT AS deaths
    FROM {by_week} AS known GROUP BY county_id, week_start, ROLLUP (known.age_group)
    UNION ALL
    SELECT region_id, coalesce(age_group, 'all'), week_start,
        sum(cases)::BIGINT, sum(deaths)::BIGINT
    FROM (
        SELECT unnest(['00', state_id]) AS region_id, * FROM (
            SELECT meta.state_of(county_id) AS state_id, age_group, week_start,
                sum(cases) AS cases, sum(deaths) AS deaths
            FROM {by_week} GROUP BY ALL
        )
    ) GROUP BY region_id, week_start, ROLLUP (age_group)"""


_COVERED = """meta.revisions_until(day)
    WHERE reporting_date >= DATE '2020-01-01' AND reporting_date < meta.revised_on(day)"""
TABLE = Table(
    "gold.weekly",
    Weekly,
    f"""
CREATE OR REPLACE MACRO meta.weekly_counts(day) AS TABLE {_weekly_counts(_COVERED)};

CREATE OR REPLACE MACRO meta.weeks_before(day) AS TABLE
    SELECT week_start, isoyear(week_start)::INTEGER AS iso_year,
        week(week_start)::INTEGER AS iso_week, week_start + 7 <= day AS is_complete
    FROM (
        SELECT DISTINCT date_trunc('week', reporting_date)::DATE AS week_start
        FROM meta.days_before(day)
    );

CREATE OR REPLACE MACRO gold.weekly_as_of(day) AS TABLE
    SELECT region_id, level, age_group, week_start, iso_year, iso_week, is_complete,
        coalesce(cases, 0) AS cases, coalesce(deaths, 0) AS deaths, population,
        meta.per_100k(coalesce(cases, 0), population) AS incidence
    FROM meta.groups_on(meta.revised_on(day))
    CROSS JOIN meta.weeks_before(meta.revised_on(day))
    LEFT JOIN meta.weekly_counts(day) USING (region_id, age_group, week_start);
""",
    order="region_id, age_group, week_start",
)


def _changed_rows(shown: str, newest: str) -> str:
    """The weeks that were revised, and all from the one that was not complete."""
    unseen = lacking("gold.revisions", "reporting_date", shown, newest)
    return f"""
        WITH gains AS (
            FROM ({_weekly_counts(unseen)}) UNION ALL
            SELECT region_id, age_group, week_start, 0, 0
            FROM meta.groups_on({newest}), meta.weeks_before({newest})
            WHERE week_start + 7 > {shown}
        )
        SELECT *, meta.per_100k(cases, population) AS incidence
        FROM ({added_up(TABLE, "gains", "cases, deaths")})
        JOIN meta.groups_on({newest}) USING (region_id, age_group)
        JOIN meta.weeks_before({newest}) USING (week_start)"""


WEEKLY = curve(TABLE, revisions.TABLE, _changed_rows)
