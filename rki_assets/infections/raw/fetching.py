"""Copies a publication from its source, byte for byte, and keeps it with its provenance."""

import hashlib
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple

from rki_assets.errors import PlainError
from rki_assets.infections.raw import fetch_log
from rki_assets.infections.raw.fetch_log import Absence, AbsenceKind, RawFile
from rki_assets.infections.raw.source import ARCHIVE_START, Offer, Source
from rki_assets.limits import check_size
from rki_assets.sources.download import NotPublishedError, UnreachableError
from rki_assets.sources.progress import progress_bar
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.realness import SIMULATED, refuse_a_mix


class Download(NamedTuple):
    """Raw's output: a file in staging, and what its log will say of it."""

    file: RawFile
    path: Path


def fetch(
    folder: DataFolder, source: Source, day: date, staging: Path, holds_simulated: bool | None
) -> Download:
    """Logs an attempt that brings no file, and raises its error."""
    try:
        file = download(source, day, staging / "download")
        refuse_a_mix(holds_simulated, file.simulated)
    except (PlainError, OSError) as error:
        log_absence(folder, day, error)
        raise
    return Download(file, staging / "download")


def log_absence(folder: DataFolder, day: date, error: Exception) -> None:
    # A full disk has no room for the log either.
    with suppress(OSError), fetch_log.editing(folder, day) as record:
        record.absence = Absence(kind=absence_kind(error), reason=str(error))


def absence_kind(error: Exception) -> AbsenceKind:
    if isinstance(error, NotPublishedError):
        return "missing"
    return "unreachable" if isinstance(error, UnreachableError) else "failed"


def download(source: Source, day: date, staged: Path) -> RawFile:
    def copy(offer: Offer) -> RawFile:
        check_size(offer.size or 0)
        digest = hashlib.sha256()
        with (
            staged.open("wb") as target,
            progress_bar(
                desc=f"Fetching {day}", total=offer.size, unit="B", unit_scale=True
            ) as progress,
            ThreadPoolExecutor(1) as hasher,
        ):
            for chunk in offer.chunks:
                hashed = hasher.submit(digest.update, chunk)
                progress.update(target.write(chunk))
                hashed.result()
                check_size(target.tell())
        simulated = SIMULATED in offer.name.lower()
        return RawFile(
            day=day,
            name=re.sub(r"[^\w.-]", "_", offer.name, flags=re.ASCII)[-200:],
            sha256=digest.hexdigest(),
            size=staged.stat().st_size,
            origin=offer.origin,
            licence="CC0-1.0" if simulated else _licence(day),
            simulated=simulated,
            stamp=offer.stamp,
        )

    return source.open(day, copy)


def kept_version(folder: DataFolder, day: date, sha256: str | None) -> RawFile | None:
    files = fetch_log.read(folder, day).files
    return next((file for file in files if file.sha256 == sha256 and file.is_kept(folder)), None)


def keep(folder: DataFolder, downloaded: Download) -> RawFile:
    """Files the download beside any earlier version of that day."""
    fetched, staged = downloaded
    with fetch_log.editing(folder, fetched.day) as record:
        known = next((old for old in record.files if old.sha256 == fetched.sha256), None)
        file = fetched.model_copy(update={"name": known.name}) if known else fetched
        file.path(folder).parent.mkdir(parents=True, exist_ok=True)
        staged.replace(file.path(folder))
        record.files = [*(old for old in record.files if old is not known), file]
        record.absence = None
    return file


def _licence(day: date) -> str:
    return "CC-BY-4.0" if day >= ARCHIVE_START else "DL-DE-BY-2.0"
