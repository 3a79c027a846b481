"""Finds new or corrected values that do not fit the curve that leads up to them."""

from collections.abc import Iterator

import numpy as np

from rki_assets.reasons import Reason
from rki_assets.reference.ages import ALL, UNKNOWN
from rki_assets.reference.regions import GERMANY
from rki_assets.series.grid import Reals
from rki_assets.series.silver.curves import Curves, Mask
from rki_assets.series.silver.version import Stratum

# A state or an age group is noisier than the total.
_PARTS_MAY_JUMP_FURTHER = 2
# Late reports can lift several weeks at once. RKI has corrected RSV by a factor of 28.
_CORRECTIONS_MAY_JUMP_FURTHER = 6
_TIMES_THE_RECORD = 2


def jumps(reference: Curves, version: Curves, may_jump: float) -> Iterator[tuple[str, str]]:
    """A value is judged if it is newer than the reference, or far from its value there."""
    ranks = np.array([_rank(stratum) for stratum in version.strata.listed])
    for rank, limit in ((0, may_jump), (1, may_jump * _PARTS_MAY_JUMP_FURTHER)):
        curves = version.only(ranks[version.stratum] == rank)
        if len(curves.keys):
            yield from _jumps(reference, curves, limit)


def _rank(stratum: Stratum) -> int:
    """0 for a total, 1 for its parts, and 2 for what is too small to judge."""
    if UNKNOWN in (stratum.region_id, stratum.age_group):
        return 2
    return (stratum.region_id != GERMANY) + (stratum.age_group != ALL)


def _jumps(reference: Curves, curves: Curves, limit: float) -> Iterator[tuple[str, str]]:
    rise, fall = _steps(curves)
    if not (np.fmax(rise, fall) > limit).any():
        return
    revision = (abs(curves.values) + curves.few) / (
        abs(reference.values_at(curves.keys)) + curves.few
    )
    is_new = curves.dates > reference.newest
    is_judged = is_new | (revision > limit) | (revision < 1 / limit)
    for steps, reason in ((rise, Reason.RISES), (fall, Reason.FALLS)):
        record = curves.per_row(np.fmax, np.where(is_judged, 1, steps))
        limits = np.fmax(limit, _TIMES_THE_RECORD * record)
        for row in curves.by_name(is_judged & (steps > limits)):
            excess = steps[row] / limits[row]
            if (
                _is_late_reports(curves, row, revision > limit, excess)
                if steps is rise
                else _is_missing_reports(reference, curves, row, steps[row])
            ):
                continue
            yield (
                curves.strata.listed[curves.stratum[row]].region_id,
                (
                    reason(
                        value=curves.strata.describe(curves.keys[row]),
                        before=curves.values[row - 1],
                        now=curves.values[row],
                    )
                ),
            )


def _steps(curves: Curves) -> tuple[Reals, Reals]:
    """The factors by which each value is above both of the two before it, and below both."""
    values = abs(curves.values) + curves.few
    last = np.roll(values, 1)
    last[curves.starts] = np.nan
    before_last = np.roll(last, 1)
    before_last[curves.starts] = np.nan
    return values / np.fmax(last, before_last), np.fmin(last, before_last) / values


def _is_late_reports(curves: Curves, row: int, lifted: Mask, excess: float) -> bool:
    """Several dates are corrected upward together, or a silent region reports again."""
    is_same = curves.stratum == curves.stratum[row]
    if (lifted & is_same)[row : row + 2].sum() == 2:
        return excess <= _CORRECTIONS_MAY_JUMP_FURTHER
    is_region = curves.strata.listed[curves.stratum[row]].region_id != GERMANY
    was_silent = curves.values[row - 1] <= curves.few[row]
    has_been_as_high = curves.values[row] <= curves.values[:row][is_same[:row]].max()
    return bool(is_region and was_silent and has_been_as_high)


def _is_missing_reports(reference: Curves, curves: Curves, row: int, fall: float) -> bool:
    """A region is silent, the week is running, or this curve's newest values are always low."""
    stratum = curves.stratum[row]
    if curves.strata.listed[stratum].region_id != GERMANY or not curves.is_complete[row]:
        return True
    before = reference.only((reference.stratum == stratum) & reference.is_complete)
    usual = np.nan_to_num(_steps(before)[1][-2:]).max() if len(before.keys) else 0
    return bool(fall <= _TIMES_THE_RECORD * usual**2)
