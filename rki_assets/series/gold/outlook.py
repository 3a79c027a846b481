"""gold.season_outlook: when the winter's peak is, and how high, as seen on each publication day."""

from collections.abc import Iterator
from datetime import date

import pandas as pd
from duckdb import DuckDBPyConnection
from pandera.pandas import DataFrameModel, dataframe_check

from rki_assets.models.forecasts import on_one_thread
from rki_assets.models.outlook import HEIGHTS, outlooks
from rki_assets.models.versions import CHANCES, PEAK_DATES, PEAKS
from rki_assets.reasons import Reason
from rki_assets.series.gold import forecasts, nowcasts
from rki_assets.series.gold.nowcasts import Modelled, modelled
from rki_assets.series.gold.reading import first_stale_days, stale_rows
from rki_assets.series.gold.stored import KEY, forecast_snapshots, per_case
from rki_assets.series.silver.shared_tables import HISTORY
from rki_assets.sources.progress import progress_bar
from rki_assets.storage.derived import Changes, Derived, Update
from rki_assets.storage.tables import Category, Day, Real, Table, described, optional

NAME = "gold.season_outlook"


class Outlook(DataFrameModel):
    indicator: Category = described("The measure; see gold.indicators.")
    region_id: Category = described("As in silver.indicators.")
    age_group: Category = described("As in silver.indicators.")
    publication_date: Day = described("The day of the version that the outlook is for.")
    season: Category = described("That of the day, such as 2024/25.")
    chance_peak_passed: Real = optional(
        "That the winter's highest week was over on that day, from 0 to 1.", ge=0, le=1
    )
    chance_above_last_season: Real = optional(
        "That the peak is above last season's. Empty if that one lacks reports.", ge=0, le=1
    )
    peak_q10: Real = optional("The 10% quantile of the peak's final value.", ge=0)
    peak_q50: Real = optional("Its median.")
    peak_q90: Real = optional("Its 90% quantile.")
    peak_date_q10: Day = optional("The 10% quantile of its week, dated as in silver.indicators.")
    peak_date_q50: Day = optional("Its median.")
    peak_date_q90: Day = optional("Its 90% quantile.")
    last_season_peak: Real = optional("The highest week of the season before.")


class SeasonOutlook(Outlook):
    """One row is the peak of a winter, from week 40 to week 20, as seen on a publication day.

    It uses versions up to that day only. New code works all rows out again, so they are a backtest.
    """

    reason: Category = optional("Why there is no outlook.")

    @dataframe_check
    @classmethod
    def quantiles_are_ordered(cls, frame: pd.DataFrame) -> bool:
        triples = ((frame[name] for name in names) for names in (PEAKS, PEAK_DATES))
        return not any((low > mid).any() or (mid > high).any() for low, mid, high in triples)

    @dataframe_check
    @classmethod
    def has_figures_or_a_reason(cls, frame: pd.DataFrame) -> bool:
        return bool((frame["chance_peak_passed"].isna() == frame["reason"].notna()).all())


TABLE = Table(NAME, SeasonOutlook)


def _update(db: DuckDBPyConnection, changes: Changes) -> Update:
    first_days = first_stale_days(changes.stale)
    due = modelled(db, f"has_seasons AND {forecasts.IS_FORECAST}")
    # These get a reason alone, so a rate has no need of its cases.
    for one in modelled(db, "has_seasons AND period = 'week' AND NOT gets_forecast"):
        due += [Modelled(name, *one[1:4], [], None, None) for name in [one.name, *one.rates]]
    due = [one for one in due if one.series in first_days]

    def pieces() -> Iterator[pd.DataFrame]:
        with on_one_thread():
            for one in progress_bar(iterable=due, desc="Looking ahead", unit=" indicators"):
                yield from _outlooks(db, one, first_days[one.series])

    return Update(pieces(), stale_rows(first_days))


def _outlooks(db: DuckDBPyConnection, one: Modelled, since: date) -> Iterator[pd.DataFrame]:
    if (rows := outlooks(*forecast_snapshots(db, one.name, since))).empty:
        return
    found = {one.name: rows}
    for name in one.rates:
        found[name] = _as_rate(rows.merge(per_case(db, name, one.name, since), on=KEY))
    for name, own in found.items():
        own = nowcasts.rounded(one.answers_for(name, own), HEIGHTS, "peak_q90")
        yield own.round(dict.fromkeys(CHANCES, 4)).assign(indicator=name)


def _as_rate(rows: pd.DataFrame) -> pd.DataFrame:
    rows[HEIGHTS] = rows[HEIGHTS].mul(rows["per_case"], axis=0)
    is_lacking = rows["per_case"].isna() & rows["reason"].isna()
    rows.loc[is_lacking, [*CHANCES, *PEAK_DATES]] = None
    rows.loc[is_lacking, "reason"] = Reason.NO_POPULATION()
    return rows


OUTLOOK = Derived(TABLE, [HISTORY, nowcasts.TABLE, forecasts.TABLE], _update)
