"""Finds a past that a version gives under other dates, under other labels or in another unit."""

from collections.abc import Iterator
from statistics import mode

import numpy as np

from rki_assets.reasons import Reason, joined
from rki_assets.series.grid import Integers, Reals, numbered_day
from rki_assets.series.silver.curves import Curves

# Fewer values than this may all be corrected at once.
_MANY = 8


def moved(reference: Curves, version: Curves) -> Iterator[str]:
    """The reference's values fit the version far better under other dates."""
    days = next((days for days in _shifts(reference, version) if _fit(reference, version, days)), 0)
    if days:
        before, now = numbered_day(reference.newest), numbered_day(reference.newest + days)
        newest = numbered_day(version.dates.max())
        said = [Reason.DATES_MOVED(days=days, day=reference.day)]
        if days % version.period_days:
            said.append(Reason.WEEKDAYS_MOVED(before=f"{before:%A}s", now=f"{now:%A}s"))
        if newest > version.day:
            said.append(Reason.LAST_DATE_IS_TO_COME(date=newest))
        yield joined(said)


def _shifts(reference: Curves, version: Curves) -> Iterator[int]:
    """By how many days most curves start later, and by how many the file ends later than is due.

    A moving window starts later anyway, so only its end can tell.
    """
    old_starts, new_starts = (
        dict(zip(one.stratum[one.starts].tolist(), one.dates[one.starts].tolist(), strict=True))
        for one in (reference, version)
    )
    start = mode([new_starts[at] - old_starts[at] for at in old_starts if at in new_starts] or [0])
    period = version.period_days
    due = reference.dates.max() + period * round((version.day - reference.day).days / period)
    return filter(None, dict.fromkeys([start, int(version.dates.max() - due)]))


def _fit(reference: Curves, version: Curves, days: int) -> bool:
    old = reference.only(reference.is_complete & (reference.values != 0))
    unmoved, shifted = (abs(_log_factors(old, version, by)) for by in (0, days))
    # Under the same dates, only the values that are still there count.
    unmoved = unmoved[~np.isnan(unmoved)]
    distance = min(np.median(unmoved), 1) if len(unmoved) else 1
    return bool(len(old.keys) >= _MANY and (shifted < distance / 2).mean() > 0.5)


def swapped(reference: Curves, version: Curves) -> Iterator[str]:
    """Two curves each begin as the other did."""
    old, new = _beginnings(reference), _beginnings(version)
    changed = {(old[at], new[at]): at for at in old.keys() & new.keys() if old[at] != new[at]}
    for (was, now), number in sorted(changed.items()):
        if (now, was) in changed:
            both = sorted(version.strata.listed[at] for at in (number, changed[now, was]))
            yield Reason.SWAPPED(one=both[0], other=both[1])


def _beginnings(version: Curves) -> dict[int, bytes]:
    """For each stratum its oldest values other than 0, which are hardly ever revised."""
    known = version.only(version.values != 0)
    starts = known.starts[np.diff(known.starts, append=len(known.keys)) > _MANY]
    oldest = known.values[starts[:, None] + np.arange(_MANY)]
    return dict(zip(known.stratum[starts].tolist(), map(bytes, oldest), strict=True))


def rescaled(reference: Curves, version: Curves, may_rescale: float) -> Iterator[tuple[str, str]]:
    """Most values of an indicator in a region, or of a single age group there, have changed."""
    change = _log_factors(reference, version)
    is_compared = np.isfinite(change) & reference.is_complete
    numbers: dict[tuple[str, str], int] = {}
    listed = version.strata.listed
    by_region = np.array([numbers.setdefault(one[:2], len(numbers)) for one in listed])
    levels: tuple[tuple[Integers, float], ...] = (
        (by_region[reference.stratum], may_rescale),
        (reference.stratum, may_rescale**2),
    )
    for group, limit in levels:
        compared = np.bincount(group, is_compared)
        far = np.bincount(group, is_compared & (abs(change) > np.log(limit)))
        is_far = ((far > compared / 2) & (compared >= _MANY))[group]
        starts = reference.by_name(reference.starts[is_far[reference.starts]])
        for number in dict.fromkeys(group[starts].tolist()):
            rows = is_compared & (group == number)
            name, region, age = listed[reference.stratum[rows][0]]
            curve = Reason.IN_A_REGION(indicator=name, region=region)
            if limit > may_rescale:
                curve = Reason.CURVE(indicator=name, region=region, age=age)
            typical = np.median(change[rows])
            said = Reason.RESCALED(curve=curve, day=reference.day)
            if abs(typical) > np.log(limit):
                said = joined([said, Reason.TYPICAL_FACTOR(factor=np.exp(typical))])
            yield region, said


def _log_factors(reference: Curves, version: Curves, days: int = 0) -> Reals:
    """How each value of the reference has changed. Not finite where it is gone, or either is 0."""
    with np.errstate(all="ignore"):
        return np.asarray(np.log(version.values_at(reference.keys + days) / reference.values))
