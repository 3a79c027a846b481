"""Which version of the data a published folder holds. Read without opening any database."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from rki_assets.infections.records import Receipt

DESCRIPTOR = "datapackage.json"


@dataclass(frozen=True)
class Edition:
    version: int
    rows: dict[str, str]
    """The fingerprint of each publication's rows. A new version means that these changed."""
    files: str
    """A digest of the loaded files' hashes."""
    contents: str
    """A digest of everything that shows in the folder, refusals and comparisons included."""

    def holds(self, receipt: Receipt) -> bool:
        return self.rows.get(str(receipt.day)) == fingerprint_of(receipt)

    def as_property(self) -> dict[str, Any]:
        return {"rki_assets": asdict(self)}


def fingerprint_of(receipt: Receipt) -> str:
    return f"{receipt.figures.fingerprint:016x}"


def read_edition(published: Path) -> Edition | None:
    try:
        return Edition(**_descriptor(published)["rki_assets"])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def is_whole(published: Path) -> bool:
    """Whether every file is there at its recorded size."""
    sizes = {entry["path"]: entry["bytes"] for entry in _descriptor(published)["resources"]}
    return all(
        (published / name).is_file() and (published / name).stat().st_size == size
        for name, size in sizes.items()
    )


def _descriptor(published: Path) -> Any:
    return json.loads((published / DESCRIPTOR).read_bytes())
