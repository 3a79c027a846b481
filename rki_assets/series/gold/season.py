"""gold.season: each indicator's newest whole period, and which way it is going."""

from typing import ClassVar

import pyarrow as pa
from duckdb import DuckDBPyConnection
from pandera.pandas import DataFrameModel, Field

from rki_assets.series.gold import nowcasts
from rki_assets.series.gold.nowcasts import CODE, FINAL_AFTER, WITHOUT_DELAYS
from rki_assets.series.silver.shared_tables import HISTORY
from rki_assets.storage.derived import Changes, Derived
from rki_assets.storage.tables import Day, Real, Table, Text

NAME = "gold.season"
STEADY_WITHIN = 0.05


class Season(DataFrameModel):
    """One row is an indicator and region, for all ages, in the newest period that was over.

    The newest value is too low, so against the week before as it stands it would seem to fall.
    `basis` says how the two are made alike: by `nowcast` of both; at the `same age`, taking the
    week before from the version of a week earlier; or from the `same version`, where a series has
    no late reports. Where none of these is possible there is no trend.
    """

    indicator: Text = Field(description="The measure; see gold.indicators.")
    region_id: Text = Field(description="As in silver.indicators.")
    name: Text = Field(description="The region's name.")
    publication_date: Day = Field(description="The version that the row is from.")
    date: Day = Field(description="The newest date whose period was over.")
    value: Real = Field(description="Its value as published.")
    estimate: Real = Field(description="The median of its nowcast, if any.", nullable=True)
    week_before: Real = Field(description="The figure that it is compared with.", nullable=True)
    change: Real = Field(description="As a fraction; empty from zero.", nullable=True)
    trend: Text = Field(
        description=f"Steady is within {STEADY_WITHIN:.0%}.",
        isin=["rising", "steady", "falling"],
        nullable=True,
    )
    basis: Text = Field(
        description="How like is compared with like.",
        isin=["nowcast", "same age", "same version"],
        nullable=True,
    )

    class Config:
        unique: ClassVar = ["indicator", "region_id"]


_STORED_SQL = f"""
CREATE OR REPLACE MACRO meta.whole_periods(day) AS TABLE
    SELECT indicator, region_id, date, value, valid_from,
        coalesce(valid_to, DATE '9999-12-31' + 1) AS valid_to
    FROM silver.indicator_history
    WHERE age_group = 'all' AND region_id <> 'unknown' AND NOT is_partial
        AND valid_from <= day::DATE;

CREATE OR REPLACE MACRO meta.newest_periods(day) AS TABLE
    SELECT indicator, series, region_id, publication_date, a_week_earlier, max(date) AS date,
        arg_max(value, date) AS value
    FROM meta.whole_periods(day) JOIN gold.indicators USING (indicator) JOIN (
        SELECT series, max(publication_date) AS publication_date,
            list_contains(list(publication_date), max(publication_date) - 7) AS a_week_earlier
        FROM gold.series_publications
        WHERE status = 'loaded' AND publication_date <= day::DATE GROUP BY series
    ) USING (series)
    WHERE valid_to > day::DATE
    GROUP BY indicator, series, region_id, publication_date, a_week_earlier;

CREATE OR REPLACE MACRO meta.week_on_week(day) AS TABLE
    SELECT newest.*, estimates.estimate, estimates.estimate_before, earlier.as_it_stands,
        earlier.as_it_stood,
        CASE WHEN estimates.estimate + estimates.estimate_before IS NOT NULL THEN 'nowcast'
            WHEN earlier.as_it_stands IS NOT NULL AND (list_contains({[*WITHOUT_DELAYS]}, series)
                OR newest.publication_date - newest.date >= {max(FINAL_AFTER.values())})
                THEN 'same version'
            WHEN earlier.as_it_stood IS NOT NULL AND a_week_earlier THEN 'same age'
        END AS basis
    FROM meta.newest_periods(day) AS newest
    LEFT JOIN (
        SELECT indicator, region_id, max(q50) FILTER (n.date = p.date) AS estimate,
            max(q50) FILTER (n.date = p.date - 7) AS estimate_before
        FROM gold.indicator_nowcasts AS n
        JOIN meta.newest_periods(day) AS p USING (indicator, region_id, publication_date)
        WHERE age_group = 'all' GROUP BY indicator, region_id
    ) AS estimates USING (indicator, region_id)
    LEFT JOIN (
        SELECT indicator, region_id, max(h.value) FILTER (valid_to > day::DATE) AS as_it_stands,
            max(h.value) FILTER (
                valid_from <= publication_date - 7 AND valid_to > publication_date - 7
            ) AS as_it_stood
        FROM meta.whole_periods(day) AS h
        JOIN meta.newest_periods(day) AS p USING (indicator, region_id)
        WHERE h.date = p.date - 7 GROUP BY indicator, region_id
    ) AS earlier USING (indicator, region_id);

CREATE OR REPLACE MACRO {NAME}_as_of(day) AS TABLE
    SELECT indicator, region_id, coalesce(name, upper(region_id[1]) || region_id[2:]) AS name,
        publication_date, date, value, estimate, week_before,
        round(compared / nullif(week_before, 0) - 1, 4) AS change,
        CASE WHEN compared > week_before * (1 + {STEADY_WITHIN}) THEN 'rising'
            WHEN compared < week_before * (1 - {STEADY_WITHIN}) THEN 'falling'
            WHEN basis IS NOT NULL THEN 'steady'
        END AS trend,
        basis
    FROM (
        SELECT *, CASE basis WHEN 'nowcast' THEN estimate ELSE value END AS compared,
            CASE basis WHEN 'nowcast' THEN estimate_before WHEN 'same age' THEN as_it_stood
                WHEN 'same version' THEN as_it_stands
            END AS week_before
        FROM meta.week_on_week(day)
    ) LEFT JOIN gold.regions USING (region_id);
"""
TABLE = Table(NAME, Season, _STORED_SQL, files=("parquet", "csv"), order="indicator, region_id")


def _rows(db: DuckDBPyConnection, _: Changes) -> pa.Table:
    return db.sql(f"FROM {NAME}_as_of('9999-12-31') ORDER BY {TABLE.order}").to_arrow_table()


SEASON = Derived(TABLE, [HISTORY, nowcasts.TABLE], _rows, code=CODE)
