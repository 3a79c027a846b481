"""raw/infections: the bytes as served."""

from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import dagster as dg
import pandas as pd

from rki_assets import checks, settings
from rki_assets.defs.attempts import noting_failure
from rki_assets.defs.resources import Folder, Staging, Warehouse, day_of, publication_days
from rki_assets.errors import BadFileError, PlainError
from rki_assets.infections import raw
from rki_assets.infections.records import RawFile
from rki_assets.infections.schemas import Bronze
from rki_assets.infections.source import Source
from rki_assets.sources.download import NotPublishedError
from rki_assets.storage import tables
from rki_assets.storage.folder import DataFolder
from rki_assets.tabular import DelimitedFile

KEY = dg.AssetKey(["raw", "infections"])
PARSE_QUEUE = {"dagster-celery/queue": "parse"}
MAY_BE_MISSING_TAG = "rki/may_be_missing"
BACKFILL_TAG = "dagster/backfill"
_COLUMNS = [column._replace(sql_type="text") for column in tables.columns(Bronze)]


class RawIOManager(dg.IOManager):
    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder

    def handle_output(self, context: dg.OutputContext, obj: raw.Fetched) -> None:
        with checks.plain_failures():
            path = raw.keep(self._folder, obj)
        context.add_output_metadata({"path": dg.MetadataValue.path(path)})

    def load_input(self, context: dg.InputContext) -> RawFile:
        with checks.plain_failures():
            return raw.latest(self._folder, day_of(context))


@dg.io_manager(required_resource_keys={"folder"}, description="Keeps raw files and their records.")
def raw_io_manager(context: dg.InitResourceContext) -> RawIOManager:
    return RawIOManager(context.resources.folder)


@dg.asset(
    key=KEY,
    group_name="raw",
    kinds={"csv"},
    partitions_def=publication_days,
    io_manager_key="raw_io_manager",
    dagster_type=dg.Any,
    output_required=False,
    op_tags=PARSE_QUEUE,
    metadata={checks.COLUMN_SCHEMA: checks.column_schema(_COLUMNS)},
)
def raw_infections(
    context: dg.AssetExecutionContext, folder: Folder, staging: Staging, database: Warehouse
) -> checks.Events:
    """One day's publication, byte for byte, with its sha256, size, origin and licence."""
    day, source, tags = day_of(context), Source(settings.source()), context.run.tags
    with checks.plain_failures():
        if source.is_single_file and BACKFILL_TAG in tags:
            raise PlainError(f"{source} is a single file, and so cannot serve a backfill.")
        try:
            with noting_failure(folder, database, day):
                fetched = raw.fetch(source, day, staging)
        except NotPublishedError as error:
            if not tags.keys() & {MAY_BE_MISSING_TAG, BACKFILL_TAG}:
                raise PlainError(f"{error} Looked in {source}.") from None
            context.log.warning(f"{error} Looked in {source}.")
            return
    provenance = fetched.file.model_dump(
        include={"sha256", "size", "origin", "licence", "simulated"}
    )
    yield dg.Output(fetched, metadata=provenance | _preview(fetched.staged))


def _preview(path: Path) -> dict[str, Any]:
    # Bronze refuses a bad file, once it is kept. It also counts the rows, as it unpacks them all.
    with suppress(BadFileError):
        file = DelimitedFile(path, [column.name for column in _COLUMNS])
        positions, width = file.header.positions, len(file.header.names)
        first = [row.cells for row in islice(file.rows(), checks.PREVIEW_ROWS)]
        whole = [cells for cells in first if len(cells) == width]
        frame = pd.DataFrame({name: [row[at] for row in whole] for name, at in positions.items()})
        return {"preview": checks.preview(frame)["preview"]}
    return {}
