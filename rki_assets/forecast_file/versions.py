"""A file's curves as the models take them, whether the file has versions or not."""

from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from rki_assets.models.archive import Archive
from rki_assets.models.facts import Facts, UnitKind
from rki_assets.models.forecasts import Model, forecasts
from rki_assets.models.nowcasts import nowcasts
from rki_assets.models.rows import Rows
from rki_assets.models.versions import WEEK, day_numbers, strata_of

# A value counts as final at the age by which this share of all revisions has come.
_REVISED = 0.9
_FINAL_AFTER = (2 * WEEK - 1, 10 * WEEK - 1)


@dataclass(frozen=True)
class Versions:
    archive: Archive
    nowcasts: pd.DataFrame
    final_after: int
    """0 where the file has no versions, and so each week is final once it is over."""

    @classmethod
    def of(cls, rows: pd.DataFrame, unit_kind: UnitKind | None) -> Self:
        if "publication_date" in rows:
            final_after = _final_after(rows)
            archive = Archive.of(rows, final_after, None, unit_kind, "last_day")
            return cls(archive, nowcasts(archive, final_after)[0], final_after)
        dates = day_numbers(rows["date"])
        intervals = rows.assign(date=dates, valid_from=dates, valid_to=np.iinfo(np.int32).max)
        archive = Archive(intervals, [], Facts(unit_kind, None, "last_day"))
        return cls(archive, Rows(archive.columns).frame(), 0)

    def on(self, days: list[int]) -> Archive:
        archive = copy(self.archive)
        archive.days = days
        return archive

    def forecasts(self, days: list[int], model: Model) -> pd.DataFrame:
        return forecasts(self.on(days), self.nowcasts, model)


def newest_version(rows: pd.DataFrame) -> pd.DataFrame:
    if "publication_date" not in rows:
        return rows
    is_newest = rows["publication_date"] == rows["publication_date"].max()
    return rows[is_newest].drop(columns="publication_date")


def _final_after(rows: pd.DataFrame) -> int:
    """The rows of a curve and date must be in the order of their versions."""
    changes = rows.groupby([*strata_of(rows), "date"])["value"].diff().abs().fillna(0)
    ages = (rows["publication_date"] - rows["date"]).dt.days
    if not changes.any():
        return _FINAL_AFTER[0]
    age = np.quantile(ages, _REVISED, weights=changes, method="inverted_cdf")
    return int(np.clip(age // WEEK * WEEK + WEEK - 1, *_FINAL_AFTER))
