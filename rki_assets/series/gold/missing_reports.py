"""gold.missing_reports: where each version lacks reports, as far as its own values show."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date
from functools import cache
from itertools import chain, pairwise

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection
from pandera.pandas import DataFrameModel

from rki_assets.models import missing
from rki_assets.models.snapshot import UNCONFIRMED, Gap, Snapshot
from rki_assets.models.unconfirmed import is_unconfirmed
from rki_assets.series.declaration import Indicator
from rki_assets.series.gold.reading import (
    Versions,
    as_dates,
    first_stale_days,
    number_of,
    stale_rows,
)
from rki_assets.series.grid import day_number
from rki_assets.series.silver.shared_tables import HISTORY, indicators
from rki_assets.storage import builds
from rki_assets.storage.derived import Changes, Derived, Update
from rki_assets.storage.tables import Day, Real, Table, Text, Truth, described, optional

NAME = "gold.missing_reports"


class MissingReports(DataFrameModel):
    """One row is a stretch of dates for which a version lacks a region's reports, or a newest
    date whose total is unconfirmed.

    It uses versions up to that day only. A stretch is listed for each version until its values
    are made up for. It gets no trend, level, nowcast or forecast, and trains no model.
    """

    indicator: Text = described("The measure; see gold.indicators.")
    region_id: Text = described("As in silver.indicators. It holds for all of its age groups.")
    publication_date: Day = described("The version.")
    first_date: Day = described("The first date that is affected.")
    last_date: Day = described("The last one.")
    is_ongoing: Truth = described("False once new reports come again.")
    cause: Text = described(
        "The region is at next to 0 or has no rows while others go on, the total has parted from "
        "its sister, silent regions spoil it, or it is far from all that came before.",
        isin=missing.CAUSES,
    )
    observed: Real = optional("The mean of the values on those dates.")
    expected: Real = optional("A low estimate of what that mean should have been.")
    usual_ratio: Real = optional("Of the cases to the other regions' sum, or to the sister.")


TABLE = Table(NAME, MissingReports, files=("parquet", "csv"), order="ALL")
Gaps = dict[tuple[str, int], list[Gap]]
"""By indicator and publication day."""
Found = tuple[str, int, Gap]
"""A gap with its indicator and publication day."""


def stored(db: DuckDBPyConnection, indicator: str | None = None) -> Gaps:
    found: Gaps = defaultdict(list)
    query = f"""SELECT indicator, {number_of("publication_date")}, region_id, cause,
        {number_of("first_date")}, {number_of("last_date")}, is_ongoing,
        coalesce(usual_ratio, 'nan') FROM {NAME}
        WHERE indicator = coalesce(?, indicator) ORDER BY ALL"""
    for name, day, *gap in db.execute(query, [indicator]).fetchall():
        found[name, day].append(Gap(*gap))
    return found


def of(db: DuckDBPyConnection, indicator: str) -> dict[int, list[Gap]]:
    """By publication day."""
    return {day: found for (_, day), found in stored(db, indicator).items()}


def _update(db: DuckDBPyConnection, changes: Changes) -> Update:
    owners = dict(db.execute("SELECT indicator, series FROM gold.indicators").fetchall())
    declared = {series: indicators(db, series) for series in sorted(set(owners.values()))}
    first_days = first_stale_days(changes.stale)
    for series, own in declared.items():
        # A sister's version counts for ours from its day on.
        sources = [series, *(owners.get(one.sister, "") for one in own.values() if one.sister)]
        stale = first_stale_days([at for at in changes.stale if at.source in sources])
        if days := [*stale.values()]:
            first_days[series] = min(days)

    @cache
    def versions(series: str, since: date) -> Versions:
        return Versions(db, series, since)

    known, rows, digests = stored(db), [], defaultdict(list)
    for series, since in first_days.items():
        watched = {
            one: versions(owners[one.sister], since) if one.sister in owners else None
            for one in _watched(declared.get(series, {}))
        }
        for indicator, day, gap in _gaps_of_series(watched, versions(series, since), known):
            rows.append((indicator, day, *gap))
            digests[series, day].append((indicator, *gap[:5]))
    frame = pd.DataFrame(rows, columns=["indicator", "publication_date", *Gap._fields])
    outputs = {
        at: builds.digest(digests[at.source, day_number(at.day)])
        for at in changes.wanted
        if at.day >= first_days.get(at.source, date.max)
    }
    frame = as_dates(frame, "publication_date", "first_date", "last_date")
    return Update([frame], stale_rows(first_days), outputs=outputs)


def _watched(declared: dict[str, Indicator]) -> list[Indicator]:
    """An incidence is watched through its cases, and speaks for both."""
    behind = {one.cases for one in declared.values()}
    return [
        one
        for one in declared.values()
        if not (one.name in behind or one.detail_of or one.may_be_negative)
    ]


def _gaps_of_series(
    watched: dict[Indicator, Versions | None], versions: Versions, known: Gaps
) -> list[Found]:
    """Where half of a version's indicators are unconfirmed, all are. `watched` has the sisters."""

    def search(doubted_days: set[int]) -> list[Found]:
        return [
            found
            for one, sisters in watched.items()
            for found in _gaps(one, versions, sisters, known, doubted_days)
        ]

    found, names = search(set()), {one.name for one in watched}
    doubts = {(name, day) for name, day, gap in found if gap.cause == UNCONFIRMED and name in names}
    per_day = Counter(day for _, day in doubts)
    days = {day for day, count in per_day.items() if 2 * count >= len(names)}
    return search(days) if days else found


def _gaps(
    indicator: Indicator,
    versions: Versions,
    sisters: Versions | None,
    known: Gaps,
    doubted_days: set[int],
) -> Iterator[Found]:
    found: list[Gap] = []
    own, cases, beside = (
        pairwise(chain([None], source.of(name or "", versions.days)))
        for source, name in (
            (versions, indicator.name),
            (versions, indicator.cases),
            (sisters or versions, indicator.sister),
        )
    )
    for day, of_own, of_cases, (sister_before, sister) in zip(
        versions.days, own, cases, beside, strict=True
    ):
        # A rate whose cases have ended is watched by itself.
        counted = indicator.cases if indicator.cases and of_cases[1] else indicator.name
        (before, now), (rate_before, rate) = (
            (of_cases, of_own) if of_cases[1] else (of_own, (None, None))
        )
        if day < versions.since or now is None:
            found = known[counted, day] if now else []
            continue
        if sister and is_unconfirmed(sister, sister_before, ()):
            sister = sister.only(sister.dates < sister.dates[-1])
        if len(now.regions) > 1 or sister or found:
            found = missing.gaps(now, before, found, sister, indicator.is_stock)
        if (
            day in doubted_days
            or is_unconfirmed(now, before, found)
            or (rate and is_unconfirmed(rate, rate_before, found))
        ):
            found = sorted([*found, *missing.unconfirmed(now, found)])
        for gap in found:
            yield counted, day, gap
            if rate:
                yield indicator.name, day, _as_rate(gap, now, rate)


def _as_rate(gap: Gap, cases: Snapshot, rate: Snapshot) -> Gap:
    counts, rates = (one.at([gap.region_id], cases.dates)[0] for one in (cases, rate))
    highest = np.nan_to_num(counts).argmax()
    factor = rates[highest] / counts[highest] if counts[highest] else np.nan
    return gap._replace(observed=gap.observed * factor, expected=gap.expected * factor)


MISSING_REPORTS = Derived(TABLE, [HISTORY], _update)
