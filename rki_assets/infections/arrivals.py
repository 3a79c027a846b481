"""Fetches and parses days ahead of their loading. None of this needs the warehouse."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from uuid import uuid4

from rki_assets.errors import PlainError
from rki_assets.infections import bronze, raw, records
from rki_assets.infections.bronze import DamagedBronzeError, Parsed
from rki_assets.infections.outcomes import Outcome
from rki_assets.infections.records import RawFile
from rki_assets.infections.source import Source
from rki_assets.sources.background import one_ahead
from rki_assets.sources.download import NotPublishedError
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.staging import link_or_copy

# With this many failures in a row, it is the source or the machine that is at fault.
GIVE_UP_AFTER = 10


@dataclass(frozen=True)
class Arrival:
    day: date
    file: RawFile | None = None
    parsed: Parsed | None = None
    error: Exception | None = None

    @property
    def outcome(self) -> Outcome:
        """Of fetching alone."""
        if self.file:
            return Outcome(self.day, "fetched")
        return Outcome(self.day, raw.absence_kind(self.error), str(self.error))


def fetched(folder: DataFolder, source: Source, days: Iterable[date]) -> Iterator[Arrival]:
    failures = 0
    for day in days:
        try:
            arrival, failures = Arrival(day, raw.fetch(folder, source, day)), 0
        except (PlainError, OSError) as error:
            arrival = Arrival(day, error=error)
            failures = 0 if isinstance(error, NotPublishedError) else failures + 1
        yield arrival
        if failures == GIVE_UP_AFTER:
            return


def kept(folder: DataFolder, days: Iterable[date]) -> Iterator[Arrival]:
    """What earlier attempts left for these days."""
    for day in days:
        record = records.read(folder, day)
        is_missing = not record.files and record.absence and record.absence.kind == "missing"
        error = NotPublishedError(record.absence.reason) if record.absence and is_missing else None
        yield Arrival(day, record.latest, error=error)


def parsed(folder: DataFolder, staging: Path, arrivals: Iterator[Arrival]) -> Iterator[Arrival]:
    """While the caller works on one day, the next is parsed and the one after it fetched."""
    return one_ahead(_parsing(folder, staging, one_ahead(arrivals, _is_there)), _is_there)


def _is_there(arrival: Arrival) -> bool:
    return not isinstance(arrival.error, NotPublishedError)


def _parsing(folder: DataFolder, staging: Path, arrivals: Iterable[Arrival]) -> Iterator[Arrival]:
    for arrival in arrivals:
        if arrival.error is None:
            sha256 = arrival.file.sha256 if arrival.file else None
            try:
                arrival = replace(arrival, parsed=parse(folder, staging, arrival.day, sha256))
            except Exception as error:
                arrival = replace(arrival, error=error)
        yield arrival


def parse(folder: DataFolder, staging: Path, day: date, sha256: str | None) -> Parsed:
    """A version as a Parquet file in `staging`, from whichever kept file gives it.

    Without `sha256`, it is the version in bronze.
    """
    target = staging / f"{uuid4().hex}.parquet"
    if sha256 and (held := _read_linked(folder.held_file(sha256), target, day, sha256)):
        return held
    if file := raw.kept_version(folder, day, sha256):
        try:
            return bronze.parse(file, file.path(folder), target)
        except BaseException:
            target.unlink(missing_ok=True)
            raise
    if in_bronze := _read_linked(folder.bronze_file(day), target, day, sha256):
        return in_bronze
    raise PlainError(f"No whole file of {day} is kept. Fetch the day again.")


def _read_linked(path: Path, target: Path, day: date, sha256: str | None) -> Parsed | None:
    """Through a name of our own, so that no other run can swap the file meanwhile."""
    with suppress(FileNotFoundError, DamagedBronzeError):
        link_or_copy(path, target)
        found = bronze.read(target)
        if found.receipt.day == day and sha256 in (None, found.receipt.sha256):
            return found
    target.unlink(missing_ok=True)
    return None
