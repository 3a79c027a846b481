"""Each loaded version as Parquet under RKI's column names, and the view over a series' files."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection

from rki_assets.series import warehouse
from rki_assets.series.declaration import Series
from rki_assets.series.warehouse import Verdict
from rki_assets.storage import tables, views
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.sql import literal

PUBLICATION_DATE = tables.Column("publication_date", "DATE", False, "The version's day.")


def columns(series: Series) -> list[tables.Column]:
    """A column that a version's layout lacks is empty there."""
    required = {name: column.required for name, column in series.model.to_schema().columns.items()}
    return [PUBLICATION_DATE] + [
        column._replace(nullable=column.nullable or not required[column.name])
        for column in tables.columns(series.model)
    ]


def path(folder: DataFolder, loaded: Verdict) -> Path:
    """Named by content, so that no file is replaced before the warehouse says so."""
    name = f"{loaded.publication_date}_{str(loaded.sha256)[:12]}.parquet"
    return folder.root / "bronze" / loaded.series / name


def write(
    folder: DataFolder, series: Series, loaded: Verdict, rows: pa.Table, scratch: Path
) -> None:
    whole = {PUBLICATION_DATE.name: pa.repeat(loaded.publication_date, len(rows))} | {
        field.name: rows[field.name]
        if field.name in rows.schema.names
        else pa.nulls(len(rows), field.type)
        for field in tables.arrow_schema(series.model)
    }
    staged, target = scratch / "bronze.parquet", path(folder, loaded)
    pq.write_table(
        pa.table(whole), staged, compression="zstd", write_statistics=[PUBLICATION_DATE.name]
    )
    target.parent.mkdir(parents=True, exist_ok=True)
    staged.replace(target)


def renew_views(
    folder: DataFolder, db: DuckDBPyConnection, name: str, known: Sequence[tables.Column]
) -> None:
    """`bronze.NAME` and `silver.NAME`. The columns serve where there is no file to tell them."""
    loaded = (one for one in warehouse.verdicts(db, name).values() if one.is_loaded)
    files = [file for one in loaded if views.is_parquet(file := path(folder, one))]
    options = "hive_partitioning = false, union_by_name = true"
    rows = f"FROM read_parquet({views.file_list(files)}, {options})"
    views.renew(db, "bronze", name, rows if files else views.no_rows(known))
    own = f"SELECT indicator FROM gold.indicators WHERE series = {literal(name)}"
    views.renew(db, "silver", name, f"FROM silver.indicators WHERE indicator IN ({own})")


def remove_others(folder: DataFolder, series: Series, loaded: Iterable[Verdict]) -> None:
    wanted = {path(folder, verdict) for verdict in loaded}
    for file in set((folder.root / "bronze" / series.name).glob("????-??-??_*.parquet")) - wanted:
        file.unlink()
