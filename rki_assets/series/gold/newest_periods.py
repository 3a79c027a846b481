"""Each version's newest whole period, with all that its trend and its level are made from."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection

from rki_assets.models import levels
from rki_assets.models.snapshot import UNCONFIRMED, Gap, Snapshot, Stratum
from rki_assets.models.versions import WEEK, YEAR, Floats, Integers
from rki_assets.series.declaration import Indicator
from rki_assets.series.gold import missing_reports
from rki_assets.series.gold.missing_reports import Gaps
from rki_assets.series.gold.reading import Versions
from rki_assets.series.silver.shared_tables import indicators

THRESHOLDS = ["low_above", "moderate_above", "high_above", "very_high_above"]
_CURVES = ("smoothed", "lower", "upper")
Columns = dict[str, np.ndarray]


def of(db: DuckDBPyConnection, first_days: Mapping[str, date], by_age: bool) -> pa.Table | None:
    """A row for each indicator, stratum and publication from its series' first day on."""
    gaps = missing_reports.stored(db)
    parts: list[Columns] = []
    weekly = db.execute("SELECT indicator FROM gold.indicators WHERE period = 'week'").fetchall()
    for series, since in first_days.items():
        versions, declared = Versions(db, series, since, by_age), indicators(db, series).values()
        for one in declared:
            if not one.detail_of:
                details = {str(its.role): its.name for its in declared if its.detail_of == one.name}
                has_levels = one.has_seasons and (one.name,) in weekly
                parts += _periods(one, versions, details, gaps, has_levels)
    if not parts:
        return None
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    for name in ("publication_date", "date"):
        columns[name] = columns[name].astype("M8[D]")
    return pa.table({name: pa.array(column, from_pandas=True) for name, column in columns.items()})


def _periods(
    indicator: Indicator, versions: Versions, details: dict[str, str], gaps: Gaps, has_levels: bool
) -> Iterator[Columns]:
    curves = (versions.of(details.get(role, "")) for role in _CURVES)
    past: dict[int, Snapshot] = {}
    for now, smoothed, lower, upper in zip(versions.of(indicator.name), *curves, strict=True):
        if now is None:
            continue
        past = {day: weeks for day, weeks in past.items() if day >= now.day - WEEK} | {now.day: now}
        if now.day < versions.since:
            continue
        dates, count = now.dates[now.last], len(now.regions)
        found, earlier = gaps[indicator.name, now.day], gaps[indicator.name, now.day - WEEK]
        doubted = [gap for gap in found if gap.cause == UNCONFIRMED]
        is_spoiled = now.in_gaps(found)
        thresholds = np.full((count, len(THRESHOLDS)), np.nan)
        if has_levels:
            thresholds = levels.thresholds(now.dates, now.reported, is_spoiled).round(4)
        is_year = (now.dates > dates[:, None] - YEAR) & ~np.isnan(now.reported)
        as_it_stood = _values(past.get(now.day - WEEK), now.strata, dates - WEEK)
        yield {
            "indicator": np.full(count, indicator.name, object),
            **now.labels(np.arange(count)),
            "publication_date": np.full(count, now.day),
            "date": dates,
            "value": now.reported[np.arange(count), now.last],
            "as_it_stands": _values(now, now.strata, dates - WEEK),
            "as_it_stood": np.where(
                _in_gap(earlier, now.regions, dates - WEEK), np.nan, as_it_stood
            ),
            "smoothed": _values(smoothed, now.strata, dates),
            "smoothed_before": _values(smoothed, now.strata, dates - WEEK),
            "lower": _values(lower, now.strata, dates),
            "upper": _values(upper, now.strata, dates),
            "one_case": now.case,
            "peak": now.reported.max(axis=1, where=is_year, initial=-np.inf),
            "is_missing": _in_gap(found, now.regions, dates),
            "is_spoiled": _in_gap(found, now.regions, dates - WEEK),
            "is_unconfirmed": _in_gap(doubted, now.regions, dates),
            **dict(zip(THRESHOLDS, thresholds.T, strict=True)),
        }


def _values(weeks: Snapshot | None, strata: list[Stratum], dates: Integers) -> Floats:
    """Each stratum's on its own date."""
    return weeks.at(strata, dates[:, None])[:, 0] if weeks else np.full(len(strata), np.nan)


def _in_gap(gaps: Sequence[Gap], regions: list[str], dates: Integers) -> np.ndarray:
    """Whether a gap of each region reaches as far as its date."""
    ends = {gap.region_id: gap.last_date for gap in sorted(gaps, key=lambda gap: gap.last_date)}
    return np.array([ends.get(region, 0) for region in regions]) >= dates
