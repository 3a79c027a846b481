"""What turns bronze into silver. No row is dropped or merged."""

from collections.abc import Collection, Iterator
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from rki_assets.infections.bronze import parquet
from rki_assets.infections.schemas import UNBEKANNT, UNKNOWN, Bronze, Silver
from rki_assets.reference.regions import MERGED_COUNTIES
from rki_assets.storage import tables

SCHEMA = tables.arrow_schema(Silver)
# The two models have their columns in the same order.
ENGLISH = dict(zip(tables.arrow_schema(Bronze).names, SCHEMA.names, strict=True))
_RELABELLED = {
    "IdLandkreis": MERGED_COUNTIES,
    "Altersgruppe": {UNBEKANNT: UNKNOWN},
    "Geschlecht": {UNBEKANNT: UNKNOWN},
}


def cleaned(path: Path, reported_on: Collection[date] | None = None) -> Iterator[pa.Table]:
    """The silver rows of a bronze file, or those of some reporting days, in the file's order."""
    for rows in parquet.row_groups(path):
        yield clean(rows if reported_on is None else of_days(rows, "Meldedatum", reported_on))


def of_days(rows: pa.Table, column: str, days: Collection[date]) -> pa.Table:
    return rows.filter(pc.is_in(rows[column], pa.array(days, pa.date32())))


def clean(rows: pa.Table) -> pa.Table:
    columns = [_relabelled(rows[name], _RELABELLED.get(name, {})) for name in ENGLISH]
    return pa.table(columns, SCHEMA.names).cast(SCHEMA)


def restore(rows: pa.Table) -> pa.Table:
    """Bronze rows that clean to these. A merged county stays merged."""
    columns = [
        _relabelled(
            rows[name], {UNKNOWN: UNBEKANNT} if SCHEMA.field(name).type == tables.CATEGORY else {}
        )
        for name in SCHEMA.names
    ]
    return pa.table(columns, list(ENGLISH)).cast(tables.arrow_schema(Bronze))


def _relabelled(column: pa.ChunkedArray, labels: dict[str, str]) -> pa.ChunkedArray | pa.Array:
    """Only the few distinct labels are looked at."""
    if not labels:
        return column
    coded = column.dictionary_encode().combine_chunks()
    distinct = [labels.get(label, label) for label in coded.dictionary.to_pylist()]
    return pa.array(distinct, tables.CATEGORY).take(coded.indices)
