"""Audits for tables that carry an input's own columns, and for several tables of one step."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import dagster as dg
import pandas as pd

from rki_assets import checks
from rki_assets.checks import Claim, Events, Finding
from rki_assets.storage import tables

NOTES = "notes"
"""The metadata that reaches whoever launched the run."""
_EXAMPLES = 5
_PREVIEW_COLUMNS = 30
_EXAMPLE_LENGTH = 60


def one_table(
    key: list[str], model: tables.Model, *claims: Claim, **arguments: Any
) -> Callable[[Callable[..., Events]], dg.AssetsDefinition]:
    """`dagster.asset` for a step that makes one table of the recipe `key[0]`."""
    arguments |= checks.table_asset(key, model, *claims)
    return lambda step: dg.asset(step, io_manager_key=key[0], **arguments)


def table_assets(*assets: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `dagster.multi_asset`, from a `checks.table_asset` for each table."""
    return {
        "outs": {
            asset["key"][-1]: dg.AssetOut(
                **{name: value for name, value in asset.items() if name != "check_specs"},
                io_manager_key=asset["key"][0],
            )
            for asset in assets
        },
        "check_specs": [spec for asset in assets for spec in asset["check_specs"]],
    }


def audited_rows(
    model: tables.Model, frame: pd.DataFrame, *findings: Finding, notes: Sequence[str] = ()
) -> Events:
    """Like `checks.audited_table`. Columns beyond the model's are stored as text."""
    known = {column.name: column for column in tables.columns(model)}
    # Extra columns get no description: DuckDB copies a table's definition for each comment.
    columns = [known.get(name, tables.Column(name, "VARCHAR", True, "")) for name in frame]
    metadata = {
        **checks.preview(frame.iloc[:, :_PREVIEW_COLUMNS]),
        checks.COLUMN_SCHEMA: checks.column_schema(columns),
    }
    if notes:
        metadata[NOTES] = list(notes)
    # The model is checked only if no claim blocks, because a claim's message is clearer.
    if not any(finding.blocks for finding in findings):
        findings = (checks.matches_schema(model, frame), *findings)
    return checks.audited(frame, list(map(_expected_in_a_sample, findings)), metadata)


def _expected_in_a_sample(finding: Finding) -> Finding:
    """A sample has flaws on purpose. Its checks name them, and leave a first run green."""
    if finding.blocks or not finding.problems:
        return finding
    context = dg.AssetExecutionContext.get()
    if not getattr(context.resources, min(context.selected_asset_keys).path[0]).is_sample:
        return finding
    said = " ".join(["The sample has this flaw on purpose.", *finding.problems])
    return replace(finding.claim, description=said).with_problems()


def all_or_none(recipe: str, **audits: Events) -> Events:
    """Writes the tables of a multi-asset only if every one of them passes its audit."""
    outputs: list[dg.Output[Any]] = []
    results: list[dg.AssetCheckResult] = []
    try:
        for name, events in audits.items():
            for event in events:
                if isinstance(event, dg.Output):
                    outputs.append(dg.Output(event.value, name, metadata=event.metadata))
                else:
                    results.append(event._replace(asset_key=dg.AssetKey([recipe, name])))
    except dg.Failure:
        yield from results
        raise
    yield from outputs
    yield from results


def offenders(what: str, values: Iterable[object]) -> str | None:
    """A sentence that counts the values and quotes the first few, or None if there are none."""
    found = pd.Series(values)
    if found.empty:
        return None
    distinct = found.drop_duplicates()
    quoted = [
        "(empty)" if pd.isna(value) else repr(str(value)[:_EXAMPLE_LENGTH])
        for value in distinct.head(_EXAMPLES)
    ]
    more = ", ..." if len(distinct) > _EXAMPLES else ""
    return f"{what}: {len(found):,} ({', '.join(quoted)}{more})."
