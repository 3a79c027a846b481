"""Our model: the members' weighted mean, and how far outcomes fall from it."""

import json
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from rki_assets.errors import PlainError
from rki_assets.models.forecasting import members
from rki_assets.models.forecasting.constants import Constants
from rki_assets.models.forecasting.curves import Curves
from rki_assets.models.forecasting.features import Features, features
from rki_assets.models.history import MOST_STEPS, WEEKS_AHEAD
from rki_assets.models.quantiles import SCORES
from rki_assets.models.sampling.paths import RECENT, Paths
from rki_assets.models.snapshot import Snapshot
from rki_assets.models.versions import LEVELS, Floats
from rki_assets.reasons import Reason

# Goes up whenever the same constants give other forecasts.
_METHOD = 3
_SAMPLES = 1000
# No quantile lies further from the last value than this factor.
_MOST_GROWTH = np.log(1000)


@dataclass(frozen=True, kw_only=True)
class Ensemble(Constants):
    """Our model, which docs/forecasts.md explains. Any constant can be given another value."""

    @property
    def model_version(self) -> str:
        """Such as `ensemble-2-0a1b2c`: the number of the method, and a digest of its constants."""
        return f"ensemble-{_METHOD}-{sha256(repr(self).encode()).hexdigest()[:6]}"

    def __call__(self, snapshot: Snapshot) -> pd.DataFrame:
        return self.fit(snapshot)(snapshot)

    def fit(self, snapshot: Snapshot) -> "FittedEnsemble":
        if not members.has_openmp():
            raise PlainError(Reason.NO_OPENMP())
        return FittedEnsemble(_parameters(Curves(snapshot, self), self), self)


class Parameters(NamedTuple):
    """All that a fit finds out."""

    slopes: Floats
    seasonal_slopes: Floats
    trees: str
    size_slopes: Floats
    """They give the logarithm of an error's usual size, which is kept within `size_range`."""
    size_range: Floats
    multiples: Floats
    """How far each quantile lies from the median, in errors of that size."""

    def to_json(self) -> str:
        return json.dumps(self, default=np.ndarray.tolist)

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls._make(one if isinstance(one, str) else np.array(one) for one in json.loads(text))


def _parameters(curves: Curves, constants: Constants) -> Parameters:
    examples = _examples(curves, constants.rows)
    seasonal_slopes = members.fit_slopes(examples, constants, with_season=True)
    seasonal = members.regression(seasonal_slopes, constants, with_season=True)
    errors = np.abs(examples.growth - seasonal(examples.features))
    columns = _sources_of_error(examples.features)
    size = np.log(errors + 0.3 * errors.mean() + 1e-6)
    size_slopes = members.ridge(columns, size, np.ones(len(size)), 0.002 * len(size))
    expected = columns @ size_slopes
    ages = examples.weeks.max() - examples.weeks
    weights = examples.weights * 0.5 ** (ages / constants.error_half_life)
    multiples = np.quantile(
        errors / np.exp(expected), np.abs(2 * LEVELS - 1), weights=weights, method="inverted_cdf"
    )
    return Parameters(
        members.fit_slopes(examples, constants, with_season=False),
        seasonal_slopes,
        members.fit_trees(examples, constants),
        size_slopes,
        np.array([expected.min(), expected.max()]),
        multiples * (constants.width + constants.width_for_one_year / curves.years),
    )


