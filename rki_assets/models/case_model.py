"""The statistics of one day's nowcast, on arrays. docs/nowcast.md explains the method.

Every loaded publication of the history is an example: what it showed for its last seven
reporting days, and what was added later. Arrays run over (publication, region, lag) unless
they say otherwise. The last publication is the one to estimate; region 0 is Germany.
"""

from datetime import date, timedelta
from functools import cache

import numpy as np
from numpy.typing import NDArray

from rki_assets.models.offices import STATE_SHARES, office_calendar

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Counts = NDArray[np.int64]

HISTORY_DAYS = 119
WINDOW_DAYS = 7
FINAL_AGE = 14
MIN_HISTORY_DAYS = 21
MIN_EXAMPLES = 10

# A reporting day's class is its kind and its age in days on which offices delivered.
_CLOSED, _REOPENING, _WORKING = _KINDS = range(3)
_AGES = 6

# Learning from the examples. Weights are in units of one recent example with many cases.
_HALF_LIFE_DAYS = 14.0
_WEEKDAY_HALF_LIFE_DAYS = 42.0
_HALF_WEIGHT_CASES = 200.0
_GERMANY_WEIGHT = 1.5
_NO_WEEKDAY_EFFECT_WEIGHT = 2.0
_HOLIDAY_EXAMPLE_WEIGHT = 0.3
_FALLBACK_WEIGHT = 0.01
_FALLBACK_MISSING_PER_DAY = 0.35

# How far a day's own count is trusted over the level of its week.
_WEEK_LEVEL_SHARE = 0.2
_WEEK_LEVEL_CASES = 10.0
_LEVEL_DECAY_PER_DAY = 0.85

# The typical error, before the region's own record scales it.
_ERROR_OF_MISSING = 0.13
_ERROR_OF_TOTAL = 0.004
_HOLIDAY_ERROR = 0.013
_RECORD_HALF_LIFE_DAYS = 42.0
_NO_RECORD_WEIGHT = 8.0
_STATE_ERROR_FACTOR = 1.5
# The five quantiles in mean absolute errors. Backlogs make the upper tail the longer one.
_QUANTILE_STEPS = np.array([-2.5, -0.8, 0.0, 0.9, 3.4])

_PUBLICATIONS = HISTORY_DAYS - WINDOW_DAYS + 1
_LAGS = np.arange(1, WINDOW_DAYS + 1)
# Positions in the history, whose day 0 is HISTORY_DAYS before the day to estimate.
_PUBLICATION_DAY = WINDOW_DAYS + np.arange(_PUBLICATIONS)
_REPORTING_DAY = _PUBLICATION_DAY[:, None] - _LAGS


def usable_examples(loaded: Flags) -> Flags:
    """Flag the publications that are loaded and were followed by one 7 to 13 days later."""
    followed = np.zeros_like(loaded)
    for wait in range(WINDOW_DAYS, FINAL_AGE):
        followed[:-wait] |= loaded[wait:]
    return (loaded & followed)[WINDOW_DAYS:]


def estimate(day: date, changes: Counts, loaded: Flags) -> Floats:
    """Return the five quantiles for each region.

    `changes` runs over (reporting day, region, age 0 to 14) for the HISTORY_DAYS before `day`.
    `loaded` flags those days and `day` itself.
    """
    age_today = HISTORY_DAYS - np.arange(HISTORY_DAYS)
    changes = changes * (np.arange(FINAL_AGE + 1) <= age_today[:, None])[:, None, :]
    counts = np.maximum(changes.cumsum(axis=2), 0).astype(float)
    shown = _by_publication(counts)
    final = _final_counts(counts, loaded, age_today)[_REPORTING_DAY].transpose(0, 2, 1)
    shown_7d, final_7d = shown.sum(axis=2), final.sum(axis=2)

    # A publication that was largely taken back says nothing about delays.
    is_example = usable_examples(loaded)[:, None] & (shown_7d <= 1.5 * final_7d + 5)
    news = _by_publication(np.abs(changes).astype(float)).sum(axis=2)
    daily = _delivers_on_weekends(day, news, shown_7d, loaded)
    classes, holidays = _classify(day, _last_delivery(news, shown_7d), daily)
    weight = is_example * final_7d / (final_7d + _HALF_WEIGHT_CASES)
    week = np.maximum(final_7d, 1)[..., None]
    shown_share, missing_share = _expected_shares(
        shown / week, (final - shown) / week, weight, classes, holidays
    )
    missing = _missing_cases(shown, shown_share, missing_share)
    median = np.maximum(shown_7d + missing, 0)

    error = _typical_error(median, missing, holidays)
    error_today = error[-1] * _record(np.abs(final_7d - median) / error, is_example, final_7d)
    quantiles: Floats = np.maximum(median[-1, :, None] + error_today[:, None] * _QUANTILE_STEPS, 0)
    return quantiles


