"""Thresholds between levels, by the moving epidemic method (Vega et al. 2013 and 2015)."""

from functools import lru_cache
from statistics import NormalDist

import numpy as np

from rki_assets.models.seasons import LEAST_WEEKS, season_of, season_start
from rki_assets.models.versions import WEEK, Floats, Integers, Mask

LEVELS = ["baseline", "low", "moderate", "high", "very high"]
LEAST_SEASONS = 3
_LEAST_FOR_THE_BASELINE = 2
_MOST_SEASONS = 10
# The measures against COVID-19 made these unlike any other.
_LEFT_OUT = (2020, 2021)
# From week 40 to week 20.
_WEEKS = 33
# Visits to the doctor are often high by week 40 already. So that every epidemic has this many
# weeks before it, they may lie before the season.
_LEAD = 5
# The method's own constants. An epidemic is as long as each further week adds this share.
_SLOPE = 0.028
_VALUES, _LEAST_VALUES = 30, 5
_EPIDEMIC = NormalDist().inv_cdf(0.95)
_INTENSITIES = np.array([NormalDist().inv_cdf(share) for share in (0.4, 0.9, 0.975)])


def thresholds(dates: Integers, values: Floats, is_spoiled: Mask) -> Floats:
    """Where each level above the baseline begins, by (region, level), from earlier seasons alone.

    The first needs two seasons, and the others three. A spoiled week rules out its season.
    """
    now = season_of(int(dates[-1]))
    earlier = [one for one in range(season_of(int(dates[0])), now) if one not in _LEFT_OUT]
    seasons = np.full((len(values), len(earlier[-_MOST_SEASONS:]), _LEAD + _WEEKS), np.nan)
    for place, season in enumerate(earlier[-_MOST_SEASONS:]):
        start = season_start(season) - _LEAD * WEEK
        first, end = np.searchsorted(dates, [start, start + (_LEAD + _WEEKS) * WEEK])
        seasons[:, place, (dates[first:end] - start) // WEEK] = values[:, first:end]
        seasons[is_spoiled[:, first:end].any(axis=1), place] = np.nan
    return _thresholds(seasons.tobytes(), seasons.shape)


# Most versions leave the earlier seasons as they were.
@lru_cache(maxsize=1)
def _thresholds(content: bytes, shape: tuple[int, ...]) -> Floats:
    seasons = np.frombuffer(content).reshape(shape)
    within = seasons[..., _LEAD:]
    is_usable = ((within >= 0).sum(axis=2) >= LEAST_WEEKS) & (within > 0).any(axis=2)
    seasons = np.where(is_usable[..., None], seasons, np.nan)
    start, end = _epidemics(np.nan_to_num(seasons[..., _LEAD:]))
    week = np.arange(-_LEAD, _WEEKS)
    before = np.where((week < start) & (week >= np.minimum(start - _LEAD, 0)), seasons, np.nan)
    during = np.where((week >= start) & (week < end) & (seasons > 0), seasons, np.nan)
    epidemic = _limits(_highest(before, _LEAST_FOR_THE_BASELINE), np.array([_EPIDEMIC]))
    intensities = np.exp(_limits(np.log(_highest(during, LEAST_SEASONS)), _INTENSITIES))
    return _in_order(np.hstack([epidemic, intensities]))


def _epidemics(seasons: Floats) -> tuple[Integers, Integers]:
    """The first week of each season's epidemic, and the week after its last.

    It is the stretch that holds most above `_SLOPE` of the season in each week. Stopping at the
    first week that adds less would end many an epidemic at Christmas.
    """
    sums = np.cumsum(np.pad(seasons, ((0, 0), (0, 0), (1, _WEEKS))), axis=2)
    week = np.arange(_WEEKS)
    # These run over (region, season, length - 1, first week).
    stretches = sums[..., week[:, None] + week + 1] - sums[..., None, :_WEEKS]
    surplus = stretches.max(axis=3) - _SLOPE * sums[..., -1:] * week
    length = 1 + surplus.argmax(axis=2, keepdims=True)
    start = np.take_along_axis(stretches.argmax(axis=3), length - 1, axis=2)
    return start, start + length


def _highest(seasons: Floats, least: int) -> Floats:
    """The same number of values from each season, by (region, value). NaN for too few seasons."""
    counted = (~np.isnan(seasons)).any(axis=2).sum(axis=1)
    each = np.where(counted >= least, np.round(_VALUES / counted.clip(1)), 0)[:, None, None]
    highest = np.where(np.arange(seasons.shape[2]) < each, -np.sort(-seasons), np.nan)
    return highest.reshape(len(seasons), -1)


def _in_order(limits: Floats) -> Floats:
    """Every level must be able to occur, also where the baseline reaches far into the epidemics."""
    baseline, moderate, high = limits[:, :3].T
    limits[:, 1] = np.where(moderate > baseline, moderate, np.sqrt(baseline * high))
    limits[~(high > baseline), 1:] = np.nan
    return limits


def _limits(values: Floats, deviations: Floats) -> Floats:
    count = (~np.isnan(values)).sum(axis=1, keepdims=True).astype(float)
    count[count < _LEAST_VALUES] = np.nan
    mean = np.nansum(values, axis=1, keepdims=True) / count
    spread = np.sqrt(np.nansum((values - mean) ** 2, axis=1, keepdims=True) / (count - 1))
    return np.asarray(mean + deviations * spread)
