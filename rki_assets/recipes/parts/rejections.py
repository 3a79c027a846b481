"""The table of rejected rows, and the warning that a run gives first if there are many."""

from typing import Any

import pandas as pd
import pyarrow as pa

from rki_assets.checks import Claim, Events, table_asset
from rki_assets.recipes.parts.audit import audited_rows
from rki_assets.recipes.parts.rows import InputRows, Rejected, commonest_reasons

MUCH = 10
"""A run warns if more than one part in this many is rejected."""
FEW_REJECTED = Claim("few_rejected", "At most a tenth of the input is rejected.", blocking=False)


def rejected_asset(recipe: str) -> dict[str, Any]:
    return table_asset([recipe, "rejected"], Rejected, FEW_REJECTED)


def audited_rejections(*inputs: InputRows, much: str | None = None) -> Events:
    """The rejected rows of all inputs, with their notes. `much` replaces `much_rejected`."""
    problems = map(much_rejected, inputs) if much is None else [much]
    return audited_rows(
        Rejected,
        _stacked([rows.rejected() for rows in inputs]),
        FEW_REJECTED.with_problems(*problems),
        notes=[note for rows in inputs for note in rows.notes],
    )


def much_rejected(rows: InputRows, anyway: bool = False) -> str:
    """The warning, or "" if few rows were rejected. Rows that were set aside do not count."""
    faults = rows.faults()
    count, total = len(faults), len(faults) + int(rows.is_kept.sum())
    if count * MUCH <= total and not anyway:
        return ""
    source = next(iter(rows.headers)) if len(rows.headers) == 1 else "the input"
    return (
        f"Much was rejected: {count:,} of {total:,} rows of {source} ({count / total:.0%}). "
        f"The commonest reason: {commonest_reasons(faults, 1)}."
    )


def _stacked(rejected: list[pd.DataFrame]) -> pd.DataFrame:
    """Concatenates the frames, matching column names whatever their letter case."""
    spelling = {name.casefold(): name for frame in reversed(rejected) for name in frame}
    parts = [
        pa.Table.from_pandas(frame).rename_columns([spelling[name.casefold()] for name in frame])
        for frame in rejected
    ]
    table = pa.concat_tables(parts, promote_options="default")
    return table.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
