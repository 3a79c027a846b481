"""bronze/infections: a day's file as Parquet, if it passes its checks."""

from collections.abc import Iterator
from datetime import date
from typing import Any

import dagster as dg
import pyarrow as pa

from rki_assets import checks
from rki_assets.checks import MATCHES_SCHEMA, STATUS, Claim, Finding
from rki_assets.days import DAY
from rki_assets.defs.infections.common import (
    ON_PARSE_QUEUE,
    LoadingConfig,
    layer_asset,
    note_failure,
)
from rki_assets.defs.io_managers.files import files_of
from rki_assets.defs.resources import SettingsParam, StagingParam, TotalsParam, WarehouseParam
from rki_assets.errors import BadFileError
from rki_assets.infections import ledger
from rki_assets.infections.bronze import judging, parquet, plausibility
from rki_assets.infections.bronze.file_stats import FileStats
from rki_assets.infections.bronze.parquet import BronzeFile, Footer
from rki_assets.infections.bronze.verdicts import AGREES, FOLLOWS, Problems
from rki_assets.infections.ledger import Ledger, Rejection
from rki_assets.infections.raw import fetch_log
from rki_assets.infections.raw.fetch_log import RawFile
from rki_assets.infections.schemas import Bronze
from rki_assets.storage import tables
from rki_assets.storage.folder import DataFolder
from rki_assets.warehouse.opening import Warehouse

ON_ITS_OWN = [
    Claim("covers_all_counties", "All 411 counties have rows."),
    Claim("flags_match_signs", "Counts are negative just where their flag is -1, and few are."),
    Claim("is_of_its_day", "Datenstand and reporting dates fit the publication day."),
]
FOLLOWS_NEIGHBOURS = Claim(
    FOLLOWS, "It fits the nearest loaded days, nationally and by county.", may_be_skipped=True
)
AGREES_WITH_RKI = Claim(
    AGREES, "Cases and deaths equal RKI's official totals.", may_be_skipped=True
)
HAS_NO_ODDITIES = Claim(
    "has_no_oddities", "No unknown county, odd date, falling total or mismatch.", blocking=False
)
_CLAIMS = [MATCHES_SCHEMA, *ON_ITS_OWN, FOLLOWS_NEIGHBOURS, AGREES_WITH_RKI, HAS_NO_ODDITIES]


@dg.asset(
    **layer_asset("bronze", "parquet", tables.columns(Bronze), *_CLAIMS),
    ins={"raw": files_of("raw", "infections")},
    io_manager_key="bronze_io_manager",
    hooks={note_failure},
    op_tags=ON_PARSE_QUEUE,
)
def bronze_infections(
    context: dg.AssetExecutionContext,
    config: LoadingConfig,
    raw: RawFile | None,
    settings: SettingsParam,
    staging: StagingParam,
    database: WarehouseParam,
    totals: TotalsParam,
) -> checks.Events:
    """One day's rows, typed and under RKI's German names. A file that fails a check is refused.

    It is compared with the loaded days around it, and with RKI's official totals.
    """
    day, folder = date.fromisoformat(context.partition_key), settings.folder
    with checks.plain_failures():
        try:
            file = None if config.force else _as_loaded(database, day, raw)
            file = file or parquet.from_kept_files(
                folder, day, raw.sha256 if raw else None, staging
            )
        except BadFileError as error:
            assert raw
            yield MATCHES_SCHEMA.with_problems(str(error)).result()
            with database.transaction() as db:
                refused = Rejection(status="refused", sha256=raw.sha256, reason=str(error))
                judging.reject(db, day, refused)
            raise refusal(context, folder, day, str(error)) from None

        # Asked before the writer's lock is taken, as it can be a download.
        official, stats = totals.by_day, file.footer.stats
        with database.transaction() as db:
            judging.take_totals(db, official)
            known = ledger.read(db)
            verdict = judging.judge(db, file.footer, config.accept_implausible)
        passes = verdict.belongs or config.accept_implausible
        if passes:
            skipped = dict(_not_compared(known, stats, verdict.problems))
            metadata = described(stats, parquet.first_rows(file.path, checks.PREVIEW_ROWS))
            yield dg.Output(file, metadata=metadata | skipped)
        yield from (found.result() for found in _findings(known, stats, verdict.problems, passes))
        if not passes:
            # Forcing in a file that lacks counties is never the way.
            may_be_right = "covers_all_counties" not in verdict.problems
            raise refusal(
                context, folder, day, verdict.reason, may_be_right, known.was_loaded(stats)
            )


checks.allow_skips(bronze_infections, *_CLAIMS)


def _as_loaded(database: Warehouse, day: date, raw: RawFile | None) -> BronzeFile | None:
    """The loaded version, unless raw has a later one. The ledger says all that its checks need."""
    with database:
        load = ledger.read(database.connection).loads.get(day)
    if load and (raw is None or raw.sha256 == load.stats.sha256):
        return BronzeFile(database.folder.bronze_file(day), Footer(stats=load.stats))
    return None


def described(stats: FileStats, first_rows: pa.Table) -> dict[str, Any]:
    figures = stats.figures.model_dump(exclude={"row_count", "fingerprint"})
    return figures | checks.preview(first_rows.to_pandas(), stats.figures.row_count)


def refusal(
    context: dg.AssetExecutionContext,
    folder: DataFolder,
    day: date,
    reason: str,
    may_be_right: bool = False,
    was_loaded: bool = False,
) -> dg.Failure:
    """The reason, with where the file came from and what to do next."""
    status, heading = "refused", f"Refused {day}, so no figure has changed."
    if was_loaded:
        status, heading = "withdrawn", f"Withdrew {day}, on new evidence."
    said = [heading, reason]
    if (file := fetch_log.read(folder, day).latest) and file.is_kept(folder):
        said.append(f"It came from {file.origin} and is kept as {file.path(folder)}.")
    said.append("Load the day again once the source has a good file.")
    if may_be_right:
        said.append(
            "If this one is right, pass --accept-implausible (in the UI: accept_implausible)."
        )
    return checks.refusal(context, " ".join(said), **{STATUS: status})


def _findings(
    known: Ledger, stats: FileStats, problems: Problems, passes: bool
) -> Iterator[Finding]:
    """The problems of a file that passes all the same are warnings."""
    yield MATCHES_SCHEMA.with_problems()
    for claim in ON_ITS_OWN:
        yield Finding(claim, tuple(problems.get(claim.name, [])), waived=passes)
    if FOLLOWS in problems:
        yield Finding(FOLLOWS_NEIGHBOURS, tuple(problems[FOLLOWS]), waived=passes)
    if official := known.official_for(stats):
        differences = tuple(plausibility.different_from(official, stats.figures))
        yield Finding(AGREES_WITH_RKI, differences, waived=passes or not problems[AGREES])
    oddities, before = list(stats.warnings), known.loads.get(stats.day - DAY)
    if before and not before.overridden:
        oddities += plausibility.oddities_since(before.stats.figures.totals, stats.figures)
    yield HAS_NO_ODDITIES.with_problems(*oddities)


def _not_compared(known: Ledger, stats: FileStats, problems: Problems) -> Iterator[tuple[str, str]]:
    """The checks that are skipped, each with its reason."""
    if FOLLOWS not in problems:
        why = "it is implausible on its own" if any(problems.values()) else "no other day is loaded"
        yield FOLLOWS, f"Not compared, as {why}."
    if not known.official_for(stats):
        why = "the file is simulated" if stats.simulated else "RKI's totals are not at hand"
        yield AGREES, f"Not compared, as {why}."
