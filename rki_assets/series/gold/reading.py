"""Reads a series' versions for all ages, one after the other, and says which are stale."""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from datetime import date

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from rki_assets.models.versions import WEEK
from rki_assets.models.weeks import Weeks
from rki_assets.series.grid import day_number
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


class Versions:
    """Those of a series from a day on, and as many before as reach back a week."""

    def __init__(self, db: DuckDBPyConnection, series: str, since: date) -> None:
        loaded = f"""SELECT {number_of("publication_date")}, string_split(ended_indicators, ' ')
            FROM gold.series_publications WHERE series = ? AND status = 'loaded' ORDER BY 1"""
        self._ended = dict(db.execute(loaded, [series]).fetchall())
        days = list(self._ended)
        self.since = day_number(since)
        start = max((day for day in days if day <= self.since - WEEK), default=0)
        self.days = [day for day in days if day >= start]
        rows = db.sql(f"""
            SELECT indicator, region_id, {number_of("date")} AS date, value,
                {number_of("valid_from")} AS valid_from,
                {number_of("coalesce(valid_to, DATE '9999-12-31')")} AS valid_to
            FROM silver.indicator_history
            WHERE age_group = 'all' AND region_id <> 'unknown' AND NOT is_partial
                AND coalesce(valid_to > DATE '1970-01-01' + {start}, true) AND indicator IN (
                    SELECT indicator FROM gold.indicators WHERE series = {literal(series)})
            ORDER BY valid_from""").to_arrow_table()
        frame = rows.to_pandas(strings_to_categorical=True)
        self._rows = dict(iter(frame.groupby("indicator", observed=True)))

    def of(self, indicator: str, days: list[int] | None = None) -> Iterator[Weeks | None]:
        """What was known on each of our days, or of other ones in order.

        None if nothing was, or if the indicator had ended.
        """
        if (rows := self._rows.get(indicator)) is None:
            yield from (None for _ in days or self.days)
            return
        region, regions = pd.factorize(rows["region_id"].astype(str), sort=True)
        column, dates = pd.factorize(rows["date"].to_numpy(np.int64), sort=True)
        values, starts, ends = (
            rows[name].to_numpy() for name in ("value", "valid_from", "valid_to")
        )
        valid, taken = np.empty(0, np.int64), 0
        for day in days or self.days:
            arrived = np.arange(taken, taken := int(np.searchsorted(starts, day, side="right")))
            valid = np.concatenate([valid, arrived])
            valid = valid[ends[valid] > day]
            version = self.days[max(bisect_right(self.days, day) - 1, 0)]
            if not len(valid) or indicator in (self._ended[version] or ()):
                yield None
                continue
            is_region = np.bincount(region[valid], minlength=len(regions)) > 0
            is_date = np.bincount(column[valid], minlength=len(dates)) > 0
            cells = (is_region.cumsum() - 1)[region[valid]], (is_date.cumsum() - 1)[column[valid]]
            grid = np.full((is_region.sum(), is_date.sum()), np.nan)
            grid[cells] = values[valid]
            yield Weeks(day, regions.to_numpy()[is_region].tolist(), dates[is_date], grid)