def _by_publication(by_reporting_day: Floats) -> Floats:
    return np.ascontiguousarray(by_reporting_day[_REPORTING_DAY, :, _LAGS].transpose(0, 2, 1))


def _final_counts(counts: Floats, loaded: Flags, age_today: Counts) -> Floats:
    """Return counts at 14 days by (reporting day, region), topping up days 8 to 13 days old."""
    final = counts[:, :, FINAL_AGE].copy()
    mature = np.flatnonzero(age_today >= FINAL_AGE)
    for age in range(WINDOW_DAYS + 1, FINAL_AGE):
        seen = mature[loaded[mature + age]]
        then, later = counts[seen, 0, age], counts[seen, 0, FINAL_AGE]
        weight = 1 / (later + _HALF_WEIGHT_CASES)
        final[HISTORY_DAYS - age] *= ((weight * later).sum() + 1) / ((weight * then).sum() + 1)
    return final


def _delivers_on_weekends(day: date, news: Floats, shown_7d: Floats, loaded: Flags) -> bool:
    """Tell whether the Sunday and Monday publications of the last four weeks brought cases."""
    days_ago = HISTORY_DAYS - _PUBLICATION_DAY
    weekend = np.isin((day.weekday() - days_ago) % 7, (6, 0)) & (days_ago < 28)
    # After a gap, a publication also holds the working days before it.
    weekend &= loaded[_PUBLICATION_DAY] & loaded[_PUBLICATION_DAY - 1]
    busy = news[weekend, 0] > 0.04 * shown_7d[weekend, 0]
    return bool(2 * busy.sum() > len(busy))


def _last_delivery(news: Floats, shown_7d: Floats) -> Counts:
    """Return, by (publication, region), the latest publication that brought news.

    Reporting days do not age while a state's transmission is down or RKI repeats a file.
    """
    silent = (shown_7d >= 100) & (news <= 0.01 * shown_7d)
    latest: Counts = np.maximum.accumulate(np.where(silent, 0, _PUBLICATION_DAY[:, None]), axis=0)
    return latest


def _classify(day: date, last_delivery: Counts, daily: bool) -> tuple[Floats, Floats]:
    """Return class membership (on a fourth axis), and whether each reporting day is a holiday.

    Both are 0 or 1 for a state. Germany is the mix of the states' calendars.
    """
    working, holiday = office_calendar(day - timedelta(HISTORY_DAYS), day)
    kind = np.where(working, _WORKING, _CLOSED)
    kind[1:][working[1:] & ~working[:-1]] = _REOPENING
    delivering = working | daily
    deliveries_before = delivering.cumsum(axis=0) - delivering
    states = np.arange(len(STATE_SHARES))

    def class_by_state(delivery: Counts) -> Counts:
        age = deliveries_before[delivery, states][:, None, :] - deliveries_before[_REPORTING_DAY]
        index: Counts = kind[_REPORTING_DAY] * _AGES + np.clip(age, 0, _AGES - 1)
        return index.transpose(0, 2, 1)

    one_hot = np.eye(len(_KINDS) * _AGES)
    classes = _with_germany(
        one_hot[class_by_state(last_delivery[:, :1])], one_hot[class_by_state(last_delivery[:, 1:])]
    )
    holidays = holiday[_REPORTING_DAY].transpose(0, 2, 1).astype(float)
    return classes, _with_germany(holidays, holidays)


def _with_germany(to_mix: Floats, states: Floats) -> Floats:
    germany = np.einsum("ps...,s->p...", to_mix, STATE_SHARES)
    return np.concatenate([germany[:, None], states], axis=1)


@cache
def _nearness(half_life: float, every: int) -> Floats:
    """Weigh each example (column) for each publication (row).

    Those that share a reporting day count for nothing, so the fit of a past publication is
    made without its own outcome and its error is a fair guide to today's.
    """
    apart = np.abs(_PUBLICATION_DAY[:, None] - _PUBLICATION_DAY)
    counts = (apart >= WINDOW_DAYS) & (apart % every == 0)
    return np.where(counts, 0.5 ** ((apart - WINDOW_DAYS) / half_life), 0.0)


def _sum_nearby(values: Floats, half_life: float, every: int = 1) -> Floats:
    return (_nearness(half_life, every) @ values.reshape(_PUBLICATIONS, -1)).reshape(values.shape)


