"""When a wave starts and ends, by each version's newest week and its epidemic threshold."""

from collections.abc import Iterable, Iterator
from datetime import date
from itertools import groupby
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from rki_assets.models.seasons import LONGEST_WAVE, season_of
from rki_assets.models.snapshot import TOTAL, UNCONFIRMED
from rki_assets.series.gold import season
from rki_assets.series.grid import day_number

_CHRISTMAS = (52, 53, 1, 2)
# A single week starts a wave only at this multiple of the threshold. Below, it is often a wobble.
_CLEARLY = 1.5
# Set against their peaks, a region at under this share of the total may just be late to report.
_FAR_BELOW_THE_TOTAL = 0.25


class Week(NamedTuple):
    series: str
    indicator: str
    region_id: str
    publication_date: date
    date: date
    value: float
    before: float
    trend: str | None
    threshold: float
    has_threshold: bool
    """False where the last threshold stands in, as the earlier seasons have left the file."""
    may_have_stalled: bool
    """Whether the total is still in its wave, and this region has fallen far below it."""

    @property
    def shows_a_wave(self) -> bool:
        is_clear = self.trend == "rising" and self.value > _CLEARLY * self.threshold
        is_second = min(self.value, self.before) > self.threshold and self.trend != "falling"
        return self.has_threshold and (is_clear or is_second)

    def shows_an_end(self, highest: float) -> bool:
        """A dip is neither this long nor this deep, except at Christmas."""
        is_low = max(self.value, self.before) <= self.threshold and self.value <= highest / 2
        return (
            is_low and not self.may_have_stalled and self.date.isocalendar().week not in _CHRISTMAS
        )


def starts_and_ends(db: DuckDBPyConnection, indicators: str) -> Iterator[tuple[str, Week]]:
    """`indicators` is a subquery of those to look at, with their series."""
    # Without a week before to compare with, the figure last published for an earlier week serves.
    query = f"""SELECT series, indicator, region_id, publication_date, date,
            coalesce(estimate, value) AS figure,
            coalesce(week_before, arg_max(figure, publication_date) OVER earlier) AS before,
            trend, last_value(low_above IGNORE NULLS) OVER so_far AS threshold, low_above NOT NULL,
            coalesce(figure / peak < {_FAR_BELOW_THE_TOTAL} * max(figure / peak)
                FILTER (region_id = '{TOTAL}' AND figure > low_above) OVER version, false)
        FROM {season.HISTORY_NAME} JOIN {indicators} USING (indicator)
        WHERE coalesce(reason, '') NOT IN ('{season.MISSING}', '{UNCONFIRMED}')
        WINDOW so_far AS (PARTITION BY indicator, region_id ORDER BY publication_date),
            earlier AS (PARTITION BY indicator, region_id ORDER BY date
                RANGE BETWEEN INTERVAL 21 DAYS PRECEDING AND INTERVAL 1 DAY PRECEDING),
            version AS (PARTITION BY indicator, publication_date)
        QUALIFY before + threshold IS NOT NULL ORDER BY 2, 3, 4"""
    for _, weeks in groupby(map(Week._make, db.execute(query).fetchall()), lambda week: week[:3]):
        yield from _of_a_region(weeks)


def _of_a_region(weeks: Iterable[Week]) -> Iterator[tuple[str, Week]]:
    started_in, since, highest = None, date.min, 0.0
    # Reports that stall look like an end. So an end must still show when a further week is out.
    low_since = date.max
    for week in weeks:
        # A wave whose end was never seen must not hide the next one.
        if (week.publication_date - since).days < LONGEST_WAVE:
            highest = max(highest, week.value)
            low_since = min(low_since, week.date) if week.shows_an_end(highest) else date.max
            if low_since < week.date and week.trend != "rising":
                since = date.min
                yield "wave_ended", week
        elif week.shows_a_wave and (now := season_of(day_number(week.date))) != started_in:
            started_in, since, highest, low_since = now, week.publication_date, week.value, date.max
            yield "wave_started", week
