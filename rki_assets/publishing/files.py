"""The Parquet and CSV files of a published folder."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection

from rki_assets.infections import bronze
from rki_assets.infections.aggregates import ORDER
from rki_assets.infections.cleaning import ENGLISH, RELABELLED
from rki_assets.infections.gold_schemas import GOLD
from rki_assets.infections.schemas import Silver
from rki_assets.storage import tables
from rki_assets.storage.sql import literal

MODELS: dict[str, tables.Model] = {"silver.infections": Silver, **GOLD}
# Small enough for a spreadsheet, however many publications are loaded.
_ALSO_AS_CSV = {
    "gold.regions",
    "gold.population",
    "gold.publications",
    "gold.demographics",
    "gold.reporting_delay",
    "gold.reproduction",
    "gold.nowcast",
    "gold.nowcast_scores",
}


def path_of(folder: Path, table: str, suffix: str) -> Path:
    schema, name = table.split(".")
    (folder / schema).mkdir(exist_ok=True)
    return folder / schema / f"{name}.{suffix}"


def write_table(db: DuckDBPyConnection, table: str, folder: Path) -> None:
    order = ORDER.get(table, "ALL" if table in _ALSO_AS_CSV else None)
    query = f"FROM {table}" + (f" ORDER BY {order}" if order else "")
    if table in _ALSO_AS_CSV:
        db.execute(f"COPY ({query}) TO {literal(path_of(folder, table, 'csv'))} (HEADER)")
    parquet = literal(path_of(folder, table, "parquet"))
    db.execute(f"COPY ({query}) TO {parquet} (COMPRESSION zstd)")


def write_silver_from_bronze(source: Path, folder: Path) -> None:
    """The rows of `silver.infections` without replaying history. Only the few distinct labels
    are cleaned, which takes half as long as `cleaning.cleaned` does.
    """
    schema = pa.schema(
        field.with_type(tables.CATEGORY) if field.type == pa.string() else field
        for field in tables.arrow_schema(Silver)
    )
    target = path_of(folder, "silver.infections", "parquet")
    with source.open("rb") as opened, bronze.parquet_writer(target, schema) as writer:
        file = pq.ParquetFile(opened, read_dictionary=list(RELABELLED))
        for group in range(file.num_row_groups):
            rows = file.read_row_group(group, use_threads=False)
            columns = {
                english: _relabelled(rows[german].combine_chunks(), german)
                for german, english in ENGLISH.items()
            }
            writer.write_table(pa.table(columns).cast(schema))


def _relabelled(column: pa.Array, name: str) -> pa.Array:
    if name not in RELABELLED:
        return column
    labels = [RELABELLED[name].get(label, label) for label in column.dictionary.to_pylist()]
    return pa.array(labels, tables.CATEGORY).take(column.indices)
