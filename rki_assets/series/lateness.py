"""When a series last had news, and how long it may be silent."""

from bisect import insort
from collections.abc import Iterator, Sequence
from datetime import date

from rki_assets.days import DAY

# A period, and the days by which RKI's weekday commonly slips.
LATE_AFTER_DAYS = {"week": 9, "day": 2}
# From a period's end to its publication, for a series that has not shown its own.
_USUAL_LAG_DAYS = {"week": 10, "day": 1}


def news_so_far(period: str, loaded: Sequence[tuple[date, date]]) -> Iterator[tuple[date, date]]:
    """Takes each version's day and newest date. Gives its day, and that for which its values count.

    A repeated or stale file under a new date does not move the second.
    """
    reached, news = date.min, date.min
    lags: list[int] = []
    for day, newest in loaded:
        is_running = period == "week" and newest > day
        if (whole := newest - 7 * is_running * DAY) > reached:
            usual = lags[len(lags) // 2] if lags else _USUAL_LAG_DAYS[period]
            reached, news = whole, min(day, whole + usual * DAY)
            insort(lags, (day - whole).days)
        yield day, news


def last_news(period: str, loaded: Sequence[tuple[date, date]]) -> date:
    return [*news_so_far(period, loaded)][-1][1]
