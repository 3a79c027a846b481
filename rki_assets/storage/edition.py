"""Which version of the data a published folder holds. Read without opening any database."""

import hashlib
import json
import shutil
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, TypedDict

from rki_assets.storage.folder import DataFolder

DESCRIPTOR = "datapackage.json"


class VersionCounts(TypedDict):
    """How many versions of a series a published folder holds."""

    tried: int
    loaded: int
    newest: str | None
    digest: str | None
    """Of the loaded versions' values. When it changes, the data gets a new version."""


@dataclass(frozen=True)
class Edition:
    version: int
    rows: dict[str, str]
    """The fingerprint of each publication's rows. A new version means that these changed."""
    contents: str
    """A digest of everything that shows in the folder, refusals and comparisons included."""
    series: dict[str, VersionCounts] = field(default_factory=dict)
    code: dict[str, str] = field(default_factory=dict)
    """For each derived table, the version of the code that built it."""
    tables: dict[str, str] = field(default_factory=dict)
    """For `silver.infections` and each derived table, a digest of what its files come from."""

    def same_tables_as(self, before: "Edition | None") -> set[str]:
        return (
            {name for name, _ in self.tables.items() & before.tables.items()} if before else set()
        )

    def series_changed_since(self, before: "Edition | None") -> dict[str, VersionCounts]:
        digests = (
            {name: counts["digest"] for name, counts in before.series.items()} if before else {}
        )
        return {
            name: now for name, now in self.series.items() if now["digest"] != digests.get(name)
        }

    def series_removed_since(self, before: "Edition | None") -> list[str]:
        return sorted(before.series.keys() - self.series.keys()) if before else []

    def has_other_data_than(self, before: "Edition") -> bool:
        series = [*self.series_changed_since(before), *self.series_removed_since(before)]
        return self.rows != before.rows or bool(series)

    def as_property(self) -> dict[str, Any]:
        return {"rki_assets": asdict(self)}


def fingerprint_of(number: int) -> str:
    return f"{number:016x}"


def read_edition(published: Path) -> Edition | None:
    try:
        found = _descriptor(published)["rki_assets"]
        later = (found.get(name, {}) for name in ("series", "code", "tables"))
        return Edition(found["version"], found["rows"], found["contents"], *later)
    except (OSError, ValueError, KeyError, TypeError):
        return None


def standing_folder(folder: DataFolder) -> Path:
    """`published/`, or the one before if someone has deleted it."""
    return folder.published if read_edition(folder.published) else folder.previously_published


def standing_edition(folder: DataFolder) -> Edition | None:
    return read_edition(standing_folder(folder))


def listed_files(published: Path) -> dict[str, dict[str, Any]]:
    """The descriptor's entry for each file of ours, by its path in the folder."""
    try:
        return {entry["path"]: entry for entry in _descriptor(published)["resources"]}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def is_whole(published: Path) -> bool:
    """Whether every file is there at its recorded size."""
    return all(
        (published / name).is_file() and (published / name).stat().st_size == entry["bytes"]
        for name, entry in listed_files(published).items()
    )


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"


def is_as_listed(published: Path, name: str) -> bool:
    """Whether that file is there, with the bytes that we wrote."""
    listed, path = listed_files(published).get(name), published / name
    return bool(listed and path.is_file() and listed["hash"] == file_hash(path))


def copy_if_as_listed(path: Path, listed: dict[str, Any] | None, target: Path) -> bool:
    """Whether `target` now has the bytes that we wrote to `path`."""
    if not (listed and path.is_file()):
        return False
    return bool(listed["hash"] == file_hash(shutil.copyfile(path, target)))


def _descriptor(published: Path) -> Any:
    return _parsed((published / DESCRIPTOR).read_bytes())


@lru_cache(1)
def _parsed(descriptor: bytes) -> Any:
    """A run reads it dozens of times, and it lists hundreds of files. No caller may change it."""
    return json.loads(descriptor)
