"""An answer curve by curve, as it is shown."""

import math
from typing import NamedTuple

import pandas as pd

from rki_assets.forecast_file.answer import Answer
from rki_assets.models.snapshot import Stratum
from rki_assets.models.versions import stratum_of_each


class Curve(NamedTuple):
    name: str
    values: pd.DataFrame
    forecasts: pd.DataFrame
    decimals: int


def curves_of(answer: Answer) -> dict[Stratum, Curve]:
    """The highest forecast comes first."""

    def split(rows: pd.DataFrame) -> dict[Stratum, pd.DataFrame]:
        return dict(iter(rows.groupby(pd.Series(stratum_of_each(rows), rows.index, object))))

    forecasts, found = split(answer.forecasts), {}
    for stratum, values in split(answer.values).items():
        labels = [values[name].iloc[0] for name in ("region_id", "age_group") if name in values]
        own = forecasts.get(stratum, answer.forecasts.iloc[:0])
        found[stratum] = Curve(
            " / ".join(labels) or answer.file.title, values, own, _decimals(values["value"])
        )
    return dict(sorted(found.items(), key=lambda pair: -pair[1].forecasts["q50"].sum()))


def _decimals(values: pd.Series) -> int:
    """None for whole numbers, and else enough for three digits of a high week."""
    if (values % 1 == 0).all():
        return 0
    return min(max(2 - math.floor(math.log10(values.tail(52).abs().max() or 1)), 0), 12)
