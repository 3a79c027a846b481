"""The members' weighted mean, and how far outcomes fall from it."""

from statistics import NormalDist

import numpy as np

from rki_assets.models.forecasting.curves import MOST_STEPS, Curves, Features
from rki_assets.models.forecasting.members import (
    BoostedTrees,
    SeasonalRegression,
    damped_growth,
    ridge,
)
from rki_assets.models.versions import QUANTILES, Floats, Integers

_LEVELS = np.array([*QUANTILES.values()])
_NORMAL = np.array([NormalDist().inv_cdf(level) for level in _LEVELS])
_MOST_ROWS = 12_000
# Of damped growth, the regression and the trees.
_MIX = np.array([0.15, 0.45, 0.4])
# The mean errs less than the regression, whose errors are measured.
_WIDTH = 0.95
# A short history has shown too few surprises. This is added for one year, and half of it for two.
_WIDTH_FOR_ONE_YEAR = 0.06
# No quantile lies further from the last value than this factor.
_MOST_GROWTH = np.log(1000)


class Ensemble:
    def __init__(self, curves: Curves) -> None:
        strata, weeks, steps, weights = _training_rows(curves)
        x = curves.features(strata, weeks, steps)
        growth = curves.logs[strata, weeks + steps] - curves.logs[strata, weeks]
        self._regression = SeasonalRegression(x, growth, weights, len(set(weeks)))
        self._trees = BoostedTrees(x, growth, weights)

        errors = np.abs(growth - self._regression.predict(x))
        columns, size = _sources_of_error(x), np.log(errors + 0.3 * errors.mean() + 1e-6)
        self._size_slopes = ridge(columns, size, np.ones(len(size)), 0.002 * len(size))
        expected = columns @ self._size_slopes
        self._size_range = expected.min(), expected.max()
        multiples = np.quantile(
            errors / np.exp(expected),
            np.abs(2 * _LEVELS - 1),
            weights=weights,
            method="inverted_cdf",
        )
        self._multiples = (
            multiples * (_LEVELS != 0.5) * (_WIDTH + _WIDTH_FOR_ONE_YEAR / curves.years)
        )

    def predict(self, x: Features, start_error: Floats) -> Floats:
        """Growth by (row, quantile). `start_error` is the last value's, on the log scale."""
        members = [damped_growth(x), self._regression.predict(x), self._trees.predict(x)]
        size = np.exp((_sources_of_error(x) @ self._size_slopes).clip(*self._size_range))
        spread = np.hypot(size[:, None] * self._multiples, start_error[:, None] * _NORMAL)
        growth = (_MIX @ members)[:, None] + np.sign(_NORMAL) * spread
        return np.asarray(growth.clip(-_MOST_GROWTH, _MOST_GROWTH))


def _training_rows(curves: Curves) -> tuple[Integers, Integers, Integers, Floats]:
    """Stratum, week, steps ahead and weight. Of many rows it draws some, by their weight."""
    weights = np.zeros((MOST_STEPS, *curves.weight.shape))
    for step in range(1, MOST_STEPS + 1):
        weights[step - 1, :, :-step] = np.sqrt(curves.weight[:, :-step] * curves.weight[:, step:])
    # Steps past four serve only curves that lag. The first two weeks have no growth yet.
    weights[4:] *= 0.3
    weights[:, :, :2] = 0
    weights[:, 0] *= np.sqrt(len(curves.weight))
    chance = np.minimum(weights * _MOST_ROWS / weights.sum(), 1)
    is_drawn = np.random.default_rng(0).random(weights.shape) < chance
    ahead, strata, weeks = np.nonzero(is_drawn)
    drawn = weights[is_drawn] / chance[is_drawn]
    return strata, weeks, ahead + 1, drawn / drawn.mean()


def _sources_of_error(x: Features) -> Floats:
    ahead = np.log(x["steps"])
    return np.column_stack(
        [
            np.ones(len(ahead)),
            ahead,
            ahead * x["noise_share"],
            np.log(x["noise"] + 0.02),
            np.log(x["own_roughness"] + 0.03),
            np.log(x["whole_roughness"] + 0.03),
            np.log(x["usual_bends"] + 0.05),
            np.abs(x["whole_growth_1"] + x["whole_growth_2"]),
            x["calendar"],
            x["own_height"] / 2,
        ]
    )
