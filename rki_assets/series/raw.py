"""Keeps each version's bytes as they were served, with a log that is only ever added to."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from rki_assets.errors import PlainError
from rki_assets.series.declaration import Series
from rki_assets.series.origins import Origin, Served
from rki_assets.sources.progress import progress_bar
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.staging import lock, move_into_place, staging_folder, write_whole

SIMULATED = "simulated"


def _now() -> datetime:
    return datetime.now(UTC)


class Entry(BaseModel, frozen=True):
    """A line of `log.jsonl`: what a source served for a day."""

    publication_date: date
    stamp: str
    source: str
    licence: str
    simulated: bool
    file: str | None = None
    sha256: str | None = None
    problem: str | None = None
    """Why there is no file."""
    override_asked: bool = False
    fetched_at: datetime = Field(default_factory=_now)


class Look(BaseModel, frozen=True):
    """The last look at the source."""

    at: datetime = Field(default_factory=_now)
    problem: str | None = None
    newest_offered: date | None = None


@dataclass(frozen=True)
class Shelf:
    """A series' place in raw/."""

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
            return Look.model_validate_json((self.path / "last-look.json").read_bytes())
        return None

    def note(self, look: Look) -> None:
        write_whole(self.folder.root, self.path / "last-look.json", look.model_dump_json())

    def file_of(self, entry: Entry) -> Path | None:
        """None if there never was one, or it was deleted."""
        return self.path / entry.file if entry.file and (self.path / entry.file).exists() else None

    def log(self, entry: Entry) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        with (self.path / "log.jsonl").open("a+b") as log:
            log.seek(max(log.tell() - 1, 0))
            after_torn_line = b"" if log.read(1) in b"\n" else b"\n"
            log.write(after_torn_line + entry.model_dump_json().encode() + b"\n")


def to_fetch(
    series: Series,
    shelf: Shelf,
    origin: Origin,
    stamps: dict[date, str],
    since: date | None = None,
    force: bool = False,
) -> dict[date, str]:
    held = {day: entries[-1] for day, entries in shelf.entries().items()}
    if since is None and stamps and origin.is_remote and series.first_load_days:
        start = date.fromordinal(max(stamps).toordinal() - series.first_load_days + 1)
        since = min([start, *held])
    at_hand = {day: one.stamp for day, one in held.items() if one.problem or shelf.file_of(one)}
    return {
        day: stamp
        for day, stamp in sorted(stamps.items())
        if day >= (since or date.min) and (force or at_hand.get(day) != stamp)
    }


def fetch(series: Series, shelf: Shelf, origin: Origin, wanted: dict[date, str]) -> None:
    if not wanted:
        return
    root = shelf.folder.root
    with (
        lock(root, f"raw-{series.name}"),
        staging_folder(root) as scratch,
        progress_bar(desc=f"Fetching {series.name}", total=len(wanted), unit=" versions") as bar,
    ):
        held = shelf.entries()
        kinds = {entries[0].simulated for entries in held.values()}
        for served in origin.files(series, wanted, scratch):
            entry = _entry(series, origin, served, wanted[served.day], held.get(served.day, []))
            if kinds - {entry.simulated}:
                raise PlainError(
                    f"Simulated and real versions of {series.name} cannot share a data folder. "
                    "Set RKI_DATA_DIR to another one."
                )
            kinds.add(entry.simulated)
            if entry.file:
                (scratch / entry.file).write_bytes(served.content)
                move_into_place(scratch / entry.file, shelf.path / entry.file)
            shelf.log(entry)
            bar.update()


def ask_override(shelf: Shelf, day: date) -> None:
    """Logs that the user accepts the day's newest file, so that a restore does too."""
    with lock(shelf.folder.root, f"raw-{shelf.series}"):
        shelf.log(shelf.entries()[day][-1].model_copy(update={"override_asked": True}))


def _entry(series: Series, origin: Origin, served: Served, stamp: str, held: list[Entry]) -> Entry:
    simulated = SIMULATED in served.name.lower()
    sha256 = None if served.problem else hashlib.sha256(served.content).hexdigest()
    return Entry(
        publication_date=served.day,
        stamp=stamp,
        source=origin.describe(series),
        licence="CC0-1.0" if simulated else series.licence,
        simulated=simulated,
        file=sha256 and f"{served.day}_{sha256[:12]}{''.join(Path(served.name).suffixes)}",
        sha256=sha256,
        problem=served.problem,
        override_asked=any(entry.override_asked for entry in held if entry.sha256 == sha256),
    )
