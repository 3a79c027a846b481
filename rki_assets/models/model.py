"""The nowcast of a series of versions, on arrays. docs/nowcast.md explains the method.

Versions are taken in order, and each is learned from before it is estimated, so no estimate can
know a later one. Arrays run over (stratum, date) unless they say otherwise.
"""

from collections import deque
from collections.abc import Mapping
from itertools import count, takewhile
from typing import Any, NamedTuple

import numpy as np

from rki_assets.models.delays import Delays
from rki_assets.models.early_reports import borrow_levels
from rki_assets.models.versions import WEEK, Floats, Integers, Version, ratio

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
# Between that of counting noise, 0.5, and that of a change in delays, 1.
_ERROR_GROWS_BY_POWER = 0.75
_HOLIDAY_ERROR = 0.3
_SHARE_OF_WHOLE_ERROR = 0.9
_COUNT_NOISE = 0.5
# The typical error of a level that is taken from earlier dates, counting noise apart.
_BORROWED_ERROR = 0.15
# Errors are averaged at this power, which minds rare large ones more than a plain mean does.
_POWER = 1.5
# The seven quantiles, in typical errors. Backlogs make the upper tail the longer one.
_STEPS = np.array([-2.4, -1.2, -0.65, 0.0, 0.65, 1.25, 2.6])


class _PastEstimate(NamedTuple):
    version: Version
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
        # The smallest step between values, which stands for one case whatever the series' unit is.
        self._case = np.zeros((len(parents), 1))
        # Recent levels of the newest date, and of the date a week before it.
        self._recent_levels = np.zeros(2)
        self._quantiles: Floats = np.empty(0)

    def take(self, version: Version, holidays: Floats) -> Floats:
        """Returns quantiles by (stratum, date, quantile), NaN where history is too short.

        `holidays` counts those that lie around each date.
        """
        before = self._past[-1] if self._past else None
        if before and _repeats(version, before.version):
            # Nothing was delivered, so no date has aged and there is nothing to learn.
            then = before.version.shared_dates(version)[0]
            moved = version.values - before.version.values[:, then]
            return np.asarray(np.maximum(self._quantiles[:, then] + moved[..., None], 0))
        self._note_amounts(np.diff(np.sort(version.values), prepend=0))
        if before:
            now, then = version.shared_dates(before.version)
            self._note_amounts(version.values[:, now] - before.version.values[:, then])
            self._delays.learn(before.version, before.error, version, holidays, self._case)

        gaps = np.diff([*(past.version.day for past in self._past), version.day])
        cadence = int(np.median(gaps)) if before else 1
        # The age at the last publication that is expected before the date is final.
        to_wait = np.maximum(self._final_after - version.ages, 0) // cadence * cadence
        last_age = version.ages + to_wait
        growth = self._delays.growth(version, last_age, holidays)
        missing, borrowed = self._missing(version, growth, cadence)
        # The first version has taught nothing, and an estimate from it would be no error of ours.
        median = np.maximum(version.values + missing, 0) * (1 if before else np.nan)

        size = (median + self._case) ** _ERROR_GROWS_BY_POWER * (1 + _HOLIDAY_ERROR * holidays)
        if judged := [past for past in self._past if past.version.day <= version.day - WEEK]:
            self._errors.learn(judged[-1], version, median, size, self._case)
        typical, on_record = self._errors.ahead(version.ages, last_age, max(cadence, WEEK))
        counting = np.sqrt(self._case * np.abs(missing))
        error = np.maximum(size * typical, _COUNT_NOISE * counting)
        error = np.maximum(error, borrowed * np.hypot(_BORROWED_ERROR * missing, counting))
        error = np.fmax(error, _SHARE_OF_WHOLE_ERROR * ratio(error[0], median[0]) * median)
        self._past.append(
            _PastEstimate(version, median, np.where(on_record > 1, error, np.nan), size)
        )

        error = np.where(on_record >= MIN_ERRORS, error, np.nan)
        quantiles: Floats = np.maximum(median[..., None] + error[..., None] * _STEPS, 0)
        self._quantiles = quantiles
        return quantiles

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
            for field, value in enumerate([*version, *estimate])
        }

    def remember(self, memory: Mapping[str, Any]) -> None:
        for number, part in enumerate([self, self._delays, self._errors]):
            for name in vars(part):
                setattr(part, name, memory.get(f"{number}{name}", getattr(part, name)))
        for number in takewhile(lambda number: f"past {number} 0" in memory, count()):
            day, dates, values, *estimate = (memory[f"past {number} {field}"] for field in range(6))
            self._past.append(_PastEstimate(Version(int(day), dates, values), *estimate))

    def _note_amounts(self, amounts: Floats) -> None:
        amounts = np.abs(np.hstack([self._case, amounts]))
        smallest = np.min(amounts, axis=1, keepdims=True, where=amounts > 0, initial=np.inf)
        self._case = np.where(np.isinf(smallest), 0, smallest)

    def _missing(self, version: Version, growth: Floats, cadence: int) -> tuple[Floats, Floats]:
        """What is still to come, and the share of that which earlier dates stand in for.

        A part's level leans on its week before, moved as the whole.
        """
        level, borrowed = borrow_levels(
            (version.values + self._case / 2) * growth, growth, version.dates, self._case
        )
        earlier = np.searchsorted(version.dates, version.dates - WEEK)
        has_earlier = version.dates[earlier] == version.dates - WEEK
        week_before = np.where(has_earlier, level[:, earlier], np.nan)
        expected = week_before * ratio(level[0], week_before[0])
        thin = _THIN_CASES * self._case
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
        later = ages - ages[:, None]
        # A publication that slips has new ages, for which the nearest known ones stand in.
        self._nearness = np.exp(-0.5 * np.minimum(later**2, 100))
        self._speaks_for = ((later >= -2) & (later < WEEK)).astype(float)

    def learn(
        self, earlier: _PastEstimate, version: Version, median: Floats, size: Floats, case: Floats
    ) -> None:
        now, then = version.shared_dates(earlier.version)
        revision = np.abs(median[:, now] - earlier.median[:, then])
        known = ~np.isnan(revision)
        revision = np.fmin(revision, _ERROR_LIMIT * (earlier.error[:, then] + case / 2))
        at = earlier.version.ages[then] - self._ages[0]
        # Against a value that was far too low, even the limit would be a vast error.
        size = np.maximum(earlier.size[:, then], size[:, now])
        for sums, news in [
            (self._powers, np.where(known, ratio(revision, size) ** _POWER, 0)),
            (self._weight, known & (size > 0)),
        ]:
            sums *= 0.5 ** (1 / _ERROR_HALF_LIFE)
            sums[:, at] += news
        self._count += known @ self._speaks_for[at] > 0

    def ahead(self, ages: Integers, last_age: Integers, step: int) -> tuple[Floats, Floats]:
        """The revisions to come, added as independent errors; and how many are on record."""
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
        return np.sqrt(variance @ to_come), on_record


def _repeats(version: Version, before: Version) -> bool:
    now, then = version.shared_dates(before)
    return len(now) == len(version.dates) and np.array_equal(
        version.values[0, now], before.values[0, then], equal_nan=True
    )
