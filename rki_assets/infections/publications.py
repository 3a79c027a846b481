"""The rows of `gold.publications`, from the warehouse's loads and the records of attempts."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection

from rki_assets.days import DAY
from rki_assets.infections import history, plausibility, records
from rki_assets.infections.gold_schemas import Publications
from rki_assets.infections.official import Official
from rki_assets.infections.records import Receipt, Record
from rki_assets.storage import tables
from rki_assets.storage.folder import DataFolder


def publications(db: DuckDBPyConnection, folder: DataFolder) -> pd.DataFrame:
    rows = pa.Table.from_pylist(list(_rows(db, folder)), tables.arrow_schema(Publications))
    return tables.to_frame(Publications, rows)


def compare_late(folder: DataFolder, official: Official) -> None:
    """Notes the official totals of days that were loaded before RKI had published them."""
    for seen in records.each(folder) if official.totals else ():
        if seen.accepted and seen.official is None and seen.day in official.totals:
            with records.editing(folder, seen.day) as record:
                record.official = official.totals[seen.day]


def _rows(db: DuckDBPyConnection, folder: DataFolder) -> Iterator[dict[str, Any]]:
    receipts = history.receipts(db)
    attempts = {record.day: record for record in records.each(folder)}
    churn = {
        day: {"rows_added": added, "rows_removed": removed}
        for day, added, removed in db.execute(
            """SELECT publication_date, count_if(change = 1), count_if(change = -1)
            FROM meta.loads LEFT JOIN silver.changes USING (publication_date) GROUP BY ALL"""
        ).fetchall()
    }
    for day in sorted(receipts.keys() | attempts.keys()):
        record = attempts.get(day, Record(day=day))
        if day in receipts:
            counts = {name: count or 0 for name, count in churn[day].items()}
            yield _loaded(receipts[day], receipts.get(day - DAY), record) | counts
        elif record.problem:
            refused = record.problem.kind == "refused"
            yield {
                "publication_date": day,
                "status": "refused" if refused else "missing",
                "reason": record.problem.reason,
                "sha256": record.files[-1].sha256 if refused and record.files else None,
            }


def _loaded(receipt: Receipt, before: Receipt | None, record: Record) -> dict[str, Any]:
    figures, official = receipt.figures, record.official
    # Worked out here and not when the day was loaded, so that the order of loading plays no part.
    warnings = [*receipt.warnings, *plausibility.oddities_since(before, figures)]
    if official:
        warnings += plausibility.different_from(official, figures)
    reasons = []
    if receipt.implausible:
        reasons += ["Accepted although implausible.", *receipt.implausible]
    if record.problem and record.problem.kind == "refused":
        reasons += ["A replacement was refused.", record.problem.reason]
    return figures.model_dump() | {
        "publication_date": receipt.day,
        "status": "loaded",
        "reason": " ".join(reasons) or None,
        "sha256": receipt.sha256,
        "agrees_with_rki": official.equal(figures) if official else None,
        "accepted_implausible": bool(receipt.implausible),
        "warnings": "\n".join(warnings) or None,
        "simulated": receipt.simulated,
    }
