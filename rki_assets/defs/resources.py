"""What every asset of a run shares: partitions, the data folder, staging and the warehouse."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

import dagster as dg

from rki_assets import settings
from rki_assets.days import BERLIN, FIRST_PUBLICATION
from rki_assets.infections import warehouse
from rki_assets.publishing.silver_file import SilverFile
from rki_assets.storage.database import Database
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.staging import staging_folder

# The offset makes today a partition, since RKI publishes in the morning.
publication_days = dg.DailyPartitionsDefinition(
    start_date=str(FIRST_PUBLICATION), timezone=BERLIN.key, end_offset=1
)

Folder = dg.ResourceParam[DataFolder]
Staging = dg.ResourceParam[Path]
SilverParquet = dg.ResourceParam[SilverFile]
Warehouse = dg.ResourceParam[Database]


def runs_too(context: dg.AssetExecutionContext, *key: str) -> bool:
    return dg.AssetKey(key) in context.job_def.asset_layer.executable_asset_keys


def day_of(context: dg.AssetExecutionContext | dg.InputContext) -> date:
    return date.fromisoformat(context.partition_key)


@dg.resource(description="The data folder, RKI_DATA_DIR.")
def folder() -> DataFolder:
    return DataFolder(settings.data_dir())


@dg.resource(required_resource_keys={"folder"}, description="Holds files until they pass.")
def staging(context: dg.InitResourceContext) -> Iterator[Path]:
    with staging_folder(context.resources.folder.root) as path:
        yield path


@dg.resource(
    required_resource_keys={"folder"},
    description="warehouse.duckdb. Its first use waits for the writer's lock.",
)
def database(context: dg.InitResourceContext) -> Iterator[Database]:
    with warehouse.database(context.resources.folder) as opened:
        yield opened


@dg.resource(required_resource_keys={"staging"}, description="Writes silver's Parquet file ahead.")
def silver_file(context: dg.InitResourceContext) -> Iterator[SilverFile]:
    with ThreadPoolExecutor(1) as background:
        yield SilverFile(context.resources.staging, background)
