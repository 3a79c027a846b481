"""gold.season and its history: each indicator's newest whole period, its trend and its level."""

from functools import partial
from typing import ClassVar

import pyarrow as pa
from duckdb import DuckDBPyConnection
from pandera.pandas import DataFrameModel

from rki_assets.models import trends
from rki_assets.models.levels import LEAST_SEASONS, LEVELS
from rki_assets.models.snapshot import TOTAL, UNCONFIRMED
from rki_assets.series.gold import missing_reports, newest_periods, nowcasts
from rki_assets.series.gold.newest_periods import THRESHOLDS
from rki_assets.series.gold.nowcasts import FINAL_AFTER
from rki_assets.series.gold.reading import first_stale_days, stale_rows
from rki_assets.series.silver.shared_tables import HISTORY, INDICATOR_VERSIONS
from rki_assets.storage.builds import CASE_FILE
from rki_assets.storage.derived import Changes, Derived, Update
from rki_assets.storage.sql import literal
from rki_assets.storage.tables import Day, Real, Table, Text, described, optional

NAME, HISTORY_NAME = "gold.season", "gold.season_history"
BY_AGE_NAME = "gold.season_by_age"
MISSING = "reports missing"
# A smoothed curve's bounds are for its height. Two weeks in a row err together, so the step
# between them is far more certain: this share of the distance between the bounds.
_ERROR_OF_A_STEP = 0.25


class SeasonHistory(DataFrameModel):
    """One row is an indicator and region, for all ages, in the newest period that was over on a
    publication day. It uses versions up to that day only.

    The newest value is too low, so against the week before as it stands it would seem to fall.
    `basis` says how the two are made alike: by `nowcast` of both; on the publisher's `smoothed`
    curve; at the `same age`, taking the week before from the version of a week earlier; or from the
    `same version`, where a series has no late reports.
    """

    indicator: Text = described("The measure; see gold.indicators.")
    region_id: Text = described("As in silver.indicators.")
    name: Text = described("The region's name.")
    publication_date: Day = described("The version that the row is from.")
    date: Day = described("The newest date whose period was over.")
    value: Real = described("Its value as published.")
    estimate: Real = optional("The median of its nowcast, or its smoothed value.")
    week_before: Real = optional("The figure that it is compared with.")
    change: Real = optional("As a fraction; empty from a base near zero.")
    trend: Text = optional("Empty unless the figures support one.", isin=trends.TRENDS)
    basis: Text = optional(
        "How like is compared with like.", isin=["nowcast", "smoothed", "same age", "same version"]
    )
    level: Text = optional(
        f"Of the estimate, or else the value. It needs {LEAST_SEASONS} earlier seasons.",
        isin=LEVELS,
    )
    reason: Text = optional(
        "Why there is no trend.",
        isin=[MISSING, UNCONFIRMED, trends.NO_COMPARISON, trends.TOO_LOW, trends.TOO_UNCERTAIN],
    )
    peak: Real = described("The highest value of the past year.")
    low_above: Real = optional("The epidemic threshold, where the baseline ends.")
    moderate_above: Real = optional("Where the level moderate begins.")
    high_above: Real = optional("Where high begins.")
    very_high_above: Real = optional("Where very high begins.")


class Season(SeasonHistory):
    """One row is as in `gold.season_history`, for the newest version that has the indicator."""

    class Config:
        unique: ClassVar = ["indicator", "region_id"]


class SeasonByAge(SeasonHistory):
    """One row is as in `gold.season_history`, for an age group of a weekly series.

    `gold.season_by_age_as_of(day)` gives those of the newest version up to a day.
    """

    age_group: Text = described("As in silver.indicators.")


_AS_OF = f"""
CREATE OR REPLACE MACRO {{name}}_as_of(day) AS TABLE
    FROM {{history}} SEMI JOIN (
        SELECT indicator, max(publication_date) AS publication_date
        FROM {INDICATOR_VERSIONS} WHERE publication_date <= day::DATE GROUP BY indicator
    ) USING (indicator, publication_date);
"""
HISTORY_TABLE = Table(HISTORY_NAME, SeasonHistory)
TABLE = Table(
    NAME,
    Season,
    _AS_OF.format(name=NAME, history=HISTORY_NAME),
    files=("parquet", "csv"),
    order="indicator, region_id",
)
BY_AGE_TABLE = Table(BY_AGE_NAME, SeasonByAge, _AS_OF.format(name=BY_AGE_NAME, history=BY_AGE_NAME))

