"""The assets after silver. None has partitions: each renews whatever is out of date."""

from collections.abc import Iterable
from datetime import timedelta
from functools import partial
from typing import Any, cast

import dagster as dg
from duckdb import DuckDBPyConnection

from rki_assets import checks
from rki_assets.checks import MATCHES_SCHEMA, Claim
from rki_assets.days import BERLIN
from rki_assets.defs.resources import WarehouseParam
from rki_assets.infections import gold, silver
from rki_assets.infections.gold import publications, reference
from rki_assets.infections.gold.kinds import ByPublication, NewestOnly
from rki_assets.storage import builds, tables
from rki_assets.storage.builds import Snapshot
from rki_assets.storage.io_managers import Write
from rki_assets.storage.sql import first_row, one_of
from rki_assets.storage.tables import Table

CARRIES_TOTALS = Claim("carries_totals", "Germany's cases and deaths add up to those of silver.")
_SAMPLE_ROWS = 100_000


def _arguments(table: Table, inputs: Iterable[Table], *claims: Claim) -> dict[str, Any]:
    return checks.table_asset(table.key, table.model, *claims) | {
        "deps": [each.key for each in inputs]
    }


@dg.asset(**_arguments(silver.COMPLETE, [silver.INFECTIONS]))
def infections_complete(database: WarehouseParam) -> checks.Events:
    with checks.plain_failures():
        db, view = database.connection, silver.COMPLETE
        # Silver audited each row when it was stored. A sample tests this view's filter.
        sample = tables.to_frame(
            view.model, db.sql(f"FROM {view.name} LIMIT {_SAMPLE_ROWS}").to_arrow_table()
        )
        row_count = first_row(db, f"SELECT count(*) FROM {view.name}")[0]
        yield from checks.audited(
            Write(), [checks.matches_schema(view.model, sample)], checks.preview(sample, row_count)
        )


@dg.asset(
    **_arguments(publications.TABLE, [silver.INFECTIONS]),
    # RKI's file is out by 07:40 on 95% of days, and the sensor collects stragglers.
    freshness_policy=dg.FreshnessPolicy.cron(
        deadline_cron="0 12 * * *", lower_bound_delta=timedelta(hours=12), timezone=BERLIN.key
    ),
)
def tried_days(database: WarehouseParam) -> checks.Events:
    with checks.plain_failures():
        frame = publications.frame(database.connection, database.folder)
        yield from checks.audited_table(publications.Publications, frame)


def _reference_asset(table: Table) -> dg.AssetsDefinition:
    # It needs no publication. Waiting for one keeps a run from taking the writer's lock early.
    @dg.asset(**_arguments(table, [silver.INFECTIONS]))
    def from_the_package() -> checks.Events:
        yield from checks.audited_table(table.model, reference.FRAMES[table]())

    return cast(dg.AssetsDefinition, from_the_package)


def derived_asset(derived: ByPublication | NewestOnly) -> dg.AssetsDefinition:
    claims = [CARRIES_TOTALS] if derived.wrong_totals else []

    @dg.asset(**_arguments(derived.table, derived.inputs, *claims))
    def renewed(database: WarehouseParam) -> checks.Events:
        with checks.plain_failures():
            db, first = database.connection, derived.inputs[0]
            basis = (
                builds.loaded(db)
                if first is silver.INFECTIONS
                else builds.built_from(db, first.name)
            )
            if isinstance(derived, NewestOnly):
                yield from _rebuild(db, derived, basis)
            else:
                yield from _renew_days(db, derived, basis)

    return cast(dg.AssetsDefinition, renewed)


def _rebuild(db: DuckDBPyConnection, derived: NewestOnly, basis: Snapshot) -> checks.Events:
    table, newest = derived.table, max(basis, default=None)
    rows = derived.as_of(db, newest) if newest else tables.arrow_schema(table.model).empty_table()
    frame = tables.to_frame(table.model, rows)
    findings = [checks.matches_schema(table.model, frame)]
    if derived.wrong_totals:
        findings.append(
            CARRIES_TOTALS.with_problems(
                *(derived.wrong_totals(db, newest, frame) if newest else [])
            )
        )

    write = Write(frame, partial(builds.note_build, table=table.name, upstream=basis))
    yield from checks.audited(
        write, findings, checks.preview(frame) | {"publication_date": str(newest)}
    )


def _renew_days(db: DuckDBPyConnection, derived: ByPublication, basis: Snapshot) -> checks.Events:
    table, staged = derived.table, f"new_{derived.table.key[1]}"
    changed = builds.changed_days(db, table.name, basis)
    days = derived.affected(list(basis), changed)
    db.execute(f"CREATE OR REPLACE TEMP TABLE {staged} AS FROM {table.name} LIMIT 0")
    findings, latest = (
        [MATCHES_SCHEMA.with_problems()],
        tables.arrow_schema(table.model).empty_table().to_pandas(),
    )
    for rows in derived.rows(db, list(basis), days) if days else ():
        frame = tables.to_frame(table.model, rows)
        findings, latest = (
            [checks.matches_schema(table.model, frame)],
            frame.tail(checks.PREVIEW_ROWS).copy(),
        )
        if findings[0].blocks:
            break
        tables.insert_frame(db, staged, frame)
    if derived.wrong_totals:
        findings.append(CARRIES_TOTALS.with_problems(*derived.wrong_totals(db, days, staged)))
    outdated = one_of("publication_date", {*changed, *days})

    def replace_days(db: DuckDBPyConnection) -> None:
        db.execute(f"DELETE FROM {table.name} WHERE {outdated}")
        db.execute(f"INSERT INTO {table.name} FROM {staged}; DROP TABLE temp.{staged}")
        builds.note_build(db, table.name, basis)

    count = (
        f"SELECT (SELECT count(*) FROM {staged}) + count(*) FROM {table.name} WHERE NOT {outdated}"
    )
    metadata = checks.preview(latest, first_row(db, count)[0]) | {"days_renewed": len(days)}
    yield from checks.audited(Write(change=replace_days), findings, metadata)


ASSETS = [
    infections_complete,
    tried_days,
    *map(_reference_asset, reference.FRAMES),
    *map(derived_asset, gold.DERIVED),
]