def _pooled_mean(total: Floats, weight: Floats, fallback: Floats | float, trust: float) -> Floats:
    """Draw Germany's mean towards the fallback, and each state's towards Germany's."""
    germany = (total[:, :1] + trust * fallback) / (weight[:, :1] + trust)
    mean = (total + _GERMANY_WEIGHT * germany) / (weight + _GERMANY_WEIGHT)
    mean[:, :1] = germany
    return mean


def _expected_shares(
    shown: Floats, missing: Floats, weight: Floats, classes: Floats, holidays: Floats
) -> tuple[Floats, Floats]:
    """Return what each reporting day should show and lack, as shares of its week's final count."""
    ordinary = 1 - holidays.max(axis=2)
    class_weight = (weight * (ordinary + _HOLIDAY_EXAMPLE_WEIGHT * (1 - ordinary)))[..., None]
    sums = np.stack([np.ones_like(shown), shown, missing], axis=2) @ classes
    sums = _sum_nearby(sums * class_weight[..., None], _HALF_LIFE_DAYS)
    support = sums[:, :, 0]

    # A class that never occurred gets the size of its kind and a plain geometric delay.
    by_kind = sums[:, :1].reshape(_PUBLICATIONS, 1, 3, len(_KINDS), _AGES).sum(axis=4)
    size = (by_kind[:, :, 1] + by_kind[:, :, 2] + _FALLBACK_WEIGHT / WINDOW_DAYS) / (
        by_kind[:, :, 0] + _FALLBACK_WEIGHT
    )
    size = size.repeat(_AGES, axis=2)
    lacking = np.tile(_FALLBACK_MISSING_PER_DAY ** np.arange(_AGES), len(_KINDS))

    weekday_weight = (weight * ordinary)[..., None]
    weekday_support = _sum_nearby(weekday_weight, _WEEKDAY_HALF_LIFE_DAYS, every=7)
    # Weekday habits hold from the last holiday on, and not across it.
    undisturbed = 1 - np.maximum.accumulate(holidays, axis=2)

    def expect(actual: Floats, total: Floats, fallback: Floats) -> Floats:
        by_class = _pooled_mean(total, support, fallback, _FALLBACK_WEIGHT)
        expected: Floats = np.einsum("prlc,prc->prl", classes, by_class)
        surplus = _sum_nearby(weekday_weight * (actual - expected), _WEEKDAY_HALF_LIFE_DAYS, 7)
        habit = _pooled_mean(surplus, weekday_support, 0.0, _NO_WEEKDAY_EFFECT_WEIGHT)
        expected += undisturbed * habit
        return expected

    return (
        np.maximum(expect(shown, sums[:, :, 1], size * (1 - lacking)), 0),
        expect(missing, sums[:, :, 2], size * lacking),
    )


def _missing_cases(shown: Floats, shown_share: Floats, missing_share: Floats) -> Floats:
    """Turn shares into cases, by (publication, region).

    Each day's level blends its own count with its week's: a Sunday shows nothing yet, and a low
    first count more often means a slow office than few cases.
    """
    recency = _LEVEL_DECAY_PER_DAY**_LAGS
    week_level = (shown * recency).sum(axis=2) / np.maximum(
        (shown_share * recency).sum(axis=2), 0.01
    )
    week_level = week_level[..., None]
    pull = _WEEK_LEVEL_SHARE + _WEEK_LEVEL_CASES / (week_level + 1)
    level = (shown + pull * week_level) / (shown_share + pull)
    missing: Floats = (missing_share * level).sum(axis=2)
    return missing


def _typical_error(median: Floats, missing: Floats, holidays: Floats) -> Floats:
    """Return the mean absolute error to expect, in cases, by (publication, region)."""
    # Poisson noise of the late cases, a few corrections, and room for a first case.
    count_noise = np.abs(missing) + 0.02 * median + 0.1
    error: Floats = np.sqrt(
        (_ERROR_OF_MISSING * missing) ** 2
        + (_ERROR_OF_TOTAL * median) ** 2
        + (_HOLIDAY_ERROR * median * holidays.sum(axis=2)) ** 2
        + count_noise
    )
    return error


def _record(past_errors: Floats, is_example: Flags, final_7d: Floats) -> Floats:
    """Return, by region, how its past errors compare with the typical ones."""
    # Weeks without cases are trivially right, and one freak week should not set the width.
    weight = _nearness(_RECORD_HALF_LIFE_DAYS, 1)[-1][:, None] * (is_example & (final_7d > 0))
    total = (weight * np.minimum(past_errors, 6)).sum(axis=0)
    support = weight.sum(axis=0)
    assumed = np.full_like(support, _STATE_ERROR_FACTOR)
    assumed[0] = 1
    record: Floats = (total + _NO_RECORD_WEIGHT * assumed) / (support + _NO_RECORD_WEIGHT)
    return record
