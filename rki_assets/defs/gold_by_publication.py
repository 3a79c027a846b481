"""The gold tables keyed by publication day.

Each renews its own partition, and every other day that is out of date: inserting or replacing a
day changes what later days derived from it, and a killed run may have left days undone.
"""

from collections.abc import Iterator
from datetime import date, timedelta

import dagster as dg
import pandas as pd
from duckdb import DuckDBPyConnection

from rki_assets import checks, settings
from rki_assets.checks import Claim, Finding
from rki_assets.days import DAY
from rki_assets.defs import silver
from rki_assets.defs.reference import population, regions
from rki_assets.defs.resources import Folder, Warehouse, day_of, publication_days
from rki_assets.errors import PlainError
from rki_assets.infections import aggregates, builds, history
from rki_assets.infections import gold_schemas as models
from rki_assets.infections.builds import Snapshot
from rki_assets.infections.nowcast import HISTORY_DAYS
from rki_assets.infections.official import official_totals
from rki_assets.infections.publications import compare_late
from rki_assets.infections.publications import publications as publication_rows
from rki_assets.reference.regions import GERMANY
from rki_assets.storage import tables
from rki_assets.storage.io_managers import Write
from rki_assets.storage.sql import one_of

CARRIES_TOTALS = Claim("carries_totals", "Germany's cases and deaths are those of the publication.")
_PLOTTED = [
    "cases_total",
    "new_cases",
    "deaths_total",
    "new_deaths",
    "cases_7d",
    "incidence_7d",
    "q50",
]


@dg.asset(
    **checks.table_asset(["gold", "publications"], models.Publications),
    deps=[silver.infections],
    partitions_def=publication_days,
    # RKI's file is out by 07:40 on 95% of days, and the sensor collects stragglers.
    freshness_policy=dg.FreshnessPolicy.cron(
        deadline_cron="0 12 * * *", lower_bound_delta=timedelta(hours=12), timezone="Europe/Berlin"
    ),
)
def publications(
    context: dg.AssetExecutionContext, folder: Folder, database: Warehouse
) -> checks.Events:
    with checks.plain_failures():
        compare_late(folder, official_totals(settings.totals()))
        db = database.connection
        frame = publication_rows(db, folder)
        yield from _write(context, db, frame, builds.loaded(db), days=None)


@dg.asset(
    **checks.table_asset(["gold", "revisions"], models.Revisions, CARRIES_TOTALS),
    deps=[silver.infections],
    partitions_def=publication_days,
)
def revisions(context: dg.AssetExecutionContext, database: Warehouse) -> checks.Events:
    with checks.plain_failures():
        db = database.connection
        loaded = builds.loaded(db)
        changed = _days_to_renew(context, db, loaded)
        before = dict(zip(list(loaded)[1:], loaded, strict=False))
        days = [day for day in loaded if day in changed or before.get(day) in changed]
        frame = tables.to_frame(models.Revisions, aggregates.revisions(db, days))
        totals = {}
        for day in days:
            start = _totals(db, before[day]) if day in before else (0, 0)
            own = frame[["cases", "deaths"]][frame.publication_date == day].sum()
            totals[day] = (start[0] + own.cases, start[1] + own.deaths)
        carried = CARRIES_TOTALS.with_problems(*_wrong_totals(db, totals))
        yield from _write(context, db, frame, loaded, days, carried)


@dg.asset(
    **checks.table_asset(
        ["gold", "incidence_as_published"], models.IncidenceAsPublished, CARRIES_TOTALS
    ),
    deps=[revisions, regions, population],
    partitions_def=publication_days,
)
def incidence_as_published(context: dg.AssetExecutionContext, database: Warehouse) -> checks.Events:
    with checks.plain_failures():
        db = database.connection
        revised, loaded = builds.built_from(db, "gold.revisions"), builds.loaded(db)
        days = sorted(_days_to_renew(context, db, revised))
        rows = aggregates.incidence_as_published(db, days)
        frame = tables.to_frame(models.IncidenceAsPublished, rows)
        totals = {
            row["publication_date"]: (row["cases_total"], row["deaths_total"])
            for row in frame[frame.region_id == GERMANY].to_dict("records")
            # On several machines another run may have replaced the day, and will renew it next.
            if revised[row["publication_date"]] == loaded[row["publication_date"]]
        }
        carried = CARRIES_TOTALS.with_problems(*_wrong_totals(db, totals))
        yield from _write(context, db, frame, revised, days, carried)


@dg.asset(
    **checks.table_asset(["gold", "nowcast"], models.Nowcast),
    deps=[revisions],
    partitions_def=publication_days,
)
def nowcast(context: dg.AssetExecutionContext, database: Warehouse) -> checks.Events:
    with checks.plain_failures():
        db = database.connection
        revised = builds.built_from(db, "gold.revisions")
        changed = _days_to_renew(context, db, revised)
        reach = HISTORY_DAYS * DAY
        days = [day for day in revised if any(start <= day <= start + reach for start in changed)]
        frame = tables.to_frame(models.Nowcast, aggregates.nowcast(db, list(revised), days))
        yield from _write(context, db, frame, revised, days)


def _table(context: dg.AssetExecutionContext) -> str:
    return ".".join(context.asset_key.path)


def _days_to_renew(
    context: dg.AssetExecutionContext, db: DuckDBPyConnection, upstream: Snapshot
) -> set[date]:
    if day_of(context) not in upstream:
        raise PlainError(f"{day_of(context)} is not loaded. Materialize the assets upstream first.")
    return {day_of(context), *builds.changed_days(db, _table(context), upstream)}


def _totals(db: DuckDBPyConnection, day: date) -> tuple[int, int]:
    figures = history.receipt(db, day).figures
    return figures.cases_total, figures.deaths_total


def _wrong_totals(db: DuckDBPyConnection, totals: dict[date, tuple[int, int]]) -> Iterator[str]:
    for day, found in totals.items():
        if found != (expected := _totals(db, day)):
            yield f"Cases and deaths of {day} come to {found}, and in bronze to {expected}."


def _write(
    context: dg.AssetExecutionContext,
    db: DuckDBPyConnection,
    frame: pd.DataFrame,
    upstream: Snapshot,
    days: list[date] | None,
    *findings: Finding,
) -> checks.Events:
    """Replaces the rows of `days`, or all rows if that is None."""
    table = _table(context)
    replacing = "true" if days is None else one_of("publication_date", days)
    own = frame[frame.publication_date == day_of(context)]
    # Germany sorts first, so these plot its figures over the partitions.
    first = own.head(1).dropna(axis=1).to_dict("records")
    plotted = {name: row[name] for row in first for name in _PLOTTED if name in row}
    return checks.audited(
        Write(frame, replacing, builds.note_build(db, table, upstream)),
        [checks.matches_schema(models.GOLD[table], frame), *findings],
        checks.preview(own) | plotted,
    )
