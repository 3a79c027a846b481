"""gold.indicator_nowcasts: where the newest values of the series will end up."""

import json
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection
from pandera.pandas import DataFrameModel, Field, dataframe_check

from rki_assets.models import rates
from rki_assets.models.nowcasts import OtherStrataError, nowcasts
from rki_assets.models.versions import QUANTILES, WEEK
from rki_assets.series.gold import missing_reports
from rki_assets.series.gold.reading import archive, first_stale_days, stale_rows
from rki_assets.series.silver.shared_tables import HISTORY
from rki_assets.storage.derived import Changes, Derived, Update, model_states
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
    models = modelled(db, "gets_nowcast")
    # A model that comes back must not go on from versions that were withdrawn.
    in_use = {name for one in models for name in _state_names(one)}
    stored = model_states(db, NAME)
    states: dict[str, bytes | None] = dict.fromkeys(stored.keys() - in_use)

    def pieces() -> Iterator[pd.DataFrame]:
        for one in models:
            if one.series in first_days:
                goes_on = changes.appended_to(one.series)
                for name in _state_names(one):
                    states[name] = stored.get(name) if goes_on else None
                days = [at.day for at in changes.wanted if at.source == one.series]
                due = [day for day in days if day >= first_days[one.series]]
                for start in range(0, len(due), _VERSIONS_AT_ONCE):
                    some = due[start : start + _VERSIONS_AT_ONCE]
                    try:
                        yield from _estimates(db, one, some[0], some[-1], states)
                    except OtherStrataError:
                        states[one.name] = None
                        yield from _estimates(db, one, some[0], some[-1], states)

    return Update(pieces(), stale_rows(first_days), states)


class Modelled(NamedTuple):
    """An indicator that a model is run on, with the rates that are the same in another unit."""

    name: str
    series: str
    period: str
    unit_kind: str
    rates: list[str]
    ended_on: date | None
    """From then on, each of its rates has a model of its own."""
    cases_ended_on: date | None
    """For such a rate."""

    def answers_for(self, name: str, rows: pd.DataFrame) -> pd.DataFrame:
        """Those of an indicator's rows that come from this model."""
        days = rows["publication_date"]
        if name == self.name and self.cases_ended_on:
            return rows[days >= pd.Timestamp(self.cases_ended_on)]
        if name != self.name and self.ended_on:
            return rows[days < pd.Timestamp(self.ended_on)]
        return rows


def modelled(db: DuckDBPyConnection, condition: str) -> list[Modelled]:
    query = f"""WITH due AS (FROM gold.indicators WHERE {condition}), rates AS (
            SELECT due.indicator, counted.indicator AS of_cases, counted.ended_on AS cases_ended_on
            FROM due JOIN due AS counted ON due.cases = counted.indicator AND counted.cases IS NULL)
        SELECT indicator, series, period, unit_kind,
            ARRAY(SELECT own.indicator FROM rates AS own
                WHERE own.of_cases = due.indicator ORDER BY 1), ended_on, cases_ended_on
        FROM due LEFT JOIN rates USING (indicator)
        WHERE of_cases IS NULL OR cases_ended_on IS NOT NULL ORDER BY 1"""
    return [Modelled(*row) for row in db.execute(query).fetchall()]


def _state_names(one: Modelled) -> list[str]:
    return [one.name, *(f"{name} per case" for name in one.rates)]


def _estimates(
    db: DuckDBPyConnection, one: Modelled, first: date, last: date, states: dict[str, bytes | None]
) -> Iterator[pd.DataFrame]:
    """Goes on from what the model has learned before these days, or else from the first version."""
    learned, final_after = states[one.name], FINAL_AFTER[one.period]
    # Older values serve only to guess the size of a case, which a count declares.
    oldest = final_after + WEEK if one.unit_kind == "count" else None
    start, gaps = first if learned else date.min, missing_reports.of(db, one.name)
    versions = archive(db, one.name, start, last, oldest=oldest, gaps=gaps)
    rows, states[one.name] = nowcasts(versions, final_after, learned)
    found = {one.name: rows}
    for name, state in zip(one.rates, _state_names(one)[1:], strict=True):
        noted = json.loads((learned and states[state]) or "[]")
        known = {(region, age): (least, most) for (region, age), (least, most) in noted}
        own = archive(db, name, start, last, oldest=oldest)
        found[name] = rates.of_nowcasts(rows, versions, own, known)
        states[state] = json.dumps(sorted(known.items())).encode()
    for name, rows in found.items():
        due = one.answers_for(name, rows[rows["publication_date"] >= pd.Timestamp(first)])
        yield rounded(due).assign(indicator=name)


def rounded(
    rows: pd.DataFrame, columns: Iterable[str] = QUANTILES, top: str = "q975"
) -> pd.DataFrame:
    """Short decimals take a fraction of the room. A small row keeps four digits."""
    highest = rows[top].where(rows[top] > 0, 1).to_numpy()
    scale = 10 ** (3 - np.floor(np.log10(highest))).clip(2, 22)
    return rows.assign(**{name: (rows[name] * scale).round() / scale for name in columns})


NOWCASTS = Derived(TABLE, [HISTORY, missing_reports.TABLE], _update)
