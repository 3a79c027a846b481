"""Audit, then write: asset checks that run before the IO manager sees the data."""

import inspect
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import dagster as dg
import duckdb
import pandas as pd

from rki_assets.errors import PlainError
from rki_assets.storage import tables

COLUMN_SCHEMA = "dagster/column_schema"
ROW_COUNT = "dagster/row_count"
STATUS = "status"
"""The metadata in which a step says what became of its day."""
PREVIEW_ROWS = 5
_PREVIEW_WIDTH = 60

Events = Iterator[dg.Output[Any] | dg.AssetCheckResult]


@dataclass(frozen=True)
class Claim:
    """What an asset check asserts. A blocking claim that fails stops the write."""

    name: str
    description: str
    blocking: bool = True
    may_be_skipped: bool = False
    """Its step then stops by itself, as Dagster warns of a blocking check without a result."""

    def with_problems(self, *problems: str | None) -> "Finding":
        """The claim holds unless a problem, each a sentence, is given."""
        return Finding(self, tuple(filter(None, problems)))


@dataclass(frozen=True)
class Finding:
    claim: Claim
    problems: tuple[str, ...]
    waived: bool = False

    @property
    def blocks(self) -> bool:
        return bool(self.problems) and self.claim.blocking and not self.waived

    def result(self, asset: dg.AssetKey | None = None) -> dg.AssetCheckResult:
        severe = self.claim.blocking and not self.waived
        return dg.AssetCheckResult(
            asset_key=asset,
            check_name=self.claim.name,
            passed=not self.problems,
            severity=dg.AssetCheckSeverity.ERROR if severe else dg.AssetCheckSeverity.WARN,
            description=" ".join(self.problems) or self.claim.description,
        )


MATCHES_SCHEMA = Claim("matches_schema", "Every row meets the table's Pandera model.")


def matches_schema(model: tables.Model, frame: pd.DataFrame) -> Finding:
    return MATCHES_SCHEMA.with_problems(*(f"{found}." for found in tables.violations(model, frame)))


def check_specs(
    key: Sequence[str], *claims: Claim, partitions: dg.PartitionsDefinition | None = None
) -> list[dg.AssetCheckSpec]:
    # Checks for each partition are a preview feature of Dagster's.
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return [
            dg.AssetCheckSpec(
                claim.name,
                asset=key,
                description=claim.description,
                blocking=claim.blocking and not claim.may_be_skipped,
                partitions_def=partitions,
            )
            for claim in claims
        ]


def allow_skips(asset: dg.AssetsDefinition, *claims: Claim) -> None:
    """Lets the asset leave out those checks that may be skipped. Dagster then shows them so.

    Its public way to allow that, `can_subset`, would also offer to run a check without its asset.
    """
    for output, spec in asset.check_specs_by_output_name.items():
        if spec.name in {claim.name for claim in claims if claim.may_be_skipped}:
            asset.op.output_def_named(output)._is_required = False


def column_schema(table_columns: Sequence[tables.Column]) -> dg.TableSchema:
    return dg.TableSchema(
        [
            dg.TableColumn(name, sql_type, description, dg.TableColumnConstraints(nullable))
            for name, sql_type, nullable, description in table_columns
        ]
    )


def table_asset(key: Sequence[str], model: tables.Model, *claims: Claim) -> dict[str, Any]:
    """The arguments of `dagster.asset` that follow from a table's name, model and claims."""
    return {
        "key": list(key),
        "group_name": key[0],
        "description": inspect.getdoc(model),
        "kinds": {"duckdb"},
        "dagster_type": dg.Any,
        "metadata": {COLUMN_SCHEMA: column_schema(tables.columns(model))},
        "check_specs": check_specs(key, MATCHES_SCHEMA, *claims),
    }


def preview(frame: pd.DataFrame, row_count: int | None = None) -> dict[str, Any]:
    # `DataFrame.to_string` would take ten times as long, in every step of a run.
    columns = [[str(name), *map(_shown, cells)] for name, cells in frame[:PREVIEW_ROWS].items()]
    aligned = ([cell.rjust(max(map(len, column))) for cell in column] for column in columns)
    count = len(frame) if row_count is None else row_count
    return {ROW_COUNT: count, "preview": as_code(map(" ".join, zip(*aligned, strict=True)))}


def _shown(value: object) -> str:
    if pd.isna(value) is True:
        return ""
    text = " ".join(str(round(value, 6) if isinstance(value, float) else value).splitlines())
    return text if len(text) <= _PREVIEW_WIDTH else f"{text[: _PREVIEW_WIDTH - 3]}..."


def as_code(lines: Iterable[str]) -> dg.MarkdownMetadataValue:
    """A code block, so that nothing in a user's file is read as Markdown."""
    return dg.MetadataValue.md("\n".join(f"    {line}" for line in lines))


def audited(value: object, findings: Sequence[Finding], metadata: Mapping[str, Any]) -> Events:
    """Hands `value` to the IO manager only if no finding blocks it."""
    blocking = [problem for found in findings if found.blocks for problem in found.problems]
    if not blocking:
        yield dg.Output(value, metadata=metadata)
    yield from (found.result() for found in findings)
    if blocking:
        raise dg.Failure(f"Nothing was written. {' '.join(blocking)}", allow_retries=False)


def audited_table(model: tables.Model, frame: pd.DataFrame, *findings: Finding) -> Events:
    """Replaces the asset's table with the frame, if it meets the model and the other claims."""
    return audited(frame, [matches_schema(model, frame), *findings], preview(frame))


@contextmanager
def plain_failures() -> Iterator[None]:
    """Fails the step with the cause alone, where the cause is not a bug of ours."""
    try:
        yield
    except PlainError as error:
        raise dg.Failure(str(error), allow_retries=False) from None
    except (
        OSError,
        duckdb.IOException,
        duckdb.TransactionException,
        duckdb.FatalException,
    ) as error:
        raise dg.Failure(f"Reading or writing failed, and nothing is lost: {error}") from None


def refusal(context: dg.AssetExecutionContext, reason: str, **metadata: str) -> dg.Failure:
    """Fails a step that refuses a file. Only raw's step asks the source, and it has not failed."""
    # The command line's runs belong to no code location.
    if context.run.remote_job_origin:
        reason += (
            ' Once the source is repaired, press "Re-execute all" or launch a new run: '
            "a re-execution of only what failed reads the kept copy again."
        )
    return dg.Failure(reason, metadata, allow_retries=False)


def failure_reason(failure: dg.DagsterEvent) -> str:
    """Our own sentence if there is one, else the innermost error, and never a stack trace."""
    explained = getattr(failure.event_specific_data, "user_failure_data", None)
    if explained and explained.description:
        return str(explained.description)
    error = getattr(failure.event_specific_data, "error", None)
    while error and error.cause:
        error = error.cause
    text = str(error.message if error else failure.message).strip()
    return text.removeprefix(f"{dg.Failure.__module__}.Failure: ")


def failure_message(result: dg.ExecuteInProcessResult) -> str:
    """The reason of the first thing that failed in a run."""
    for event in result.all_events:
        if getattr(event.event_specific_data, "error", None):
            return failure_reason(event)
    return "The run failed."
