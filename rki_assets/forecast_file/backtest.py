"""How the model would have done on the file's own past, beside no change."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rki_assets.forecast_file.reading.curves import FileCurves
from rki_assets.forecast_file.versions import Versions, newest_version
from rki_assets.models.forecasting.flat import Flat
from rki_assets.models.forecasts import Model
from rki_assets.models.scores import measured
from rki_assets.models.snapshot import Stratum
from rki_assets.models.versions import WEEK, day_numbers, strata_of, stratum_of_each

FEWEST_DAYS = 13
"""With forecasts from fewer days, the past is too short to tell."""
MOST_GROUPS = 8
_WEEKS = 52
# From so many curves on, the forecasts of every second week are tested, and then of every third.
_MANY_CURVES = (5, 100)


@dataclass(frozen=True)
class Backtest:
    scores: pd.DataFrame
    """The forecasts that both models made, with `wis`, `flat_wis` and `within_95`."""
    has_versions: bool

    @property
    def days(self) -> int:
        return int(self.scores["publication_date"].nunique())

    @property
    def is_too_short(self) -> bool:
        return self.days < FEWEST_DAYS

    def by_curve(self) -> dict[Stratum, float]:
        """The model's error as a share of that of no change. It is NaN where that has none."""
        sums = self.scores.groupby("stratum")[["wis", "flat_wis"]].sum()
        return dict(sums["wis"] / sums["flat_wis"].where(sums["flat_wis"] > 0))

    def share(self) -> float:
        """The geometric mean of those shares, so that each curve counts once."""
        return float(np.exp(np.log(pd.Series(self.by_curve(), dtype=float).clip(1e-3)).mean()))

    def by_horizon(self) -> dict[int, "Backtest"]:
        return {int(one): replace(self, scores=own) for one, own in self.scores.groupby("horizon")}


def backtest(file: FileCurves, versions: Versions, strata: list[Stratum], model: Model) -> Backtest:
    """Of these curves, in the year before the file's newest week."""
    rows = file.rows
    if len(strata) < len(versions.archive.strata):
        rows = rows[pd.Series(stratum_of_each(rows), rows.index).isin(strata)]
    outcomes = newest_version(rows).rename(columns={"value": "outcome"})
    newest = int(day_numbers(outcomes["date"]).max())
    # Of the versions of one week, the last is tested.
    days = [*{day // WEEK: day for day in versions.archive.days if day < newest}.values()][-_WEEKS:]
    if has_versions := len(days) >= FEWEST_DAYS + versions.final_after // WEEK:
        outcomes = outcomes[day_numbers(outcomes["date"]) <= file.day - versions.final_after]
    else:
        rows, last = newest_version(rows), newest + (file.day - newest) % WEEK
        days = [last - WEEK * back for back in range(_WEEKS, 0, -1)]
    if rows is not file.rows:
        versions = Versions.of(rows, file.unit_kind)
    # A short file has no day to spare.
    weeks = (newest - int(versions.archive.dates[0])) // WEEK
    if min(len(days), weeks - _WEEKS // 2) >= 3 * FEWEST_DAYS:
        days = days[:: 1 + sum(len(strata) >= many for many in _MANY_CURVES)]

    def scored(one: Model) -> pd.DataFrame:
        found = versions.forecasts(days, one).dropna(subset="q50").merge(outcomes)
        return found.join(measured(found))

    ours, flat = scored(model), scored(Flat()).rename(columns={"wis": "flat_wis"})
    both = ours.merge(flat[[*strata_of(flat), "publication_date", "date", "flat_wis"]])
    return Backtest(
        both.assign(stratum=pd.Series(stratum_of_each(both), dtype=object)), has_versions
    )
