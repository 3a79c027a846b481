"""A snapshot's whole weeks, cleaned for any model, and which weeks to come can be forecast."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from rki_assets.models import placeholders
from rki_assets.models.versions import WEEK, Floats, Integers, Mask
from rki_assets.reasons import Reason

if TYPE_CHECKING:
    from rki_assets.models.snapshot import Snapshot

WEEKS_AHEAD = 4
"""Those that are forecast unless more are asked for, and those that paths take from a forecast."""
MOST_STEPS = 6
"""How many weeks past its last value a curve can be carried."""
LEAST_WEEKS = 16
# A stratum that ended this many weeks before the others gets no rows.
_GONE_AFTER_WEEKS = 26
# After missing reports, a curve needs this many weeks to show its growth.
_WEEKS_AFTER_A_GAP = 3
# More negative values than this share are no corrections: the series is a balance.
_MOST_NEGATIVE = 0.1
_MONDAY = 4
_TOO_OLD = Reason.NEWEST_VALUE_IS_OLD(weeks=MOST_STEPS)


class History:
    """Arrays run over (stratum, week), or over strata."""

    strata: Integers
    """The snapshot's rows that are here. Those that ended long ago are not."""
    first_end: int
    """The last day of week 0. A stratum on another weekday is up to three days off."""
    values: Floats
    """With nowcasts in place of the newest, and NaN in place of all that cannot be trusted."""
    errors: Floats
    """The standard deviations of those nowcasts."""
    last: Integers
    """The week of each stratum's newest value."""
    newest_whole: Integers
    """The last week that was over on the snapshot's day, whether it has a value or not."""
    reported: Floats
    """Each stratum's newest whole week, as published."""
    reason: np.ndarray
    """Why a stratum cannot be forecast, or None."""

    def __init__(self, snapshot: "Snapshot") -> None:
        weekly, self._horizons = self._arrange(snapshot), np.arange(1, snapshot.weeks + 1)
        published, self.case = weekly(snapshot.reported), snapshot.case[self.strata]
        self.reported = published[np.arange(len(published)), last_known(published)]
        self.values, self.errors = published.copy(), np.zeros_like(published)
        if snapshot.nowcast is not None:
            medians, errors = map(weekly, snapshot.nowcast)
            np.copyto(self.values, medians, where=~np.isnan(medians))
            np.copyto(self.errors, errors, where=~np.isnan(errors))
        if snapshot.gaps:
            self.values[weekly(snapshot.in_gaps(snapshot.gaps)) == 1] = np.nan
        self.values[published < 0] = np.nan
        is_placeholder, ends_in_a_leap = placeholders.find(self.values, self.case)
        self.values[is_placeholder] = np.nan
        self.last = last_known(self.values)

        is_known = ~np.isnan(self.values)
        is_short = (is_known[:, 1:] & is_known[:, :-1]).sum(axis=1) < LEAST_WEEKS - 1
        is_balance = (published < 0).sum(axis=1) > _MOST_NEGATIVE * is_known.sum(axis=1)
        self.reason = np.full(len(published), None, object)
        self.reason[ends_in_a_leap] = Reason.NEWEST_VALUE_LEAPS()
        self.reason[is_short] = Reason.TOO_FEW_WEEKS(weeks=LEAST_WEEKS)
        self.reason[is_balance | (self.reported < 0)] = Reason.NEGATIVE_VALUES()
        newest = self.first_end + WEEK * (published.shape[1] - 1)
        # An ongoing gap comes last, so that its reason stands.
        for gap in sorted(snapshot.gaps, key=lambda gap: gap.is_ongoing):
            if gap.is_ongoing or gap.last_date > newest - _WEEKS_AFTER_A_GAP * WEEK:
                self.reason[np.array(snapshot.regions)[self.strata] == gap.region_id] = gap.reason
        self.is_usable: Mask = ~self.reason.astype(bool)

    def _arrange(self, snapshot: "Snapshot") -> Callable[[Floats | Mask], Floats]:
        """Finds each stratum's weeks. Returns what turns an array by date into one by week."""
        has_value = ~np.isnan(snapshot.reported)
        weekday, dated_by = usual_weekdays(snapshot.dates, has_value), snapshot.facts.dated_by
        to_end = (WEEK - 1) * np.where(bool(dated_by), dated_by == "first_day", weekday == _MONDAY)
        # Stray dates and running weeks are left out.
        has_value &= snapshot.dates % WEEK == weekday[:, None]
        has_value &= snapshot.dates <= snapshot.day - to_end[:, None]
        newest = np.where(has_value, snapshot.dates, np.iinfo(np.int32).min).max(axis=1)
        is_there = has_value.any(axis=1) & (newest >= newest.max() - _GONE_AFTER_WEEKS * WEEK)
        self.strata, to_end = np.flatnonzero(is_there), to_end[is_there]

        ends_on = (weekday[is_there] + to_end) % WEEK
        most_end_on = int(np.bincount(ends_on, minlength=1).argmax())
        dates_in_1970 = most_end_on + (ends_on - most_end_on + 3) % WEEK - 3 - to_end
        rows, columns = np.nonzero(has_value[is_there])
        weeks = (snapshot.dates[columns] - dates_in_1970[rows]) // WEEK
        first, last = (int(weeks.min()), int(weeks.max())) if len(weeks) else (0, 0)
        self.first_end, self._first_dates = most_end_on + WEEK * first, dates_in_1970 + WEEK * first
        self.newest_whole = (snapshot.day - self._first_dates - to_end) // WEEK
        shape = len(self.strata), last - first + 1
        source = self.strata[rows] * len(snapshot.dates) + columns
        target = rows * shape[1] + weeks - first

        def weekly(by_date: Floats | Mask) -> Floats:
            grid = np.full(shape, np.nan)
            grid.put(target, by_date.take(source))
            return grid

        return weekly

    def dates(self, rows: Integers, weeks: Integers) -> Integers:
        """As each stratum dates its weeks."""
        return np.asarray(self._first_dates[rows] + WEEK * weeks)

    @cached_property
    def ahead(self) -> tuple[Integers, Integers, Integers, np.ndarray]:
        """The row, week and horizon of all that is to come, and why it cannot be forecast."""
        rows = np.repeat(np.arange(len(self.strata)), len(self._horizons))
        horizons = np.tile(self._horizons, len(self.strata))
        weeks, reasons = self.newest_whole[rows] + horizons, self.reason[rows]
        # Whatever reaches the fourth week can be carried on from there.
        steps = self.newest_whole[rows] + horizons.clip(max=WEEKS_AHEAD) - self.last[rows]
        reasons[self.is_usable[rows] & (steps > MOST_STEPS)] = _TOO_OLD
        return rows, weeks, horizons, reasons

    @cached_property
    def targets(self) -> tuple[Integers, Integers, Integers]:
        """The row, week and horizon of what can be forecast."""
        rows, weeks, horizons, reasons = self.ahead
        is_due = ~reasons.astype(bool)
        return rows[is_due], weeks[is_due], horizons[is_due]


def usual_weekdays(dates: Integers, has_value: Mask) -> Integers:
    """For each stratum, the remainder by seven that most of its dates have."""
    is_on = dates[:, None] % WEEK == np.arange(WEEK)
    return np.asarray((has_value.astype(np.float32) @ is_on.astype(np.float32)).argmax(axis=1))


def last_known(values: Floats) -> Integers:
    return np.asarray(values.shape[1] - 1 - np.isnan(values)[:, ::-1].argmin(axis=1))
