"""gold.nowcast, and its track record."""

from bisect import bisect_left, bisect_right
from datetime import date
from typing import Any, ClassVar

import pandas as pd
from duckdb import DuckDBPyConnection
from pandera.pandas import DataFrameModel, dataframe_check

from rki_assets.days import DAY, FIRST_REPORTING_DAY
from rki_assets.infections.gold import revisions
from rki_assets.infections.gold.columns import (
    STATE_OR_COUNTRY,
)
from rki_assets.infections.gold.kinds import BOTH_FORMATS, newest_only, replacing_days
from rki_assets.models import case_nowcast
from rki_assets.models.case_model import FINAL_AGE
from rki_assets.storage.derived import Changes, Derived, Update
from rki_assets.storage.sql import literal
from rki_assets.storage.tables import (
    BigCount,
    Day,
    Real,
    Table,
    Text,
    Truth,
    described,
    optional,
)


class _Estimate(DataFrameModel):
    publication_date: Day = described("The publication day D.")
    region_id: Text = described(STATE_OR_COUNTRY)
    reported_7d: BigCount = described("Cases for D-7..D-1 as published on D.")
    q025: Real = optional("The 2.5% quantile of the final count.", ge=0)
    q25: Real = optional("The 25% quantile.")
    q50: Real = optional("The median: the best single estimate.")
    q75: Real = optional("The 75% quantile.")
    q975: Real = optional("The 97.5% quantile.")

    @dataframe_check
    @classmethod
    def quantiles_are_ordered(cls, frame: Any) -> Any:
        steps = frame[["q025", "q25", "q50", "q75", "q975"]].astype(float).diff(axis=1)
        return ~(steps < 0).any(axis=1)

    class Config:
        unique: ClassVar = ["publication_date", "region_id"]


class Nowcast(_Estimate):
    """One row is Germany or a state on a publication day D, with an estimate of the count for
    D-7..D-1 once each of those days is 14 days old. It uses publications up to D only.
    """

    reason: Text = optional("Why there is no estimate.")


class NowcastScores(_Estimate):
    """One row is a past nowcast, against the count that came later: a backtest."""

    final_7d: BigCount = described("The count for D-7..D-1, each day as known 14 days on.")
    error: Real = optional("q50 / final_7d - 1.")
    reported_error: Real = optional("reported_7d / final_7d - 1.")
    within_50: Truth = described("Whether final_7d lies from q25 to q75.")
    within_95: Truth = described("Whether final_7d lies from q025 to q975.")
    wis: Real = described("The weighted interval score of these five quantiles. Lower is better.")
    reported_wis: Real = described("That of reported_7d: its absolute error.")


TABLE = Table("gold.nowcast", Nowcast, files=BOTH_FORMATS, order="ALL")
SCORES_TABLE = Table("gold.nowcast_scores", NowcastScores, files=BOTH_FORMATS, order="ALL")
_REACH = case_nowcast.HISTORY_DAYS * DAY


def _update(db: DuckDBPyConnection, changes: Changes) -> Update:
    stale, loaded = sorted(changes.stale_days), changes.days
    days = [day for day in loaded if bisect_right(stale, day) > bisect_left(stale, day - _REACH)]
    if not days:
        return replacing_days(changes, days, [])
    known = _early_changes(db, days[0] - _REACH, days[-1])
    return replacing_days(changes, days, [case_nowcast.nowcast(known, loaded, days)])


def scores_as_of(db: DuckDBPyConnection, day: date) -> pd.DataFrame:
    known = f"FROM gold.nowcast WHERE publication_date <= {literal(day)}"
    nowcasts = db.sql(f"{known} ORDER BY publication_date, region_id").df()
    loaded = sorted(set(nowcasts.publication_date.dt.date))
    since = min(loaded, default=FIRST_REPORTING_DAY) - _REACH
    return case_nowcast.score(nowcasts, _early_changes(db, since, day), loaded)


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


NOWCAST = Derived(TABLE, [revisions.TABLE], _update)
SCORES = newest_only(SCORES_TABLE, [TABLE], scores_as_of)
