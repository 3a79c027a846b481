"""Dagster's SQLite event log, with its connections kept open. The files stay the same.

The stock class opens the database anew for every event. docs/performance.md gives what that
costs a run, which is why this is worth Dagster's private API.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import dagster as dg
import sqlalchemy
import yaml
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.event_log.sqlite.sqlite_event_log import INDEX_SHARD_NAME

from rki_assets.storage.staging import lock

_BUSY_SECONDS = 30


class KeptOpenEventLog(SqliteEventLogStorage):
    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self._engines: dict[str, sqlalchemy.Engine] = {}
        self._tables: set[str] = set()
        super().__init__(base_dir, inst_data)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Mapping[str, Any]) -> Self:
        return cls(config_value["base_dir"], inst_data)

    @contextmanager
    def _connect(self, shard: str) -> Iterator[sqlalchemy.Connection]:
        with self._db_lock, history_failures():
            if shard not in self._engines:
                # Every run has a file of its own, and a backfill has thousands of runs.
                for earlier_run in self._engines.keys() - {INDEX_SHARD_NAME}:
                    self._engines.pop(earlier_run).dispose()
                self._engines[shard] = self._open(shard)
            with self._engines[shard].begin() as connection:
                yield connection

    def _open(self, shard: str) -> sqlalchemy.Engine:
        engine = sqlalchemy.create_engine(
            self.conn_string_for_shard(shard), connect_args={"timeout": _BUSY_SECONDS}
        )
        sqlalchemy.event.listen(engine, "connect", _tune)
        if shard not in self._initialized_dbs:
            self._initdb(engine)
            self._initialized_dbs.add(shard)
        return engine

    def has_table(self, table_name: str) -> bool:
        if table_name not in self._tables and super().has_table(table_name):
            self._tables.add(table_name)
        return table_name in self._tables

    def dispose(self) -> None:
        while self._engines:
            self._engines.popitem()[1].dispose()
        super().dispose()


@contextmanager
def history_failures() -> Iterator[None]:
    try:
        yield
    except sqlalchemy.exc.OperationalError as error:
        raise OSError(f"Dagster's run history cannot be written: {error.orig}.") from None


def _tune(connection: Any, _: object) -> None:
    connection.execute("PRAGMA synchronous = NORMAL")
    # The UI follows a run by watching the main file, which only a checkpoint touches.
    connection.execute("PRAGMA wal_autocheckpoint = 100")


def open_instance(home: Path) -> dg.DagsterInstance:
    """With this event log, unless the home's settings choose a storage."""
    overrides = {}
    if not any(
        "storage" in key for key in yaml.safe_load((home / "dagster.yaml").read_bytes()) or ()
    ):
        overrides["event_log_storage"] = {
            "module": __name__,
            "class": KeptOpenEventLog.__name__,
            "config": {"base_dir": str(home / "history" / "runs")},
        }
    # Two first runs would otherwise both create Dagster's tables.
    with lock(home, "instance"):
        instance = dg.DagsterInstance.local_temp(str(home), overrides)
        instance.get_runs(limit=1)
    return instance
