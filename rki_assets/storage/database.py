"""A DuckDB file that writers take turns at, and that records its format version."""

import os
import re
import secrets
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import duckdb
from duckdb import DuckDBPyConnection

from rki_assets.errors import PlainError
from rki_assets.storage.staging import lock, move_into_place, staging_folder

FORMAT_VERSION = 1
FOREIGN_LOCK_SECONDS = 10
_THREADS = min(os.cpu_count() or 1, 8)
_MEGABYTES_PER_THREAD = 400


class Database:
    """Opens on first use, and holds the writer's lock from then until `close`.

    `prepare` runs in a transaction on every opening, to create or renew what the file holds.
    """

    def __init__(
        self, path: Path, prepare: Callable[[DuckDBPyConnection], None] | None = None
    ) -> None:
        self.path = path
        self._prepare = prepare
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
            scratch = self.locked_staging()
            if not self.path.exists():
                self._create(scratch)
            # Read-only first: opening for writing would already change a file we must refuse.
            open_for_reading(self.path).close()
            self._connection = self._open(self.path, scratch)
        return self._connection

    @contextmanager
    def transaction(self) -> Iterator[DuckDBPyConnection]:
        with _transaction(self.connection) as db:
            yield db

    def disconnect(self) -> None:
        """Leaves a complete file that can be copied, and keeps the turn."""
        if self._connection is not None:
            self._connection.execute("CHECKPOINT")
            self._connection.close()
            self._connection = None

    def close(self) -> None:
        with self._turn:
            connection, self._connection, self._scratch = self._connection, None, None
            if connection is not None:
                connection.close()

    def _open(self, path: Path, scratch: Path) -> DuckDBPyConnection:
        db = open_for_writing(path, scratch)
        try:
            if self._prepare:
                with _transaction(db):
                    self._prepare(db)
        except BaseException:
            db.close()
            raise
        return db

    def _create(self, scratch: Path) -> None:
        staged = scratch / self.path.name
        with self._open(staged, scratch) as db:
            db.execute("CREATE SCHEMA IF NOT EXISTS meta")
            db.execute(f"CREATE TABLE meta.format AS SELECT {FORMAT_VERSION} AS version")
            db.execute("CHECKPOINT")
        # The log of a deleted file would be replayed into the new one.
        self.path.with_name(f"{self.path.name}.wal").unlink(missing_ok=True)
        move_into_place(staged, self.path)


def open_for_writing(path: Path, scratch: Path) -> DuckDBPyConnection:
    settings = {
        "storage_compatibility_version": "v1.0.0",
        "threads": _THREADS,
        # Past the limit DuckDB spills to disk, so memory does not grow with the data.
        "memory_limit": f"{max(2, _THREADS) * _MEGABYTES_PER_THREAD}MB",
        "temp_directory": str(scratch / "spill"),
    }
    return _connect(path, read_only=False, settings=settings)


def open_for_reading(path: Path) -> DuckDBPyConnection:
    # DuckDB would spill beside the file, where a swap of published/ could take it away.
    spill = Path(tempfile.gettempdir()) / f"rki-assets-{secrets.token_hex(8)}"
    db = _connect(path, read_only=True, settings={"temp_directory": str(spill)})
    try:
        version = db.execute("SELECT max(version) FROM meta.format").fetchall()[0][0]
    except (duckdb.CatalogException, duckdb.BinderException):
        version = None
    if version is not None and version <= FORMAT_VERSION:
        return db
    db.close()
    if version is None:
        raise PlainError(f"{path} was not written by rki-assets, so it is left untouched.")
    raise PlainError(
        f"{path} has format version {version}, and this rki-assets reads up to version "
        f"{FORMAT_VERSION}. It is left untouched: upgrade rki-assets."
    )


def _connect(path: Path, read_only: bool, settings: dict[str, Any]) -> DuckDBPyConnection:
    config = {"autoinstall_known_extensions": False, **settings}
    deadline = time.monotonic() + FOREIGN_LOCK_SECONDS
    while True:
        try:
            db = duckdb.connect(str(path), read_only=read_only, config=config)
        except duckdb.Error as error:
            if "Could not set lock" not in str(error):
                raise PlainError(f"{path} cannot be opened: {error}") from None
            if time.monotonic() > deadline:
                holder = re.search(r"held in (.+?\(PID \d+\)|PID \d+)", str(error))
                raise PlainError(
                    f"{path} is held open by {holder[1] if holder else 'another process'}. "
                    "Close it there and run again."
                ) from None
            time.sleep(0.25)
        else:
            db.execute("SET enable_progress_bar = false")
            return db


@contextmanager
def _transaction(db: DuckDBPyConnection) -> Iterator[DuckDBPyConnection]:
    db.execute("BEGIN")
    try:
        yield db
        db.execute("COMMIT")
    except BaseException:
        # A failed commit has rolled back already, and its error is the one to show.
        with suppress(duckdb.Error):
            db.execute("ROLLBACK")
        raise
