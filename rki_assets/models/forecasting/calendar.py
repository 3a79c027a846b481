"""What the calendar does to a week, and which weeks of other years are like it."""

from datetime import date, timedelta
from functools import cache

import numpy as np
from dateutil.easter import easter
from numpy.lib.stride_tricks import sliding_window_view

from rki_assets.models import offices
from rki_assets.models.versions import WEEK, Floats, Integers

_EPOCH = date(1970, 1, 1)
_YEAR = 365.25
# Measures against COVID-19 changed the seasons of all infections, nearly everywhere.
_PANDEMIC = ((date(2020, 3, 15) - _EPOCH).days, (date(2022, 6, 30) - _EPOCH).days)
_PANDEMIC_WEIGHT = 0.15
_HALF_LIFE_YEARS = 15.0


def weights(dates: Integers) -> Floats:
    """How much each date says about the weeks after the last one."""
    is_pandemic = (dates >= _PANDEMIC[0]) & (dates <= _PANDEMIC[1])
    recency = 0.5 ** ((dates[-1] - dates) / _YEAR / _HALF_LIFE_YEARS)
    return np.asarray(recency * np.where(is_pandemic, _PANDEMIC_WEIGHT, 1))


def likeness(weeks: int, within_days: float = 5.0) -> Floats:
    """By (week, week): how near they lie in the year, if in other years."""
    apart = np.abs(np.arange(1 - weeks, weeks)) * WEEK
    off = (apart + _YEAR / 2) % _YEAR - _YEAR / 2
    is_near = (np.abs(off) < 5.6 * within_days) & (apart > _YEAR / 2)
    by_distance = np.exp(-0.5 * (off / within_days).clip(-9, 9) ** 2) * is_near
    return np.ascontiguousarray(sliding_window_view(by_distance, weeks)[::-1])


def time_of_year(dates: Integers) -> Floats:
    """From 0 on 1 July to 1."""
    return np.asarray((dates + 184) % _YEAR / _YEAR)


def days_off(dates: Integers, country: str | None) -> Floats:
    """By (date, kind): the share of days off in the week up to that date, and in the two before."""
    first = _EPOCH + timedelta(int(dates[0]) - 3 * WEEK + 1)
    by_day = _days_off(first, _EPOCH + timedelta(int(dates[-1])), country)
    weekly = by_day.reshape(-1, WEEK, by_day.shape[1]).sum(axis=1) / 5
    return np.hstack([weekly[2:], weekly[1:-1], weekly[:-2]])


def _days_off(first: date, last: date, country: str | None) -> Floats:
    years = np.vstack([_of_a_year(year, country) for year in range(first.year, last.year + 1)])
    start = first.timetuple().tm_yday - 1
    return years[start : start + (last - first).days + 1]


@cache
def _of_a_year(year: int, country: str | None) -> Floats:
    """Public holidays, the turn of the year, and the fortnight around Easter.

    How much each matters is learned, so one that a country does not keep gets no effect.
    """
    first, last = date(year, 1, 1), date(year, 12, 31)
    days = [first + timedelta(number) for number in range((last - first).days + 1)]
    kinds = [
        offices.share_closed(first, last, country),
        [day >= date(year, 12, 23) or day <= date(year, 1, 1) for day in days],
        [date(year, 1, 1) < day <= date(year, 1, 6) for day in days],
        [abs((day - easter(year)).days) < WEEK for day in days],
    ]
    return np.asarray(np.array(kinds, float) * [day.weekday() < 5 for day in days]).T
