"""Executes a planned run with Dagster, in the history that the UI shows."""

import logging
from collections.abc import Mapping
from contextlib import ExitStack
from typing import NamedTuple

import dagster as dg

from rki_assets.checks import STATUS, failure_reason
from rki_assets.definitions import for_settings
from rki_assets.defs import alerts
from rki_assets.defs.dead_runs import fail_dead_runs
from rki_assets.defs.event_log import history_failures, open_instance
from rki_assets.defs.home import dagster_home
from rki_assets.defs.old_runs import delete_old_runs
from rki_assets.runs.planner import PlannedRun
from rki_assets.settings import Settings
from rki_assets.sources.webhook import NotDeliveredError
from rki_assets.storage.database import INTERRUPTED

_QUIET = {"console": {"config": {"log_level": "CRITICAL"}}}
_log = logging.getLogger(__name__)


class RunResult(NamedTuple):
    failures: dict[str | None, str]
    """The reasons, by the name of the step."""
    status: str | None
    """What the run's last word on its day was: in a failure's metadata, or in silver's."""

    @property
    def failure(self) -> str | None:
        return next(iter(self.failures.values()), None)


def with_settings(settings: Settings, **others: object) -> dg.Definitions:
    """The assets and jobs, with these resources in place of those from the environment."""
    defs = for_settings(settings)
    resources = {
        key: dg.ResourceDefinition.hardcoded_resource(value)
        for key, value in {"settings": settings, **others}.items()
    }
    return dg.Definitions(
        defs.assets, jobs=defs.jobs, resources={**(defs.resources or {}), **resources}
    )


class Executor:
    def __init__(self, settings: Settings, stack: ExitStack, **resources: object) -> None:
        self._defs = with_settings(settings, **resources)
        with history_failures():
            self._instance = stack.enter_context(open_instance(dagster_home(settings)))
            delete_old_runs(self._instance, settings.runs_kept)
        self._webhook_url = settings.webhook_url
        # Not after each run, where a webhook that is down would hold up a backfill.
        stack.callback(self._post_failures)

    def execute(self, run: PlannedRun, tags: Mapping[str, str] | None) -> RunResult:
        job, keys = self._defs.resolve_job_def(run.job), [dg.AssetKey(key) for key in run.assets]
        if run.spared:
            spared = {dg.AssetKey(name.split(".")) for name in run.spared}
            keys = [key for key in job.asset_layer.executable_asset_keys if key not in spared]
        with history_failures():
            result = job.execute_in_process(
                {"loggers": _QUIET, "ops": run.ops or {}},
                instance=self._instance,
                partition_key=str(run.day) if run.day else None,
                asset_selection=keys or None,
                raise_on_error=False,
                tags={**(tags or {}), **(alerts.DUE if self._webhook_url else {})},
            )
        failed = result.get_step_failure_events()
        if not (failed or result.success):
            failed = [event for event in result.all_events if event.is_job_failure]
        failures = {event.step_key: failure_reason(event) for event in failed}
        # Dagster reports Ctrl-C as one failed run, and a backfill would go on to the next.
        signs = dg.DagsterExecutionInterruptedError.__name__, INTERRUPTED
        if any(sign in reason for sign in signs for reason in failures.values()):
            raise KeyboardInterrupt
        said = [
            *(event.materialization for event in result.get_asset_materialization_events()),
            *(getattr(event.event_specific_data, "user_failure_data", None) for event in failed),
        ]
        statuses = [
            str(one.metadata[STATUS].value) for one in said if one and STATUS in one.metadata
        ]
        return RunResult(failures, statuses[-1] if statuses else None)

    def _post_failures(self) -> None:
        """Under cron no sensor does it. Earlier runs count too, if killed or not yet posted."""
        if self._webhook_url:
            try:
                with history_failures():
                    fail_dead_runs(self._instance)
                    alerts.post_due(self._instance, self._webhook_url)
            except (NotDeliveredError, OSError) as error:
                _log.warning(str(error))
