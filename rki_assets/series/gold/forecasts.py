"""gold.indicator_forecasts: the four weeks after each publication of a weekly series."""

import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection
from pandera.pandas import Field

from rki_assets.models.forecasting.members import has_openmp
from rki_assets.models.forecasts import forecasts_from, on_one_thread
from rki_assets.models.versions import Integers
from rki_assets.reasons import Reason
from rki_assets.series.gold import missing_reports, nowcasts
from rki_assets.series.gold.nowcasts import IndicatorNowcasts
from rki_assets.series.gold.reading import first_stale_days, stale_rows
from rki_assets.series.silver.shared_tables import HISTORY, INDICATOR_VERSIONS
from rki_assets.sources.progress import progress_bar
from rki_assets.storage import builds
from rki_assets.storage.derived import Changes, Derived, Update
from rki_assets.storage.tables import Count, Day, Real, Table

NAME = "gold.indicator_forecasts"
_LISTED = """SELECT indicator, series, country FROM gold.indicators
    WHERE period = 'week' AND gets_forecast ORDER BY 1"""
_log = logging.getLogger(__name__)


class IndicatorForecasts(IndicatorNowcasts):
    """One row is a week to come, as seen on a publication day, with a forecast of its final value.

    It uses versions up to that day only.
    """

    date: Day = Field(description="The week that is forecast, dated as in silver.indicators.")
    reported: Real = Field(description="The newest whole week's value in that version.")
    horizon: Count = Field(
        description="1 for the first week that ends after the publication, up to 4.", ge=1, le=4
    )


TABLE = Table(NAME, IndicatorForecasts)


def _update(db: DuckDBPyConnection, changes: Changes) -> Update:
    first_days = first_stale_days(changes.stale)
    due = [row for row in db.execute(_LISTED).fetchall() if row[1] in first_days]
    gaps = missing_reports.stored(db)

    def pieces() -> Iterator[pd.DataFrame]:
        # LightGBM and NumPy release the interpreter's lock, so indicators are worked on in pairs.
        with on_one_thread(), ThreadPoolExecutor(2) as pool:
            started = {
                indicator: pool.submit(
                    forecasts_from,
                    *_inputs(db, indicator),
                    first_days[series],
                    country,
                    {day: found for (name, day), found in gaps.items() if name == indicator},
                )
                for indicator, series, country in due
            }
            for indicator, *_ in progress_bar(iterable=due, desc="Forecasting", unit=" indicators"):
                rows = missing_reports.with_doubts(db, indicator, started.pop(indicator).result())
                yield rows.assign(indicator=indicator, **nowcasts.rounded(rows))

    if due and not has_openmp():
        _log.warning(f"No forecasts were made. {Reason.NO_OPENMP()}")
    return Update(pieces(), stale_rows(first_days))


def _inputs(db: DuckDBPyConnection, indicator: str) -> tuple[pd.DataFrame, pd.DataFrame, Integers]:
    # A series of one's own may have stray dates. Its first version says which weekday counts.
    changes = """WITH history AS (
            FROM silver.indicator_history WHERE indicator = $1 AND NOT is_partial)
        SELECT region_id, age_group, valid_from AS publication_date, date, value FROM history
        WHERE isodow(date) = (
            SELECT isodow(date) FROM history ORDER BY valid_from, date DESC LIMIT 1)"""
    estimates = f"""SELECT region_id, age_group, publication_date, date, q10, q50, q90
        FROM {nowcasts.NAME} SEMI JOIN ({changes}) USING (date) WHERE indicator = $1"""
    loaded = f"""SELECT publication_date - DATE '1970-01-01' FROM {INDICATOR_VERSIONS}
        WHERE indicator = ? ORDER BY 1"""
    days = np.array([day for (day,) in db.execute(loaded, [indicator]).fetchall()], np.int64)
    # Arrow makes one Python string for each label, where DuckDB makes one for each row.
    values, nowcast = (
        db.sql(query, params=[indicator]).to_arrow_table().to_pandas(date_as_object=False)
        for query in (changes, estimates)
    )
    return values, nowcast, days


class _Forecasts(Derived):
    def wanted(self, db: DuckDBPyConnection) -> builds.Builds:
        """A version that is built without OpenMP is noted so, and is stale once OpenMP is there."""
        wanted, series = super().wanted(db), {row[1] for row in db.execute(_LISTED).fetchall()}
        stale = builds.stale(builds.read(db, NAME), wanted) & wanted.keys()
        due = [at for at in stale if at.source in series]
        if not due or has_openmp():
            return wanted
        return {**wanted, **{at: builds.Build.of(wanted[at], "without OpenMP") for at in due}}


FORECASTS = _Forecasts(TABLE, [HISTORY, nowcasts.TABLE], _update)
