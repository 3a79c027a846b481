"""An indicator's rows as plain arrays. Hundreds of versions make pandas' overhead count."""

from datetime import date, timedelta
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from rki_assets.errors import BadFileError
from rki_assets.reasons import Reason

Integers = NDArray[np.int64]
Reals = NDArray[np.float64]
_EPOCH = date(1970, 1, 1)


def day_number(day: date) -> int:
    return (day - _EPOCH).days


def numbered_day(number: int | np.int64) -> date:
    return _EPOCH + timedelta(int(number))


def labels_in(column: pd.Series) -> tuple[Integers, list[str]]:
    """Each row's place among the labels that occur, or -1 for a null.

    A categorical column remembers the labels of rows that were dropped, and those must not count.
    """
    categorical = column.array
    if not isinstance(categorical, pd.Categorical):
        categorical = pd.Categorical(column)
    occurs = (
        np.bincount(
            categorical.codes.astype(np.int64) + 1, minlength=len(categorical.categories) + 1
        )[1:]
        > 0
    )
    places = np.append(np.cumsum(occurs) - 1, -1)
    return places[categorical.codes], list(compress(categorical.categories.tolist(), occurs))


class Grid(NamedTuple):
    regions: list[str]
    ages: list[str]
    region: Integers
    """For each row, a place in `regions`."""
    age: Integers
    day: Integers
    value: Reals
    """NaN where it is missing."""
    is_estimate: NDArray[np.bool_]

    @classmethod
    def of(cls, rows: pd.DataFrame) -> Self:
        (region, regions), (age, ages) = labels_in(rows["region_id"]), labels_in(rows["age_group"])
        days = pa.array(rows["date"]).cast(pa.date32()).cast(pa.int32())
        if days.null_count or (region < 0).any() or (age < 0).any():
            raise BadFileError(Reason.ROW_LACKS_ITS_KEY())
        is_estimate = np.zeros(len(rows), bool)
        if "is_estimate" in rows:
            is_estimate = rows["is_estimate"].astype("boolean").to_numpy(bool, na_value=False)
        values = rows["value"].to_numpy(np.float64, na_value=np.nan)
        return cls(
            regions, ages, region, age, days.to_numpy().astype(np.int64), values, is_estimate
        )
