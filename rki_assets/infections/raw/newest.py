"""Finds a source's last publication, however old, with few requests."""

from collections.abc import Callable, Iterable
from datetime import date
from functools import cache

from rki_assets import days
from rki_assets.days import DAY
from rki_assets.infections.raw.fetch_log import RawFile
from rki_assets.infections.raw.source import Source
from rki_assets.sources.download import NotPublishedError

# Since April 2021 RKI's archive has never lacked two days in a row.
_LONGEST_GAP = 2


def newest_day(source: Source, fetched: RawFile | None = None) -> date:
    """`fetched` is the newest file that we have, if any."""
    today = days.today()
    if (listed := source.listed_days()) is not None:
        if newest := max((day for day in listed if day <= today), default=None):
            return newest
        raise NotPublishedError(f"{source} holds no file with a date in its name.")

    @cache
    def has(day: date) -> bool:
        return (fetched is not None and day == fetched.day) or source.look(day, fetched) is not None

    first = fetched.day if fetched else source.first_day
    span = (today - first).days
    # Ever longer strides find a run of daily files, and only a sparse mirror needs every day.
    strides = [back for back in (0, 1, 2, *(4**power for power in range(1, 8))) if back < span]
    found = _first(has, (today - back * DAY for back in (*strides, span, *range(span))))
    if found is None:
        raise NotPublishedError(f"{source} has no publication from {first} to today.")
    while True:
        lacking = min((d for d in (today - b * DAY for b in strides) if d > found), default=found)
        while (lacking - found).days > 1:
            middle = found + (lacking - found).days // 2 * DAY
            found, lacking = (middle, lacking) if has(middle) else (found, middle)
        beyond = days.between(found + DAY, min(found + (_LONGEST_GAP + 1) * DAY, today))
        if (later := _first(has, beyond)) is None:
            return found
        found = later


def _first(has: Callable[[date], bool], some_days: Iterable[date]) -> date | None:
    return next(filter(has, some_days), None)
