"""Estimate the newest 7-day count once late reports are in, and score past estimates."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import pandas as pd

from rki_assets.models.case_model import (
    FINAL_AGE,
    HISTORY_DAYS,
    MIN_EXAMPLES,
    MIN_HISTORY_DAYS,
    WINDOW_DAYS,
    Counts,
    Flags,
    estimate,
    usable_examples,
)
from rki_assets.models.scores import measured
from rki_assets.reasons import Reason

__all__ = ["HISTORY_DAYS", "QUANTILES", "REGION_IDS", "nowcast", "score", "with_measures"]

REGION_IDS = tuple(f"{number:02d}" for number in range(17))
QUANTILES = ("q025", "q25", "q50", "q75", "q975")

_LAGS = np.arange(1, WINDOW_DAYS + 1)


def nowcast(
    changes: pd.DataFrame, loaded_days: Sequence[date], days: Sequence[date]
) -> pd.DataFrame:
    """Return, for each of `days` and each region, quantiles of the final count for D-7..D-1.

    `changes` holds region_id, publication_date, reporting_date and cases, the net change against
    the loaded publication before. Day D uses only reporting days and publications from
    D - HISTORY_DAYS to D. Where there is no estimate, the quantiles are NaN and `reason` says why.
    """
    numbers = _day_numbers(days)
    first, last = _span(numbers)
    first -= HISTORY_DAYS
    by_age = _changes_by_age(changes, first, last)
    loaded = np.isin(np.arange(first, last + 1), _day_numbers(loaded_days))

    reported = np.zeros((len(days), len(REGION_IDS)), dtype=np.int64)
    quantiles = np.full((*reported.shape, len(QUANTILES)), np.nan)
    reasons = np.full(reported.shape, None, dtype=object)
    for row, (day, today) in enumerate(zip(days, numbers - first, strict=True)):
        # Every day sees arrays of one shape, so rounding cannot depend on what else was passed.
        history = by_age[today - HISTORY_DAYS : today]
        observed = loaded[today - HISTORY_DAYS : today + 1]
        reported[row] = sum(history[-lag, :, : lag + 1].sum(axis=1) for lag in _LAGS)
        reasons[row] = reason = _why_no_estimate(observed)
        if reason is None:
            quantiles[row] = estimate(day, history, observed)

    return pd.DataFrame(
        {
            "publication_date": _timestamps(numbers.repeat(len(REGION_IDS))),
            "region_id": np.tile(np.array(REGION_IDS, dtype=object), len(days)),
            "reported_7d": reported.ravel(),
            **{name: quantiles[..., index].ravel() for index, name in enumerate(QUANTILES)},
            "reason": reasons.ravel(),
        }
    )


def score(
    nowcasts: pd.DataFrame, changes: pd.DataFrame, loaded_days: Sequence[date]
) -> pd.DataFrame:
    """Return each estimate whose outcome is known, with that outcome and its scores.

    Reporting day t is final as it stood on t+14: in the last publication loaded up to that day.
    Day D is scored once D+13 or a later day is loaded, and only if one of D+1..D+7 and one of
    D+7..D+13 are, so that every reporting day was seen at an age of 8 to 14 days.
    """
    estimates = nowcasts[nowcasts["q50"].notna()]
    numbers = _day_numbers(estimates["publication_date"])
    loaded = np.unique(_day_numbers(loaded_days))

    def any_loaded(start: Counts, stop: Counts | int) -> Flags:
        return np.searchsorted(loaded, stop, side="right") > np.searchsorted(loaded, start)

    known = (
        any_loaded(numbers + FINAL_AGE - 1, np.iinfo(np.int64).max)
        & any_loaded(numbers + 1, numbers + WINDOW_DAYS)
        & any_loaded(numbers + WINDOW_DAYS, numbers + FINAL_AGE - 1)
    )
    columns = ["publication_date", "region_id", "reported_7d", *QUANTILES]
    scores, numbers = estimates.loc[known, columns].reset_index(drop=True), numbers[known]

    first, last = _span(numbers)
    first -= WINDOW_DAYS
    by_day = _changes_by_age(changes, first, last).sum(axis=2)
    regions = _region_numbers(scores["region_id"])
    final = by_day[numbers[:, None] - first - _LAGS, regions[:, None]].sum(axis=1)
    divisor = np.where(final == 0, np.nan, final)
    scores = scores.assign(
        final_7d=final,
        error=scores["q50"] / divisor - 1,
        reported_error=scores["reported_7d"] / divisor - 1,
    )
    return with_measures(scores)


def with_measures(rows: pd.DataFrame) -> pd.DataFrame:
    """Adds the scorer's columns to estimates that have their `final_7d`."""
    given = rows[list(QUANTILES)].assign(reported=rows["reported_7d"], outcome=rows["final_7d"])
    return rows.assign(**{str(name): column for name, column in measured(given).items()})


def _why_no_estimate(loaded: Flags) -> str | None:
    if not loaded[-1]:
        return Reason.DAY_IS_NOT_LOADED()
    if not loaded[WINDOW_DAYS:-MIN_HISTORY_DAYS].any():
        return Reason.TOO_FEW_DAYS(days=MIN_HISTORY_DAYS)
    if usable_examples(loaded).sum() < MIN_EXAMPLES:
        return Reason.TOO_FEW_PUBLICATIONS()
    return None


def _changes_by_age(changes: pd.DataFrame, first: int, last: int) -> Counts:
    """Sum the changes by (reporting day from `first` to `last`, region, age of 0 to 14 days)."""
    reporting_day = _day_numbers(changes["reporting_date"])
    age = np.maximum(_day_numbers(changes["publication_date"]) - reporting_day, 0)
    rows = np.flatnonzero((reporting_day >= first) & (reporting_day <= last) & (age <= FINAL_AGE))
    regions = _region_numbers(changes["region_id"].iloc[rows])
    rows, regions = rows[regions >= 0], regions[regions >= 0]
    by_age = np.zeros((last - first + 1, len(REGION_IDS), FINAL_AGE + 1), dtype=np.int64)
    cells = np.ravel_multi_index((reporting_day[rows] - first, regions, age[rows]), by_age.shape)
    np.add.at(by_age.reshape(-1), cells, changes["cases"].to_numpy(dtype=np.int64)[rows])
    return by_age


def _region_numbers(region_ids: pd.Series) -> Counts:
    return np.asarray(pd.Index(REGION_IDS).get_indexer(pd.Index(region_ids)), dtype=np.int64)


def _day_numbers(days: Sequence[date] | pd.Series) -> Counts:
    return np.asarray(days).astype("datetime64[D]").astype(np.int64)


def _timestamps(numbers: Counts) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(numbers.astype("datetime64[D]").astype("datetime64[ns]"))


def _span(numbers: Counts) -> tuple[int, int]:
    return (int(numbers.min()), int(numbers.max())) if len(numbers) else (0, 0)
