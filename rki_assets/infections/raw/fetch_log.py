"""Raw's log of attempts: `record.json`, beside each day's files. Only fetching writes it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from rki_assets.infections.ledger import Ledger
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.staging import lock, write_whole

_log = logging.getLogger(__name__)


class RawFile(BaseModel):
    day: date
    name: str
    sha256: str
    size: int
    origin: str
    licence: str
    simulated: bool
    stamp: str
    """What the source said about the file's version: its ETag, or size and time."""

    def path(self, folder: DataFolder) -> Path:
        # The hash keeps a replaced file apart from its predecessor.
        return folder.raw_day(self.day) / f"{self.sha256[:12]}_{self.name}"

    def is_kept(self, folder: DataFolder) -> bool:
        return self.path(folder).exists() and self.path(folder).stat().st_size == self.size


AbsenceKind = Literal["missing", "unreachable", "failed"]


class Absence(BaseModel):
    kind: AbsenceKind
    reason: str
    """For the operator: it can name the source."""


class Record(BaseModel):
    day: date
    files: list[RawFile] = []
    """Every version fetched, the latest last."""
    absence: Absence | None = None
    """Why the latest attempt brought no file."""

    @property
    def latest(self) -> RawFile | None:
        return self.files[-1] if self.files else None


def path_of(folder: DataFolder, day: date) -> Path:
    return folder.raw_day(day) / "record.json"


def read(folder: DataFolder, day: date) -> Record:
    try:
        return Record.model_validate_json(path_of(folder, day).read_bytes())
    except FileNotFoundError:
        pass
    except ValidationError:
        _log.warning(f"{path_of(folder, day)} is damaged. Fetching {day} again writes it anew.")
    return Record(day=day)


def each(folder: DataFolder) -> Iterator[Record]:
    for path in sorted(folder.raw.glob("????-??-??/record.json")):
        yield read(folder, date.fromisoformat(path.parent.name))


@contextmanager
def editing(folder: DataFolder, day: date) -> Iterator[Record]:
    with lock(folder.root, "records"):
        record = read(folder, day)
        before = record.model_copy(deep=True)
        yield record
        if record != before:
            write_whole(folder.root, path_of(folder, day), record.model_dump_json(indent=2))


def unjudged(folder: DataFolder, known: Ledger) -> list[date]:
    """The days whose latest file is kept and has no verdict, as after a kill or a restore."""
    fetched = {record.day: record.latest for record in each(folder) if record.latest}
    in_bronze = {
        date.fromisoformat(path.parent.name[-10:])
        for path in folder.bronze.glob("*=????-??-??/infections.parquet")
    }
    with_a_log = [
        day
        for day, file in fetched.items()
        if not known.has_judged(day, file.sha256)
        and (file.is_kept(folder) or (day in in_bronze and day not in known.loads))
    ]
    return sorted([*with_a_log, *(in_bronze - {*fetched, *known.loads, *known.rejections})])
