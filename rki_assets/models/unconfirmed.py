"""Notices a newest total that is far outside all that its curve has ever done."""

from collections.abc import Sequence

import numpy as np

from rki_assets.models.snapshot import TOTAL, Gap, Snapshot
from rki_assets.models.versions import WEEK, Floats

# A step is doubted if it is above this factor, and above the steepest so far to this power.
_LEAST_FACTOR, _POWER_OF_RECORD = 2.0, 1.2
# This share of the highest value so far, and so many cases, are added to both ends of a step.
# Steps between small values are steep by chance, and must neither be doubted nor set the record.
_SHARE_ADDED, _CASES_ADDED = 0.05, 5
_LEAST_HISTORY = 16 * WEEK


def is_unconfirmed(now: Snapshot, before: Snapshot | None, gaps: Sequence[Gap]) -> bool:
    """A step is taken from the two values before it, so the return from a dip is none.

    Nor is the step into or out of one of the `gaps` in the reports.
    """
    rise, fall = _steps(now, gaps)
    if len(rise) < 2 or now.dates[-1] - now.dates[0] < _LEAST_HISTORY:
        return False
    usual_fall = np.nanmax(fall[:-1], initial=1)
    if before is not None and before.dates[-1] < now.dates[-1]:
        # Late reports can make the newest value low in every version.
        usual_fall = np.nanmax(_steps(before, gaps)[1][-1:], initial=usual_fall)
    records = np.array([np.nanmax(rise[:-1], initial=1), usual_fall])
    limits = np.maximum(records**_POWER_OF_RECORD, _LEAST_FACTOR)
    return bool(rise[-1] > limits[0] or fall[-1] > limits[1])


def _steps(weeks: Snapshot, gaps: Sequence[Gap]) -> tuple[Floats, Floats]:
    """The factors by which each total is above both of the two before it, and below both."""
    rows = [weeks.rows[TOTAL]] if TOTAL in weeks.rows else slice(None)
    total = np.where(weeks.in_gaps(gaps), np.nan, weeks.reported)[rows].sum(axis=0)
    case = weeks.case[rows].max()
    added = _SHARE_ADDED * np.nanmax(total[:-1], initial=0) + _CASES_ADDED * case
    values = total + (added or np.nan)
    now, last, before_last = values[2:], values[1:-1], values[:-2]
    return now / np.maximum(last, before_last), np.minimum(last, before_last) / now
