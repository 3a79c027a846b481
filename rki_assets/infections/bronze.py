"""A version of a publication as one Parquet file, which carries its own receipt."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, ValidationError

from rki_assets.errors import BadFileError, PlainError
from rki_assets.infections import plausibility
from rki_assets.infections.parse import Parser
from rki_assets.infections.receipts import Receipt
from rki_assets.infections.records import RawFile
from rki_assets.infections.schemas import Bronze
from rki_assets.infections.tally import Tally, tally
from rki_assets.storage import tables

_METADATA_KEY = "rki_assets"
_SCHEMA = tables.arrow_schema(Bronze)
_LABELS = [field.name for field in _SCHEMA if field.type == tables.CATEGORY]


class DamagedBronzeError(PlainError):
    def __init__(self) -> None:
        super().__init__("The bronze file is missing or damaged.")


class _Footer(BaseModel):
    receipt: Receipt


@dataclass(frozen=True)
class Parsed:
    path: Path
    receipt: Receipt
    tally: Tally


def parquet_writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    # Zstandard packs runs of small numbers as well as a dictionary does, in less time.
    return pq.ParquetWriter(
        str(path),
        schema,
        compression="zstd",
        use_dictionary=[field.name for field in schema if field.type == tables.CATEGORY],
        write_statistics=[schema.names[0]],
        store_schema=False,
    )


def parse(file: RawFile, raw: Path, target: Path) -> Parsed:
    """Raises `BadFileError` for what is no publication, or is outside RKI's schema."""
    parser, total = Parser(raw), Tally()
    with parquet_writer(target, _SCHEMA) as writer:
        for table, part in parser.map(lambda table: (table, tally(table, file.day))):
            writer.write_table(table)
            total.add(part)
        if not total.figures.row_count:
            raise BadFileError("The file has a header but no rows.")
        receipt = Receipt(
            **file.model_dump(include={"day", "sha256", "licence", "simulated"}),
            figures=total.figures,
            warnings=list(plausibility.oddities(total, file.day)),
            faults=plausibility.faults(total, parser.stated_days, file.day),
            newest_report=max(total.fingerprints),
        )
        _seal(writer, receipt)
    # Arrow would keep it for itself, while DuckDB needs it next.
    pa.default_memory_pool().release_unused()
    return Parsed(target, receipt, total)


def write(rows: Iterable[pa.Table], receipt: Receipt, target: Path) -> None:
    with parquet_writer(target, _SCHEMA) as writer:
        for table in rows:
            writer.write_table(table)
        _seal(writer, receipt)


def read(path: Path) -> Parsed:
    """Counts the rows again, which also proves the file whole."""
    receipt, total = receipt_of(path), Tally()
    if receipt is None:
        raise DamagedBronzeError
    for table in row_groups(path):
        total.add(tally(table, receipt.day))
    if total.figures.totals != receipt.figures.totals:
        raise DamagedBronzeError
    return Parsed(path, receipt, total)


def receipt_of(path: Path) -> Receipt | None:
    try:
        with path.open("rb") as file:
            metadata = pq.read_metadata(file).metadata or {}
        return _Footer.model_validate_json(metadata.get(_METADATA_KEY.encode(), b"")).receipt
    except (OSError, pa.ArrowInvalid, ValidationError):
        return None


def row_groups(path: Path) -> Iterator[pa.Table]:
    with _opened(path) as file:
        for group in range(file.num_row_groups):
            yield file.read_row_group(group)


def first_rows(path: Path, count: int) -> pa.Table:
    with _opened(path) as file:
        return pa.table(next(file.iter_batches(count, [0])))


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with path.open("rb") as opened:
            yield pq.ParquetFile(opened, read_dictionary=_LABELS)
    except (OSError, pa.ArrowInvalid):
        raise DamagedBronzeError from None


def _seal(writer: pq.ParquetWriter, receipt: Receipt) -> None:
    writer.add_key_value_metadata({_METADATA_KEY: _Footer(receipt=receipt).model_dump_json()})
