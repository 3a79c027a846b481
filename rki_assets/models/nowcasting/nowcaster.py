"""Estimates what each version still lacks, and how far off that may be.

Versions are taken in order, and each is learned from before it is estimated, so no estimate can
know a later one. Arrays run over (stratum, date) unless they say otherwise.
"""

from collections import deque
from collections.abc import Mapping
from itertools import count, takewhile
from typing import Any, NamedTuple

import numpy as np

from rki_assets.models.nowcasting.delays import Delays
from rki_assets.models.nowcasting.early_reports import borrow_levels
from rki_assets.models.snapshot import Snapshot, Stratum
from rki_assets.models.versions import LEVELS, WEEK, Floats, Integers, ratio

MIN_ERRORS = 3

# The share of a part's level that is taken from the whole; more if it has few cases.
_PULL = 0.3
_THIN_CASES = 20.0
# In days, and in growth a week.
_TREND_HALF_LIFE = 7.0
_TREND_LIMIT = 0.06
_TREND_EFFECT = 1.6

# In publications, and in typical errors.
_ERROR_HALF_LIFE = 15.0
_ERROR_LIMIT = 3.0
# Errors grow with the level to this power. Counting noise alone would give 0.5, and a change in
# delays 1.
_ERROR_GROWS_BY_POWER = 0.75
# A value near 0 is as uncertain as one at this share of the mean of its recent dates.
_LEAST_LEVEL = 0.4
_HOLIDAY_ERROR = 0.3
_SHARE_OF_WHOLE_ERROR = 0.9
_COUNT_NOISE = 0.5
# The typical error of a level that is taken from earlier dates, counting noise apart.
_BORROWED_ERROR = 0.15
# Errors are averaged at this power, which minds rare large ones more than a plain mean does.
_POWER = 1.5
# The seven quantiles, in typical errors. Backlogs make the upper tail the longer one.
_STEPS = np.array([-2.4, -1.2, -0.65, 0.0, 0.65, 1.25, 2.6])
# That a value was not revised says little if it has fewer cases than this.
_TELLING_CASES = 5.0
# Before any version, revisions are taken to be the rule, with the weight of this many versions.
_FIRST_GUESS = 0.002
# The chance of a revision is overstated by this factor, as a needless interval costs little.
_CAUTION = 1.5


class _PastEstimate(NamedTuple):
    version: Snapshot
    median: Floats
    error: Floats
    """The typical one; NaN while none is on record."""
    size: Floats
    """What errors are taken to be proportional to."""


