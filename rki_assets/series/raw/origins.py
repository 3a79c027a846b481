"""Where versions come from: git repositories, or a folder of files or archives."""

import re
import tarfile
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import date
from functools import partial
from itertools import chain
from lzma import LZMAError
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, cast
from zlib import error as zlib_error

from rki_assets import days
from rki_assets.errors import PlainError
from rki_assets.reasons import Reason
from rki_assets.series.declaration import RKI_ON_GITHUB, Series
from rki_assets.series.raw.shelf import Search
from rki_assets.settings import Settings
from rki_assets.sources import git
from rki_assets.sources.download import is_url, redacted
from rki_assets.storage import builds

_VERSION_FILE = re.compile(
    r"(\d{4}-\d\d-\d\d)(_simulated)?(\.(tsv|csv|txt))?(\.(gz|xz|zip))?", re.IGNORECASE
)
_ARCHIVES = (".tar.xz", ".tar.gz", ".tgz", ".tar", ".zip")
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, EOFError, LZMAError, zlib_error, OSError)


class Served(NamedTuple):
    day: date
    name: str
    content: bytes = b""
    problem: str | None = None


class Listing(NamedTuple):
    stamps: dict[date, str]
    """For each version something that changes with its file. There is at least one."""
    search: Search | None = None


class Origin(ABC):
    """It lists a series' versions once, so that deciding on a run and the run share one look."""

    is_remote: bool

    def __init__(self) -> None:
        self._answers: dict[str, Listing | PlainError] = {}

    def listing(self, series: Series, last_search: Search | None = None) -> Listing:
        if series.name not in self._answers:
            try:
                self._answers[series.name] = self._listing(series, last_search)
            except PlainError as error:
                self._answers[series.name] = error
        if isinstance(answer := self._answers[series.name], PlainError):
            raise answer
        return answer

    @abstractmethod
    def has(self, series: Series) -> bool: ...

    @abstractmethod
    def describe(self, series: Series) -> str: ...

    @abstractmethod
    def files(
        self, series: Series, wanted: Mapping[date, str], scratch: Path
    ) -> Iterator[Served]: ...

    @abstractmethod
    def _listing(self, series: Series, last_search: Search | None) -> Listing: ...


class Repositories(Origin):
    """Under the base URL of mirrors, or else at each series' own host."""

    is_remote = True

    def __init__(self, base: str | None) -> None:
        super().__init__()
        self.base = base

    def has(self, series: Series) -> bool:
        return True

    def describe(self, series: Series) -> str:
        return redacted(self._url(series))

    def _listing(self, series: Series, last_search: Search | None) -> Listing:
        refs = git.refs(self._url(series))
        stamps = {day: id_ for tag, id_ in refs.tags.items() if (day := _publication_day(tag))}
        if not stamps:
            raise PlainError(f"{self.describe(series)} has no tag that is named after a day.")
        if not series.has_untagged_versions:
            return Listing(stamps)
        search, digest = last_search, builds.digest(refs)
        if search is None or search.refs_digest != digest:
            changes = git.changes(self._url(series), refs, series.files)
            search = Search(refs_digest=digest, commits=_untagged(changes))
        return Listing(search.commits | stamps, search)

    def files(self, series: Series, wanted: Mapping[date, str], scratch: Path) -> Iterator[Served]:
        ids = list(wanted.values())
        files = git.files(self._url(series), ids, series.files, scratch, series.max_bytes)
        for day, file in zip(wanted, files, strict=True):
            problem = series.too_large if file.size and file.size > series.max_bytes else None
            if file.size is None:
                problem = Reason.TAG_LACKS_THE_FILE(day=day, file=" or ".join(series.files))
            yield Served(day, PurePosixPath(file.path).name, file.content, problem)

    def _url(self, series: Series) -> str:
        return f"{(self.base or series.host or RKI_ON_GITHUB).rstrip('/')}/{series.repository}.git"


class _File(NamedTuple):
    name: str
    stamp: str
    open: Callable[[], IO[bytes]]


