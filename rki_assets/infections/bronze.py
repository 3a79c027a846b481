"""A publication as one Parquet file, which carries its own receipt and fingerprints."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, ValidationError

from rki_assets.errors import BadFileError, PlainError
from rki_assets.infections import records
from rki_assets.infections.parse import Parser
from rki_assets.infections.records import OfficialTotals, Receipt
from rki_assets.infections.schemas import Bronze
from rki_assets.infections.tally import Tally, tally
from rki_assets.storage import tables
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.staging import move_into_place

_METADATA_KEY = "rki_assets"


class _Footer(BaseModel):
    receipt: Receipt
    fingerprints: dict[date, int]


@dataclass(frozen=True)
class BronzeFile:
    path: Path
    receipt: Receipt
    fingerprints: dict[date, int]


@dataclass(frozen=True)
class Draft:
    """A parsed publication in staging, still to be judged."""

    tally: Tally
    stated_days: set[date]
    first_rows: pa.Table
    _writer: pq.ParquetWriter

    def seal(self, receipt: Receipt) -> BronzeFile:
        footer = _Footer(receipt=receipt, fingerprints=self.tally.fingerprints)
        self._writer.add_key_value_metadata({_METADATA_KEY: footer.model_dump_json()})
        self._writer.close()
        return BronzeFile(Path(self._writer.where), receipt, footer.fingerprints)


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


@contextmanager
def draft(raw: Path, day: date, staging: Path) -> Iterator[Draft]:
    parser, total, first_rows = Parser(raw), Tally(), None
    with parquet_writer(staging / "bronze.parquet", tables.arrow_schema(Bronze)) as writer:
        for table, part in parser.map(lambda table: (table, tally(table, day))):
            writer.write_table(table)
            total.add(part)
            if first_rows is None:
                first_rows = table
        if first_rows is None:
            raise BadFileError("The file has a header but no rows.")
        yield Draft(total, parser.stated_days, first_rows, writer)


def keep(folder: DataFolder, staged: BronzeFile, official: OfficialTotals | None) -> Path:
    # The record goes first: from it the next run knows what an interrupted one was loading.
    day = staged.receipt.day
    with records.editing(folder, day) as record:
        record.accepted, record.official, record.problem = staged.receipt, official, None
    move_into_place(staged.path, folder.bronze_file(day))
    return folder.bronze_file(day)


def read(folder: DataFolder, day: date) -> BronzeFile:
    path = folder.bronze_file(day)
    try:
        with path.open("rb") as file:
            metadata = pq.read_metadata(file).metadata or {}
        footer = _Footer.model_validate_json(metadata.get(_METADATA_KEY.encode(), b""))
    except (OSError, pa.ArrowInvalid, ValidationError):
        raise PlainError(
            f"There is no whole bronze file for {day}. Materialize raw and bronze first."
        ) from None
    return BronzeFile(path, footer.receipt, footer.fingerprints)