class Nowcaster:
    def __init__(self, parents: Integers, final_after: int, period: int) -> None:
        """`period` is the days from one date to the next, and at least a week."""
        self._final_after = final_after
        ages = np.arange(-WEEK, final_after + period + 1)
        self._delays = Delays(parents, ages, weekdays=WEEK if period == WEEK else 1)
        self._errors = _Errors(len(parents), ages)
        self._past: deque[_PastEstimate] = deque(maxlen=WEEK + 2)
        # Recent levels of the newest date, and of the date a week before it.
        self._recent_levels = np.zeros(2)
        self._quantiles: Floats = np.empty(0)

    def take(self, version: Snapshot, case: Floats, holidays: Floats, has_whole: bool) -> Floats:
        """Returns quantiles by (stratum, date, quantile), NaN where history is too short.

        `case` is what one case amounts to, and `holidays` counts those around each date.
        Without `has_whole`, stratum 0 is only the sum of the others, whose errors are their own.
        """
        before = self._past[-1] if self._past else None
        if before and _repeats(version, before.version):
            # Nothing was delivered, so no date has aged and there is nothing to learn.
            then = before.version.shared_dates(version)[0]
            moved = version.reported - before.version.reported[:, then]
            return np.asarray(np.maximum(self._quantiles[:, then] + moved[..., None], 0))
        if before:
            self._delays.learn(before.version, before.error, version, holidays, case)

        gaps = np.diff([*(past.version.day for past in self._past), version.day])
        cadence = int(np.median(gaps)) if before else 1
        # The age at the last publication that is expected before the date is final.
        to_wait = np.maximum(self._final_after - version.ages, 0) // cadence * cadence
        last_age = version.ages + to_wait
        growth = self._delays.growth(version, last_age, holidays)
        missing, borrowed = self._missing(version, case, growth, cadence)
        # The first version has taught nothing, and an estimate from it would be no error of ours.
        median = np.maximum(version.reported + missing, 0) * (1 if before else np.nan)

        level = np.maximum(median, _LEAST_LEVEL * np.nan_to_num(median).mean(axis=1)[:, None])
        size = (level + case) ** _ERROR_GROWS_BY_POWER * (1 + _HOLIDAY_ERROR * holidays)
        if judged := [past for past in self._past if past.version.day <= version.day - WEEK]:
            self._errors.learn(judged[-1], version, median, size, case)
        typical, chance, on_record = self._errors.ahead(version.ages, last_age, max(cadence, WEEK))
        counting = np.sqrt(case * np.abs(missing))
        error = np.maximum(size * typical, _COUNT_NOISE * counting)
        error = np.maximum(error, borrowed * np.hypot(_BORROWED_ERROR * missing, counting))
        if has_whole:
            error = np.fmax(error, _SHARE_OF_WHOLE_ERROR * ratio(error[0], median[0]) * median)
        self._past.append(
            _PastEstimate(version, median, np.where(on_record > 1, error, np.nan), size)
        )

        error = np.where(on_record >= MIN_ERRORS, error, np.nan)
        self._quantiles = _quantiles(version.reported, median, error, chance)
        return self._quantiles

    def memory(self) -> dict[str, Any]:
        """All that was learned, as arrays by name."""
        return {
            f"{number}{name}": value
            for number, part in enumerate([self, self._delays, self._errors])
            for name, value in vars(part).items()
            if isinstance(value, np.ndarray)
        } | {
            f"past {number} {field}": value
            for number, (version, *estimate) in enumerate(self._past)
            for field, value in enumerate([version.day, version.dates, version.reported, *estimate])
        }

    def remember(self, memory: Mapping[str, Any], strata: list[Stratum]) -> None:
        for number, part in enumerate([self, self._delays, self._errors]):
            for name in vars(part):
                setattr(part, name, memory.get(f"{number}{name}", getattr(part, name)))
        for number in takewhile(lambda number: f"past {number} 0" in memory, count()):
            day, dates, values, *estimate = (memory[f"past {number} {field}"] for field in range(6))
            self._past.append(_PastEstimate(Snapshot(int(day), strata, dates, values), *estimate))

    def _missing(
        self, version: Snapshot, case: Floats, growth: Floats, cadence: int
    ) -> tuple[Floats, Floats]:
        """What is still to come, and the share of that which earlier dates stand in for.

        A part's level leans on its week before, moved as the whole.
        """
        level, borrowed = borrow_levels(
            (version.reported + case / 2) * growth, growth, version.dates, case
        )
        earlier = np.searchsorted(version.dates, version.dates - WEEK)
        has_earlier = version.dates[earlier] == version.dates - WEEK
        week_before = np.where(has_earlier, level[:, earlier], np.nan)
        expected = week_before * ratio(level[0], week_before[0])
        thin = _THIN_CASES * case
        pull = _PULL + (1 - _PULL) * ratio(thin, level + thin)
        slowing = self._slowing(level[0, -1], week_before[0, -1], cadence)
        level += np.where(expected > 0, pull * (expected - level), 0)
        return level * (1 - 1 / growth) * slowing, borrowed

    def _slowing(self, newest: float, week_before: float, cadence: int) -> float:
        """Offices fall behind while numbers rise, which only daily versions show in time."""
        if cadence >= WEEK or not self._past or not newest * week_before > 0:
            return 1
        self._recent_levels *= 0.5 ** (cadence / _TREND_HALF_LIFE)
        self._recent_levels += newest, week_before
        trend = np.log(self._recent_levels[0] / self._recent_levels[1])
        return float(np.exp(_TREND_EFFECT * np.clip(trend, -_TREND_LIMIT, _TREND_LIMIT)))


