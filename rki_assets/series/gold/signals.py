"""gold.signals: what is worth telling, dated to the publication on which it could first be known.

No signal looks at the clock, so those up to a day are the same whenever they are worked out.
"""

from collections.abc import Iterable, Iterator
from datetime import date
from itertools import groupby
from typing import ClassVar, NamedTuple

import pyarrow as pa
from duckdb import DuckDBPyConnection
from pandera.pandas import DataFrameModel

from rki_assets.models.weeks import LONGEST_WAVE, TOTAL, YEAR, season_of
from rki_assets.series.gold import missing_reports, revisions, season
from rki_assets.series.grid import day_number
from rki_assets.series.lateness import LATE_AFTER_DAYS, news_so_far
from rki_assets.storage import tables
from rki_assets.storage.derived import Changes, Derived
from rki_assets.storage.tables import Day, Real, Table, Text, described, optional

KINDS = [
    *("wave_started", "wave_ended", "large_revision"),
    *("reports_missing", "reports_resumed", "source_late", "source_ended"),
]
_CHRISTMAS = (52, 53, 1, 2)
# A single week starts a wave only at this multiple of the threshold. Below, it is often a wobble.
_CLEARLY = 1.5
# A revision counts if it changes a value by this share of the lower one, once that is settled.
_FAR, _SETTLED_DAYS = 0.5, 14
# Together, at least so many such values must amount to this share of the past year's peak.
_LEAST_VALUES, _LARGE = 3, 0.5
# An incidence speaks for its cases too.
_TOLD = """(SELECT indicator, series, period FROM gold.indicators
    WHERE detail_of IS NULL AND NOT may_be_negative
        AND indicator NOT IN (SELECT cases FROM gold.indicators WHERE cases IS NOT NULL))"""
_PUBLICATIONS = """(SELECT series, publication_date,
        lag(publication_date) OVER (PARTITION BY series ORDER BY publication_date) AS previous
    FROM gold.series_publications WHERE status = 'loaded')"""


class Signals(DataFrameModel):
    """One row is something worth telling, on the publication day when it could first be known.

    | `kind` | `date` | `value` | `compared_with` |
    |---|---|---|---|
    | `wave_started`, `wave_ended` | the newest week | its estimate | the epidemic threshold |
    | `large_revision` | the first date revised | the revised dates' mean | that mean before |
    | `reports_missing` | the first date affected | the mean since | the mean expected |
    | `reports_resumed` | the newest date | its value | |
    | `source_late`, `source_ended` | the day of the last news | the days since | the limit |
    """

    publication_date: Day = described("For a late or ended source, that of any series.")
    series: Text = described("The series; `covid` is the case history.")
    indicator: Text = optional("Empty for a source. An incidence stands for its cases too.")
    region_id: Text = optional("Empty for a source.")
    kind: Text = described("What has happened.", isin=KINDS)
    date: Day = described("The date concerned, by kind.")
    value: Real = optional("The figure behind it, by kind.")
    compared_with: Real = optional("What that figure is set against, by kind.")
    cause: Text = optional("For `reports_missing`, as in gold.missing_reports.")

    class Config:
        unique: ClassVar = ["publication_date", "series", "indicator", "region_id", "kind"]


TABLE = Table("gold.signals", Signals, files=("parquet", "csv"), order="ALL")


class Signal(NamedTuple):
    publication_date: date
    series: str
    indicator: str | None
    region_id: str | None
    kind: str
    date: date
    value: float | None = None
    compared_with: float | None = None
    cause: str | None = None


class _Week(NamedTuple):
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

    @property
    def shows_a_wave(self) -> bool:
        is_clear = self.trend == "rising" and self.value > _CLEARLY * self.threshold
        is_second = min(self.value, self.before) > self.threshold and self.trend != "falling"
        return self.has_threshold and (is_clear or is_second)

    def ends_a_wave(self, highest: float) -> bool:
        """A dip is neither this long nor this deep, except at Christmas."""
        is_low = max(self.value, self.before) <= self.threshold and self.value <= highest / 2
        return is_low and self.trend != "rising" and self.date.isocalendar().week not in _CHRISTMAS

    def signal(self, kind: str) -> Signal:
        where = self.series, self.indicator, self.region_id
        return Signal(self.publication_date, *where, kind, self.date, self.value, self.threshold)


def _waves(db: DuckDBPyConnection) -> Iterator[Signal]:
    # Without a week before to compare with, the figure last published for an earlier week serves.
    query = f"""SELECT series, indicator, region_id, publication_date, date,
            coalesce(estimate, value) AS figure,
            coalesce(week_before, arg_max(figure, publication_date) OVER earlier) AS before,
            trend, last_value(low_above IGNORE NULLS) OVER so_far AS threshold, low_above NOT NULL
        FROM {season.HISTORY_NAME} JOIN {_TOLD} USING (indicator)
        WHERE reason IS DISTINCT FROM '{season.MISSING}'
        WINDOW so_far AS (PARTITION BY indicator, region_id ORDER BY publication_date),
            earlier AS (PARTITION BY indicator, region_id ORDER BY date
                RANGE BETWEEN INTERVAL 21 DAYS PRECEDING AND INTERVAL 1 DAY PRECEDING)
        QUALIFY before + threshold IS NOT NULL ORDER BY 2, 3, 4"""
    for _, weeks in groupby(map(_Week._make, db.execute(query).fetchall()), lambda week: week[:3]):
        yield from _starts_and_ends(weeks)


