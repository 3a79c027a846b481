"""Finds a day's publication: in a folder, a file, under a URL, or at RKI."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TypeVar
from urllib.parse import unquote

import requests

from rki_assets import days
from rki_assets.errors import PlainError
from rki_assets.sources import download
from rki_assets.sources.download import NotPublishedError, UnreachableError, redacted

ARCHIVE = (
    "https://github.com/robert-koch-institut/SARS-CoV-2-Infektionen_in_Deutschland_Archiv"
    "/raw/main/Archiv"
)
MAIN_REPOSITORY = (
    "https://media.githubusercontent.com/media/robert-koch-institut"
    "/SARS-CoV-2-Infektionen_in_Deutschland"
)
ARCHIVE_START = date(2021, 4, 2)
LOOK_BACK_DAYS = 14
_FIRST_TAG = date(2022, 6, 7)
_TAGS_A_DAY_LATE = {date(2024, 2, 24), date(2024, 2, 25)}
_STEM = "Deutschland_SarsCov2_Infektionen"
_SUFFIX = re.compile(r"(\.(csv|tsv|txt|xz|gz|zip))+$", re.IGNORECASE)
_CHUNK_BYTES = 4 << 20

T = TypeVar("T")


@dataclass(frozen=True)
class Offer:
    """An open file at the source."""

    origin: str
    name: str
    stamp: str
    size: int | None
    chunks: Iterable[bytes]


class Source:
    """`location` is a folder, a file, a base URL or a file's URL. None is RKI itself."""

    def __init__(
        self, location: str | None, attempts: int = download.ATTEMPTS, single_file: bool = False
    ) -> None:
        if location and location.startswith("file://"):
            location = unquote(location.removeprefix("file://"))
        self._location = location
        self._attempts = attempts
        self._path = None
        if location and not download.is_url(location):
            self._path = Path(location).expanduser().resolve()
        self.is_single_file = single_file or (
            self._path.is_file() if self._path else _SUFFIX.search(str(self)) is not None
        )

    def __str__(self) -> str:
        return str(self._path or redacted(self._location or "RKI's archive and main repository"))

    def holds(self, path: Path) -> bool:
        return self._path in (path, path.parent)

    def open(self, day: date, consume: Callable[[Offer], T]) -> T:
        """Passes the day's file to `consume`, which starts afresh if it is called again."""
        if self._path:
            path = self._local_file(self._path, day)
            status = path.stat()
            stamp = f"{status.st_size} {status.st_mtime_ns}"
            return consume(Offer(str(path), path.name, stamp, status.st_size, _chunks(path)))
        unreachable = []
        for urls in self._mirrors(day):
            try:
                for url in urls:
                    with suppress(NotPublishedError):
                        return download.get(url, partial(_offer, url, consume), self._attempts)
            except UnreachableError as error:
                unreachable.append(str(error))
        if unreachable:
            raise UnreachableError(" ".join(unreachable))
        raise self._not_published(day)

    def stamp(self, day: date) -> str | None:
        """The version on offer, without downloading it. None if the day is not published."""
        try:
            return self.open(day, lambda offer: offer.stamp)
        except NotPublishedError:
            return None

    def newest_day(self, last_official_day: Callable[[], date | None]) -> date:
        if self.is_single_file:
            if day := _day_in(PurePosixPath(str(self)).name):
                return day
            raise PlainError(f"The name of {self} holds no date. Say which day it is.")
        today = days.today()
        if self._path:
            listed = [day for day in _files_by_day(self._path) if day <= today]
            if listed:
                return max(listed)
            raise NotPublishedError(f"{self} holds no file with a date in its name.")
        for day in reversed(days.between(today - LOOK_BACK_DAYS * days.DAY, today)):
            if self.stamp(day) is not None:
                return day
        if (day := last_official_day()) and self.stamp(day) is not None:
            return day
        raise NotPublishedError(
            f"No publication of the last {LOOK_BACK_DAYS} days is in {self}. Name a day."
        )

    def _mirrors(self, day: date) -> Iterator[list[str]]:
        """For each server in turn, the addresses that the day's file may have there."""
        archived = [f"{day}_{_STEM}.csv.xz", f"{day}_Aktuell_{_STEM}.csv.xz"]
        if self._location is None:
            if day >= ARCHIVE_START:
                yield [f"{ARCHIVE}/{name}" for name in archived]
            if day >= _FIRST_TAG and day not in _TAGS_A_DAY_LATE:
                yield [f"{MAIN_REPOSITORY}/{day}/Aktuell_{_STEM}.csv"]
        elif self.is_single_file:
            yield [self._location]
        else:
            names = [
                *archived,
                *(f"{day}_{_STEM}{suffix}" for suffix in (".csv", ".csv.gz", ".zip", ".csv.zip")),
                *(f"RKI_COVID19_{day}{end}" for end in (".zip", ".csv", ".csv.gz", ".csv.xz")),
            ]
            base, mark, query = self._location.partition("?")
            yield [f"{base.rstrip('/')}/{name}{mark}{query}" for name in names]

    def _local_file(self, path: Path, day: date) -> Path:
        if path.is_file():
            return path
        files = _files_by_day(path).get(day)
        if not files:
            raise self._not_published(day)
        files = [file for file in files if re.search("(?i)infektionen|covid19", file.name)] or files
        if len({_SUFFIX.sub("", file.name) for file in files}) > 1:
            names = " and ".join(sorted(file.name for file in files))
            raise UnreachableError(f"The source has both {names}. Give one of them as the source.")
        # One name, packed in several ways: the latest saved is the one meant.
        return max(files, key=lambda file: (file.stat().st_mtime_ns, file.name))

    def _not_published(self, day: date) -> NotPublishedError:
        if self._location is None and day < ARCHIVE_START:
            return NotPublishedError(
                f"Not published: RKI's archive starts on {ARCHIVE_START}. For earlier days, "
                "give a folder of dashboard exports as the source."
            )
        return NotPublishedError(f"Not published: the source has no file for {day}.")


def _files_by_day(folder: Path) -> dict[date, list[Path]]:
    if not folder.is_dir():
        raise UnreachableError(f"The source {folder} is unreachable: no such file or folder.")
    found: dict[date, list[Path]] = {}
    for path in folder.iterdir():
        name = path.name
        if _SUFFIX.search(name) and not name.startswith(".") and (day := _day_in(name)):
            found.setdefault(day, []).append(path)
    return found


def _day_in(name: str) -> date | None:
    for year, month, day in re.findall(r"(?<!\d)(20\d\d)[-_]?(\d\d)[-_]?(\d\d)(?!\d)", name):
        with suppress(ValueError):
            return date(int(year), int(month), int(day))
    return None


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, _CHUNK_BYTES), b"")


def _offer(url: str, consume: Callable[[Offer], T], response: requests.Response) -> T:
    origin, headers = redacted(url), response.headers
    length = headers.get("Content-Length", "")
    stamp = headers.get("ETag") or f"{length} {headers.get('Last-Modified', '')}"
    name = PurePosixPath(unquote(origin)).name
    size = int(length) if length.isdecimal() else None
    return consume(Offer(origin, name, stamp, size, response.iter_content(256 << 10)))
