"""All that the paths of a snapshot's strata start from."""

from typing import NamedTuple, Self

import numpy as np

from rki_assets.models.forecasting import calendar
from rki_assets.models.forecasting.constants import Constants
from rki_assets.models.forecasting.curves import Curves
from rki_assets.models.sampling.waves import Waves
from rki_assets.models.snapshot import Snapshot
from rki_assets.models.versions import WEEK, Floats, Integers, ratio

PAST, AHEAD = 26, 30
"""The weeks up to the newest whole one, and those after it."""
_YEAR = 365.25
_STRAY_WEEKS = 4
# In weeks of data: how far the height of the plain wave is drawn to 0.
_TO_NO_WAVE = 1.0
# A curve's strays are taken to be this large until some are seen. It weighs as much as a week.
_FIRST_STRAY = 0.3


class Course(NamedTuple):
    """Arrays over (stratum, week) have the weeks `PAST`, and most of them also those `AHEAD`.

    A height is the logarithm of a value as a share of a high week, free of the calendar.
    """

    heights: Floats
    """NaN after a stratum's newest value."""
    usual_heights: Floats
    usual_sizes: Floats
    """A size is `size_of` a height."""
    offsets: Floats
    """What turns a height into the logarithm of a value: the high week, and the calendar."""
    added: Floats
    """What a value is raised by before the logarithm."""
    noise: Floats
    """The variance of a high week's height that comes from noise."""
    stray: Floats
    """How far the curve has moved from its usual year within four weeks, without the noise."""

    @classmethod
    def of(cls, snapshot: Snapshot, waves: Waves) -> Self:
        """For each row of the snapshot's history. One that is not usable has the whole's."""
        past = snapshot.history
        beyond = int(past.newest_whole.max()) + 1 - past.values.shape[1]
        curves = Curves(snapshot, Constants(), max(beyond, 0) + AHEAD)
        own = curves.of_rows * past.is_usable
        heights, weeks = curves.height[own], curves.height.shape[1]
        usual = _UsualYear(curves.dates, curves.known[own], waves)
        usual_heights = usual(heights)

        strays = heights - usual_heights[:, :weeks]
        moves = (strays[:, _STRAY_WEEKS:] - strays[:, :-_STRAY_WEEKS]) ** 2
        noise = curves.noise[own, _STRAY_WEEKS:] ** 2
        # Low weeks are mostly noise, and say little of a wave.
        weights = (curves.known[own] * size_of(heights) ** 2)[:, _STRAY_WEEKS:]
        moved, noisy = ((one * weights).sum(axis=1) for one in (moves, noise))
        net = np.maximum(moved - 2 * noisy, moved / 4) + _FIRST_STRAY**2 * (moved > 0)

        columns = past.newest_whole[:, None] - curves.skipped + np.arange(1 - PAST, AHEAD + 1)
        is_known = columns[:, :PAST] <= past.last[:, None] - curves.skipped

        def around(by_week: Floats) -> Floats:
            return np.take_along_axis(by_week, columns.clip(0, by_week.shape[1] - 1), axis=1)

        return cls(
            np.where(is_known, around(heights)[:, :PAST], np.nan),
            around(usual_heights),
            around(usual(size_of(heights))),
            around(curves.effects[own]) + curves.logs[own, :1] - heights[:, :1],
            curves.added[own, 0],
            curves.noise[own, 0] ** 2 * np.exp(heights[:, 0]),
            np.sqrt(net / (weights.sum(axis=1) + 1)),
        )


def size_of(heights: Floats) -> Floats:
    """The square root of the share of a high week, so that one huge week does not decide all."""
    return np.asarray(np.exp(heights / 2))


class _UsualYear:
    """A plain winter wave of the height that fits best, a trend, and what other years add."""

    def __init__(self, dates: Integers, known: Floats, waves: Waves) -> None:
        weeks = known.shape[1]
        self._known, self._prior = known, waves.to_the_plain_wave
        self._weights = known * 0.5 ** (
            (dates[weeks - 1] - dates[:weeks]) / _YEAR / waves.half_life_years
        )
        angles = 2 * np.pi * (dates - waves.peak_day) / _YEAR
        self._wave = np.expm1(waves.sharpness * (np.cos(angles) + 1)) / np.expm1(
            2 * waves.sharpness
        )
        alike = calendar.likeness(len(dates), waves.smoothing_days)[:weeks]
        # Each whole year then weighs 1.
        self._alike = alike * WEEK / (np.sqrt(2 * np.pi) * waves.smoothing_days)
        self._years = self._weights @ self._alike

    def __call__(self, curves: Floats) -> Floats:
        weights, weeks = self._weights, curves.shape[1]

        def total(rows: Floats) -> Floats:
            return np.asarray((rows[..., :weeks] * weights).sum(axis=1, keepdims=True))

        count = weights.sum(axis=1, keepdims=True)
        time = np.arange(len(self._wave), dtype=float)
        wave, time = (one - ratio(total(one), count) for one in (self._wave, time))
        plain = ratio(total(curves), count)
        plain = plain + wave * total(wave[:, :weeks] * curves) / (total(wave**2) + _TO_NO_WAVE)

        # A trend goes on by the share that it explains of what the wave leaves.
        rest = curves - plain[:, :weeks]
        together = total(time[:, :weeks] * rest)
        slope = ratio(together, total(time**2))
        plain += time * slope * ratio(slope * together, total(rest**2))
        rest = (weights * (curves - plain[:, :weeks])) @ self._alike
        return np.asarray(plain + rest / (self._years + self._prior))
