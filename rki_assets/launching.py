"""Launches Dagster runs in this process, with the settings passed as a resource."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from datetime import date
from functools import cached_property
from typing import Any, Self

import dagster as dg
import yaml

from rki_assets.checks import failure_message, failure_reason
from rki_assets.definitions import for_settings
from rki_assets.defs import published
from rki_assets.defs.infections.loading import STEP
from rki_assets.defs.resources import Listener
from rki_assets.defs.series import shared
from rki_assets.home import dagster_home
from rki_assets.infections.gold import publications
from rki_assets.infections.steps import Options
from rki_assets.publishing.state import ToDo, what_is_left
from rki_assets.settings import Settings
from rki_assets.storage.database import INTERRUPTED
from rki_assets.storage.event_log import KeptOpenEventLog, history_failures
from rki_assets.storage.staging import lock
from rki_assets.warehouse.opening import Warehouse


def with_settings(
    settings: Settings, listener: Listener = lambda _: None, **others: object
) -> dg.Definitions:
    """The assets and jobs, with these in place of the environment's settings."""
    defs = for_settings(settings)
    passed = {"settings": settings, "listener": listener, **others}
    resources = {
        key: dg.ResourceDefinition.hardcoded_resource(value) for key, value in passed.items()
    }
    return dg.Definitions(
        defs.assets, jobs=defs.jobs, resources={**(defs.resources or {}), **resources}
    )


class Launcher:
    def __init__(self, settings: Settings, listener: Listener, **resources: object) -> None:
        self.settings = settings
        self.step_failures: dict[str | None, str] = {}
        """Of the last run, by step."""
        self._home = dagster_home(settings)
        self._defs = with_settings(settings, listener, **resources)
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def run(
        self,
        job: str,
        days: Sequence[date] = (),
        ops: Mapping[str, Any] | None = None,
        only: Sequence[Sequence[str]] | None = None,
    ) -> str | None:
        """Covers the first to the last of `days`, and `only` these assets. Returns any failure."""
        tags = {}
        if days[1:]:
            tags["dagster/asset_partition_range_start"] = str(days[0])
            tags["dagster/asset_partition_range_end"] = str(days[-1])
        with history_failures():
            result = self._defs.resolve_job_def(job).execute_in_process(
                {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}, "ops": ops or {}},
                instance=self._instance,
                partition_key=str(days[0]) if len(days) == 1 else None,
                asset_selection=[dg.AssetKey(key) for key in only] if only else None,
                raise_on_error=False,
                tags=tags,
            )
        failed = result.get_step_failure_events()
        self.step_failures = {event.step_key: failure_reason(event) for event in failed}
        failure = None if result.success else failure_message(result)
        # Dagster reports Ctrl-C as one failed run, and a backfill would go on to the next.
        signs = dg.DagsterExecutionInterruptedError.__name__, INTERRUPTED
        if failure and any(sign in failure for sign in signs):
            raise KeyboardInterrupt
        return failure

    def load(self, job: str, days: Sequence[date], options: Options) -> str | None:
        return self.run(job, days, {STEP: {"config": asdict(options)}})

    def finish(self, after_failure: bool = False) -> str | None:
        """Does whatever is left. Returns why it could not."""
        failure, left = None, self._left()
        if left.series:
            keys = [[layer, name] for name in left.series for layer in ("bronze", "silver")]
            failure, left = self.run("load_kept_series", only=keys), self._left()
        if left.days:
            failure, left = self.load("catch_up", left.days[:1], Options()), self._left()
        if left.publishing:
            # Dagster shows all that a failed run had planned as failed, until it is built again.
            few = [publications.TABLE.key, *shared.KEYS, published.KEY]
            return self.run("refresh", only=None if left.tables or after_failure else few)
        return failure if left.days or left.series else None

    def _left(self) -> ToDo:
        with Warehouse(self.settings.folder) as warehouse:
            return what_is_left(self.settings, warehouse.connection)

    @cached_property
    def _instance(self) -> dg.DagsterInstance:
        home, overrides = self._home, {}
        if not any(
            "storage" in key for key in yaml.safe_load((home / "dagster.yaml").read_bytes()) or ()
        ):
            overrides["event_log_storage"] = {
                "module": KeptOpenEventLog.__module__,
                "class": KeptOpenEventLog.__name__,
                "config": {"base_dir": str(home / "history" / "runs")},
            }
        # Two first runs would otherwise both create Dagster's tables.
        with lock(home, "instance"):
            instance = self._stack.enter_context(
                dg.DagsterInstance.local_temp(str(home), overrides)
            )
            instance.get_runs(limit=1)
        return instance
