"""The rules for a version on its own, and for a version beside another one."""

from collections.abc import Iterator
from datetime import date
from functools import cache
from itertools import islice

import numpy as np

from rki_assets.errors import BadFileError
from rki_assets.reference import regions
from rki_assets.reference.regions import GERMANY
from rki_assets.series.declaration import Rows, Series
from rki_assets.series.grid import numbered_day
from rki_assets.series.silver import restating
from rki_assets.series.silver.jumps import jumps
from rki_assets.series.silver.losses import losses
from rki_assets.series.silver.snapshot import Snapshot
from rki_assets.series.silver.version import KeyedValues, days_of
from rki_assets.series.spellings import ALL, state_ids

# A later version may have caught up by this many periods.
_MAY_CATCH_UP = 3


def newest_date(version: KeyedValues) -> date:
    return numbered_day(days_of(version.keys).max())


def refuse_the_future(version: Snapshot) -> None:
    """A later file under an earlier day would put hindsight into every as-of answer."""
    newest = newest_date(version.keyed)
    if (newest - version.day).days >= version.period_days:
        raise BadFileError(
            f"The file has values for {newest}, so it cannot be that of {version.day}."
        )


def own_doubts(series: Series, rows: Rows, version: Snapshot) -> list[str]:
    """No other version can dispel these."""
    declared = (doubt for check in series.checks if (doubt := check(rows)))
    return [*declared, *islice(_above_the_population(rows, version), 1)]


def doubts(series: Series, earlier: Snapshot, version: Snapshot) -> list[str]:
    """What speaks against a version, if the earlier one is right."""
    return _compared(series, earlier, version, due=earlier)


def hindsight(series: Series, version: Snapshot, later: Snapshot) -> list[str]:
    """What a later version shows to be missing or wrong in this one.

    A later version may have begun an indicator, or have gone further back, so those do not count.
    """
    listed = version.strata.listed
    first = np.full(len(listed), np.inf)
    first[version.stratum[version.starts]] = version.dates[version.starts]
    had = [listed[number] for number in version.stratum[version.starts]]
    if {one.region_id for one in had} & {*state_ids()}:
        lacking = {*state_ids()} - {one.region_id for one in had}
        first[[one.region_id in lacking for one in listed]] = version.dates.min()
    last = later.newest - (later.day - version.day).days - _MAY_CATCH_UP * version.period_days
    due = later.only((later.dates >= first[later.stratum]) & (later.dates <= last))
    return _compared(series, later, version, due)


def _compared(series: Series, reference: Snapshot, version: Snapshot, due: Snapshot) -> list[str]:
    """`due` is the part of the reference that the version must have too."""
    if not reference.newest:
        return []
    # Rows under wrong labels would also set off every other rule, with a wrong cause.
    return [*restating.moved(reference, version), *restating.swapped(reference, version)][:1] or [
        *(losses(due, version, series.may_lose) if len(due.keys) else ()),
        *islice(restating.rescaled(reference, version, series.may_rescale), 1),
        *islice(jumps(reference, version, series.may_jump), 1),
    ]


def _above_the_population(rows: Rows, version: Snapshot) -> Iterator[str]:
    most = {one.name: 100_000 for one in rows if "incidence" in one.name and "100,000" in one.unit}
    counts = {one.name for one in rows if one.unit.startswith("cases")}
    people = _people()
    limits = np.array(
        [
            people.get(region, people[GERMANY]) if name in counts else most.get(name, np.inf)
            for name, region, _ in version.strata.listed
        ]
    )
    for row in np.flatnonzero(version.values > limits[version.stratum]):
        yield (
            f"{version.strata.describe(version.keys[row])} is {version.values[row]:,.0f}, "
            "which is more than the population."
        )


@cache
def _people() -> dict[str, int]:
    figures = regions.population().query(f"age_group == '{ALL}'")
    return dict(figures.groupby("region_id", observed=True).population.max())
