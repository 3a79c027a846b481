"""A DuckDB file that writers take turns at, and that records its format version."""

import os
import re
import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import duckdb
from duckdb import DuckDBPyConnection

from rki_assets.errors import PlainError
from rki_assets.storage.staging import lock, move_into_place, staging_folder

FORMAT_VERSION = 4
FOREIGN_LOCK_SECONDS = 10
INTERRUPTED = "Query interrupted"
"""All that DuckDB leaves of a Ctrl-C during a query, in a RuntimeError."""
_THREADS = min(os.cpu_count() or 1, 8)
_MEGABYTES_PER_THREAD = 270


class DamagedError(PlainError):
    """The file is no DuckDB database, or no whole one."""


def is_damage(error: duckdb.Error) -> bool:
    """DuckDB has no class for it, and anything else must not cost a good file its place."""
    signs = "corrupt|not a valid DuckDB|serializ|read enough bytes|read all bytes|replaying WAL"
    return re.search(signs, str(error), re.IGNORECASE) is not None


class Database:
    """Opens on first use, and holds the writer's lock from then until `close`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._turn = ExitStack()
        self._scratch: Path | None = None
        self._connection: DuckDBPyConnection | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def locked_staging(self) -> Path:
        """Waits for the writer's lock. Returns a staging folder that lasts as long."""
        if self._scratch is None:
            self._turn.enter_context(lock(self.path.parent, "writer"))
            self._scratch = self._turn.enter_context(staging_folder(self.path.parent))
        return self._scratch

    @property
    def connection(self) -> DuckDBPyConnection:
        if self._connection is None:
            # DuckDB takes it for the start of a URL's query, and cannot find its own log.
            if "?" in str(self.path):
                raise PlainError(f"DuckDB cannot write to {self.path}, as the path holds a '?'.")
            self._connection = self._open(self.locked_staging())
        return self._connection

    @contextmanager
    def transaction(self) -> Iterator[DuckDBPyConnection]:
        with transaction(self.connection) as db:
            yield db

    def close(self) -> None:
        """Gives others their turn. The next use opens it again."""
        with self._turn:
            connection, self._connection, self._scratch = self._connection, None, None
            if connection is not None:
                self._close(connection)

    def _open(self, scratch: Path) -> DuckDBPyConnection:
        if not self.path.exists():
            staged = scratch / self.path.name
            create(staged, scratch)
            put_in_place(staged, self.path)
        # Read-only first: opening for writing would already change a file we must refuse.
        open_for_reading(self.path).close()
        return open_for_writing(self.path, scratch)

    def _close(self, connection: DuckDBPyConnection) -> None:
        connection.close()


def create(path: Path, scratch: Path) -> None:
    with open_for_writing(path, scratch) as db:
        db.execute(
            f"CREATE SCHEMA meta; CREATE TABLE meta.format AS SELECT {FORMAT_VERSION} version"
        )
        db.execute("CHECKPOINT")


def log_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.wal")


def put_in_place(staged: Path, path: Path) -> None:
    # The log of a deleted file would be replayed into the new one.
    log_of(path).unlink(missing_ok=True)
    move_into_place(staged, path)


def format_of(db: DuckDBPyConnection) -> int | None:
    with suppress(duckdb.CatalogException, duckdb.BinderException):
        version: int | None = db.execute("SELECT max(version) FROM meta.format").fetchall()[0][0]
        return version
    return None


def open_for_writing(path: Path, scratch: Path) -> DuckDBPyConnection:
    settings = {
        "storage_compatibility_version": "v1.0.0",
        "threads": _THREADS,
        # Past the limit DuckDB spills to disk, so memory does not grow with the data.
        "memory_limit": f"{max(2, _THREADS) * _MEGABYTES_PER_THREAD}MB",
        "temp_directory": str(scratch / "spill"),
    }
    return _connect(path, read_only=False, settings=settings)


def open_for_reading(path: Path, wait: bool = True) -> DuckDBPyConnection:
    # DuckDB would spill beside the file, where a swap of published/ could take it away.
    spill = Path(tempfile.gettempdir()) / f"rki-assets-{secrets.token_hex(8)}"
    db = _connect(path, read_only=True, settings={"temp_directory": str(spill)}, wait=wait)
    try:
        version = format_of(db)
    except duckdb.Error as error:
        db.close()
        raise _unreadable(path, error) from None
    if version is not None and version <= FORMAT_VERSION:
        return db
    db.close()
    if version is None:
        raise PlainError(f"{path} was not written by rki-assets, so it is left untouched.")
    raise PlainError(
        f"{path} has format version {version}, and this rki-assets reads up to version "
        f"{FORMAT_VERSION}. It is left untouched: upgrade rki-assets."
    )


def hide_progress_bar(db: DuckDBPyConnection) -> None:
    # In a notebook without ipywidgets it is off already, and DuckDB refuses to be told so.
    with suppress(duckdb.InvalidInputException):
        db.execute("SET enable_progress_bar = false")


def _connect(
    path: Path, read_only: bool, settings: dict[str, Any], wait: bool = True
) -> DuckDBPyConnection:
    config = {"autoinstall_known_extensions": False, **settings}
    deadline = time.monotonic() + FOREIGN_LOCK_SECONDS * wait
    while True:
        try:
            db = duckdb.connect(str(path), read_only=read_only, config=config)
        except duckdb.Error as error:
            if "Could not set lock" not in str(error):
                raise _unreadable(path, error) from None
            if time.monotonic() > deadline:
                holder = re.search(r"held in (.+?\(PID \d+\)|PID \d+)", str(error))
                raise PlainError(
                    f"{path} is held open by {holder[1] if holder else 'another process'}. "
                    "Close it there and run again."
                ) from None
            time.sleep(0.25)
        else:
            hide_progress_bar(db)
            return db


def _unreadable(path: Path, error: duckdb.Error) -> PlainError:
    return (DamagedError if is_damage(error) else PlainError)(f"{path} cannot be opened: {error}")


@contextmanager
def transaction(db: DuckDBPyConnection) -> Iterator[DuckDBPyConnection]:
    db.execute("BEGIN")
    try:
        yield db
        db.execute("COMMIT")
    except BaseException:
        # A failed commit has rolled back already, and its error is the one to show.
        with suppress(duckdb.Error):
            db.execute("ROLLBACK")
        raise
