"""One version of an indicator, for all ages, as an array over (region, date)."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np

from rki_assets.models.versions import WHOLE, Floats, Integers

TOTAL = WHOLE["region_id"]
YEAR = 365
LONGEST_WAVE = 280
"""In days. A wave that was not seen to end by then counts as over."""
_EPOCH = date(1970, 1, 1).toordinal()
_FIRST_WEEK_OF_SEASON = 40


@dataclass(frozen=True, eq=False)
class Weeks:
    """Days are counted from 1970. Every region and every date has a value somewhere."""

    day: int
    regions: list[str]
    dates: Integers
    values: Floats
    """NaN where there is none."""

    def at(self, regions: list[str], dates: Integers) -> Floats:
        """The values for other regions and dates."""
        columns = np.searchsorted(self.dates, dates).clip(max=len(self.dates) - 1)
        rows = np.array([self.rows.get(region, -1) for region in regions])[:, None]
        is_there = (rows >= 0) & (self.dates[columns] == dates)
        return np.where(is_there, self.values[rows, columns], np.nan)

    @cached_property
    def rows(self) -> dict[str, int]:
        return {region: row for row, region in enumerate(self.regions)}

    @cached_property
    def last(self) -> Integers:
        """For each region, the column of its newest value."""
        return np.asarray(len(self.dates) - 1 - np.isnan(self.values)[:, ::-1].argmin(axis=1))

    @cached_property
    def case(self) -> Floats:
        """What one case amounts to in each region, whatever the unit.

        It is the smallest value where a curve has risen from 0, and otherwise its smallest step.
        """
        values = self.values[:, self.dates > self.dates[-1] - 2 * YEAR]
        steps = np.abs(np.diff(values))
        has_risen = ((values[:, :-1] == 0) & (values[:, 1:] > 0)).any(axis=1)
        smallest_value = np.min(values, axis=1, where=values > 0, initial=np.inf)
        smallest_step = np.min(steps, axis=1, where=steps > 1e-9, initial=np.inf)
        case = np.where(has_risen, smallest_value, np.minimum(smallest_step, smallest_value))
        # A short or flat curve of counts may have no small step.
        is_counts = not np.nan_to_num(values % 1).any()
        return np.asarray(np.minimum(case, 1) if is_counts else np.nan_to_num(case, posinf=0))


def season_of(day: int) -> int:
    """The year in which its season began."""
    year, week, _ = date.fromordinal(_EPOCH + day).isocalendar()
    return year - (week < _FIRST_WEEK_OF_SEASON)


def season_start(season: int) -> int:
    return date.fromisocalendar(season, _FIRST_WEEK_OF_SEASON, 1).toordinal() - _EPOCH
