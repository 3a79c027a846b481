"""When a series last had news, and how long it may be silent."""

from bisect import insort
from collections.abc import Iterable, Iterator
from datetime import date
from typing import Protocol

from rki_assets.days import DAY
from rki_assets.series.silver.shared_tables import TriedVersion

# A period, and the days by which RKI's weekday commonly slips.
LATE_AFTER_DAYS = {"week": 9, "day": 2}
# A pause over Christmas starts between these days of December. The longest was 35 days.
_PAUSE_STARTS, _LATE_AFTER_A_PAUSE = range(11, 32), 37
# From a period's end to its publication, for a series that has not shown its own.
_USUAL_LAG_DAYS = {"week": 10, "day": 1}


class Rhythm(Protocol):
    """What a series' state needs of a series' declaration. gold.indicators has it too."""

    @property
    def name(self) -> str: ...
    @property
    def period(self) -> str: ...
    @property
    def ended_after_days(self) -> int: ...
    @property
    def pauses_at_christmas(self) -> bool: ...


def late_after(rhythm: Rhythm, news: date) -> int:
    """For how many days after that news a silence is usual."""
    if rhythm.pauses_at_christmas and news.month == 12 and news.day in _PAUSE_STARTS:
        return _LATE_AFTER_A_PAUSE
    return LATE_AFTER_DAYS[rhythm.period]


def news_so_far(rhythm: Rhythm, loaded: Iterable[TriedVersion]) -> Iterator[tuple[date, date]]:
    """Gives each version's day, and the day for which its values count as news.

    A repeated or stale file under a new date does not move the second.
    """
    reached, news = date.min, date.min
    lags: list[int] = []
    for version in loaded:
        day = version.publication_date
        if version.newest_date and (whole := version.newest_whole_date) > reached:
            usual = lags[len(lags) // 2] if lags else _USUAL_LAG_DAYS[rhythm.period]
            reached, news = whole, min(day, whole + usual * DAY)
            insort(lags, (day - whole).days)
        yield day, news


def last_news(rhythm: Rhythm, loaded: Iterable[TriedVersion]) -> date:
    return [*news_so_far(rhythm, loaded)][-1][1]
