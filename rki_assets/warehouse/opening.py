"""Opens the warehouse for writing, in whatever state it was left."""

from contextlib import suppress
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from rki_assets.errors import PlainError
from rki_assets.storage.database import Database, open_for_writing, transaction
from rki_assets.storage.folder import DataFolder
from rki_assets.warehouse import catalog, issued_copy, migration, recovery


class Warehouse(Database):
    """Restores, migrates and completes the file before its first use."""

    def __init__(self, folder: DataFolder) -> None:
        super().__init__(folder.warehouse)
        self.folder = folder
        self.found_fresh: set[str] = set()
        """Tables that no step need check again. It is emptied when others may have written, and
        when silver changes."""

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:  # type: ignore[override]
        self.close()
        if isinstance(error, duckdb.Error):
            recovery.distrust(self.folder)
            raise PlainError(
                f"{self.path} gave an error, so the next run checks it: {error}"
            ) from None

    def _open(self, scratch: Path) -> DuckDBPyConnection:
        self.found_fresh.clear()
        if is_trusted := recovery.is_trusted(self.folder):
            db = open_for_writing(self.path, scratch)
        else:
            recovery.ensure_whole(self.folder, scratch)
            db = super()._open(scratch)
        try:
            with transaction(db):
                migration.migrate(self.folder, db)
                catalog.complete(db)
                issued_copy.catch_up(self.folder, db, is_unedited=is_trusted)
                catalog.renew_views(self.folder, db)
        except BaseException:
            db.close()
            raise
        return db

    def _close(self, connection: DuckDBPyConnection) -> None:
        # It may be an error of DuckDB's that ends this turn. The next opening catches up.
        with connection, suppress(duckdb.Error):
            catalog.renew_views(self.folder, connection)
        recovery.trust(self.folder)
