"""What is known about each publication day, kept as `record.json` beside its raw file."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from rki_assets.errors import PlainError
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.staging import lock, move_into_place, staging_folder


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


class Figures(BaseModel):
    """A publication's national figures, counted while it is parsed."""

    row_count: int = 0
    cases_total: int = 0
    new_cases: int = 0
    deaths_total: int = 0
    new_deaths: int = 0
    recovered_total: int = 0
    unknown_age_cases: int = 0
    unknown_gender_cases: int = 0
    rows_flagged_as_news: int = 0
    fingerprint: int = 0
    """Equal for files with the same rows, in any order and spelling."""


class Receipt(BaseModel):
    """A publication that passed its audit."""

    day: date
    sha256: str
    licence: str
    simulated: bool
    figures: Figures
    warnings: list[str]
    implausible: list[str]
    """Why it would have been refused, had the user not accepted it."""


class OfficialTotals(BaseModel):
    cases: int
    deaths: int

    def equal(self, figures: Figures) -> bool:
        return (self.cases, self.deaths) == (figures.cases_total, figures.deaths_total)


class Problem(BaseModel):
    kind: Literal["refused", "missing", "unreachable"]
    reason: str


class Record(BaseModel):
    day: date
    files: list[RawFile] = []
    """Every version fetched, the latest last."""
    accepted: Receipt | None = None
    official: OfficialTotals | None = None
    problem: Problem | None = None
    """Why the latest attempt loaded nothing."""

    def note(self, problem: Problem) -> None:
        # A source that lacks the day says nothing about a file that we have judged already.
        judged = self.accepted or (self.problem and self.problem.kind == "refused")
        if problem.kind == "refused" or not judged:
            self.problem = problem


def read(folder: DataFolder, day: date) -> Record:
    path = folder.raw_day(day) / "record.json"
    return _parse(path) if path.exists() else Record(day=day)


def each(folder: DataFolder) -> Iterator[Record]:
    return map(_parse, sorted(folder.raw.glob("*/record.json")))


@contextmanager
def editing(folder: DataFolder, day: date) -> Iterator[Record]:
    with lock(folder.root, "records"):
        record = read(folder, day)
        before = record.model_copy(deep=True)
        yield record
        if record != before:
            with staging_folder(folder.root) as staging:
                staged = staging / "record.json"
                staged.write_text(record.model_dump_json(indent=2), encoding="utf-8")
                move_into_place(staged, folder.raw_day(day) / staged.name)


def _parse(path: Path) -> Record:
    try:
        return Record.model_validate_json(path.read_bytes())
    except ValidationError:
        raise PlainError(f"{path} is damaged. Delete it and load that day again.") from None
