"""Finds values that a version lacks, or has turned to 0, and that another version has."""

from collections.abc import Iterator

import numpy as np

from rki_assets.reasons import Reason
from rki_assets.series.grid import numbered_day
from rki_assets.series.silver.curves import Curves, Mask

# A correction can remove this many values of any curve.
_MAY_ALWAYS_LOSE = 2
# Corrections have turned up to 0.4% of a real version's values to 0.
_MAY_TURN_ZERO = 0.03
# A series that may lose much loses it at the start of its curves.
_MAY_LOSE_AMID = 0.05
# A correction can take all cases from a value of less than about ten.
_LARGE_IN_FEWS = 3
_A_WHOLE_DATE = 7
_A_REGULAR_CURVE = 4


def losses(reference: Curves, version: Curves, may_lose: float) -> Iterator[str]:
    # A running week may come and go, and a 0 is all the same to some files as no row.
    is_counted = reference.is_complete & (reference.values != 0)
    now = version.values_at(reference.keys)
    absent, zeroed = is_counted & np.isnan(now), is_counted & (now == 0)
    if may_lose >= 1 or not (absent | zeroed).any():
        return
    newest = int(reference.dates[is_counted].max())
    if version.dates.max() < newest:
        yield Reason.ENDS_EARLIER(
            end=numbered_day(version.dates.max()),
            day=reference.day,
            reached=numbered_day(newest),
        )
        return
    is_large = abs(reference.values) > _LARGE_IN_FEWS * reference.few
    first_kept = reference.per_row(np.fmin, np.where(np.isnan(now), np.nan, reference.dates))
    may_turn_zero = max(may_lose, _MAY_TURN_ZERO)
    rules = (
        _of_the_file(absent, is_counted, may_lose),
        _of_the_file(zeroed, is_counted, may_turn_zero),
        _of_a_curve(reference, absent, is_counted, may_lose),
        _of_a_curve(
            reference,
            absent & (reference.dates > first_kept),
            is_counted,
            min(may_lose, _MAY_LOSE_AMID),
        ),
        _of_a_curve(reference, zeroed & is_large, is_counted, may_turn_zero),
        _of_a_date(reference, absent | zeroed, is_counted, absent | is_large, version)
        & (may_lose <= _MAY_LOSE_AMID),
        _of_an_end(reference, absent, version),
    )
    if (lost := np.logical_or.reduce(rules)).any():
        yield Reason.HISTORY_IS_GONE(
            gone=(absent | zeroed).sum(),
            counted=is_counted.sum(),
            day=reference.day,
            value=reference.strata.describe(reference.keys[reference.by_name(lost)[-1]]),
        )


def _of_the_file(gone: Mask, is_counted: Mask, share: float) -> Mask:
    too_many: Mask = gone & (gone.sum() > max(share * is_counted.sum(), _MAY_ALWAYS_LOSE))
    return too_many


def _of_a_curve(reference: Curves, gone: Mask, is_counted: Mask, share: float) -> Mask:
    allowed = np.maximum(share * reference.per_row(np.add, is_counted), _MAY_ALWAYS_LOSE)
    return gone & (reference.per_row(np.add, gone) > allowed)


def _of_a_date(
    reference: Curves, gone: Mask, is_counted: Mask, matters: Mask, version: Curves
) -> Mask:
    """All values of a date amid the others."""
    dates = reference.dates
    is_hole = np.bincount(dates, is_counted & ~gone) == 0
    is_hole &= np.bincount(dates, gone & matters) >= _A_WHOLE_DATE
    lost: Mask = gone & is_hole[dates] & (dates > version.dates.min())
    return lost


def _of_an_end(reference: Curves, absent: Mask, version: Curves) -> Mask:
    """The newest values of a curve that has never had a gap."""
    ends = np.zeros(len(version.strata.listed), int)
    np.maximum.at(ends, version.stratum, version.dates)
    length = reference.per_row(np.add, np.ones_like(absent))
    span = reference.per_row(np.maximum, reference.dates)
    span -= reference.per_row(np.minimum, reference.dates)
    is_regular = (length >= _A_REGULAR_CURVE) & (span == (length - 1) * reference.period_days)
    lost: Mask = absent & is_regular & (reference.dates > ends[reference.stratum])
    return lost
