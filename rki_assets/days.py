"""Publication days, which follow Berlin's clock."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta
from itertools import groupby
from zoneinfo import ZoneInfo

BERLIN = ZoneInfo("Europe/Berlin")
# The first day on which RKI's file had all twelve columns.
FIRST_PUBLICATION = date(2020, 4, 29)
FIRST_REPORTING_DAY = date(2020, 1, 1)
DAY = timedelta(days=1)
ENDED_AFTER_DAYS = 28


def today() -> date:
    return datetime.now(BERLIN).date()


def latest_due() -> date:
    """The last day whose file should be in RKI's archive by now: 95% are there by 07:40."""
    return (datetime.now(BERLIN) - timedelta(hours=8)).date()


def between(first: date, last: date) -> list[date]:
    """Both ends included."""
    return [first + offset * DAY for offset in range((last - first).days + 1)]


def day_ranges(some_days: Iterable[date]) -> str:
    runs = groupby(enumerate(sorted(some_days)), lambda pair: pair[1].toordinal() - pair[0])
    spans = ([day for _, day in run] for _, run in runs)
    return ", ".join(f"{span[0]} to {span[-1]}" if span[1:] else str(span[0]) for span in spans)


def has_ended(newest: date) -> bool:
    """Whether a daily file whose newest publication is this old has stopped coming."""
    return (today() - newest).days > ENDED_AFTER_DAYS
