"""silver/infections: a day's cleaned rows, which the IO manager merges into history."""

from datetime import date

import dagster as dg
from duckdb import DuckDBPyConnection

from rki_assets import checks
from rki_assets.checks import MATCHES_SCHEMA, STATUS, Claim, Finding
from rki_assets.defs.infections.bronze import described, refusal
from rki_assets.defs.infections.common import layer_asset, loading_config, note_failure
from rki_assets.defs.io_managers.files import files_of
from rki_assets.defs.resources import SettingsParam, StagingParam, WarehouseParam
from rki_assets.errors import PlainError
from rki_assets.infections import ledger
from rki_assets.infections.bronze import judging, parquet
from rki_assets.infections.bronze.file_stats import FileStats
from rki_assets.infections.bronze.parquet import BronzeFile
from rki_assets.infections.raw.source import Source
from rki_assets.infections.schemas import Silver
from rki_assets.infections.silver import cleaning, history, merging
from rki_assets.infections.silver.merging import Merge, NewDay
from rki_assets.infections.silver.prune import prune
from rki_assets.storage import tables

CARRIES_ROWS = Claim(
    "carries_rows_and_totals", "Rows, cases, deaths and recoveries are those of bronze."
)


@dg.asset(
    **layer_asset(
        "silver",
        "duckdb",
        tables.columns(Silver),
        MATCHES_SCHEMA,
        CARRIES_ROWS,
    ),
    ins={"bronze": files_of("bronze", "infections")},
    hooks={note_failure},
)
def silver_infections(
    context: dg.AssetExecutionContext,
    bronze: BronzeFile | None,
    settings: SettingsParam,
    staging: StagingParam,
    database: WarehouseParam,
) -> checks.Events:
    """One day's case groups under English names. History stores only what each day changed.

    `silver.infections` is the newest publication, and `silver.infections_as_of(day)` any other.
    A total is the sum where the measure's own flag is 0 or 1. Identical rows occur, and all count.
    """
    day, config = date.fromisoformat(context.partition_key), loading_config(context)
    with checks.plain_failures():
        db = database.connection
        known = ledger.read(db)
        if bronze is None and day not in known.loads:
            raise PlainError(f"Bronze has no whole file of {day}. Materialize it first.")
        stats = bronze.footer.stats if bronze else known.loads[day].stats
        # Other days or totals may have come since bronze judged this one.
        judged = judging.verdicts(db, known, bronze.footer if bronze else None)
        belongs = judged[stats.key].belongs
        if bronze and not (belongs or known.is_loaded(stats)):
            with database.transaction():
                judging.judge(db, bronze.footer, accept=False)
            bronze.path.unlink()
            raise refusal(context, settings.folder, day, judged[stats.key].reason)

        new, metadata = None, {STATUS: "withdrawn", checks.ROW_COUNT: 0}
        if belongs:
            first = parquet.first_rows(settings.folder.bronze_file(day), checks.PREVIEW_ROWS)
            metadata = described(stats, cleaning.clean(first)) | {STATUS: "loaded"}
        if bronze and belongs:
            new = NewDay(
                bronze.footer, history.clean_day(db, bronze, known.loads, staging / "rows")
            )
        misfits = judging.misfits(known, judged)
        withdrawn = [other for other in misfits if not (new and other.day == day)]
        findings = _audit(db, stats, new)
        yield from checks.audited(Merge(new, withdrawn, config.force), findings, metadata)
        if config.prune_keep is not None:
            list(prune(settings.folder, database, config.prune_keep, Source(settings.source)))


def _audit(db: DuckDBPyConnection, stats: FileStats, new: NewDay | None) -> list[Finding]:
    """Of the rows that the day is about to gain, and of all that it will then have."""
    frames = (tables.to_frame(Silver, rows) for rows in (new.rows.rows() if new else ()))
    found = (checks.matches_schema(Silver, frame) for frame in frames)
    return [
        next((one for one in found if one.problems), MATCHES_SCHEMA.with_problems()),
        CARRIES_ROWS.with_problems(merging.wrong_figures(db, stats, new.rows if new else None)),
    ]