class FittedEnsemble:
    def __init__(self, parameters: Parameters, constants: Constants) -> None:
        self.parameters, self._constants = parameters, constants
        self._members = [
            members.damped_growth(constants),
            members.regression(parameters.slopes, constants, with_season=False),
            members.regression(parameters.seasonal_slopes, constants, with_season=True),
            members.boosted_trees(parameters.trees, constants),
        ]

    def __call__(self, snapshot: Snapshot) -> pd.DataFrame:
        if snapshot.weeks <= WEEKS_AHEAD:
            return snapshot.with_quantiles(self.quantiles(snapshot))
        near = replace(snapshot, weeks=WEEKS_AHEAD)
        rows, _, horizons = near.history.targets
        quantiles = np.full((snapshot.weeks, len(near.history.strata), len(LEVELS)), np.nan)
        quantiles[horizons - 1, rows] = self.quantiles(near)
        paths = Paths(near, quantiles[:WEEKS_AHEAD])
        for some, values in paths.in_turn(
            np.flatnonzero(paths.has_paths), snapshot.weeks, _SAMPLES
        ):
            later = np.sort(values[RECENT + WEEKS_AHEAD :])
            quantiles[WEEKS_AHEAD:, some] = later[..., (LEVELS * _SAMPLES).astype(int)]
        rows, _, horizons = snapshot.history.targets
        return snapshot.with_quantiles(quantiles[horizons - 1, rows])

    def quantiles(self, snapshot: Snapshot) -> Floats:
        """By (target, quantile)."""
        constants, curves = self._constants, Curves(snapshot, self._constants)
        x = features(curves, *curves.targets)
        predicted = np.array([member(x) for member in self._members])
        season = _weight_of_the_season(curves, constants)
        trees, damped = season * constants.share_of_trees, (1 - season) * constants.share_of_damping
        mix = np.array([damped, 1 - season - damped, season - trees, trees])
        mean = mix @ predicted
        apart = np.sqrt(mix @ (predicted - mean) ** 2)

        fit = self.parameters
        size = np.exp((_sources_of_error(x) @ fit.size_slopes).clip(*fit.size_range))
        further = np.hypot(curves.start_error, constants.disagreement * apart)
        spread = np.hypot(size[:, None] * fit.multiples, further[:, None] * SCORES)
        spread[:, [0, -1]] *= 1 + constants.tails * (1 - season)
        growth = mean[:, None] + np.sign(SCORES) * spread
        excess = growth - curves.below_the_record[:, None] - constants.above_the_record
        growth -= (1 - constants.slowed_to) * excess.clip(0)
        return curves.grown(growth.clip(-_MOST_GROWTH, _MOST_GROWTH))


def _weight_of_the_season(curves: Curves, constants: Constants) -> float:
    """It rises with how well other years have foretold this one, and with how many there are."""
    usual = np.interp(curves.years, [2, 5], [constants.young_season, constants.most_season])
    weights = [constants.least_season, usual, constants.most_season]
    earned = np.interp(curves.skill, [0, constants.enough_skill, 1], weights)
    return float(np.interp(curves.years, [0.75, 1], [constants.first_season, earned]))


def _examples(curves: Curves, most: int) -> members.Examples:
    """Of many weeks and steps ahead it draws some, by their weight."""
    root = np.sqrt(curves.weight, dtype=np.float32)
    weights = np.zeros((MOST_STEPS, *root.shape), np.float32)
    for step in range(1, MOST_STEPS + 1):
        weights[step - 1, :, :-step] = root[:, :-step] * root[:, step:]
    # Steps past four serve only curves that lag. The first two weeks have no growth yet.
    weights[4:] *= 0.3
    weights[:, :, :2] = 0
    weights[:, 0] *= np.sqrt(len(root))
    weights *= most / weights.sum()
    is_drawn = np.random.default_rng(0).random(weights.shape, np.float32) < weights
    ahead, rows, weeks = np.nonzero(is_drawn)
    # An example that was sure to be drawn keeps its weight.
    drawn = np.maximum(weights[is_drawn], 1, dtype=float)
    growth = curves.logs[rows, weeks + ahead + 1] - curves.logs[rows, weeks]
    x = features(curves, rows, weeks, ahead + 1)
    return members.Examples(x, growth, drawn / drawn.mean(), weeks)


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
            *(np.abs(x[f"{of}_growth_1"] + x[f"{of}_growth_2"]) for of in ("own", "whole")),
            np.abs(x["whole_usual_ahead"]) / np.sqrt(x["steps"]),
            x["calendar"],
            x["own_height"] / 2,
        ]
    )
