"""Launches Dagster runs in this process, and reduces each to its outcome."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, Self

import dagster as dg
from dagster._core.instance.config import dagster_instance_config

from rki_assets.checks import failure_message
from rki_assets.cli.home import dagster_home
from rki_assets.definitions import defs
from rki_assets.errors import PlainError
from rki_assets.storage.event_log import KeptOpenEventLog, history_failures
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.staging import lock


@dataclass(frozen=True)
class Outcome:
    failure: str | None
    materialized: bool

    def require(self) -> None:
        if self.failure:
            raise PlainError(self.failure)


class Launcher:
    def __init__(self, folder: DataFolder) -> None:
        # It warns of every check that a day without a publication leaves unevaluated.
        logging.getLogger("dagster._core.execution.plan.active").setLevel(logging.ERROR)
        home = dagster_home(folder)
        # Two first runs would otherwise both create Dagster's tables.
        with lock(home, "instance"), history_failures():
            self._instance = _open_instance(home)
            self._instance.get_runs(limit=1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._instance.dispose()

    @history_failures()
    def run(
        self,
        job: str,
        day: date | None = None,
        *,
        only: Sequence[str] | None = None,
        accept_implausible: bool = False,
        tags: dict[str, str] | None = None,
    ) -> Outcome:
        """`only` narrows the job to some tables."""
        config: dict[str, Any] = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
        if accept_implausible:
            config["ops"] = {"bronze__infections": {"config": {"accept_implausible": True}}}
        result = defs.resolve_job_def(job).execute_in_process(
            config,
            instance=self._instance,
            partition_key=str(day) if day else None,
            asset_selection=[dg.AssetKey(table.split(".")) for table in only] if only else None,
            raise_on_error=False,
            tags=tags,
        )
        failure = None if result.success else failure_message(result)
        # Dagster reports Ctrl-C as one failed run, and a backfill would go on to the next.
        if failure and dg.DagsterExecutionInterruptedError.__name__ in failure:
            raise KeyboardInterrupt
        return Outcome(failure, bool(result.get_asset_materialization_events()))


def _open_instance(home: Path) -> dg.DagsterInstance:
    overrides = {}
    if not any("storage" in setting for setting in dagster_instance_config(str(home))[0]):
        overrides["event_log_storage"] = {
            "module": KeptOpenEventLog.__module__,
            "class": KeptOpenEventLog.__name__,
            "config": {"base_dir": str(home / "history" / "runs")},
        }
    return dg.DagsterInstance.local_temp(str(home), overrides)
