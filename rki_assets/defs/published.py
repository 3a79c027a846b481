"""published/folder: what people open."""

import dagster as dg
import pandas as pd

from rki_assets import checks, settings
from rki_assets.checks import Claim
from rki_assets.defs import silver
from rki_assets.defs.resources import Folder, SilverParquet, Warehouse
from rki_assets.infections import builds
from rki_assets.infections.gold_schemas import GOLD, REFERENCE_TABLES
from rki_assets.publishing import build
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.tables import Column

KEY = ["published", "folder"]
_FILES = [
    Column("file", "VARCHAR", False, "Its path in the folder."),
    Column("bytes", "BIGINT", False, "Its size."),
]

# A table is written only once its blocking checks have passed. So if each holds every loaded
# publication, all have passed, whichever runs wrote them.
HOLDS_ONLY_CHECKED_DATA = Claim(
    "holds_only_checked_data", "Every table was built, and so audited, from all that is loaded."
)


class PublishedIOManager(dg.IOManager):
    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder

    def handle_output(self, context: dg.OutputContext, obj: build.Staged) -> None:
        with checks.plain_failures():
            build.put_in_place(self._folder, obj)

    def load_input(self, context: dg.InputContext) -> object:
        return self._folder.published


@dg.io_manager(required_resource_keys={"folder"}, description="Swaps in published/ whole.")
def published_io_manager(context: dg.InitResourceContext) -> PublishedIOManager:
    return PublishedIOManager(context.resources.folder)


def _report_link(folder: DataFolder) -> dg.MetadataValue[str | None]:
    return dg.MetadataValue.url(settings.report_url() or folder.report.as_uri())


@dg.asset(
    key=KEY,
    group_name="published",
    kinds={"duckdb", "parquet"},
    deps=[silver.infections_complete, *(table.split(".") for table in GOLD)],
    io_manager_key="published_io_manager",
    dagster_type=dg.Any,
    check_specs=checks.check_specs(KEY, HOLDS_ONLY_CHECKED_DATA),
    metadata={
        checks.COLUMN_SCHEMA: checks.column_schema(_FILES),
        # A key of its own, or the file address that a command-line run notes would hide it.
        "open_report": _report_link(DataFolder(settings.data_dir())),
    },
)
def published_folder(
    folder: Folder, database: Warehouse, silver_file: SilverParquet
) -> checks.Events:
    """rki.duckdb, Parquet and CSV files, report.html, a changelog and a data package descriptor.

    The folder is swapped in whole, and the version before stays in `published.previous`.
    """
    with checks.plain_failures():
        behind = builds.outdated(database.connection, sorted(GOLD.keys() - REFERENCE_TABLES.keys()))
        finding = HOLDS_ONLY_CHECKED_DATA.with_problems(
            f"{', '.join(behind)} lag behind silver. Materialize them first." if behind else None
        )
        if finding.blocks:
            yield from checks.audited(None, [finding], {})
        staged = build.stage(folder, database, silver_file)
        root = staged.path or folder.published
        sizes = {str(file.relative_to(root)): file.stat().st_size for file in root.rglob("*.*")}
        listing = pd.DataFrame(sorted(sizes.items()), columns=[column.name for column in _FILES])
        metadata = checks.preview(listing) | {
            "version": staged.edition.version,
            "new_version": staged.is_new_version,
            "path": dg.MetadataValue.path(folder.published),
            "report": _report_link(folder),
        }
        yield from checks.audited(staged, [finding], metadata)