class Folder(Origin):
    """Holds `SERIES/DATE.tsv`, each of which may be packed, or `SERIES.tar.xz` and the like."""

    is_remote = False

    def __init__(self, location: str) -> None:
        super().__init__()
        self.path = Path(location).expanduser().resolve()
        if not self.path.is_dir():
            raise PlainError(f"The source of the series, {self.path}, is not a folder.")

    def has(self, series: Series) -> bool:
        return bool(self._places(series))

    def describe(self, series: Series) -> str:
        return str(self.path)

    def _listing(self, series: Series, last_search: Search | None) -> Listing:
        found: dict[date, _File] = {}
        with self._versions(series) as versions:
            for day, file in versions:
                if found.setdefault(day, file) is not file:
                    raise PlainError(
                        f"{self.path} has two files of {series.name} for {day}: "
                        f"{found[day].name} and {file.name}. Remove one."
                    )
        if not found:
            raise PlainError(
                f"{self.path} has no file of {series.name}, such as {series.name}/2025-02-06.tsv."
            )
        return Listing({day: file.stamp for day, file in found.items()})

    def files(self, series: Series, wanted: Mapping[date, str], scratch: Path) -> Iterator[Served]:
        with self._versions(series) as versions:
            for day, file in versions:
                if day in wanted:
                    with file.open() as stream:
                        content = stream.read(series.max_bytes + 1)
                    problem = series.too_large if len(content) > series.max_bytes else None
                    yield Served(day, PurePosixPath(file.name).name, content, problem)

    def _places(self, series: Series) -> list[Path]:
        places = (self.path / f"{series.name}{suffix}" for suffix in ("", *_ARCHIVES))
        return [place for place in places if place.exists()]

    @contextmanager
    def _versions(self, series: Series) -> Iterator[Iterator[tuple[date, _File]]]:
        try:
            with ExitStack() as stack:
                yield (
                    (day, file)
                    for place in self._places(series)
                    for file in _files_in(place, stack)
                    if (match := _VERSION_FILE.fullmatch(PurePosixPath(file.name).name))
                    and (day := _publication_day(match[1]))
                )
        except _DAMAGE as error:
            raise PlainError(f"{series.name} cannot be read from {self.path}: {error}.") from None


class ChosenOrigin:
    """That of the settings. A mistake in them shows only where a series is wanted."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._origin: Origin | None = None

    def get(self) -> Origin | None:
        if self._origin is None and self._settings.has_series_source:
            location = self._settings.series_source
            is_folder = location and not is_url(location)
            self._origin = Folder(str(location)) if is_folder else Repositories(location)
        return self._origin


def _publication_day(name: str) -> date | None:
    """A day still to come would pass for the newest version until then."""
    with suppress(ValueError):
        if str(day := date.fromisoformat(name)) == name and day <= days.today():
            return day
    return None


def _untagged(changes: Sequence[git.Change]) -> dict[date, str]:
    """Each day's last commit whose file no tag has, if its day fits between the tags around it."""
    tagged = [sorted(filter(None, map(_publication_day, change.tags))) for change in changes]
    found = {}
    for place, change in enumerate(changes):
        day = change.at.astimezone(days.BERLIN).date()
        after = max(chain(*tagged[:place]), default=date.max)
        before = min(chain(*tagged[place:]), default=days.today() + days.DAY)
        if not change.tags and after < day < before:
            found[day] = change.commit
    return found


def _files_in(place: Path, stack: ExitStack) -> Iterator[_File]:
    if place.is_dir():
        for path in sorted(place.iterdir()):
            if path.is_file():
                yield _File(f"{place.name}/{path.name}", _stamp(path), partial(_open, path))
    elif place.suffix == ".zip":
        zipped = stack.enter_context(zipfile.ZipFile(place))
        for name in zipped.namelist():
            yield _File(f"{place.name}/{name}", _stamp(place), partial(zipped.open, name))
    else:
        tar = stack.enter_context(closing(tarfile.open(place)))  # noqa: SIM115
        for member in filter(tarfile.TarInfo.isfile, tar):
            content = cast(Callable[[], IO[bytes]], partial(tar.extractfile, member))
            yield _File(f"{place.name}/{member.name}", _stamp(place), content)


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _stamp(path: Path) -> str:
    # Copying tools keep a file's time of modification, but cannot keep that of its last change.
    status = path.stat()
    return f"{status.st_size}-{status.st_ctime_ns}"
