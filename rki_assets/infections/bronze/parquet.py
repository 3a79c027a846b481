"""A version of a publication as one Parquet file, whose footer says what it holds."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple, Self

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, Field, ValidationError

from rki_assets.errors import BadFileError, PlainError
from rki_assets.infections.bronze import counties, plausibility
from rki_assets.infections.bronze.file_stats import STATS_KEYS, FileStats
from rki_assets.infections.bronze.parse import Parser
from rki_assets.infections.bronze.tally import Tally, tally
from rki_assets.infections.raw import fetching
from rki_assets.infections.raw.fetch_log import RawFile
from rki_assets.infections.schemas import Bronze
from rki_assets.reasons import Reason
from rki_assets.storage import tables
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.staging import move_into_place

_METADATA_KEY = "rki_assets"
_SCHEMA = tables.arrow_schema(Bronze)
_LABELS = [field.name for field in _SCHEMA if field.type == tables.CATEGORY]


class DamagedBronzeError(PlainError):
    def __init__(self) -> None:
        super().__init__("The bronze file is damaged. Load the day again with --force.")


class Footer(BaseModel):
    """What parsing counted, so that silver need not count it again."""

    stats: FileStats = Field(validation_alias=STATS_KEYS)
    fingerprints: dict[date, int] = {}
    by_county: dict[str, list[int]] = {}

    @classmethod
    def of(cls, stats: FileStats, counted: Tally) -> Self:
        by_county = counted.counties.T.to_dict("list")
        return cls(stats=stats, fingerprints=counted.fingerprints, by_county=by_county)

    @property
    def counties(self) -> pd.DataFrame:
        return pd.DataFrame.from_dict(self.by_county, "index", columns=counties.COLUMNS)


class BronzeFile(NamedTuple):
    """Bronze's output, and silver's input."""

    path: Path
    footer: Footer


def parquet_writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    """It takes tables that are cast to its `schema`."""
    return pq.ParquetWriter(
        str(path),
        # No value is ever missing. Saying so, and larger batches, make writing a third faster.
        pa.schema(field.with_nullable(False) for field in schema),
        write_batch_size=1 << 16,
        # Zstandard packs runs of small numbers as well as a dictionary does, in less time.
        compression="zstd",
        use_dictionary=[field.name for field in schema if field.type == tables.CATEGORY],
        write_statistics=[schema.names[0]],
        store_schema=False,
    )


def parse(file: RawFile, raw: Path, target: Path) -> BronzeFile:
    """Raises `BadFileError` for what is no publication, or is outside RKI's schema."""
    parser, total = Parser(raw), Tally()
    with parquet_writer(target, _SCHEMA) as writer:
        for table, part in parser.map(lambda table: (table, tally(table, file.day))):
            writer.write_table(table.cast(writer.schema))
            total.add(part)
        if not total.figures.row_count:
            raise BadFileError(Reason.NO_ROWS())
        stats = FileStats(
            **file.model_dump(include={"day", "sha256", "licence", "simulated"}),
            figures=total.figures,
            warnings=list(plausibility.oddities(total, file.day)),
            faults=plausibility.faults(total, parser.stated_days, file.day),
            newest_report=max(total.fingerprints),
        )
        footer = Footer.of(stats, total)
        writer.add_key_value_metadata({_METADATA_KEY: footer.model_dump_json()})
    # Arrow would keep the memory for itself, while DuckDB needs it next.
    pa.default_memory_pool().release_unused()
    return BronzeFile(target, footer)


def write(rows: Iterable[pa.Table], stats: FileStats, target: Path) -> None:
    with parquet_writer(target, _SCHEMA) as writer:
        for table in rows:
            writer.write_table(table.cast(writer.schema))
        writer.add_key_value_metadata({_METADATA_KEY: Footer(stats=stats).model_dump_json()})


def read(path: Path, sha256: str | None = None) -> BronzeFile | None:
    """None if the file is missing, damaged, or another version than `sha256`."""
    with suppress(DamagedBronzeError, ValidationError):
        with _opened(path) as file:
            stored = (file.metadata.metadata or {}).get(_METADATA_KEY.encode(), b"")
        footer = Footer.model_validate_json(stored)
        if sha256 not in (None, footer.stats.sha256):
            return None
        # Files from `write`, and those of formats 1 and 2, lack those counts.
        if not footer.by_county:
            counted = Tally()
            for table in row_groups(path):
                counted.add(tally(table, footer.stats.day))
            footer = Footer.of(footer.stats, counted)
        return BronzeFile(path, footer)
    return None


def from_kept_files(folder: DataFolder, day: date, sha256: str | None, staging: Path) -> BronzeFile:
    """Parses the raw file. If that is pruned, takes the rows that are kept as Parquet."""
    if raw := fetching.kept_version(folder, day, sha256):
        return parse(raw, raw.path(folder), staging / "bronze.parquet")
    for path in (folder.bronze_file(day), folder.held_file(str(sha256))):
        if kept := read(path, sha256):
            return kept
    raise PlainError(f"No whole file of {day} is kept. Fetch the day again.")


def row_groups(path: Path) -> Iterator[pa.Table]:
    with _opened(path) as file:
        for group in range(file.num_row_groups):
            yield file.read_row_group(group)


def first_rows(path: Path, count: int) -> pa.Table:
    """A file that is pruned has none."""
    with suppress(DamagedBronzeError), _opened(path) as file:
        return pa.table(next(file.iter_batches(count, [0])))
    return _SCHEMA.empty_table()


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with path.open("rb") as opened:
            yield pq.ParquetFile(opened, read_dictionary=_LABELS)
    except (OSError, pa.ArrowInvalid):
        raise DamagedBronzeError from None


def keep(folder: DataFolder, file: BronzeFile) -> None:
    stats = file.footer.stats
    if file.path != folder.bronze_file(stats.day):
        move_into_place(file.path, folder.bronze_file(stats.day))
        folder.held_file(stats.sha256).unlink(missing_ok=True)
