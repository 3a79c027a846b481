"""What the case file's raw, bronze and silver assets share: partitions, run config and a hook."""

from datetime import date
from typing import Any

import dagster as dg
import duckdb
from pydantic import Field

from rki_assets import checks
from rki_assets.checks import STATUS, Claim
from rki_assets.days import BERLIN, FIRST_PUBLICATION
from rki_assets.defs.resources import step_config
from rki_assets.infections import ledger
from rki_assets.infections.bronze import judging
from rki_assets.infections.ledger import Rejection
from rki_assets.infections.raw import fetch_log
from rki_assets.reasons import Reason
from rki_assets.storage.database import INTERRUPTED
from rki_assets.storage.staging import BusyError
from rki_assets.storage.tables import Column

# The offset makes today a partition, since RKI publishes in the morning.
publication_days = dg.DailyPartitionsDefinition(
    start_date=str(FIRST_PUBLICATION), timezone=BERLIN.key, end_offset=1
)
ON_PARSE_QUEUE = {"dagster-celery/queue": "parse"}


class LoadingConfig(dg.Config):
    """It is given to the step `bronze__infections`, and holds for all three layers."""

    accept_implausible: bool = Field(
        default=False, description="Load an implausible publication anyway, and record that."
    )
    force: bool = Field(
        default=True, description="Fetch and load a loaded day again, and rebuild gold from it."
    )
    prune_keep: int | None = Field(
        default=None, description="Prune as it goes, keeping the files of the newest N days."
    )


def loading_config(context: dg.AssetExecutionContext) -> LoadingConfig:
    return LoadingConfig(**step_config(context, "bronze__infections"))


def layer_asset(layer: str, kind: str, columns: list[Column], *claims: Claim) -> dict[str, Any]:
    """The arguments of `dagster.asset` that the three layers have in common."""
    key = [layer, "infections"]
    return {
        "key": key,
        "group_name": layer,
        "kinds": {kind},
        "dagster_type": dg.Any,
        "partitions_def": publication_days,
        "check_specs": checks.check_specs(key, *claims, partitions=publication_days),
        "metadata": {
            checks.COLUMN_SCHEMA: checks.column_schema(columns),
            "partition_expr": "publication_date",
        },
    }


@dg.failure_hook(required_resource_keys={"database"})
def note_failure(context: dg.HookContext) -> None:
    """Enters a day whose step broke off in the ledger, so that it is not tried for ever."""
    error, run = context.op_exception, context.instance.get_run_by_id(context.run_id)
    if isinstance(error, dg.Failure) and STATUS in error.metadata:
        return
    cause = error.__context__ if isinstance(error, dg.Failure) else error
    if run is None or isinstance(cause, BusyError) or INTERRUPTED in str(cause):
        return
    day, database = date.fromisoformat(run.tags["dagster/partition"]), context.resources.database
    # After some errors DuckDB refuses all work until the file is opened again.
    database.close()
    with database.transaction() as db:
        if file := fetch_log.read(database.folder, day).latest or ledger.read(db).rejections.get(
            day
        ):
            said = str(error) if cause is not error else f"{type(error).__name__}: {error}"
            detail, reason = said.strip().splitlines()[0], _for_the_public(cause)
            failure = Rejection(status="failed", sha256=file.sha256, reason=reason, detail=detail)
            judging.reject(db, day, failure)


def _for_the_public(error: BaseException | None) -> str:
    """The error's own words can name a path."""
    if isinstance(error, MemoryError | duckdb.OutOfMemoryException):
        return Reason.OUT_OF_MEMORY()
    if isinstance(error, OSError | duckdb.IOException | duckdb.TransactionException):
        return Reason.READING_OR_WRITING_FAILED()
    return Reason.NOT_LOADED()
