"""The gold tables of the newest publication, whatever the order in which days were loaded."""

from collections.abc import Callable

import dagster as dg
import pandas as pd
from duckdb import DuckDBPyConnection

from rki_assets import checks
from rki_assets.checks import Claim
from rki_assets.days import FIRST_REPORTING_DAY
from rki_assets.defs import silver
from rki_assets.defs.gold_by_publication import nowcast, revisions
from rki_assets.defs.reference import population, regions
from rki_assets.defs.resources import Warehouse
from rki_assets.infections import aggregates, builds
from rki_assets.infections import gold_schemas as models
from rki_assets.infections.builds import Snapshot
from rki_assets.infections.schemas import ALL
from rki_assets.reference.regions import GERMANY
from rki_assets.storage import tables
from rki_assets.storage.database import Database
from rki_assets.storage.io_managers import Write
from rki_assets.storage.sql import first_row, literal

# A smaller table is simply rewritten, which keeps its rows in order.
_LARGE_ROWS = 100_000

CARRIES_TOTALS = Claim("carries_totals", "Germany's cases and deaths add up to those of silver.")


@dg.asset(
    **checks.table_asset(["gold", "incidence"], models.Incidence, CARRIES_TOTALS),
    deps=[revisions, regions, population],
)
def incidence(database: Warehouse) -> checks.Events:
    yield from _rebuild(database, "gold.incidence", "gold.revisions", _series_totals)


@dg.asset(
    **checks.table_asset(["gold", "weekly"], models.Weekly, CARRIES_TOTALS),
    deps=[revisions, regions, population],
)
def weekly(database: Warehouse) -> checks.Events:
    yield from _rebuild(database, "gold.weekly", "gold.revisions", _series_totals)


@dg.asset(
    **checks.table_asset(["gold", "demographics"], models.Demographics),
    deps=[silver.infections, revisions, regions],
)
def demographics(database: Warehouse) -> checks.Events:
    yield from _rebuild(database, "gold.demographics", "gold.revisions")


@dg.asset(
    **checks.table_asset(["gold", "reporting_delay"], models.ReportingDelay),
    deps=[silver.infections, revisions, regions],
)
def reporting_delay(database: Warehouse) -> checks.Events:
    yield from _rebuild(database, "gold.reporting_delay", "gold.revisions")


@dg.asset(**checks.table_asset(["gold", "reproduction"], models.Reproduction), deps=[incidence])
def reproduction(database: Warehouse) -> checks.Events:
    yield from _rebuild(database, "gold.reproduction", "gold.incidence")


@dg.asset(**checks.table_asset(["gold", "nowcast_scores"], models.NowcastScores), deps=[nowcast])
def nowcast_scores(database: Warehouse) -> checks.Events:
    yield from _rebuild(database, "gold.nowcast_scores", "gold.nowcast")


def _rebuild(
    database: Database,
    table: str,
    upstream_table: str,
    *audits: Callable[[DuckDBPyConnection, Snapshot, pd.DataFrame], checks.Finding],
) -> checks.Events:
    with checks.plain_failures():
        db, model = database.connection, models.GOLD[table]
        upstream = builds.built_from(db, upstream_table)
        newest = builds.newest(upstream)
        frame = tables.to_frame(model, aggregates.as_of(db, table, newest))
        yield from checks.audited(
            Write(
                frame,
                statements=builds.note_build(db, table, upstream),
                mostly_unchanged=len(frame) > _LARGE_ROWS,
            ),
            [
                checks.matches_schema(model, frame),
                *(audit(db, upstream, frame) for audit in audits),
            ],
            checks.preview(frame) | {"publication_date": str(newest)},
        )


def _series_totals(
    db: DuckDBPyConnection, upstream: Snapshot, frame: pd.DataFrame
) -> checks.Finding:
    newest = literal(max(upstream))
    expected = first_row(
        db,
        f"""SELECT coalesce(sum(cases), 0), coalesce(sum(deaths), 0) FROM gold.revisions
        WHERE reporting_date BETWEEN {literal(FIRST_REPORTING_DAY)} AND {newest} - 1""",
    )
    germany = frame[["cases", "deaths"]][(frame.region_id == GERMANY) & (frame.age_group == ALL)]
    found = tuple(germany.sum())
    return CARRIES_TOTALS.with_problems(
        None if found == expected else f"They come to {found}, and in silver to {expected}."
    )
