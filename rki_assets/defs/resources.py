"""What every asset of a run shares: the settings, staging and the warehouse."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import dagster as dg

from rki_assets.series.origins import ChosenOrigin
from rki_assets.settings import Settings
from rki_assets.storage.io_managers import duckdb_io_manager
from rki_assets.storage.staging import staging_folder
from rki_assets.warehouse import recovery
from rki_assets.warehouse.opening import Warehouse

SettingsParam = dg.ResourceParam[Settings]
StagingParam = dg.ResourceParam[Path]
WarehouseParam = dg.ResourceParam[Warehouse]
Listener = Callable[[Any], None]
HeadStartParam = dg.ResourceParam[dict[object, Any]]
ListenerParam = dg.ResourceParam[Listener]
OriginParam = dg.ResourceParam[ChosenOrigin]


@dg.resource(description="From the environment, unless whoever launches the run passes them.")
def settings() -> Settings:
    return Settings.from_environment()


@dg.resource(description="Hears each outcome as it comes. The command line shows progress so.")
def listener() -> Listener:
    return lambda _: None


@dg.resource(required_resource_keys={"settings"}, description="Where the series come from.")
def series_origin(context: dg.InitResourceContext) -> ChosenOrigin:
    return ChosenOrigin(context.resources.settings)


@dg.resource(description="Work that whoever launches the run has begun, for a step to take over.")
def head_start() -> dict[object, Any]:
    return {}


@dg.resource(required_resource_keys={"settings"}, description="Holds files until they pass.")
def staging(context: dg.InitResourceContext) -> Iterator[Path]:
    with staging_folder(context.resources.settings.folder.root) as path:
        yield path


@dg.resource(
    required_resource_keys={"settings"},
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
    """What a run waits for, restores or upgrades belongs in its log."""

    def __init__(self, context: dg.InitResourceContext) -> None:
        super().__init__(logging.WARNING)
        self._log = context.log

    def emit(self, record: logging.LogRecord) -> None:
        if self._log:
            self._log.warning(record.getMessage())


RESOURCES = {
    "settings": settings,
    "listener": listener,
    "series_origin": series_origin,
    "head_start": head_start,
    "staging": staging,
    "database": database,
    "io_manager": duckdb_io_manager,
}
