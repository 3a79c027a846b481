"""Reads and copies SQLite files without changing them."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from rki_assets.writing.sqlite import transaction

# The check `same_schema` compares these with those of the previous version.
DECLARED_TYPES = {"boolean": "BOOLEAN", "date": "DATE"}


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One consistent, read-only view of the file."""
    with path.open("rb") as file:
        in_wal_mode = file.read(20).endswith(b"\2\2")  # The format versions in the header.
    # Even read-only, SQLite would create a log beside an idle file in WAL mode.
    idle = in_wal_mode and not write_ahead_log(path).exists()
    with transaction(path, "immutable=1" if idle else "mode=ro") as db:
        yield db


def snapshot(path: Path, copy: Path) -> Path:
    """A copy that, unlike one of the bare file, includes what is still in the log."""
    with transaction(path, "mode=ro") as db, closing(sqlite3.connect(copy)) as target:
        db.backup(target)
    return copy


def write_ahead_log(path: Path) -> Path:
    return Path(f"{path.resolve()}-wal")
