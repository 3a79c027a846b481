"""One version of a series: all that a model may know on that day."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from rki_assets.models.facts import Facts
from rki_assets.models.history import WEEKS_AHEAD, History, last_known
from rki_assets.models.versions import QUANTILES, WHOLE, YEAR, Floats, Integers, Mask, as_days
from rki_assets.reasons import Reason

Stratum = tuple[str, str]
"""A region and an age group."""
TOTAL, ALL_AGES = EVERYONE = (WHOLE["region_id"], WHOLE["age_group"])
UNCONFIRMED = "unconfirmed"
"""The cause of a gap whose values are there, but doubted."""


class Gap(NamedTuple):
    """Dates of one region whose reports are missing. Days are counted from 1970."""

    region_id: str
    cause: str
    first_date: int
    last_date: int
    is_ongoing: bool
    usual_ratio: float
    """To the sum of the other regions, or to the sister."""
    observed: float = np.nan
    expected: float = np.nan
    """Both are means over the dates."""

    @property
    def reason(self) -> str:
        """Why its dates get no estimate."""
        return (Reason.UNCONFIRMED if self.cause == UNCONFIRMED else Reason.REPORTS_ARE_MISSING)()


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A model of one's own needs only the frames `values` and `targets`.

    The rest is the same as arrays over (stratum, date), with days counted from 1970.
    """

    day: int
    strata: list[Stratum]
    dates: Integers
    reported: Floats
    """Exactly what the version had, and NaN where it had nothing."""
    facts: Facts = field(default_factory=Facts)
    gaps: Sequence[Gap] = ()
    columns: Sequence[str] = tuple(WHOLE)
    """Those of region_id and age_group that the versions came with."""
    nowcast: Floats | None = None
    """Two layers like `reported`: the median, and the standard deviation."""
    weeks: int = WEEKS_AHEAD
    """How many are to be forecast."""

    @cached_property
    def values(self) -> pd.DataFrame:
        """The strata, `date` and `value` of each whole week, oldest first.

        The newest weeks are nowcast. Placeholders and weeks that lack reports have no row.
        """
        past = self.history
        weeks, rows = np.nonzero(~np.isnan(past.values.T))
        dates = as_days(past.dates(rows, weeks))
        return pd.DataFrame(
            self.labels(past.strata[rows]) | {"date": dates, "value": past.values[rows, weeks]}
        )

    @cached_property
    def targets(self) -> pd.DataFrame:
        """The strata, `date` and `horizon` to forecast."""
        return pd.DataFrame(self.target_columns)

    def with_quantiles(self, quantiles: Floats) -> pd.DataFrame:
        """The targets with an array by (target, quantile). It is quicker than `assign`."""
        return pd.DataFrame(self.target_columns | dict(zip(QUANTILES, quantiles.T, strict=True)))

    @cached_property
    def target_columns(self) -> dict[str, np.ndarray]:
        rows, weeks, horizons = self.history.targets
        dates = as_days(self.history.dates(rows, weeks))
        return self.labels(self.history.strata[rows]) | {"date": dates, "horizon": horizons}

    @property
    def publication_date(self) -> pd.Timestamp:
        return pd.Timestamp(self.day, unit="D")

    @cached_property
    def history(self) -> History:
        return History(self)

    @cached_property
    def case(self) -> Floats:
        """What one case amounts to in each stratum."""
        return self.facts.one_case(self.reported[:, self.dates > self.dates[-1] - 2 * YEAR])

    @cached_property
    def regions(self) -> list[str]:
        return [region for region, _ in self.strata]

    @cached_property
    def rows(self) -> dict[Stratum | str, int]:
        """The row of each stratum. A region alone stands for all its ages."""
        regions = {region: row for row, (region, age) in enumerate(self.strata) if age == ALL_AGES}
        return dict([*zip(self.strata, count()), *regions.items()])

    @cached_property
    def last(self) -> Integers:
        """For each stratum, the column of its newest value."""
        return last_known(self.reported)

    @property
    def ages(self) -> Integers:
        """Of the dates, in days."""
        return self.day - self.dates

    def at(self, strata: Sequence[Stratum | str], dates: Integers) -> Floats:
        """What was reported for other strata and dates."""
        columns = np.searchsorted(self.dates, dates).clip(max=len(self.dates) - 1)
        rows = np.array([self.rows.get(stratum, -1) for stratum in strata])[:, None]
        is_there = (rows >= 0) & (self.dates[columns] == dates)
        return np.where(is_there, self.reported[rows, columns], np.nan)

    def shared_dates(self, other: "Snapshot") -> tuple[Integers, Integers]:
        """The columns, here and in the other, of the dates that both have."""
        _, here, there = np.intersect1d(self.dates, other.dates, True, return_indices=True)
        return here, there

    def in_gaps(self, gaps: Sequence[Gap]) -> Mask:
        """True where a value lies in one of the gaps, in any of its region's age groups."""
        cells, regions = np.zeros(self.reported.shape, bool), np.array(self.regions if gaps else [])
        for gap in gaps:
            is_within = (self.dates >= gap.first_date) & (self.dates <= gap.last_date)
            cells[regions == gap.region_id] |= is_within
        return cells

    def only(self, is_kept: Mask) -> Self | None:
        """These values alone, without the strata and dates that then have none."""
        is_kept = is_kept & ~np.isnan(self.reported)
        rows, columns = is_kept.any(axis=1), is_kept.any(axis=0)
        if not rows.any():
            return None
        reported = np.where(is_kept, self.reported, np.nan)[rows][:, columns]
        strata = [self.strata[row] for row in np.flatnonzero(rows)]
        return replace(self, strata=strata, dates=self.dates[columns], reported=reported)

    def labels(self, rows: Integers) -> dict[str, np.ndarray]:
        """The columns that name the strata of these rows."""
        return {name: self._labels[rows, [*WHOLE].index(name)] for name in self.columns}

    @cached_property
    def _labels(self) -> np.ndarray:
        return np.array(self.strata, object)
