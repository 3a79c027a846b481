"""Publication days, which follow Berlin's clock."""

from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

BERLIN = ZoneInfo("Europe/Berlin")
# The first day on which RKI's file had all twelve columns.
FIRST_PUBLICATION = date(2020, 4, 29)
FIRST_REPORTING_DAY = date(2020, 1, 1)
DAY = timedelta(days=1)


def today() -> date:
    return datetime.now(BERLIN).date()


def latest_due() -> date:
    """The last day whose file should be in RKI's archive by now: 95% are there by 07:40."""
    return (datetime.now(BERLIN) - timedelta(hours=8)).date()


def between(first: date, last: date) -> list[date]:
    """Both ends included."""
    return [first + offset * DAY for offset in range((last - first).days + 1)]
