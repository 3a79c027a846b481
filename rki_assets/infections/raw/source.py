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

from rki_assets.days import FIRST_PUBLICATION
from rki_assets.errors import PlainError
from rki_assets.infections.raw.fetch_log import RawFile
from rki_assets.sources import download
from rki_assets.sources.download import (
    NotPublishedError,
    ThrottledError,
    UnreachableError,
    redacted,
)

ARCHIVE = (
    "https://github.com/robert-koch-institut/SARS-CoV-2-Infektionen_in_Deutschland_Archiv"
    "/raw/main/Archiv"
)
MAIN_REPOSITORY = (
    "https://media.githubusercontent.com/media/robert-koch-institut"
    "/SARS-CoV-2-Infektionen_in_Deutschland"
)
ARCHIVE_START = date(2021, 4, 2)
_FIRST_TAG = date(2022, 6, 7)
_TAGS_A_DAY_LATE = {date(2024, 2, 24), date(2024, 2, 25)}
_NAMED_AS_THE_LATEST = {date(2023, 10, 27), date(2023, 10, 29)}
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
    size_tells: bool = False
    """Whether a change of content would all but surely change the size."""

    def is_same_as(self, file: RawFile) -> bool:
        # GitHub's ETags change while the bytes stay the same.
        return self.stamp == file.stamp or (self.size_tells and self.size == file.size)


class Source:
    """`location` is a folder, a file, a base URL or a file's URL. None is RKI itself."""

    def __init__(
        self, location: str | None, patient: bool = True, single_file: bool = False
    ) -> None:
        if location and location.startswith("file://"):
            location = unquote(location.removeprefix("file://"))
        self._location = location
        self._patient = patient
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

    def check_serves_many_days(self) -> None:
        if self.is_single_file:
            raise PlainError(f"{self} is a single file, and so serves a single day, not a range.")

    def open(self, day: date, consume: Callable[[Offer], T]) -> T:
        """Passes the day's file to `consume`, which starts afresh if it is called again."""
        return self._open(day, consume, self._mirrors(day))

    def look(self, day: date, like: RawFile | None = None) -> Offer | None:
        """What is on offer, without downloading it, and with as few requests as can be.

        At RKI it tries each server's likeliest name only; elsewhere, the name that `like` had.
        """
        mirrors = self._mirrors(day)
        if self._location is None:
            mirrors = [urls[:1] for urls in mirrors]
        elif like:
            name = PurePosixPath(like.origin).name.replace(str(like.day), str(day))
            mirrors = [
                [url for url in urls if redacted(url).endswith(name)] or urls for urls in mirrors
            ]
        try:
            return self._open(day, lambda offer: offer, mirrors)
        except NotPublishedError:
            return None

    def listed_days(self) -> list[date] | None:
        """None for a server, which can only be asked day by day."""
        if self.is_single_file:
            if day := _day_in(PurePosixPath(str(self)).name):
                return [day]
            raise PlainError(f"The name of {self} holds no date. Say which day it is.")
        return sorted(_files_by_day(self._path)) if self._path else None

    @property
    def first_day(self) -> date:
        return FIRST_PUBLICATION if self._location else ARCHIVE_START

    def _open(self, day: date, consume: Callable[[Offer], T], mirrors: list[list[str]]) -> T:
        if self._path:
            path = self._local_file(self._path, day)
            status = path.stat()
            stamp = f"{status.st_size} {status.st_mtime_ns}"
            return consume(Offer(str(path), path.name, stamp, status.st_size, _chunks(path)))
        unreachable = []
        for urls in mirrors:
            try:
                for url in urls:
                    with suppress(NotPublishedError):
                        return download.get(url, partial(self._offer, url, consume), self._patient)
            except UnreachableError as error:
                # The fallback is fifteen times the size: only an outage that lasts is worth that.
                if isinstance(error, ThrottledError) or not self._patient:
                    raise
                unreachable.append(str(error))
        if unreachable:
            raise UnreachableError(" ".join(unreachable))
        raise self.not_published(day)

    def _mirrors(self, day: date) -> list[list[str]]:
        """For each server in turn, the addresses that the day's file may have there."""
        archived = [f"{day}_{_STEM}.csv.xz", f"{day}_Aktuell_{_STEM}.csv.xz"]
        if day in _NAMED_AS_THE_LATEST:
            archived.reverse()
        if self._location is None:
            archive = [f"{ARCHIVE}/{name}" for name in archived if day >= ARCHIVE_START]
            is_tagged = day >= _FIRST_TAG and day not in _TAGS_A_DAY_LATE
            return [archive, [f"{MAIN_REPOSITORY}/{day}/Aktuell_{_STEM}.csv"] if is_tagged else []]
        if self.is_single_file:
            return [[self._location]]
        names = [
            *archived,
            *(f"{day}_{_STEM}{suffix}" for suffix in (".csv", ".csv.gz", ".zip", ".csv.zip")),
            *(f"RKI_COVID19_{day}{end}" for end in (".zip", ".csv", ".csv.gz", ".csv.xz")),
        ]
        base, mark, query = self._location.partition("?")
        return [[f"{base.rstrip('/')}/{name}{mark}{query}" for name in names]]

    def _offer(self, url: str, consume: Callable[[Offer], T], response: requests.Response) -> T:
        origin, headers = redacted(url), response.headers
        length = headers.get("Content-Length", "")
        stamp = headers.get("ETag") or f"{length} {headers.get('Last-Modified', '')}"
        name = PurePosixPath(unquote(origin)).name
        size = int(length) if length.isdecimal() else None
        size_tells = self._location is None or name.lower().endswith((".xz", ".gz", ".zip"))
        return consume(Offer(origin, name, stamp, size, download.chunks(response), size_tells))

    def _local_file(self, path: Path, day: date) -> Path:
        if path.is_file():
            return path
        files = _files_by_day(path).get(day)
        if not files:
            raise self.not_published(day)
        files = [file for file in files if re.search("(?i)infektionen|covid19", file.name)] or files
        if len({_SUFFIX.sub("", file.name) for file in files}) > 1:
            names = " and ".join(sorted(file.name for file in files))
            raise UnreachableError(f"The source has both {names}. Give one of them as the source.")
        # One name, packed in several ways: the latest saved is the one meant.
        return max(files, key=lambda file: (file.stat().st_mtime_ns, file.name))

    def not_published(self, day: date) -> NotPublishedError:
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
