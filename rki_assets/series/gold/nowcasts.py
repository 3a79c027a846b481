"""gold.indicator_nowcasts: where the newest values of the series will end up."""

from collections.abc import Iterator
from datetime import date
from itertools import pairwise

import pandas as pd
from duckdb import DuckDBPyConnection
from pandera.pandas import DataFrameModel, Field, dataframe_check

from rki_assets.models.estimates import OtherStrataError, continued
from rki_assets.models.versions import QUANTILES, WEEK
from rki_assets.series.gold import missing_reports
from rki_assets.series.gold.reading import first_stale_days, stale_rows
from rki_assets.series.silver.shared_tables import HISTORY, INDICATOR_VERSIONS
from rki_assets.storage.derived import Changes, Derived, Update, model_state
from rki_assets.storage.intervals import every_version
from rki_assets.storage.tables import Category, Day, Real, Table, optional

NAME = "gold.indicator_nowcasts"
FINAL_AFTER = {"week": 34, "day": 40}
# Bounds the memory of a first load.
_VERSIONS_AT_ONCE = 100


class Estimate(DataFrameModel):
    indicator: Category = Field(description="The measure; see gold.indicators.")
    region_id: Category = Field(description="00 for Germany, two digits for a state.")
    age_group: Category = Field(description="As in silver.indicators.")
    publication_date: Day = Field(description="The day of the version that the estimate is for.")
    date: Day = Field(description="As in silver.indicators.")
    reported: Real = Field(description="The value in that version.")
    q025: Real = optional("The 2.5% quantile of the final value.", ge=0)
    q10: Real = optional("The 10% quantile.")
    q25: Real = optional("The 25% quantile.")
    q50: Real = optional("The median: the best single estimate.")
    q75: Real = optional("The 75% quantile.")
    q90: Real = optional("The 90% quantile.")
    q975: Real = optional("The 97.5% quantile.")


class IndicatorNowcasts(Estimate):
    """One row is a date that was not final on a publication day, with an estimate of its final
    value. It uses versions up to that day only.

    A weekly value is final 34 days after its date, and a daily one after 40.
    """

    reason: Category = Field(description="Why there is no estimate.", nullable=True)

    @dataframe_check
    @classmethod
    def quantiles_are_ordered(cls, frame: pd.DataFrame) -> bool:
        names = list(QUANTILES)
        return not any((frame[low] > frame[high]).any() for low, high in pairwise(names))


TABLE = Table(NAME, IndicatorNowcasts)


def _update(db: DuckDBPyConnection, changes: Changes) -> Update:
    first_days = first_stale_days(changes.stale)
    # An indicator that comes back must not go on from versions that were withdrawn.
    gone = f"""SELECT name FROM meta.model_states
        WHERE table_name = '{NAME}' AND name NOT IN (
            SELECT indicator FROM gold.indicators WHERE gets_nowcast)"""
    states: dict[str, bytes | None] = {name: None for (name,) in db.execute(gone).fetchall()}
    listed = """SELECT indicator, series, period, country FROM gold.indicators
        WHERE gets_nowcast ORDER BY 1"""

    def pieces() -> Iterator[pd.DataFrame]:
        for indicator, series, period, country in db.execute(listed).fetchall():
            if series in first_days:
                goes_on = changes.appended_to(series)
                states[indicator] = model_state(db, NAME, indicator) if goes_on else None
                days = [at.day for at in changes.wanted if at.source == series]
                due = [day for day in days if day >= first_days[series]]
                yield from _estimates(db, indicator, FINAL_AFTER[period], country, due, states)

    return Update(pieces(), stale_rows(first_days), states)


def _estimates(
    db: DuckDBPyConnection,
    indicator: str,
    final_after: int,
    country: str,
    days: list[date],
    states: dict[str, bytes | None],
) -> Iterator[pd.DataFrame]:
    """Goes on from what the model has learned before these days, or else from the first version."""

    def estimate(first: date, last: date, learned: bytes | None) -> pd.DataFrame:
        versions = _versions(
            db, indicator, first if learned else date.min, last, final_after + WEEK
        )
        rows, states[indicator] = continued(versions, final_after, country, learned)
        rows = rows[rows["publication_date"].to_numpy().astype("datetime64[D]") >= first]
        return missing_reports.with_doubts(db, indicator, rows)

    for start in range(0, len(days), _VERSIONS_AT_ONCE):
        some = days[start : start + _VERSIONS_AT_ONCE]
        try:
            rows = estimate(some[0], some[-1], states[indicator])
        except OtherStrataError:
            rows = estimate(some[0], some[-1], None)
        yield rows.assign(indicator=indicator, **rounded(rows))


def _versions(
    db: DuckDBPyConnection, indicator: str, first: date, last: date, oldest: int
) -> pd.DataFrame:
    # A user's series may hold balances, whose negative values this model cannot estimate.
    intervals = """SELECT region_id, age_group, date, value, valid_from, valid_to
        FROM silver.indicator_history WHERE indicator = $indicator AND value >= 0
            AND valid_from <= $last AND coalesce(valid_to > $first, true)"""
    publications = f"""SELECT publication_date FROM {INDICATOR_VERSIONS}
        WHERE indicator = $indicator AND publication_date BETWEEN $first AND $last"""
    query = f"""SELECT v.*, EXISTS (
            FROM {missing_reports.NAME} AS m WHERE indicator = $indicator
                AND (m.region_id, m.publication_date) = (v.region_id, v.publication_date)
                AND (is_ongoing OR date BETWEEN first_date AND last_date)
        ) AS is_missing FROM ({every_version(intervals, publications, oldest)}) AS v"""
    return db.execute(query, {"indicator": indicator, "first": first, "last": last}).df()


def rounded(rows: pd.DataFrame) -> dict[str, pd.Series]:
    """Short decimals take a fraction of the room."""
    is_small = rows["reported"] < 1
    return {name: rows[name].round(2).mask(is_small, rows[name].round(4)) for name in QUANTILES}


NOWCASTS = Derived(TABLE, [HISTORY, missing_reports.TABLE], _update)
