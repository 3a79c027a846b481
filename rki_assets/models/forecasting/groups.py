"""A model for curves that may have nothing to do with each other, such as different diseases."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from rki_assets.models.forecasting.ensemble import Ensemble
from rki_assets.models.forecasting.growth import Growth
from rki_assets.models.forecasts import Model
from rki_assets.models.snapshot import Snapshot, Stratum
from rki_assets.models.versions import LEVELS, Floats, Integers, Mask, ratio

# Two curves are related from this correlation of their growth.
_RELATED_FROM = 0.6
# Noise hides the relations of a small county, so less will do beside a group of many curves.
_JOINS_FROM, _LARGE_GROUP = 0.3, 8
# A curve is rare if it has had at most so many cases in each of these weeks, and mostly none.
_RARE_CASES, _RARE_WEEKS = 3, 104


@dataclass(frozen=True)
class InGroups:
    """Curves that rise and fall together are forecast together, and every other one alone.

    A rare one has no growth to go by, and gets the quantiles of its last two years.
    """

    model: Model = field(default_factory=Ensemble)
    kinds: Mapping[Stratum, str] = field(default_factory=dict)
    """Curves of different kinds are never forecast together."""

    def __call__(self, snapshot: Snapshot) -> pd.DataFrame:
        return self.fit(snapshot)(snapshot)

    def fit(self, snapshot: Snapshot) -> "_FittedGroups":
        return _FittedGroups(self, snapshot)

    def groups(self, snapshot: Snapshot) -> list[list[Stratum]]:
        """Of the strata that can be forecast and are not rare. The largest values come first."""
        past = snapshot.history
        rows = np.flatnonzero(past.is_usable & ~_are_rare(snapshot))
        if not len(rows):
            return []
        kinds = np.array([self.kinds.get(snapshot.strata[row], "") for row in past.strata[rows]])
        numbers = _linked(Growth.of(past.values[rows], past.case[rows]), kinds[:, None] == kinds)
        sizes = np.nansum(past.values[:, -52:], axis=1)
        groups = [rows[numbers == number] for number in np.unique(numbers)]
        groups.sort(key=lambda group: -sizes[group].max())
        return [[snapshot.strata[row] for row in past.strata[group]] for group in groups]


class _FittedGroups:
    def __init__(self, settings: InGroups, snapshot: Snapshot) -> None:
        self._model = settings.model
        groups = settings.groups(snapshot)
        # LightGBM releases the interpreter's lock, so groups are fitted in pairs.
        with ThreadPoolExecutor(2) as pool:
            fits = pool.map(lambda group: fitted(self._model, part_of(snapshot, group)), groups)
            self._fits = dict(zip(map(tuple, groups), fits, strict=True))

    def __call__(self, snapshot: Snapshot) -> pd.DataFrame:
        past, is_rare = snapshot.history, _are_rare(snapshot)
        rows = past.targets[0]
        due = {snapshot.strata[past.strata[row]] for row in rows[~is_rare[rows]]}
        # A curve that was rare or too short at the time of the fit goes alone.
        for stratum in sorted(due.difference(*self._fits)):
            self._fits[stratum,] = fitted(self._model, part_of(snapshot, [stratum]))
        answers = [
            model(part_of(snapshot, strata))
            for group, model in self._fits.items()
            if (strata := [stratum for stratum in group if stratum in due])
        ]
        if is_rare[rows].any():
            quantiles = np.full((len(is_rare), len(LEVELS)), np.nan)
            recent = past.values[is_rare, -_RARE_WEEKS:]
            quantiles[is_rare] = np.nanquantile(recent, LEVELS, axis=1, method="inverted_cdf").T
            answers.append(snapshot.with_quantiles(quantiles[rows])[is_rare[rows]])
        return pd.concat(answers, ignore_index=True)


def fitted(model: Model, snapshot: Snapshot) -> Model:
    return model.fit(snapshot) if hasattr(model, "fit") else model


def part_of(snapshot: Snapshot, strata: list[Stratum]) -> Snapshot:
    if strata == snapshot.strata:
        return snapshot
    rows = [snapshot.rows[stratum] for stratum in strata]
    nowcast = None if snapshot.nowcast is None else snapshot.nowcast[:, rows]
    return replace(snapshot, strata=strata, reported=snapshot.reported[rows], nowcast=nowcast)


def _are_rare(snapshot: Snapshot) -> Mask:
    """By the rows of its history. A short curve may only be waiting for its first winter."""
    past = snapshot.history
    recent = past.values[:, -_RARE_WEEKS:]
    known, zeros = (~np.isnan(recent)).sum(axis=1), (recent == 0).sum(axis=1)
    is_low = np.nan_to_num(recent).max(axis=1) <= (_RARE_CASES + 0.5) * past.case
    is_rare = (zeros == known) | (is_low & (2 * zeros >= known) & (known >= _RARE_WEEKS / 2))
    return np.asarray(is_rare & (known > 0))


def _linked(growth: Growth, is_allowed: Mask) -> Integers:
    """Numbers the curves, so that those which a chain of relations joins share a number."""
    scaled = _unit(growth.rates * np.sqrt(growth.weights))
    is_related = (scaled @ scaled.T >= _RELATED_FROM) & is_allowed
    numbers = np.arange(len(scaled))
    while ((lowest := np.where(is_related, numbers, numbers[:, None]).min(axis=1)) < numbers).any():
        numbers = np.minimum(numbers, lowest)
    sizes = np.bincount(numbers, minlength=len(numbers))
    for large in np.flatnonzero(sizes >= _LARGE_GROUP):
        (common,) = _unit(scaled[numbers == large].sum(axis=0, keepdims=True))
        is_alone = sizes[numbers] == 1
        numbers[is_alone & is_allowed[large] & (scaled @ common >= _JOINS_FROM)] = large
    return numbers


def _unit(rows: Floats) -> Floats:
    return ratio(rows, np.linalg.norm(rows, axis=1, keepdims=True))