_TREND = trends.trend_sql("compared", "week_before", "error", "one_case", "peak")
_LEVEL = " ".join(
    f"WHEN coalesce(estimate, value) > {threshold} THEN '{level}'"
    for threshold, level in zip(THRESHOLDS[::-1], LEVELS[::-1], strict=False)
)
_GRADED = f"""
    WITH estimates AS MATERIALIZED (
        SELECT indicator::VARCHAR AS indicator, region_id, age_group, publication_date, date, q50,
            (q90 - q10) / 2 AS error
        FROM {nowcasts.NAME} WHERE (age_group <> 'all') = {{by_age}}
            AND publication_date >= {{since}}
    ), based AS (
        SELECT p.*, series, country, now.q50 AS nowcast, before.q50 AS nowcast_before,
            now.error AS nowcast_error,
            CASE WHEN is_spoiled OR may_be_negative THEN NULL
                WHEN nowcast + nowcast_before IS NOT NULL THEN 'nowcast'
                WHEN smoothed + smoothed_before IS NOT NULL THEN 'smoothed'
                -- Whoever smooths their curves does not trust two raw weeks.
                WHEN count(smoothed) OVER (PARTITION BY series, p.publication_date) > 0 THEN NULL
                WHEN as_it_stands IS NOT NULL AND (NOT gets_nowcast AND series <> '{CASE_FILE}'
                    OR p.publication_date - p.date >= {max(FINAL_AFTER.values())})
                    THEN 'same version'
                WHEN as_it_stood IS NOT NULL THEN 'same age'
            END AS basis
        FROM periods AS p JOIN gold.indicators USING (indicator)
        LEFT JOIN estimates AS now USING (indicator, region_id, age_group, publication_date, date)
        LEFT JOIN estimates AS before
            ON (before.indicator, before.region_id, before.age_group, before.publication_date)
                = (p.indicator, p.region_id, p.age_group, p.publication_date)
            AND before.date = p.date - 7
    ), paired AS (
        SELECT *, if(is_unconfirmed, NULL, coalesce(nowcast, smoothed)) AS estimate,
            CASE WHEN basis IN ('nowcast', 'smoothed') THEN estimate ELSE value END AS compared,
            CASE basis WHEN 'nowcast' THEN nowcast_before WHEN 'smoothed' THEN smoothed_before
                WHEN 'same age' THEN as_it_stood WHEN 'same version' THEN as_it_stands
            END AS week_before,
            coalesce(nowcast_error, {_ERROR_OF_A_STEP} * (upper - lower)) AS error
        FROM based
    )
    SELECT paired.*,
        coalesce(own.name, if(country = 'DE', ours.name, if(region_id = '{TOTAL}', country, NULL)),
            upper(region_id[1]) || region_id[2:]) AS name,
        {_TREND["change"]} AS change, {_TREND["trend"]} AS trend,
        CASE WHEN is_missing OR very_high_above IS NULL THEN NULL {_LEVEL}
            ELSE '{LEVELS[0]}' END AS level,
        CASE WHEN is_unconfirmed THEN '{UNCONFIRMED}' WHEN is_spoiled THEN '{MISSING}'
            WHEN basis IS NULL THEN '{trends.NO_COMPARISON}'
            ELSE {_TREND["reason"]} END AS reason
    FROM paired LEFT JOIN gold.regions AS ours USING (region_id)
    LEFT JOIN (SELECT series, region_id, name FROM gold.series_regions) AS own
        USING (series, region_id)"""


def _update(db: DuckDBPyConnection, changes: Changes, by_age: bool = False) -> Update:
    due = first_days = first_stale_days(changes.stale)
    if by_age:
        # With a version every day, the age groups would cost more than all the rest.
        listed = "SELECT series FROM gold.indicators WHERE period = 'week' AND series <> ?"
        weekly = db.execute(listed, [CASE_FILE]).fetchall()
        due = {series: day for series, day in first_days.items() if (series,) in weekly}
    if (periods := newest_periods.of(db, due, by_age)) is None:
        return Update([], stale_rows(first_days))
    db.register("periods", periods)
    rows = db.sql(_GRADED.format(since=literal(min(due.values())), by_age=by_age)).to_arrow_table()
    db.unregister("periods")
    return Update([rows], stale_rows(first_days))


def _newest(db: DuckDBPyConnection, _: Changes) -> pa.Table:
    return db.sql(f"FROM {NAME}_as_of('9999-12-31') ORDER BY {TABLE.order}").to_arrow_table()


SEASON_HISTORY = Derived(HISTORY_TABLE, [HISTORY, missing_reports.TABLE, nowcasts.TABLE], _update)
BY_AGE = Derived(BY_AGE_TABLE, SEASON_HISTORY.inputs, partial(_update, by_age=True))
SEASON = Derived(TABLE, [HISTORY_TABLE], _newest)
