"""gold.signals: what is worth telling, dated to the publication on which it could first be known.

No signal looks at the clock, so those up to a day are the same whenever they are worked out.
"""

from collections.abc import Iterator
from datetime import date
from typing import ClassVar, NamedTuple

import pyarrow as pa
from duckdb import DuckDBPyConnection
from pandera.pandas import DataFrameModel

from rki_assets.models.snapshot import TOTAL, UNCONFIRMED
from rki_assets.models.versions import YEAR
from rki_assets.series.gold import missing_reports, revisions, season, waves
from rki_assets.series.lateness import late_after, news_so_far
from rki_assets.series.silver import shared_tables
from rki_assets.storage import tables
from rki_assets.storage.derived import Changes, Derived
from rki_assets.storage.tables import Day, Real, Table, Text, described, optional

KINDS = [
    *("wave_started", "wave_ended", "large_revision", "reports_missing", "reports_resumed"),
    *("source_late", "source_ended", "source_resumed", "indicator_ended"),
]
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
    | `source_resumed` | the day of the last news before | the days since | |
    | `indicator_ended` | its last date | | |
    """

    publication_date: Day = described("For a late source, that of any series.")
    series: Text = described("The series; `covid` is the case history.")
    indicator: Text = optional("Empty for a source. An incidence stands for its cases too.")
    region_id: Text = optional("Empty for a source, and for an indicator that has ended.")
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


def _waves(db: DuckDBPyConnection) -> Iterator[Signal]:
    for kind, week in waves.starts_and_ends(db, _TOLD):
        where = week.series, week.indicator, week.region_id
        yield Signal(week.publication_date, *where, kind, week.date, week.value, week.threshold)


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
            FROM {missing_reports.NAME} JOIN {_TOLD} USING (indicator)
            WHERE is_ongoing AND cause <> '{UNCONFIRMED}'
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


def _sources(db: DuckDBPyConnection) -> Iterator[Signal]:
    """A silence is dated by the publications of other series.

    It may be our own, as when the source cannot be reached or its files are refused. So only a
    version that loads, and still has no news, shows that a source has ended.
    """
    rhythms = shared_tables.traits(db)
    tried = {series: shared_tables.verdicts(db, series).values() for series in rhythms}
    loaded = {series: [one for one in tried[series] if one.is_loaded] for series in rhythms}
    days = sorted({one.publication_date for versions in loaded.values() for one in versions})
    for series, rhythm in rhythms.items():
        news_on, told = dict(news_so_far(rhythm, loaded[series])), None
        news: date | None = None
        for day in days:
            last, news = news, news_on.get(day, news)
            if news:
                has_answered = day in news_on or told == "source_ended"
                limits = {"source_ended": rhythm.ended_after_days} if has_answered else {}
                limits["source_late"] = late_after(rhythm, news)
                silence = (day - news).days
                kind = next((kind for kind, limit in limits.items() if silence > limit), None)
                if kind and told not in (kind, "source_ended"):
                    yield Signal(day, series, None, None, kind, news, silence, limits[kind])
                elif told and last and not kind:
                    yield Signal(day, series, None, None, "source_resumed", last, (day - last).days)
                told = kind


def _ended_indicators(db: DuckDBPyConnection) -> Iterator[Signal]:
    query = f"""
        SELECT p.publication_date, series, indicator, NULL, 'indicator_ended', max(s.date)
        FROM {_PUBLICATIONS} AS p JOIN gold.indicators USING (series)
        JOIN {season.HISTORY_NAME} AS s USING (indicator)
        WHERE s.publication_date = previous AND (indicator, p.publication_date) NOT IN
            (FROM {shared_tables.INDICATOR_VERSIONS})
        GROUP BY ALL"""
    return (Signal(*row) for row in db.execute(query).fetchall())


def _rows(db: DuckDBPyConnection, _: Changes) -> pa.Table:
    finders = (_waves, _large_revisions, _missing_reports, _sources, _ended_indicators)
    found = [signal._asdict() for find in finders for signal in find(db)]
    rows = pa.Table.from_pylist(found, tables.arrow_schema(Signals))
    return rows.sort_by([(name, "ascending") for name in Signals.Config.unique])


SIGNALS = Derived(TABLE, [season.HISTORY_TABLE], _rows)
