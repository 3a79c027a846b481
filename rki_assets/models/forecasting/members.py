"""Three unlike models of a curve's growth on the log scale."""

from importlib import import_module

import numpy as np

from rki_assets.models.forecasting.curves import MOST_STEPS, Features
from rki_assets.models.versions import Floats, Integers

_DAMPING = 0.8
_TRUST = 0.8
# In weeks of data.
_TO_DAMPED_GROWTH = 0.4
_OUTLIER = 1.5
_TREES = 80
_TREE_SETTINGS = {
    "objective": "huber",
    "learning_rate": 0.1,
    "num_leaves": 12,
    "min_data_in_leaf": 40,
    "feature_fraction": 0.5,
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


def has_openmp() -> bool:
    """LightGBM cannot be imported without this system library, which pip does not bring."""
    try:
        import_module("lightgbm")
    except OSError:
        return False
    return True


def damped_growth(x: Features) -> Floats:
    """The whole's recent growth goes on and fades, and a noisy part returns to its share."""
    recent = 0.5 * x["whole_growth_1"] + 0.35 * x["whole_growth_2"] + 0.15 * x["whole_growth_3"]
    weeks = _DAMPING * (1 - _DAMPING ** x["steps"]) / (1 - _DAMPING)
    return np.asarray(_TRUST * (weeks * recent - x["noise_share"] * x["share_above_month"]))


def ridge(columns: Floats, target: Floats, weights: Floats, penalty: float) -> Floats:
    weighted = columns.T * weights
    squares = weighted @ columns + penalty * np.eye(columns.shape[1])
    return np.asarray(np.linalg.solve(squares, weighted @ target))


class SeasonalRegression:
    """Corrects damped growth by the same weeks of other years, with slopes for each step ahead."""

    def __init__(self, x: Features, growth: Floats, weights: Floats, weeks: int) -> None:
        columns, target = self._columns(x), growth - damped_growth(x)
        self._slopes = np.zeros((MOST_STEPS + 1, columns.shape[1]))
        for step in np.unique(x["steps"]).astype(int):
            rows = x["steps"] == step
            # The strata move together, so a week counts once however many there are.
            weight = weights[rows] * weeks / weights[rows].sum()
            slopes = ridge(columns[rows], target[rows], weight, _TO_DAMPED_GROWTH)
            error = np.abs(target[rows] - columns[rows] @ slopes) + 1e-9
            weight *= np.minimum(1, _OUTLIER * error.mean() / error)
            self._slopes[step] = ridge(columns[rows], target[rows], weight, _TO_DAMPED_GROWTH)

    def predict(self, x: Features) -> Floats:
        steps: Integers = x["steps"].astype(int)
        return np.asarray(damped_growth(x) + (self._columns(x) * self._slopes[steps]).sum(axis=1))

    @staticmethod
    def _columns(x: Features) -> Floats:
        """A column that is scaled down is drawn to 0 more strongly."""
        paces = ("growth_1", "growth_2", "growth_3", "usual_ahead", "usual_1", "usual_2")
        if_noisy = ("own_growth_1", "whole_growth_1", "own_usual_ahead", "whole_usual_ahead")
        high = np.exp(x["whole_height"].clip(max=0.5))
        return np.column_stack(
            [
                *(x[f"{of}_{pace}"] for of in ("own", "whole") for pace in paces),
                *(x["noise_share"] * x[name] for name in (*if_noisy, "share_above_month")),
                *(x[name] for name in ("share_above_month", "share_above_season")),
                *(0.5 * x[name] for name in ("own_above_usual", "whole_above_usual")),
                high * (x["whole_growth_1"] + x["whole_growth_2"]) / 2,
                0.2 * high,
                np.full(len(high), 0.2),
            ]
        )


class BoostedTrees:
    """One model on all features, for all strata and steps."""

    def __init__(self, x: Features, growth: Floats, weights: Floats) -> None:
        # Imported here, as most runs fit nothing.
        import lightgbm

        target = growth / np.sqrt(x["steps"])
        settings = _TREE_SETTINGS | {"alpha": float(np.abs(target).mean()) + 1e-6}
        rows = lightgbm.Dataset(np.column_stack([*x.values()]), target, weight=weights)
        self._trees = lightgbm.train(settings, rows, _TREES)

    def predict(self, x: Features) -> Floats:
        predicted = self._trees.predict(np.column_stack([*x.values()]), num_threads=1)
        return np.asarray(predicted * np.sqrt(x["steps"]))
