"""Copies a publication from its source, byte for byte, and keeps it with its provenance."""

import hashlib
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from rki_assets.errors import PlainError
from rki_assets.infections import records
from rki_assets.infections.records import RawFile
from rki_assets.infections.source import ARCHIVE_START, Offer, Source
from rki_assets.limits import check_size
from rki_assets.sources.progress import progress_bar
from rki_assets.storage.folder import DataFolder

SIMULATED = "simulated"


@dataclass(frozen=True)
class Fetched:
    staged: Path
    file: RawFile


def fetch(source: Source, day: date, staging: Path) -> Fetched:
    staged = staging / "download"

    def copy(offer: Offer) -> Fetched:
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
        file = RawFile(
            day=day,
            name=re.sub(r"[^\w.-]", "_", offer.name, flags=re.ASCII)[-200:],
            sha256=digest.hexdigest(),
            size=staged.stat().st_size,
            origin=offer.origin,
            licence="CC0-1.0" if simulated else _licence(day),
            simulated=simulated,
            stamp=offer.stamp,
        )
        return Fetched(staged, file)

    return source.open(day, copy)


def keep(folder: DataFolder, fetched: Fetched) -> Path:
    """Files the download beside any earlier version of that day."""
    with records.editing(folder, fetched.file.day) as record:
        _check_not_mixed(folder, fetched.file)
        known = next((old for old in record.files if old.sha256 == fetched.file.sha256), None)
        file = fetched.file.model_copy(update={"name": known.name}) if known else fetched.file
        path = file.path(folder)
        path.parent.mkdir(parents=True, exist_ok=True)
        fetched.staged.replace(path)
        record.files = [*(old for old in record.files if old is not known), file]
    return path


def latest(folder: DataFolder, day: date) -> RawFile:
    for file in records.read(folder, day).files[-1:]:
        path = file.path(folder)
        if path.exists() and path.stat().st_size == file.size:
            return file
    raise PlainError(f"There is no whole raw file for {day}. Materialize raw/infections first.")


def _licence(day: date) -> str:
    return "CC-BY-4.0" if day >= ARCHIVE_START else "DL-DE-BY-2.0"


def _check_not_mixed(folder: DataFolder, new: RawFile) -> None:
    held = next((file for record in records.each(folder) for file in record.files), new)
    if held.simulated != new.simulated:
        kinds = {True: SIMULATED, False: "real"}
        raise PlainError(
            f"{folder.root} holds {kinds[held.simulated]} publications, and {new.name} is "
            f"{kinds[new.simulated]}. Set RKI_DATA_DIR to another folder."
        )
