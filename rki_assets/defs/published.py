"""published/folder: what people open."""

import warnings

import dagster as dg
import pandas as pd

from rki_assets import checks
from rki_assets.checks import Claim
from rki_assets.days import day_ranges
from rki_assets.defs.resources import HeadStartParam, SettingsParam, WarehouseParam
from rki_assets.defs.series.deferred import raise_deferred
from rki_assets.infections import gold, silver
from rki_assets.publishing import build, state
from rki_assets.series import gold as series_gold
from rki_assets.series import warehouse as series
from rki_assets.settings import Settings
from rki_assets.storage.edition import standing_edition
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
LOSES_NO_DAY = Claim("loses_no_day", "Each day published before is still loaded, or was withdrawn.")


class PublishedIOManager(dg.IOManager):
    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder

    def handle_output(self, context: dg.OutputContext, obj: build.Staged) -> None:
        with checks.plain_failures():
            build.put_in_place(self._folder, obj)

    def load_input(self, context: dg.InputContext) -> object:
        return self._folder.published


@dg.io_manager(required_resource_keys={"settings"}, description="Swaps in published/ whole.")
def published_io_manager(context: dg.InitResourceContext) -> PublishedIOManager:
    return PublishedIOManager(context.resources.settings.folder)


@dg.asset(
    key=KEY,
    group_name="published",
    kinds={"duckdb", "parquet"},
    deps=[
        table.key for table in (silver.COMPLETE, *gold.TABLES, *series.TABLES, *series_gold.BUILT)
    ],
    io_manager_key="published_io_manager",
    dagster_type=dg.Any,
    # Last in its run, so that it takes in the tables that a user's assets share.
    op_tags={"dagster/priority": "-1"},
    check_specs=checks.check_specs(KEY, HOLDS_ONLY_CHECKED_DATA, LOSES_NO_DAY),
    metadata={checks.COLUMN_SCHEMA: checks.column_schema(_FILES)},
)
def published_folder(
    context: dg.AssetExecutionContext,
    settings: SettingsParam,
    database: WarehouseParam,
    head_start: HeadStartParam,
) -> checks.Events:
    """rki.duckdb, Parquet and CSV files, report.html, a changelog and a data package descriptor.

    The folder is swapped in whole, and the version before stays in `published.previous`.
    """
    with checks.plain_failures():
        folder, db = settings.folder, database.connection
        behind, lost = state.lagging_tables(db), build.lost_days(folder, db)
        findings = [
            HOLDS_ONLY_CHECKED_DATA.with_problems(
                f"{', '.join(behind)} lag behind silver. Materialize them first."
                if behind
                else None
            ),
            LOSES_NO_DAY.with_problems(
                f"{day_ranges(lost)} would be lost. Load those days again first." if lost else None,
                *(
                    f"Versions of {name} would be lost. Load them again first."
                    for name in series.shrunk(db, standing_edition(folder))
                ),
            ),
        ]
        if any(finding.blocks for finding in findings):
            yield from checks.audited(None, findings, {})
        staged = build.stage(folder, db, database.locked_staging(), head_start)
        root = staged.path or folder.published
        sizes = {str(file.relative_to(root)): file.stat().st_size for file in root.rglob("*.*")}
        listing = pd.DataFrame(sorted(sizes.items()), columns=[column.name for column in _FILES])
        metadata = checks.preview(listing) | {
            "version": staged.edition.version,
            "new_version": staged.is_new_version,
            "path": dg.MetadataValue.path(folder.published),
            "report": _report_link(settings),
        }
        yield from checks.audited(staged, findings, metadata)
        raise_deferred(context)


def with_report_link(defs: dg.Definitions, settings: Settings) -> dg.Definitions:
    # A key of its own, or the file address that a command-line run notes would hide it.
    link = {"open_report": _report_link(settings)}
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return defs.map_resolved_asset_specs(
            func=lambda spec: spec.merge_attributes(metadata=link), selection=[dg.AssetKey(KEY)]
        )


def _report_link(settings: Settings) -> dg.MetadataValue[str | None]:
    return dg.MetadataValue.url(settings.report_url or settings.folder.report.as_uri())
