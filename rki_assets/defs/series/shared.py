"""The tables that all series share, and COVID-19 from the case history as one more among them."""

import inspect
from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg

from rki_assets import checks
from rki_assets.checks import MATCHES_SCHEMA
from rki_assets.defs.resources import WarehouseParam
from rki_assets.defs.series.layers import SILVER
from rki_assets.infections import ledger
from rki_assets.infections.gold import reference, revisions
from rki_assets.series import covid, warehouse
from rki_assets.series.declaration import Series
from rki_assets.storage import builds, tables
from rki_assets.storage.sql import first_row

KEYS = [table.key for table in warehouse.TABLES]
# Each row was audited when it was stored. A sample tests what is read back.
_SAMPLE_ROWS = 20_000


def shared_tables(known: Sequence[Series]) -> dg.AssetsDefinition:
    sources = [[SILVER, series.name] for series in known]
    sources += [revisions.TABLE.key, reference.POPULATION.key]

    @dg.multi_asset(
        name="silver__indicators",
        specs=[
            dg.AssetSpec(
                table.key,
                deps=sources if table is warehouse.HISTORY else [warehouse.HISTORY.key],
                description=inspect.getdoc(table.model),
                group_name=table.key[0],
                kinds={"duckdb"},
                metadata={checks.COLUMN_SCHEMA: checks.column_schema(tables.columns(table.model))},
                skippable=True,
            )
            for table in warehouse.TABLES
        ],
        check_specs=[spec for key in KEYS for spec in checks.check_specs(key, MATCHES_SCHEMA)],
        can_subset=True,
    )
    def shared(context: dg.AssetExecutionContext, database: WarehouseParam) -> Iterator[Any]:
        with checks.plain_failures():
            with database.transaction() as db:
                basis = builds.built_from(db, revisions.TABLE.name)
                if covid.changed_days(db, basis):
                    loads = ledger.read(db).loads.values()
                    covid.derive(db, basis, any(load.receipt.simulated for load in loads))
            for table in warehouse.TABLES:
                key = dg.AssetKey(table.key)
                sample = db.sql(f"FROM {table.name} LIMIT {_SAMPLE_ROWS}").to_arrow_table()
                frame = tables.to_frame(table.model, sample)
                if key in context.selected_asset_keys:
                    count = first_row(db, f"SELECT count(*) FROM {table.name}")[0]
                    yield dg.MaterializeResult(asset_key=key, metadata=checks.preview(frame, count))
                if dg.AssetCheckKey(key, MATCHES_SCHEMA.name) in context.selected_asset_check_keys:
                    yield checks.matches_schema(table.model, frame).result(key)

    return shared
