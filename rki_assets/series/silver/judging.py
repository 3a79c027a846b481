"""Whether a version is plausible after the last good one."""

from collections.abc import Iterator
from datetime import date

import numpy as np

from rki_assets.errors import BadFileError
from rki_assets.series.declaration import Series
from rki_assets.series.grid import Reals, day_number, numbered_day
from rki_assets.series.silver.version import DAY_BITS, KeyedValues, StratumNumbers, days_of

# Corrections have turned up to 0.4% of a real version's values to 0.
_MAY_TURN_ZERO = 0.03
# Fewer values than this may all be corrected at once.
_MANY = 30


def newest_date(version: KeyedValues) -> date:
    return numbered_day(days_of(version.keys).max())


def refuse_the_future(series: Series, day: date, version: KeyedValues) -> None:
    """A later file under an earlier day would put hindsight into every as-of answer."""
    running = 6 if series.period == "week" else 0
    if (newest_date(version) - day).days > running:
        raise BadFileError(
            f"The file has values for {newest_date(version)}, so it cannot be that of {day}."
        )


def doubts(
    series: Series,
    strata: StratumNumbers,
    version: KeyedValues,
    last_good: KeyedValues,
    last_day: date,
) -> Iterator[str]:
    # A running week may come and go, and a 0 is all the same to some files as no row.
    counted = (days_of(last_good.keys) < day_number(last_day)) & (last_good.values != 0)
    old = KeyedValues(last_good.keys[counted], last_good.values[counted])
    if not len(old.keys):
        return
    if newest_date(version) < newest_date(old):
        yield (
            f"The file ends on {newest_date(version)}, and that of {last_day} reached "
            f"{newest_date(old)}: it is cut, or an older one."
        )
    places, found = old.places_in(version)
    factors = np.where(found, version.values[places] / old.values, np.nan)
    if lost := _lost(series, old, factors, int(days_of(version.keys).min())):
        example = strata.describe(old.keys[~found | (factors == 0)][-1])
        yield (
            f"Much of the history is gone: {lost:,} of the {len(old.keys):,} values of "
            f"{last_day} are missing or 0, such as {example}."
        )
    for indicator, factor in _rescaled(series, strata, old, factors):
        yield (
            f"Most values of {indicator} are far from those of {last_day}, typically "
            f"{factor:.3g} times: its unit may have changed."
        )


def _lost(series: Series, old: KeyedValues, factors: Reals, first_day: int) -> int:
    """How many values are gone, if that is too many, or all of a date amid the others."""
    absent, zeroed = np.isnan(factors), factors == 0
    gone = absent | zeroed
    dates = days_of(old.keys) - first_day
    within = dates > 0
    had = np.bincount(dates[within])
    has_hole = (had >= _MANY) & (np.bincount(dates[within], gone[within]) == had)
    too_many = (
        absent.sum() > max(series.may_lose * len(gone), 2)
        or zeroed.sum() > max(max(series.may_lose, _MAY_TURN_ZERO) * len(gone), 2)
        or has_hole.any()
    )
    return int(gone.sum()) if too_many else 0


def _rescaled(
    series: Series, strata: StratumNumbers, old: KeyedValues, factors: Reals
) -> Iterator[tuple[str, float]]:
    kept = factors > 0
    far = kept & ((factors > series.may_rescale) | (factors < 1 / series.may_rescale))
    if far.sum() <= _MANY / 2:
        return
    names, of_stratum = np.unique([s.indicator for s in strata.listed], return_inverse=True)
    indicator = of_stratum[old.keys >> DAY_BITS]
    compared = np.bincount(indicator, kept)
    for at in np.flatnonzero((np.bincount(indicator, far) > compared / 2) & (compared >= _MANY)):
        yield names[at], float(np.median(factors[kept & (indicator == at)]))
