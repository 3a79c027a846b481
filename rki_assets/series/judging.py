"""Whether a version is plausible after the last good one."""

from collections.abc import Iterator
from datetime import date

import numpy as np

from rki_assets.errors import BadFileError
from rki_assets.series.declaration import Series
from rki_assets.series.grid import day_number, numbered_day
from rki_assets.series.version import DAY_BITS, Strata, Version, days_of

# With fewer values than this, most of an indicator's past is still being reported.
_ENOUGH_TO_COMPARE = 30


def newest_date(version: Version) -> date:
    return numbered_day(days_of(version.keys).max())


def refuse_the_future(series: Series, day: date, version: Version) -> None:
    """A later file under an earlier day would put hindsight into every as-of answer."""
    running = 6 if series.period == "week" else 0
    if (newest_date(version) - day).days > running:
        raise BadFileError(
            f"The file has values for {newest_date(version)}, so it cannot be that of {day}."
        )


def doubts(
    series: Series, strata: Strata, version: Version, last_good: Version, last_day: date
) -> Iterator[str]:
    # A running week may come and go.
    days = days_of(last_good.keys)
    reached = days[days < day_number(last_day)].max(initial=0)
    if days_of(version.keys).max() < reached:
        yield (
            f"The file ends on {newest_date(version)}, and that of {last_day} reached "
            f"{numbered_day(reached)}: it is cut, or an older one."
        )

    # Zeros are left out on both sides, as some files write nothing for them.
    counted = (last_good.values != 0) & (days <= reached)
    places, found = last_good.places_in(version)
    kept = counted & found & (version.values[places] != 0)
    gone = counted & ~kept
    if gone.sum() > max(series.may_lose * counted.sum(), 1):
        yield (
            f"Much of the history is gone: {gone.sum():,} of the {counted.sum():,} values of "
            f"{last_day} are missing or 0, such as {strata.describe(last_good.keys[gone][-1])}."
        )

    factors = version.values[places[kept]] / last_good.values[kept]
    far = (factors > series.may_rescale) | (factors < 1 / series.may_rescale)
    if far.any():
        names, of_stratum = np.unique([s.indicator for s in strata.listed], return_inverse=True)
        indicator = of_stratum[last_good.keys[kept] >> DAY_BITS]
        compared = np.bincount(indicator)
        restated = np.bincount(indicator[far], minlength=len(compared))
        for at in np.flatnonzero((restated > compared / 2) & (compared >= _ENOUGH_TO_COMPARE)):
            yield (
                f"Most values of {names[at]} are far from those of {last_day}, typically "
                f"{np.median(factors[indicator == at]):.3g} times: its unit may have changed."
            )
