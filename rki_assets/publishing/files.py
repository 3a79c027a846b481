"""The Parquet and CSV files of a published folder."""

from pathlib import Path

from duckdb import DuckDBPyConnection

from rki_assets.infections.aggregates import ORDER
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