def _starts_and_ends(weeks: Iterable[_Week]) -> Iterator[Signal]:
    started_in, since, highest = None, date.min, 0.0
    for week in weeks:
        # A wave whose end was never seen must not hide the next one.
        if (week.publication_date - since).days < LONGEST_WAVE:
            highest = max(highest, week.value)
            if week.ends_a_wave(highest):
                since = date.min
                yield week.signal("wave_ended")
        elif week.shows_a_wave and (now := season_of(day_number(week.date))) != started_in:
            started_in, since, highest = now, week.publication_date, week.value
            yield week.signal("wave_started")


def _large_revisions(db: DuckDBPyConnection) -> Iterator[Signal]:
    """A region's is told only if the total has none."""
    query = f"""
        SELECT publication_date, series, indicator, region_id, 'large_revision', min(r.date),
            round(avg(r.value), 4), round(avg(value_before), 4)
        FROM {revisions.NAME} AS r JOIN {_TOLD} USING (indicator)
        JOIN {_PUBLICATIONS} USING (series, publication_date)
        JOIN {season.HISTORY_NAME} USING (indicator, region_id, publication_date)
        WHERE age_group = 'all' AND r.date BETWEEN previous - {YEAR} AND previous - {_SETTLED_DAYS}
            AND abs(r.value - value_before) > {_FAR} * least(r.value, value_before)
        GROUP BY publication_date, series, indicator, region_id, period, peak
        HAVING count(*) >= {_LEAST_VALUES} AND abs(sum(r.value - value_before))
            >= {_LARGE} * peak * if(period = 'day', 7, 1)
        QUALIFY region_id = '{TOTAL}'
            OR NOT bool_or(region_id = '{TOTAL}') OVER (PARTITION BY publication_date, indicator)"""
    return (Signal(*row) for row in db.execute(query).fetchall())


def _missing_reports(db: DuckDBPyConnection) -> Iterator[Signal]:
    query = f"""
        WITH ongoing AS (
            FROM {missing_reports.NAME} JOIN {_TOLD} USING (indicator) WHERE is_ongoing
        ), ongoing_before AS (
            SELECT p.publication_date, p.series, indicator, region_id
            FROM ongoing AS o JOIN {_PUBLICATIONS} AS p
                ON p.series = o.series AND previous = o.publication_date
        )
        SELECT publication_date, series, indicator, region_id, 'reports_missing', first_date,
            round(observed, 4), round(expected, 4), cause
        FROM ongoing ANTI JOIN ongoing_before USING (publication_date, indicator, region_id)
        UNION ALL
        SELECT publication_date, series, indicator, region_id, 'reports_resumed', date, value,
            NULL, NULL
        FROM ongoing_before ANTI JOIN ongoing USING (publication_date, indicator, region_id)
        JOIN {season.HISTORY_NAME} USING (publication_date, indicator, region_id)"""
    return (Signal(*row) for row in db.execute(query).fetchall())


def _silent_sources(db: DuckDBPyConnection) -> Iterator[Signal]:
    query = """
        SELECT series, period, ended_after_days,
            list((publication_date, newest_date) ORDER BY publication_date)
        FROM gold.series_publications
        JOIN (SELECT DISTINCT series, period, ended_after_days FROM gold.indicators) USING (series)
        WHERE status = 'loaded' AND newest_date IS NOT NULL GROUP BY ALL"""
    sources = db.execute(query).fetchall()
    days = sorted({day for *_, loaded in sources for day, _ in loaded})
    for series, period, ended_after, loaded in sources:
        limits = {"source_ended": ended_after, "source_late": LATE_AFTER_DAYS[period]}
        news_on, news, told = dict(news_so_far(period, loaded)), None, None
        for day in days:
            if news := news_on.get(day, news):
                silence = (day - news).days
                kind = next((kind for kind, limit in limits.items() if silence > limit), None)
                if kind and told not in (kind, "source_ended"):
                    yield Signal(day, series, None, None, kind, news, silence, limits[kind])
                told = kind


def _rows(db: DuckDBPyConnection, _: Changes) -> pa.Table:
    finders = (_waves, _large_revisions, _missing_reports, _silent_sources)
    found = [signal._asdict() for find in finders for signal in find(db)]
    rows = pa.Table.from_pylist(found, tables.arrow_schema(Signals))
    return rows.sort_by([(name, "ascending") for name in Signals.Config.unique])


SIGNALS = Derived(TABLE, [season.HISTORY_TABLE], _rows)
