"""Unlike models of a curve's growth on the log scale."""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

import numpy as np

from rki_assets.models.forecasting.constants import Constants
from rki_assets.models.forecasting.features import Features
from rki_assets.models.history import MOST_STEPS
from rki_assets.models.versions import Floats, Integers

Member = Callable[[Features], Floats]
# The weights of the last week's growth, of that before, and of the two before that.
_RECENT = (0.5, 0.35, 0.15)
# The share of damped growth that is trusted.
_TRUST = 0.8
# An error counts in a regression up to this many mean errors.
_OUTLIER = 1.5
_TREE_SETTINGS = {
    "objective": "huber",
    "learning_rate": 0.1,
    "min_data_in_leaf": 40,
    "feature_fraction": 0.5,
    "extra_trees": True,
    "lambda_l2": 20,
    "max_bin": 31,
    "bin_construct_sample_cnt": 2000,
    # One thread and a seed give the same trees on any number of cores.
    "num_threads": 1,
    "seed": 0,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


class Examples(NamedTuple):
    features: Features
    growth: Floats
    weights: Floats
    weeks: Integers
    """That which each starts in."""


def has_openmp() -> bool:
    """LightGBM cannot be imported without this system library, which pip does not bring."""
    try:
        import_module("lightgbm")
    except OSError:
        return False
    return True


def damped_growth(constants: Constants) -> Member:
    """Recent growth goes on and fades, and a noisy part returns to its share of the whole."""

    def predict(x: Features) -> Floats:
        own, whole = (
            sum(weight * x[f"{of}_growth_{age}"] for age, weight in enumerate(_RECENT, 1))
            for of in ("own", "whole")
        )
        recent = whole + constants.own_growth * (1 - x["noise_share"]) * (own - whole)
        weeks = (
            np.cumsum(constants.damping ** np.arange(MOST_STEPS + 1))[x["steps"].astype(int)] - 1
        )
        return np.asarray(_TRUST * (weeks * recent - x["noise_share"] * x["share_above_month"]))

    return predict


def fit_slopes(examples: Examples, constants: Constants, with_season: bool) -> Floats:
    damped, x = damped_growth(constants), examples.features
    columns, target = _columns(x, with_season), examples.growth - damped(x)
    weeks = len(np.unique(examples.weeks))
    slopes = np.zeros((MOST_STEPS + 1, columns.shape[1]))
    for step in np.unique(x["steps"]).astype(int):
        rows = x["steps"] == step
        # The strata move together, so a week counts once however many there are.
        weight = examples.weights[rows] * weeks / examples.weights[rows].sum()
        given = columns[rows], target[rows]
        error = np.abs(given[1] - given[0] @ ridge(*given, weight, constants.to_damped_growth))
        weight *= np.minimum(1, _OUTLIER * (error.mean() + 1e-9) / (error + 1e-9))
        slopes[step] = ridge(*given, weight, constants.to_damped_growth)
    return slopes


def regression(slopes: Floats, constants: Constants, with_season: bool) -> Member:
    """Corrects damped growth, with slopes for each step ahead."""
    damped = damped_growth(constants)
    return lambda x: damped(x) + (_columns(x, with_season) * slopes[x["steps"].astype(int)]).sum(1)


def fit_trees(examples: Examples, constants: Constants) -> str:
    """Returns them in LightGBM's text format."""
    # Imported here, as most runs forecast nothing.
    import lightgbm

    damped, x = damped_growth(constants), examples.features
    target = (examples.growth - damped(x)) / np.sqrt(x["steps"])
    own = {"num_leaves": constants.leaves, "alpha": float(np.abs(target).mean()) + 1e-6}
    rows = lightgbm.Dataset(np.column_stack([*x.values()]), target, weight=examples.weights)
    trees = lightgbm.train(_TREE_SETTINGS | own, rows, constants.trees, keep_training_booster=True)
    return trees.model_to_string()


def boosted_trees(text: str, constants: Constants) -> Member:
    """Corrects damped growth, with one model on all features, strata and steps."""
    import lightgbm

    damped, trees = damped_growth(constants), lightgbm.Booster(model_str=text)

    def predict(x: Features) -> Floats:
        rest = trees.predict(np.column_stack([*x.values()]), num_threads=1)
        return np.asarray(damped(x) + rest * np.sqrt(x["steps"]))

    return predict


def ridge(columns: Floats, target: Floats, weights: Floats, penalty: float) -> Floats:
    weighted = columns.T * weights
    squares = weighted @ columns + penalty * np.eye(columns.shape[1])
    return np.asarray(np.linalg.solve(squares, weighted @ target))


def _columns(x: Features, with_season: bool) -> Floats:
    """A column that is scaled down is drawn to 0 more strongly."""
    columns = [np.full(len(x["steps"]), 0.2)]
    shares = [x["share_above_month"], x["share_above_season"]]
    if_noisy = [x["whole_growth_1"], *(x[f"own_growth_{age}"] for age in (1, 2, 3)), shares[0]]
    if_coupled = [x["whole_growth_1"], x["whole_growth_2"], *shares]
    for of in ("own", "whole"):
        growth = [x[f"{of}_growth_{age}"] for age in (1, 2, 3, 4)]
        high = np.exp(x[f"{of}_height"].clip(max=0.5))
        columns += [*growth, 0.2 * high, high * (growth[0] + growth[1]) / 2]
        if with_season:
            columns += [x[f"{of}_usual_{when}"] for when in ("ahead", "1", "2")]
            columns += [0.5 * x[f"{of}_above_usual"], 0.5 * x[f"{of}_wave_so_far"]]
            columns += [0.3 * x[f"{of}_above_half_year"]]
            of_peaks = np.exp(x[f"{of}_above_peaks"])
            columns += [0.3 * of_peaks, of_peaks.clip(max=1.6) * (growth[0] + growth[1]) / 2]
            if_noisy += [x[f"{of}_usual_ahead"]]
    if with_season:
        if_coupled += [x["whole_usual_ahead"] - x["own_usual_ahead"]]
    columns += [*shares, *(x["own_roughness"] * x[f"own_growth_{age}"] for age in (1, 2))]
    columns += [x["noise_share"] * column for column in if_noisy]
    columns += [2 * (x["coupling"] - 0.6) * column for column in if_coupled]
    return np.column_stack(columns)
