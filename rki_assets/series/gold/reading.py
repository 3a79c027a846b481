"""Reads the series' history as the models take it, and says which versions are stale."""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from datetime import date

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from rki_assets.models.archive import Archive, Gaps
from rki_assets.models.facts import Facts
from rki_assets.models.snapshot import Snapshot
from rki_assets.models.versions import WEEK
from rki_assets.series.grid import day_number
from rki_assets.series.silver.shared_tables import INDICATOR_VERSIONS
from rki_assets.storage.builds import Slice
from rki_assets.storage.sql import literal


def first_stale_days(stale: Collection[Slice]) -> dict[str, date]:
    return {at.source: at.day for at in sorted(stale, reverse=True)}


def stale_rows(first_days: dict[str, date]) -> str:
    """A row rests on all earlier versions, so a series' rows go from its first stale day."""
    conditions = (
        f"publication_date >= {literal(day)} AND indicator IN "
        f"(SELECT indicator FROM gold.indicators WHERE series = {literal(series)})"
        for series, day in first_days.items()
    )
    is_gone = "indicator NOT IN (SELECT indicator FROM gold.indicators)"
    return f"({' OR '.join([*conditions, is_gone])})"


def number_of(column: str) -> str:
    """Days are numbers in the models."""
    return f"({column} - DATE '1970-01-01')"


def as_dates(rows: pd.DataFrame, *columns: str) -> pd.DataFrame:
    return rows.assign(**{name: rows[name].to_numpy(np.int64).astype("M8[D]") for name in columns})


def archive(
    db: DuckDBPyConnection,
    indicator: str,
    first: date,
    last: date = date.max,
    *,
    oldest: int | None = None,
    gaps: Gaps | None = None,
) -> Archive:
    """The versions from `first` to `last`. With `oldest`, values up to so many days old."""
    own = f"indicator = {literal(indicator)}"
    loaded = f"""SELECT {number_of("publication_date")} FROM {INDICATOR_VERSIONS}
        WHERE {own} AND publication_date BETWEEN {literal(first)} AND {literal(last)}"""
    days = sorted(day for (day,) in db.execute(loaded).fetchall())
    where = f"{own} AND valid_from <= {literal(last)}"
    rows = _intervals(db, "region_id, age_group", where, day_number(first), oldest)
    return Archive(rows, days, _facts(db, own)[indicator], gaps)


def rows_of(
    db: DuckDBPyConnection, table: str, indicator: str, first: date, last: date = date.max
) -> pd.DataFrame:
    """An indicator's nowcasts or forecasts, of the versions from `first` to `last`."""
    query = f"""SELECT * EXCLUDE (indicator) FROM {table}
        WHERE indicator = ? AND publication_date BETWEEN ? AND ?"""
    # Arrow makes one Python string for each label, where DuckDB makes one for each row.
    rows = db.sql(query, params=[indicator, first, last]).to_arrow_table()
    frame: pd.DataFrame = rows.to_pandas(date_as_object=False)
    return frame


def _facts(db: DuckDBPyConnection, where: str) -> dict[str, Facts]:
    query = f"SELECT indicator, unit_kind, country FROM gold.indicators WHERE {where}"
    return {indicator: Facts(*facts) for indicator, *facts in db.execute(query).fetchall()}


def _intervals(
    db: DuckDBPyConnection, keys: str, where: str, first: int, oldest: int | None = None
) -> pd.DataFrame:
    """Those that stood on the day `first` or later.

    What a week had reached while it ran does not stand for the whole week, once that is over.
    """
    too_old = "DATE '9999-12-31'" if oldest is None else f"date + {oldest + 1}"
    rows = db.sql(f"""
        SELECT {keys}, {number_of("date")} AS date, value, {number_of("valid_from")} AS valid_from,
            {number_of("gone_on")} AS valid_to
        FROM (SELECT *, least(valid_to, {too_old}, if(is_partial, date + 1, NULL)) AS gone_on
            FROM silver.indicator_history)
        WHERE {where} AND gone_on > valid_from AND gone_on > DATE '1970-01-01' + {first}""")
    return rows.to_arrow_table().to_pandas(strings_to_categorical=True)


class Versions:
    """Whole periods, in a series' versions from a day on and of the week before."""

    def __init__(
        self, db: DuckDBPyConnection, series: str, since: date, by_age: bool = False
    ) -> None:
        """They are those of all ages, or those of each age group."""
        loaded = f"""SELECT {number_of("publication_date")}, string_split(ended_indicators, ' ')
            FROM gold.series_publications WHERE series = ? AND status = 'loaded' ORDER BY 1"""
        self._ended = dict(db.execute(loaded, [series]).fetchall())
        days = list(self._ended)
        self.since = day_number(since)
        start = max((day for day in days if day <= self.since - WEEK), default=0)
        self.days = [day for day in days if day >= start]
        facts = _facts(db, f"series = {literal(series)}")
        ages = "NOT IN ('all', 'unknown')" if by_age else "= 'all'"
        where = f"""indicator IN ({", ".join(map(literal, facts)) or "NULL"})
            AND age_group {ages} AND region_id <> 'unknown' AND NOT is_partial"""
        rows = _intervals(db, "indicator, region_id, age_group", where, start)
        self._archives = {
            indicator: Archive(own, self.days, facts[indicator])
            for indicator, own in rows.groupby("indicator", observed=True)
        }

    def of(self, indicator: str, days: list[int] | None = None) -> Iterator[Snapshot | None]:
        """What was known on each of our days, or of other ones in order.

        None if nothing was, or if the indicator had ended.
        """
        archive = self._archives.get(indicator)
        for day in days or self.days:
            version = self.days[max(bisect_right(self.days, day) - 1, 0)] if archive else None
            is_there = archive and indicator not in (self._ended[version] or ())
            yield archive.as_of(day) if archive and is_there else None
