"""The rules for a version on its own, and for a version beside another one."""

from collections.abc import Iterator
from datetime import date
from functools import cache
from itertools import islice

import numpy as np

from rki_assets.errors import BadFileError
from rki_assets.reasons import Reason
from rki_assets.reference import regions
from rki_assets.reference.ages import ALL
from rki_assets.reference.regions import GERMANY
from rki_assets.series.declaration import Rows, Series
from rki_assets.series.grid import numbered_day
from rki_assets.series.silver import restating
from rki_assets.series.silver.curves import Curves
from rki_assets.series.silver.jumps import jumps
from rki_assets.series.silver.losses import losses
from rki_assets.series.silver.version import KeyedValues, days_of
from rki_assets.series.spellings import state_ids

# Of the regions beyond so many, this share may jump or be rescaled.
_FEW_REGIONS, _MAY_BE_ODD = 20, 0.1


def newest_date(version: KeyedValues) -> date:
    return numbered_day(days_of(version.keys).max())


def refuse_the_future(version: Curves) -> None:
    """A later file under an earlier day would put hindsight into every as-of answer."""
    newest = newest_date(version.keyed)
    if (newest - version.day).days >= version.period_days:
        raise BadFileError(Reason.VALUES_FROM_THE_FUTURE(date=newest, day=version.day))


def refuse_foreign_regions(series: Series, version: Curves) -> None:
    """Another country's ids would get the names, populations and holidays of German states."""
    if series.country == "DE":
        listed = version.strata.listed
        ids = {listed[number].region_id for number in version.stratum[version.starts].tolist()}
        for region in sorted(ids - {GERMANY, *state_ids()}):
            if len(region) == 2 and region.isdigit():
                raise BadFileError(Reason.FOREIGN_REGION(region=region))


def own_doubts(series: Series, rows: Rows, version: Curves) -> list[str]:
    """No other version can dispel these."""
    return [*series.doubts_about(rows), *islice(_above_the_population(series, rows, version), 1)]


def doubts(series: Series, earlier: Curves, version: Curves) -> list[str]:
    """What speaks against a version, if the earlier one is right."""
    return _compared(series, earlier, version, due=earlier)


def hindsight(series: Series, version: Curves, later: Curves) -> list[str]:
    """What a later version shows to be missing or wrong in this one.

    A later version may have begun an indicator, or have gone further back, so those do not count.
    """
    listed = version.strata.listed
    first = np.full(len(listed), np.inf)
    first[version.stratum[version.starts]] = version.dates[version.starts]
    had = [listed[number] for number in version.stratum[version.starts]]
    if series.country == "DE" and {one.region_id for one in had} & {*state_ids()}:
        lacking = {*state_ids()} - {one.region_id for one in had}
        first[[one.region_id in lacking for one in listed]] = version.dates.min()
    # Each curve counts from its own end, as some always lag.
    last = np.minimum(later.per_row(np.maximum, later.dates), later.newest)
    last -= (later.day - version.day).days + series.may_lag * version.period_days
    due = later.only((later.dates >= first[later.stratum]) & (later.dates <= last))
    return _compared(series, later, version, due)


def _compared(series: Series, reference: Curves, version: Curves, due: Curves) -> list[str]:
    """`due` is the part of the reference that the version must have too."""
    reference, due = reference.without(version.empty), due.without(version.empty)
    if not reference.newest:
        return []
    if series.is_moving_window:
        # What has rolled out of the one is no loss, and no difference.
        reference, due = (
            one.only(~version.keyed.starts_after(one.keys)) for one in (reference, due)
        )
        if not reference.newest:
            return []
        version = version.only(~reference.keyed.starts_after(version.keys))
    lost = [*losses(due, version, series.may_lose)] if len(due.keys) else []
    before, now = reference.magnitudes, version.magnitudes
    if not (len(before.keys) and len(now.keys)):
        return lost
    # Rows under wrong labels would also set off every other rule, with a wrong cause.
    return [*restating.moved(before, now), *restating.swapped(before, now)][:1] or [
        *lost,
        *_beyond_a_few(restating.rescaled(before, now, series.may_rescale), now),
        *_beyond_a_few(jumps(before, now, series.may_jump), now),
    ]


def _beyond_a_few(doubts: Iterator[tuple[str, str]], version: Curves) -> Iterator[str]:
    """Takes regions with their doubts. Among many regions, some are odd in every version."""
    listed, odd = version.strata.listed, set()
    for region, doubt in doubts:
        regions = {listed[number].region_id for number in version.stratum[version.starts]}
        odd.add(region)
        if region == GERMANY or len(odd) > (len(regions) - _FEW_REGIONS) * _MAY_BE_ODD:
            yield doubt
            return


def _above_the_population(series: Series, rows: Rows, version: Curves) -> Iterator[str]:
    most = {one.name: 100_000 for one in rows if "incidence" in one.name and "100,000" in one.unit}
    counts = {one.name for one in rows if one.unit.startswith("cases") and series.country == "DE"}
    people = _people()
    limits = np.array(
        [
            people.get(region, people[GERMANY]) if name in counts else most.get(name, np.inf)
            for name, region, _ in version.strata.listed
        ]
    )
    for row in version.by_name(version.values > limits[version.stratum]):
        yield Reason.ABOVE_THE_POPULATION(
            value=version.strata.describe(version.keys[row]), figure=version.values[row]
        )


@cache
def _people() -> dict[str, int]:
    figures = regions.population().query(f"age_group == '{ALL}'")
    return dict(figures.groupby("region_id", observed=True).population.max())
