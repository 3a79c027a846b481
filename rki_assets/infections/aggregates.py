"""The rows of the gold tables that derive from silver. The long queries are in `sql/`."""

from collections.abc import Sequence
from datetime import date

import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection

from rki_assets.days import DAY, FIRST_REPORTING_DAY
from rki_assets.infections import builds
from rki_assets.infections import nowcast as nowcasting
from rki_assets.infections.nowcast_model import FINAL_AGE
from rki_assets.infections.reproduction import seven_day_r
from rki_assets.storage.sql import literal, one_of

ORDER = {
    "gold.incidence": "region_id, age_group, reporting_date",
    "gold.weekly": "region_id, age_group, week_start",
    "gold.demographics": "region_id, age_group, gender",
    "gold.reporting_delay": "county_id",
}


def revisions(db: DuckDBPyConnection, days: Sequence[date]) -> pa.Table:
    return db.sql(f"""
        WITH net AS (
            SELECT publication_date, reporting_date, county_id, age_group,
                sum(cases)::BIGINT AS cases, sum(deaths)::BIGINT AS deaths
            FROM meta.counted_changes WHERE {one_of("publication_date", days)} GROUP BY ALL
        ), sequence AS (
            SELECT publication_date,
                lag(publication_date) OVER (ORDER BY publication_date) AS previous_publication_date
            FROM meta.loads
        )
        FROM net JOIN sequence USING (publication_date) WHERE cases <> 0 OR deaths <> 0
        ORDER BY publication_date, county_id, age_group, reporting_date
    """).to_arrow_table()


def incidence_as_published(db: DuckDBPyConnection, days: Sequence[date]) -> pa.Table:
    return pa.concat_tables(_as_published_on(db, literal(day)) for day in days)


def _as_published_on(db: DuckDBPyConnection, day: str) -> pa.Table:
    return db.sql(f"""
        WITH by_county AS (
            SELECT county_id, sum(cases) AS cases, sum(deaths) AS deaths,
                sum(if(reporting_date BETWEEN {day} - 7 AND {day} - 1, cases, 0)) AS recent
            FROM gold.revisions WHERE publication_date <= {day} GROUP BY county_id
        ), by_region AS (
            SELECT unnest(['00', meta.state_of(county_id), county_id]) AS region_id, *
            FROM by_county
        )
        SELECT {day} AS publication_date, region_id, population,
            coalesce(sum(cases), 0)::BIGINT AS cases_total,
            coalesce(sum(deaths), 0)::BIGINT AS deaths_total,
            coalesce(sum(recent), 0)::BIGINT AS cases_7d,
            meta.per_100k(cases_7d, population) AS incidence_7d
        FROM meta.groups_on({day}) LEFT JOIN by_region USING (region_id)
        WHERE age_group = 'all' GROUP BY region_id, population ORDER BY region_id
    """).to_arrow_table()


def nowcast(db: DuckDBPyConnection, loaded: Sequence[date], days: Sequence[date]) -> pd.DataFrame:
    since = min(days) - nowcasting.HISTORY_DAYS * DAY
    return nowcasting.nowcast(_early_changes(db, since, max(days)), loaded, days)


def as_of(db: DuckDBPyConnection, table: str, day: date) -> pa.Table | pd.DataFrame:
    """The rows that a newest-only table had, or would have had, on a publication day."""
    if table == "gold.reproduction":
        return _reproduction(db, day)
    if table == "gold.nowcast_scores":
        return _nowcast_scores(db, day)
    return db.sql(f"FROM {table}_as_of({literal(day)}) ORDER BY {ORDER[table]}").to_arrow_table()


def _reproduction(db: DuckDBPyConnection, day: date) -> pd.DataFrame:
    is_stored = max(builds.built_from(db, "gold.incidence"), default=None) == day
    incidence = "gold.incidence" if is_stored else f"gold.incidence_as_of({literal(day)})"
    daily = db.sql(f"""
        SELECT region_id, reporting_date, cases FROM {incidence}
        WHERE region_id IN {nowcasting.REGION_IDS} AND age_group = 'all' ORDER BY ALL
    """).df()
    r = daily.groupby("region_id").cases.transform(seven_day_r)
    return daily.assign(r_7d_by_reporting_date=r.round(3))


def _nowcast_scores(db: DuckDBPyConnection, day: date) -> pd.DataFrame:
    known = f"FROM gold.nowcast WHERE publication_date <= {literal(day)}"
    nowcasts = db.sql(f"{known} ORDER BY publication_date, region_id").df()
    loaded = sorted(set(nowcasts.publication_date.dt.date))
    since = min(loaded, default=FIRST_REPORTING_DAY) - nowcasting.HISTORY_DAYS * DAY
    return nowcasting.score(nowcasts, _early_changes(db, since, day), loaded)


def _early_changes(db: DuckDBPyConnection, since: date, until: date) -> pd.DataFrame:
    """For Germany and the states, the changes to reporting days that were not yet final."""
    return db.sql(f"""
        WITH by_state AS (
            SELECT meta.state_of(county_id) AS state_id, publication_date, reporting_date,
                sum(cases) AS cases
            FROM gold.revisions
            WHERE reporting_date >= {literal(since)} AND publication_date <= {literal(until)}
                AND publication_date - reporting_date <= {FINAL_AGE}
            GROUP BY ALL
        )
        SELECT region_id, publication_date, reporting_date, sum(cases)::BIGINT AS cases
        FROM (SELECT unnest(['00', state_id]) AS region_id, * FROM by_state)
        WHERE region_id IS NOT NULL GROUP BY ALL
    """).df()
