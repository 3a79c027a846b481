"""Each version as a Parquet file, and a manifest that says which could not be read, and why."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, TypeAdapter, ValidationError

from rki_assets.errors import BadFileError, PlainError
from rki_assets.reasons import Reason
from rki_assets.series.bronze import reading
from rki_assets.series.declaration import Series
from rki_assets.series.raw.shelf import Entry, Shelf
from rki_assets.sources.progress import progress_bar
from rki_assets.storage import tables
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.reasons import StoredReason
from rki_assets.storage.staging import write_whole
from rki_assets.storage.views import is_parquet

PUBLICATION_DATE = tables.Column("publication_date", "DATE", False, "The version's day.")
GONE = Reason.KEPT_FILE_IS_GONE()


class ParsedFile(BaseModel, frozen=True):
    """A line of the manifest: what became of a file in raw."""

    day: date
    sha256: str | None
    simulated: bool
    override_asked: bool
    code_version: str
    problem: StoredReason | None = None
    """Why there is no Parquet file."""
    columns: list[str] = []
    """Those that the version's layout has. The others are empty in its Parquet file."""
    row_count: int = 0
    shortfall: StoredReason | None = None
    """Which columns of numbers the file lacks. They are among `columns`, and empty."""


Manifest = dict[date, list[ParsedFile]]
"""Silver's input. Each day's newest file comes first."""
_MANIFEST = TypeAdapter(Manifest)


@dataclass(frozen=True)
class ParsedFiles:
    """Bronze's output: the whole manifest, and a staging folder with the new Parquet files."""

    series: str
    manifest: Manifest
    staging: Path


def columns(series: Series) -> list[tables.Column]:
    required = {name: column.required for name, column in series.model.to_schema().columns.items()}
    return [PUBLICATION_DATE] + [
        column._replace(nullable=column.nullable or not required[column.name])
        for column in tables.columns(series.model)
    ]


def path(folder: DataFolder, series: str, day: date, sha256: str | None) -> Path:
    """Named by content, so that a replacement leaves the loaded version's file alone."""
    return folder.root / "bronze" / series / f"{day}_{str(sha256)[:12]}.parquet"


def manifest(folder: DataFolder, series: str) -> Manifest:
    with suppress(FileNotFoundError, ValidationError):
        return _MANIFEST.validate_json(_manifest_path(folder, series).read_bytes())
    return {}


def to_parse(series: Series, shelf: Shelf) -> list[Entry]:
    """The kept files that today's code has not parsed, or whose Parquet file is gone."""
    done = _by_content(manifest(shelf.folder, series.name))

    def is_due(entry: Entry) -> bool:
        file = done.get((entry.publication_date, entry.sha256))
        if file is None or file.code_version != series.code_version:
            return True
        if file.problem:
            return file.problem == GONE and shelf.intact_file(entry) is not None
        return not is_parquet(path(shelf.folder, series.name, file.day, file.sha256))

    return list(filter(is_due, _distinct_files(shelf)))


def parse(series: Series, shelf: Shelf, staging: Path, again_since: date | None) -> ParsedFiles:
    series.refuse_if_faulty()
    kept, staging = _distinct_files(shelf), staging / f"{series.name}.bronze"
    staging.mkdir(exist_ok=True)
    again = (entry for entry in kept if again_since and entry.publication_date >= again_since)
    due = dict.fromkeys([*to_parse(series, shelf), *again])
    files = _by_content(manifest(shelf.folder, series.name))
    for entry in progress_bar(iterable=due, desc=f"Parsing {series.name}", unit=" files"):
        files[entry.publication_date, entry.sha256] = _parsed(series, shelf, entry, staging)
    by_day: Manifest = {}
    for entry in kept:
        day = entry.publication_date
        by_day.setdefault(day, []).append(files[day, entry.sha256])
    return ParsedFiles(series.name, by_day, staging)


def keep(folder: DataFolder, parsed: ParsedFiles) -> None:
    target = _manifest_path(folder, parsed.series)
    target.parent.mkdir(parents=True, exist_ok=True)
    for file in parsed.staging.iterdir():
        file.replace(target.with_name(file.name))
    write_whole(folder.root, target, _MANIFEST.dump_json(parsed.manifest).decode())


def rows(folder: DataFolder, series: Series, file: ParsedFile) -> pd.DataFrame:
    """What `to_rows` takes. Raises `BadFileError` for a file that could not be parsed."""
    if file.problem:
        raise BadFileError(file.problem)
    stored = path(folder, series.name, file.day, file.sha256)
    try:
        with stored.open("rb") as opened:
            return reading.as_frame(pq.ParquetFile(opened).read(file.columns, use_threads=False))
    except (OSError, pa.ArrowInvalid):
        raise PlainError(f"{stored} is gone or damaged. Load it again with --force.") from None


def _parsed(series: Series, shelf: Shelf, entry: Entry, staging: Path) -> ParsedFile:
    day = entry.publication_date
    told = entry.model_dump(include={"sha256", "simulated", "override_asked"})
    told |= {"day": day, "code_version": series.code_version}
    if (raw := shelf.intact_file(entry)) is None:
        return ParsedFile(**told, problem=entry.problem or GONE)
    try:
        table, shortfall = reading.read(raw, series)
    except BadFileError as error:
        return ParsedFile(**told, problem=str(error))
    whole = {PUBLICATION_DATE.name: pa.repeat(day, len(table))} | {
        field.name: table[field.name]
        if field.name in table.column_names
        else pa.nulls(len(table), field.type)
        for field in tables.arrow_schema(series.model)
    }
    target = staging / path(shelf.folder, series.name, day, entry.sha256).name
    pq.write_table(
        pa.table(whole), target, compression="zstd", write_statistics=[PUBLICATION_DATE.name]
    )
    return ParsedFile(**told, columns=table.column_names, row_count=len(table), shortfall=shortfall)


def _distinct_files(shelf: Shelf) -> list[Entry]:
    """In the order of their days, and within a day the newest first."""
    distinct: dict[tuple[date, str | None], Entry] = {}
    for day, entries in sorted(shelf.entries().items()):
        for entry in reversed(entries):
            distinct.setdefault((day, entry.sha256), entry)
    return list(distinct.values())


def _by_content(listed: Manifest) -> dict[tuple[date, str | None], ParsedFile]:
    return {(day, file.sha256): file for day, files in listed.items() for file in files}


def _manifest_path(folder: DataFolder, series: str) -> Path:
    return folder.root / "bronze" / series / "manifest.json"
