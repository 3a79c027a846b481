"""A version's values with its day, and the views of them that the rules share."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rki_assets.series.grid import Integers, Reals
from rki_assets.series.silver.version import DAY_BITS, KeyedValues, StratumNumbers, days_of

Mask = NDArray[np.bool_]
_FEW_CASES = 3


@dataclass(frozen=True, eq=False)
class Curves:
    """Its rows are in the order of stratum and date."""

    day: date
    period_days: int
    strata: StratumNumbers
    keys: Integers
    values: Reals
    running_from: int
    """A week that ends on this day or later was still running. Mostly it is the version's day."""
    signed: Collection[str] = ()
    """The indicators that may be negative."""
    empty: frozenset[str] = frozenset()
    """The indicators whose column is gone or empty. They have ended, and are no loss."""

    def only(self, rows: Mask) -> Self:
        return replace(self, keys=self.keys[rows], values=self.values[rows])

    def without(self, indicators: Collection[str]) -> Self:
        return self.only(~self.strata.are_of(indicators, self.keys)) if indicators else self

    def values_at(self, keys: Integers) -> Reals:
        """NaN where this version has no value."""
        places, is_there = self.keyed.find(keys)
        return np.where(is_there, self.values[places] if len(self.keys) else 0, np.nan)

    def repeats(self, other: "Curves") -> bool:
        return np.array_equal(self.keys, other.keys) and np.array_equal(self.values, other.values)

    def by_name(self, rows: Mask | Integers) -> list[int]:
        """These rows by name and date. Their own order depends on what was loaded first."""
        chosen, listed = np.arange(len(self.keys))[rows].tolist(), self.strata.listed
        return sorted(chosen, key=lambda row: listed[self.stratum[row]])

    def per_row(self, reduce: np.ufunc, values: NDArray[np.generic]) -> Reals:
        """Reduces the values of each stratum, and gives the result to each of its rows."""
        lengths = np.diff(self.starts, append=len(self.keys))
        return np.repeat(reduce.reduceat(values, self.starts, dtype=float), lengths)

    @property
    def keyed(self) -> KeyedValues:
        return KeyedValues(self.keys, self.values, np.zeros(len(self.keys), bool))

    @cached_property
    def magnitudes(self) -> "Curves":
        """The part for which ratios mean something."""
        return self.without(self.signed)

    @cached_property
    def stratum(self) -> Integers:
        return self.keys >> DAY_BITS

    @cached_property
    def dates(self) -> Integers:
        return days_of(self.keys)

    @cached_property
    def starts(self) -> Integers:
        """The first row of each stratum."""
        return np.flatnonzero(np.diff(self.stratum, prepend=-1))

    @cached_property
    def is_complete(self) -> Mask:
        """False for a week that was still running."""
        return (self.dates < self.running_from) | (self.period_days == 1)

    @cached_property
    def newest(self) -> int:
        """The last complete date, or 0 if there is none."""
        return int(self.dates.max(where=self.is_complete, initial=0))

    @cached_property
    def few(self) -> Reals:
        """For each row, what a few cases amount to in its stratum. Ratios below that are noise.

        One case is taken to be the smallest step between two of the stratum's values.
        """
        steps = np.abs(np.diff(self.values, prepend=np.inf))
        steps[self.starts] = 1
        steps[steps < 1e-9] = 1
        return _FEW_CASES * self.per_row(np.minimum, steps)
