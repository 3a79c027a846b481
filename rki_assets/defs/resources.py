"""What every asset of a run shares: the settings, staging and the warehouse."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dagster as dg

from rki_assets.defs.dead_runs import run_lock
from rki_assets.defs.io_managers.files import FILE_IO_MANAGERS
from rki_assets.defs.io_managers.warehouse import warehouse_io_manager
from rki_assets.infections.raw.official import OfficialTotals
from rki_assets.series import Series
from rki_assets.series.raw.origins import ChosenOrigin
from rki_assets.settings import Settings
from rki_assets.storage.staging import staging_folder
from rki_assets.warehouse import recovery
from rki_assets.warehouse.opening import Warehouse

SettingsParam = dg.ResourceParam[Settings]
StagingParam = dg.ResourceParam[Path]
WarehouseParam = dg.ResourceParam[Warehouse]
TotalsParam = dg.ResourceParam[OfficialTotals]
SeriesParam = dg.ResourceParam[list[Series]]
OriginParam = dg.ResourceParam[ChosenOrigin]


def step_config(context: dg.AssetExecutionContext, step: str) -> Any:
    """A source's options are given to one of its three steps, and the others read them there."""
    ops: Any = context.run.run_config.get("ops") or {}
    return (ops.get(step) or {}).get("config") or {}


@dg.resource(description="From the environment, unless whoever launches the run passes them.")
def settings() -> Settings:
    return Settings.from_environment()


@dg.resource(required_resource_keys={"settings"}, description="RKI's official totals.")
def totals(context: dg.InitResourceContext) -> OfficialTotals:
    return OfficialTotals(context.resources.settings.totals_location)


@dg.resource(required_resource_keys={"settings"}, description="Where the series come from.")
def series_origin(context: dg.InitResourceContext) -> ChosenOrigin:
    return ChosenOrigin(context.resources.settings)


@dg.resource(required_resource_keys={"settings"}, description="Holds files until they pass.")
def staging(context: dg.InitResourceContext) -> Iterator[Path]:
    with staging_folder(context.resources.settings.folder.root) as path:
        yield path


@dg.resource(
    required_resource_keys={"settings", "run_lock"},
    description="warehouse.duckdb. Its first use waits for the writer's lock.",
)
def database(context: dg.InitResourceContext) -> Iterator[Warehouse]:
    ours, forwarder = logging.getLogger("rki_assets"), _IntoTheRun(context)
    ours.addHandler(forwarder)
    try:
        with Warehouse(context.resources.settings.folder) as warehouse:
            yield warehouse
    finally:
        ours.removeHandler(forwarder)
    failure = dg.DagsterEventType.STEP_FAILURE
    if context.instance and context.run and context.instance.all_logs(context.run.run_id, failure):
        # The cause may be a block that has rotted, which changes neither size nor time.
        recovery.distrust(warehouse.folder)


class _IntoTheRun(logging.Handler):
    """Puts what a run waits for, restores or upgrades into its log."""

    def __init__(self, context: dg.InitResourceContext) -> None:
        super().__init__(logging.WARNING)
        self._log = context.log

    def emit(self, record: logging.LogRecord) -> None:
        if self._log:
            self._log.warning(record.getMessage())


RESOURCES = {
    "settings": settings,
    "totals": totals,
    "series_origin": series_origin,
    "run_lock": run_lock,
    "staging": staging,
    "database": database,
    "io_manager": warehouse_io_manager,
    **FILE_IO_MANAGERS,
}
