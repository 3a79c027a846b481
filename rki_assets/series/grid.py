"""An indicator's rows as plain arrays. Hundreds of versions make pandas' overhead count."""

from datetime import date, timedelta
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from rki_assets.errors import BadFileError

Integers = NDArray[np.int64]
Reals = NDArray[np.float64]
_EPOCH = date(1970, 1, 1)


def day_number(day: date) -> int:
    return (day - _EPOCH).days


def numbered_day(number: int | np.int64) -> date:
    return _EPOCH + timedelta(int(number))


class Grid(NamedTuple):
    regions: list[str]
    ages: list[str]
    region: Integers
    """For each row, a place in `regions`."""
    age: Integers
    day: Integers
    value: Reals
    """NaN where it is missing."""

    @classmethod
    def of(cls, rows: pd.DataFrame) -> Self:
        region, age = pd.Categorical(rows["region_id"]), pd.Categorical(rows["age_group"])
        days = pa.array(rows["date"]).cast(pa.date32()).cast(pa.int32())
        if days.null_count or (region.codes < 0).any() or (age.codes < 0).any():
            raise BadFileError("A row lacks its region, age group or date.")
        return cls(
            region.categories.tolist(),
            age.categories.tolist(),
            region.codes.astype(np.int64),
            age.codes.astype(np.int64),
            days.to_numpy().astype(np.int64),
            rows["value"].to_numpy(np.float64, na_value=np.nan),
        )
