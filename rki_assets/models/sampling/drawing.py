"""Draws paths: the forecast weeks from their quantiles, and later ones week by week.

Arrays run over (week, stratum, sample).
"""

import numpy as np
from numpy.typing import NDArray

from rki_assets.models.quantiles import EIGHTY_PERCENT, at_scores, evenly_likely
from rki_assets.models.sampling.course import PAST, Course, size_of
from rki_assets.models.sampling.waves import Waves
from rki_assets.models.versions import Floats

Samples = NDArray[np.float32]
# The share of a surprise's variance that all strata have in common.
_COMMON = 0.4
# No path leaves these heights: a millionth of a high week, and a thousand times one.
_LOWEST, _HIGHEST = -14, 7


class Dice:
    """Standard normal numbers by (stratum, sample), which go together from stratum to stratum."""

    def __init__(self, strata: int, samples: int, seed: int, first_stratum: int = 0) -> None:
        self.shape = strata, samples
        self._shared = np.random.default_rng([seed, 0])
        self._own = np.random.default_rng([seed, 1, first_stratum])

    def __call__(self, common: float = _COMMON) -> Samples:
        shared = self._shared.standard_normal(self.shape[1], np.float32)
        own = self._own.standard_normal(self.shape, np.float32)
        return np.asarray(common**0.5 * shared + (1 - common) ** 0.5 * own)


def forecast_weeks(
    course: Course, quantiles: Floats, start: Samples, dice: Dice, waves: Waves
) -> Floats:
    """Values with exactly the quantiles, which run over (week, stratum, quantile).

    Their order follows errors of three parts: one that lasts from the `start`, one that walks on
    from week to week in ever larger steps, and noise.
    """
    heights = _heights(course, quantiles)
    variance = ((heights[..., -2] - heights[..., 1]) / EIGHTY_PERCENT) ** 2
    noise = waves.noise * course.noise / np.exp(heights[..., 3])
    noise_share = (noise / (variance + noise + 1e-12))[..., None].astype(np.float32)
    steps = range(1, len(quantiles) + 1)
    walk = np.cumsum([step**0.5 * dice() for step in steps], axis=0)
    walk *= np.sqrt((1 - waves.lasting) / np.cumsum(steps))[:, None, None]
    errors = np.sqrt(1 - noise_share) * (waves.lasting**0.5 * start + walk)
    errors += np.sqrt(noise_share) * np.array([dice(common=0) for _ in steps])

    in_order = at_scores(quantiles, evenly_likely(dice.shape[1]))
    values = np.empty_like(in_order)
    np.put_along_axis(values, errors.argsort(axis=2), in_order, axis=2)
    return values


def later_weeks(course: Course, given: Floats, weeks: int, dice: Dice, waves: Waves) -> Samples:
    """So many weeks of values after the `given` ones.

    It is exponential smoothing of a level and a growth. The past and the given weeks correct both
    by their surprises, and the later weeks by drawn ones.
    """
    if weeks <= 0:
        return np.empty((0, *dice.shape), np.float32)
    past, usual, usual_sizes, offsets = (one.T[..., None].astype(np.float32) for one in course[:4])
    added, noise, stray = (one[:, None].astype(np.float32) for one in course[4:])
    known = [*past, *_heights(course, given).astype(np.float32)]
    usual_growth = np.diff(usual, axis=0, prepend=usual[:1])
    severity, earlier = waves.severity * stray * dice(), waves.timing * dice()
    variance = (waves.surprise * stray) ** 2 + 1e-12
    drawn_variance = variance * np.exp(2 * waves.tails * (dice() - waves.tails))

    level, growth, spent = past[0], np.zeros_like(stray), np.zeros_like(stray)
    drawn = []
    for week in range(1, len(known) + weeks):
        size, above = size_of(level), level - usual[week - 1]
        larger = size - usual_sizes[week - 1]
        spent = waves.memory * spent + (1 - waves.memory) * larger
        growth = waves.persistence * growth - waves.pull * above
        growth = growth - stray * (waves.ceiling * larger + waves.exhaustion * spent)
        # Counting noise falls as the level rises. It is kept within a factor of e.
        noisy = np.minimum(noise / size**2, 1)
        if week < len(known):
            level = level + growth + usual_growth[week]
            surprise = np.nan_to_num(known[week] - level)
        else:
            growth += waves.pull * severity
            level += growth + usual_growth[week]
            level += earlier * (usual_growth[week] - usual_growth[week - 1])
            surprise = np.sqrt(drawn_variance + noisy) * dice()
            drawn.append(level + surprise + offsets[week])
        signal = variance / (variance + noisy)
        level = (level + np.sqrt(signal) * surprise).clip(_LOWEST, _HIGHEST)
        growth = growth + waves.learning * signal * surprise
    return np.asarray((np.exp(drawn) - added).clip(0))


def _heights(course: Course, values: Floats) -> Floats:
    """Of values from the first week ahead on."""
    offsets = course.offsets.T[PAST : PAST + len(values), :, None]
    return np.asarray(np.log(values + course.added[:, None]) - offsets)