class _Errors:
    """By how much estimates were revised within a week, by stratum and age."""

    def __init__(self, strata: int, ages: Integers) -> None:
        self._ages = ages
        self._powers, self._weight, self._count = np.zeros((3, strata, len(ages)))
        self._revised, self._watched = np.zeros((2, strata, len(ages)))
        later = ages - ages[:, None]
        # A publication that slips has new ages, for which the nearest known ones stand in.
        self._nearness = np.exp(-0.5 * np.minimum(later**2, 100))
        self._speaks_for = ((later >= -2) & (later < WEEK)).astype(float)

    def learn(
        self, earlier: _PastEstimate, version: Snapshot, median: Floats, size: Floats, case: Floats
    ) -> None:
        now, then = version.shared_dates(earlier.version)
        revision = np.abs(median[:, now] - earlier.median[:, then])
        known = ~np.isnan(revision)
        revision = np.fmin(revision, _ERROR_LIMIT * (earlier.error[:, then] + case / 2))
        at = earlier.version.ages[then] - self._ages[0]
        # Against a value that was far too low, even the limit would be a vast error.
        size = np.maximum(earlier.size[:, then], size[:, now])
        then_reported, now_reported = earlier.version.reported[:, then], version.reported[:, now]
        level = np.nan_to_num(np.maximum(then_reported, now_reported))
        telling = ratio(level, level + _TELLING_CASES * case)
        for sums, news in [
            (self._revised, telling * (then_reported != now_reported)),
            (self._watched, telling),
            (self._powers, np.where(known, ratio(revision, size) ** _POWER, 0)),
            (self._weight, known & (size > 0)),
        ]:
            sums *= 0.5 ** (1 / _ERROR_HALF_LIFE)
            sums[:, at] += news
        self._count += known @ self._speaks_for[at] > 0

    def ahead(self, ages: Integers, last_age: Integers, step: int) -> tuple[Floats, Floats, Floats]:
        """The size of the revisions to come, the chance of any, and how many are on record."""
        variance = ratio(self._powers @ self._nearness, self._weight @ self._nearness) ** (
            2 / _POWER
        )
        ahead = self._ages[:, None] - ages
        # The last may be due in less than a whole step.
        part = np.clip((last_age - self._ages[:, None]) / step, 0, 1)
        to_come = part * (ahead >= 0) * (ahead % step == 0)
        on_record = np.where(
            last_age > ages, self._count[:, ages - self._ages[0]], self._count.max(axis=1)[:, None]
        )
        # For an age that has not been watched, the younger ages stand in.
        younger = (self._revised.cumsum(axis=1) + _FIRST_GUESS) / (
            self._watched.cumsum(axis=1) + _FIRST_GUESS
        )
        revised = self._revised @ self._nearness + _FIRST_GUESS * younger
        revised /= self._watched @ self._nearness + _FIRST_GUESS
        return np.sqrt(variance @ to_come), (_CAUTION * revised @ to_come).clip(1e-9, 1), on_record


def _quantiles(reported: Floats, median: Floats, error: Floats, chance: Floats) -> Floats:
    """Of a value that stays as reported, or by this chance is revised to around the median."""

    def if_revised(levels: Floats) -> Floats:
        return np.asarray(median[..., None] + error[..., None] * np.interp(levels, LEVELS, _STEPS))

    below, above = LEVELS / chance[..., None], 1 - (1 - LEVELS) / chance[..., None]
    at_most = np.where(below < 1, if_revised(below), np.inf)
    at_least = np.where(above > 0, if_revised(above), 0).clip(0)
    quantiles = np.maximum(np.minimum(reported[..., None], at_most), at_least)
    return np.where(np.isnan(median + error)[..., None], np.nan, quantiles)


def _repeats(version: Snapshot, before: Snapshot) -> bool:
    now, then = version.shared_dates(before)
    return len(now) == len(version.dates) and np.array_equal(
        version.reported[0, now], before.reported[0, then], equal_nan=True
    )
