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


def between(first: date, last: date) -> list[date]:
    """Both ends included."""
    return [first + offset * DAY for offset in range((last - first).days + 1)]
