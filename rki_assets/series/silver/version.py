"""A version's values as sorted arrays, which are quick to compare with another's."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rki_assets.errors import BadFileError
from rki_assets.reasons import Reason
from rki_assets.series.declaration import Rows
from rki_assets.series.grid import Grid, Integers, Reals, numbered_day
from rki_assets.series.spellings import is_name

# A key is a stratum's number, followed by this many bits of days since 1970.
DAY_BITS = 16


def days_of(keys: Integers) -> Integers:
    return keys & ((1 << DAY_BITS) - 1)


class Stratum(NamedTuple):
    indicator: str
    region_id: str
    age_group: str

    def __str__(self) -> str:
        return Reason.CURVE(indicator=self.indicator, region=self.region_id, age=self.age_group)


class KeyedValues(NamedTuple):
    keys: Integers
    values: Reals
    is_estimate: NDArray[np.bool_]

    def only(self, rows: NDArray[np.bool_] | Integers) -> "KeyedValues":
        return KeyedValues(self.keys[rows], self.values[rows], self.is_estimate[rows])

    def with_what_rolled_out(self, before: "KeyedValues") -> "KeyedValues":
        """Adds the values from before each of our curves starts, or else before any does."""
        return self.joined(before.only(self.starts_after(before.keys)))

    def joined(self, *others: "KeyedValues") -> "KeyedValues":
        columns = zip(self, *others, strict=True)
        whole = KeyedValues._make(np.concatenate(arrays) for arrays in columns)
        return whole.only(np.argsort(whole.keys))

    def starts_after(self, keys: Integers) -> NDArray[np.bool_]:
        """For each of these keys, whether its curve starts later here."""
        first = self.keys[
            np.searchsorted(self.keys, keys - days_of(keys)).clip(max=len(self.keys) - 1)
        ]
        has_curve = first >> DAY_BITS == keys >> DAY_BITS
        return np.asarray(
            days_of(keys) < np.where(has_curve, days_of(first), days_of(self.keys).min())
        )

    def find(self, keys: Integers) -> tuple[Integers, NDArray[np.bool_]]:
        """For each of these keys, its place in this version, and whether it is there."""
        if not len(self.keys):
            return np.zeros_like(keys), np.zeros(len(keys), bool)
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return places, self.keys[places] == keys


class StratumNumbers:
    """Numbers strata as they turn up. The numbers last for one load and are never stored."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, str, str], int] = {}
        self.listed: list[Stratum] = []

    def number(self, *stratum: str) -> int:
        indicator, region_id, age_group = stratum
        number = self._numbers.setdefault((indicator, region_id, age_group), len(self.listed))
        if number == len(self.listed):
            self.listed.append(Stratum(*stratum))
        return number

    def describe(self, key: np.int64) -> str:
        return Reason.CURVE_ON_A_DATE(
            curve=self.listed[key >> DAY_BITS], date=numbered_day(key % (1 << DAY_BITS))
        )

    def indicators_in(self, version: KeyedValues) -> set[str]:
        numbers = np.flatnonzero(np.bincount(version.keys >> DAY_BITS))
        return {self.listed[number].indicator for number in numbers.tolist()}

    def are_of(self, indicators: Collection[str], keys: Integers) -> NDArray[np.bool_]:
        is_meant = np.array([one.indicator in indicators for one in self.listed], bool)
        return np.asarray(is_meant[keys >> DAY_BITS])

    def digest(self, version: KeyedValues) -> str:
        """Equal for equal values, in whatever order their strata were numbered."""
        names = pd.util.hash_array(np.array([" ".join(one) for one in self.listed], object))
        places = names[version.keys >> DAY_BITS] + days_of(version.keys).astype(np.uint64)
        rows = pd.util.hash_array(places ^ pd.util.hash_array(version.values)) + version.is_estimate
        return f"{rows.sum():016x}"

    def encode(self, rows: Rows) -> KeyedValues:
        """Raises `BadFileError` for what no override may let in."""
        keyed = [self._keyed(indicator.name, Grid.of(frame)) for indicator, frame in rows.items()]
        if all(np.isnan(part.values).all() for part in keyed):
            raise BadFileError(Reason.NO_VALUES())
        version = KeyedValues.joined(*keyed)
        keys = version.keys
        if len(repeated := keys[1:][keys[1:] == keys[:-1]]):
            raise BadFileError(Reason.KEY_IS_REPEATED(value=self.describe(repeated[0])))
        return version.only(np.isfinite(version.values))

    def _keyed(self, indicator: str, grid: Grid) -> KeyedValues:
        for name in (indicator, *grid.regions, *grid.ages):
            if not is_name(str(name)):
                raise BadFileError(Reason.BAD_NAME(name=name))
        if len(outside := grid.day[grid.day != days_of(grid.day)]):
            raise BadFileError(Reason.DATE_IS_OUT_OF_RANGE(date=numbered_day(outside[0])))
        numbers = np.array(
            [self.number(indicator, region, age) for region in grid.regions for age in grid.ages],
            np.int64,
        )
        strata = numbers[grid.region * len(grid.ages) + grid.age]
        return KeyedValues(strata << DAY_BITS | grid.day, grid.value, grid.is_estimate)
