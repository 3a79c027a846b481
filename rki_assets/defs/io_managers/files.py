"""The IO managers of raw, bronze and published/. Each moves an output from staging into place."""

from collections.abc import Callable
from datetime import date
from typing import Any

import dagster as dg

from rki_assets.checks import plain_failures
from rki_assets.infections.bronze import parquet
from rki_assets.infections.raw import fetch_log, fetching
from rki_assets.publishing import build
from rki_assets.series.bronze import parquet as series_parquet
from rki_assets.series.raw import fetching as series_fetching
from rki_assets.series.raw.shelf import Shelf
from rki_assets.storage.folder import DataFolder
from rki_assets.warehouse import catalog

_AS_FILES = "rki_assets/as_files"


def files_of(layer: str, name: str) -> dg.AssetIn:
    """An input that is the layer's files. Without this, an asset gets bronze as a DataFrame."""
    return dg.AssetIn([layer, name], metadata={_AS_FILES: True}, dagster_type=dg.Any)


def _file_io_manager(
    description: str,
    write: Callable[[DataFolder, Any], object],
    read: Callable[[DataFolder, dg.InputContext], object],
) -> dg.IOManagerDefinition:
    class FileIOManager(dg.IOManager):
        def __init__(self, resources: Any) -> None:
            self._warehouse, self._tables = resources.database, resources.io_manager

        def handle_output(self, context: dg.OutputContext, obj: object) -> None:
            """An output of None says that the kept files stand."""
            with plain_failures():
                if obj is not None:
                    write(self._warehouse.folder, obj)

        def load_input(self, context: dg.InputContext) -> object:
            folder, is_bronze = self._warehouse.folder, context.asset_key.path[0] == "bronze"
            with plain_failures():
                if context.definition_metadata.get(_AS_FILES) or not is_bronze:
                    return read(folder, context)
                catalog.renew_views(folder, self._warehouse.connection)
            return self._tables.load_input(context)

    return dg.IOManagerDefinition(
        lambda context: FileIOManager(context.resources),
        description=description,
        required_resource_keys={"database", "io_manager"},
    )


def _day(context: dg.InputContext) -> date:
    return date.fromisoformat(context.asset_partition_key)


FILE_IO_MANAGERS = {
    "raw_io_manager": _file_io_manager(
        "Keeps a day's download in raw/infections, and logs it.",
        fetching.keep,
        lambda folder, context: fetch_log.read(folder, _day(context)).latest,
    ),
    "bronze_io_manager": _file_io_manager(
        "Keeps a day's Parquet file in bronze/infections.",
        parquet.keep,
        lambda folder, context: parquet.read(folder.bronze_file(_day(context))),
    ),
    "raw_series_io_manager": _file_io_manager(
        "Keeps a series' downloads in raw/, and logs them.",
        series_fetching.keep,
        lambda folder, context: Shelf(folder, context.asset_key.path[1]),
    ),
    "bronze_series_io_manager": _file_io_manager(
        "Keeps a series' Parquet files and their manifest in bronze/.",
        series_parquet.keep,
        lambda folder, context: series_parquet.manifest(folder, context.asset_key.path[1]),
    ),
    "published_io_manager": _file_io_manager(
        "Swaps in published/ whole.", build.put_in_place, lambda folder, _: folder.published
    ),
}
