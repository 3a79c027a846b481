"""Which days to look for at the source, a few at a time: GitHub allows 60 requests an hour."""

from collections.abc import Mapping
from datetime import date

from rki_assets import days
from rki_assets.days import DAY
from rki_assets.infections.raw.fetch_log import RawFile, Record

WATCHED_DAYS = 28
# RKI's latest file so far came 80 days late.
AWAITED_DAYS = 100


def newest_file(logs: Mapping[date, Record]) -> RawFile | None:
    return next(filter(None, (logs[day].latest for day in sorted(logs, reverse=True))), None)


def in_rotation(logs: Mapping[date, Record], loaded: set[date], today: date) -> list[date]:
    """The days that may yet come or be replaced, the newest first.

    Nobody asked for the days before the first one tried, so a new installation has none.
    """
    first = max(min({*logs, *loaded}, default=today), today - AWAITED_DAYS * DAY)
    return [
        day
        for day in reversed(days.between(first, today))
        if day not in loaded or (today - day).days <= WATCHED_DAYS
    ]
