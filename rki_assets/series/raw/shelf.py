"""A series' place in raw/: each version, packed, and a log that is only ever added to."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from rki_assets.storage.folder import DataFolder
from rki_assets.storage.reasons import StoredReason
from rki_assets.storage.staging import write_whole


def _now() -> datetime:
    return datetime.now(UTC)


class Entry(BaseModel, frozen=True):
    """A line of `log.jsonl`: what a source served for a day."""

    publication_date: date
    stamp: str
    source: str
    licence: str | None
    simulated: bool
    file: str | None = None
    sha256: str | None = None
    """Of the bytes that were served."""
    gzip_sha256: str | None = None
    """Of the kept file, if we compressed it."""
    problem: StoredReason | None = None
    """Why there is no file."""
    override_asked: bool = False
    """Only logs of format 2 set this. It is now kept in gold.series_publications alone."""
    is_pruned: bool = False
    """Its file was removed on request, and so is not fetched again as a lost one is."""
    fetched_at: datetime = Field(default_factory=_now)


class Search(BaseModel, frozen=True):
    """The versions without a tag. It holds for as long as the repository's refs do not move."""

    refs_digest: str
    commits: dict[date, str]


class Look(BaseModel, frozen=True):
    """The last look at the source."""

    at: datetime = Field(default_factory=_now)
    problem: str | None = None
    load_problem: str | None = Field(default=None, exclude=True)
    """Why silver could write nothing of what was fetched. Silver keeps this outside raw/."""
    newest_offered: date | None = None
    search: Search | None = None

    def ends_before(self, day: date) -> bool:
        """Whether the source has only older versions, as when it has taken that one back."""
        return self.newest_offered is not None and self.newest_offered < day


@dataclass(frozen=True)
class Shelf:
    folder: DataFolder
    series: str

    @property
    def path(self) -> Path:
        return self.folder.root / "raw" / self.series

    def entries(self) -> dict[date, list[Entry]]:
        """For each day, oldest first."""
        found: dict[date, list[Entry]] = {}
        with suppress(FileNotFoundError):
            for line in (self.path / "log.jsonl").read_bytes().splitlines():
                # A kill can tear a line. Its version is then fetched again.
                with suppress(ValidationError):
                    entry = Entry.model_validate_json(line)
                    found.setdefault(entry.publication_date, []).append(entry)
        return found

    def last_look(self) -> Look | None:
        with suppress(FileNotFoundError, ValidationError):
            look = Look.model_validate_json((self.path / "last-look.json").read_bytes())
            return look.model_copy(update={"load_problem": self._load_problem()})
        return None

    def note(self, look: Look) -> None:
        write_whole(self.folder.root, self.path / "last-look.json", look.model_dump_json())

    def note_load(self, problem: str | None) -> None:
        if problem:
            write_whole(self.folder.root, self._failed_load, problem)
        else:
            self._failed_load.unlink(missing_ok=True)

    @property
    def _failed_load(self) -> Path:
        return self.folder.root / "failed-loads" / f"{self.series}.txt"

    def _load_problem(self) -> str | None:
        with suppress(FileNotFoundError):
            return self._failed_load.read_text("utf-8")
        return None

    def file_of(self, entry: Entry) -> Path | None:
        """None if there never was one, or it was deleted."""
        return self.path / entry.file if entry.file and (self.path / entry.file).exists() else None

    def intact_file(self, entry: Entry) -> Path | None:
        """None also if the file is no longer what was served."""
        path = self.file_of(entry)
        kept = entry.gzip_sha256 or entry.sha256
        is_intact = path and hashlib.sha256(path.read_bytes()).hexdigest() == kept
        return path if is_intact else None

    def log(self, entry: Entry) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        with (self.path / "log.jsonl").open("a+b") as log:
            log.seek(max(log.tell() - 1, 0))
            after_torn_line = b"" if log.read(1) in b"\n" else b"\n"
            log.write(after_torn_line + entry.model_dump_json().encode() + b"\n")
