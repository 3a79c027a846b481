"""gold.season_summary: each season's onset, peak and total."""

from typing import ClassVar

import pyarrow as pa
from duckdb import DuckDBPyConnection
from pandera.pandas import DataFrameModel

from rki_assets.models.seasons import season_name_sql, season_sql
from rki_assets.series.gold import missing_reports, season
from rki_assets.series.silver.shared_tables import HISTORY, INDICATOR_VERSIONS
from rki_assets.storage.derived import Changes, Derived
from rki_assets.storage.tables import Count, Day, Real, Table, Text, Truth, described, optional

NAME = "gold.season_summary"


class SeasonSummary(DataFrameModel):
    """One row is a season of an indicator with seasons, from week 40 to week 39, in the values as
    published. `gold.season_summary_as_of(day)` gives it as it stood on any day.
    """

    indicator: Text = described("The measure; see gold.indicators.")
    region_id: Text = described("As in silver.indicators.")
    age_group: Text = described("As in silver.indicators.")
    season: Text = described("Such as 2024/25.")
    onset_date: Day = optional(
        "The first of two weeks in a row above today's epidemic threshold. Empty without either."
    )
    peak_date: Day = described("The highest week so far. Of equal ones, the first.")
    peak: Real = described("Its value.")
    total: Real = described("The sum of the weeks so far.")
    weeks: Count = described("How many have a value.", ge=1, le=53)
    is_complete: Truth = described("Whether all have, and none of them lacks reports.")

    class Config:
        unique: ClassVar = ["indicator", "region_id", "age_group", "season"]


_THRESHOLDS = f"""(
    SELECT indicator, region_id, 'all' AS age_group, low_above FROM {season.NAME}_as_of(day)
    UNION ALL SELECT indicator, region_id, age_group, low_above
    FROM {season.BY_AGE_NAME}_as_of(day))"""
_SPOILED = f"""(
    SELECT DISTINCT indicator, region_id, true AS is_spoiled,
        unnest(range({season_sql("first_date")}, {season_sql("last_date")} + 1)) AS began_in
    FROM {missing_reports.NAME} SEMI JOIN (
        SELECT indicator, max(publication_date) AS publication_date
        FROM {INDICATOR_VERSIONS} WHERE publication_date <= day::DATE GROUP BY indicator
    ) USING (indicator, publication_date))"""
_STORED_SQL = f"""
CREATE OR REPLACE MACRO {NAME}_as_of(day) AS TABLE
    SELECT indicator, region_id, age_group, {season_name_sql("began_in")} AS season, onset_date,
        peak_date, peak, total, weeks,
        weeks = week(make_date(began_in, 12, 28)) AND is_spoiled IS NULL AS is_complete
    FROM (
        SELECT indicator, region_id, age_group, began_in,
            min(date) FILTER (value > low_above AND week_after > low_above) AS onset_date,
            min(date) FILTER (value = highest) AS peak_date, max(value) AS peak,
            round(sum(value ORDER BY date), 9) AS total, count(*)::INTEGER AS weeks
        FROM (
            SELECT *, max(value) OVER (PARTITION BY indicator, region_id, age_group, began_in)
                    AS highest,
                lead(value) OVER (PARTITION BY indicator, region_id, age_group, began_in
                    ORDER BY date) AS week_after
            FROM (SELECT *, {season_sql("date")} AS began_in FROM silver.indicators_as_of(day))
            SEMI JOIN (FROM gold.indicators WHERE has_seasons AND period = 'week') USING (indicator)
            WHERE NOT is_partial
        ) LEFT JOIN {_THRESHOLDS} USING (indicator, region_id, age_group)
        GROUP BY indicator, region_id, age_group, began_in
    ) LEFT JOIN {_SPOILED} USING (indicator, region_id, began_in);
"""
TABLE = Table(
    NAME,
    SeasonSummary,
    _STORED_SQL,
    files=("parquet", "csv"),
    order="indicator, region_id, age_group, season",
)


def _newest(db: DuckDBPyConnection, _: Changes) -> pa.Table:
    return db.sql(f"FROM {NAME}_as_of('9999-12-31') ORDER BY {TABLE.order}").to_arrow_table()


SUMMARY = Derived(
    TABLE, [HISTORY, missing_reports.TABLE, season.HISTORY_TABLE, season.BY_AGE_TABLE], _newest
)
