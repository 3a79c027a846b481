"""published/folder: what people open."""

import warnings

import dagster as dg
import pandas as pd

from rki_assets import checks
from rki_assets.checks import Claim
from rki_assets.days import day_ranges
from rki_assets.defs.resources import SettingsParam, WarehouseParam
from rki_assets.publishing import build
from rki_assets.series.silver import shared_tables as series
from rki_assets.settings import Settings
from rki_assets.storage.edition import standing_edition
from rki_assets.storage.tables import Column
from rki_assets.warehouse import catalog
from rki_assets.warehouse.freshness import stale_tables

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


@dg.asset(
    key=KEY,
    group_name="published",
    kinds={"duckdb", "parquet"},
    deps=[table.key for table in catalog.TABLES],
    io_manager_key="published_io_manager",
    dagster_type=dg.Any,
    # Last in its run, so that it takes in the tables that a user's assets share.
    op_tags={"dagster/priority": "-1"},
    check_specs=checks.check_specs(KEY, HOLDS_ONLY_CHECKED_DATA, LOSES_NO_DAY),
    metadata={checks.COLUMN_SCHEMA: checks.column_schema(_FILES)},
)
def published_folder(settings: SettingsParam, database: WarehouseParam) -> checks.Events:
    """What people open: report.html, rki.duckdb, and the tables as Parquet and CSV files.

    It is made from silver and gold once all of them are up to date. The jobs `daily` and `refresh`
    end with it, and the sensor `unfinished_work` starts `refresh` after any other load, so you
    need not. The folder is swapped in whole, and the version before stays in `published.previous`.
    """
    with checks.plain_failures():
        folder, db = settings.folder, database.connection
        behind, lost = stale_tables(folder, db, database.found_fresh), build.lost_days(folder, db)
        findings = [
            HOLDS_ONLY_CHECKED_DATA.with_problems(
                f"Stale: {', '.join(behind)}. Materialize those first." if behind else None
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
        staged = build.stage(folder, db, database.locked_staging())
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


def with_report_link(defs: dg.Definitions, settings: Settings) -> dg.Definitions:
    # A key of its own, or the file address that a command-line run notes would hide it.
    link = {"open_report": _report_link(settings)}
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return defs.map_resolved_asset_specs(
            func=lambda spec: spec.merge_attributes(metadata=link), selection=[dg.AssetKey(KEY)]
        )


def _report_link(settings: Settings) -> dg.MetadataValue[str | None]:
    return dg.MetadataValue.url(settings.report_url or settings.folder.report.as_uri())
