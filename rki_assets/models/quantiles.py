"""Any quantile of a forecast, from its seven."""

from collections.abc import Iterable
from functools import lru_cache
from numbers import Real
from statistics import NormalDist

import numpy as np

from rki_assets.errors import PlainError
from rki_assets.models.versions import LEVELS, Floats

EIGHTY_PERCENT = 2.563
"""From the 10% quantile to the 90%, in standard deviations."""
MOST_LEVELS = 199
# Further out, no record is long enough to tell whether a quantile holds.
_OUTERMOST = 0.001
# Added before the logarithm, as a share of the 95% interval, so that a quantile may be 0.
_ADDED = 0.1


def normal_scores(levels: Iterable[float]) -> Floats:
    return np.array([NormalDist().inv_cdf(level) for level in levels])


SCORES = normal_scores(LEVELS)


@lru_cache(maxsize=4)
def evenly_likely(count: int) -> Floats:
    """The normal scores of so many samples, in rising order."""
    return normal_scores((np.arange(count) + 0.5) / count)


def name_of(level: float) -> str:
    """0.01 is `q01`, 0.025 is `q025`, and 0.5 is `q50`."""
    return "q" + f"{level:.9f}".rstrip("0")[2:].ljust(2, "0")


def named(levels: Iterable[float]) -> dict[str, float]:
    """A user's levels in rising order, by the names of their columns."""
    given = list(levels) if isinstance(levels, Iterable) and not isinstance(levels, str) else []
    is_level = [isinstance(one, Real) and _OUTERMOST <= one <= 1 - _OUTERMOST for one in given]
    if not (given and all(is_level) and len(given) <= MOST_LEVELS):
        raise PlainError(
            f"quantiles must be a list of up to {MOST_LEVELS} levels from {_OUTERMOST} to "
            f"{1 - _OUTERMOST}, such as [0.05, 0.5, 0.95], not {levels!r}."
        )
    return {name_of(level): round(float(level), 9) for level in sorted(given)}


def at_levels(seven: Floats, levels: Iterable[float]) -> Floats:
    """Turns the last axis from the seven quantiles into these. The seven keep their values."""
    levels = np.array([*levels], float)
    found = at_scores(seven, normal_scores(levels))
    wanted, given = np.nonzero(np.isclose(levels[:, None], LEVELS, rtol=0))
    found[..., wanted] = seven[..., given]
    return found


def at_scores(seven: Floats, scores: Floats) -> Floats:
    """The logarithm is taken to be straight against the normal score, from quantile to quantile.

    The tails go on as the outermost stretches do.
    """
    right = SCORES.searchsorted(scores).clip(1, len(SCORES) - 1)
    way = (scores - SCORES[right - 1]) / np.diff(SCORES)[right - 1]
    width = seven[..., -1:] - seven[..., :1]
    added = _ADDED * np.where(width > 0, width, 1)
    logs = np.log1p(seven.clip(0) / added)
    found = added * np.expm1(logs[..., right - 1] + way * np.diff(logs)[..., right - 1])
    # Rounding must not carry a value past a quantile, which may be equal to its neighbour.
    low = np.where(way < 0, 0, seven[..., right - 1])
    return np.asarray(found.clip(low, np.where(way > 1, np.inf, seven[..., right])))
