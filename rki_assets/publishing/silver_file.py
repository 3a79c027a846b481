"""Writes the published Parquet file of silver in the background, straight from bronze."""

from concurrent.futures import Executor, Future
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from rki_assets.infections import bronze
from rki_assets.infections.bronze import BronzeFile
from rki_assets.infections.cleaning import ENGLISH, RELABELLED
from rki_assets.infections.schemas import Silver
from rki_assets.storage import tables


class SilverFile:
    """Started early in a run, it uses the core that Dagster's bookkeeping leaves idle."""

    def __init__(self, staging: Path, background: Executor) -> None:
        self._staging = staging
        self._background = background
        self._started: dict[Path, Future[None]] = {}

    def start(self, source: BronzeFile) -> Path:
        staged = self._staging / f"silver-{source.receipt.sha256}.parquet"
        if staged not in self._started:
            self._started[staged] = self._background.submit(_write, source.path, staged)
        return staged

    def finish(self, source: BronzeFile, target: Path) -> None:
        staged = self.start(source)
        self._started.pop(staged).result()
        staged.rename(target)


def _write(source: Path, target: Path) -> None:
    """The rows of `silver.infections` without replaying history. Only the few distinct labels
    are cleaned, which takes half as long as `cleaning.cleaned` does.
    """
    schema = pa.schema(
        field.with_type(tables.CATEGORY) if field.type == pa.string() else field
        for field in tables.arrow_schema(Silver)
    )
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
