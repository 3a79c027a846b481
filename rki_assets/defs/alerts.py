"""Tells a Slack or Mattermost channel why a run failed, once, whoever sees the failure first.

A tag on the run says whether its post is due or done. The command line and the sensor share it.
"""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import dagster as dg

from rki_assets.checks import failure_reason
from rki_assets.defs.infections.raw import NOT_PUBLISHED_TAG
from rki_assets.defs.resources import SettingsParam
from rki_assets.sources import webhook
from rki_assets.storage.staging import lock

_TAG = "rki/alert"
DUE = {_TAG: "on failure"}
"""The tag of a run whose failure is still to be posted."""
NEWS_FOR = timedelta(days=3)
_SENSOR_RETRIES_AFTER = timedelta(hours=1)


def post_due(instance: dg.DagsterInstance, url: str, idle_for: timedelta = timedelta()) -> None:
    """Oldest first, and only runs that were `idle_for` so long. Raises `NotDeliveredError`."""
    now = datetime.now(UTC)
    due = dg.RunsFilter(
        statuses=[dg.DagsterRunStatus.FAILURE],
        tags=DUE,
        created_after=now - NEWS_FOR,
        updated_before=now - idle_for if idle_for else None,
    )
    for run in instance.get_runs(due, ascending=True):
        _post(instance, run.run_id, url)


def _post(instance: dg.DagsterInstance, run_id: str, url: str) -> None:
    # With the run's id, as a re-execution inherits the tags.
    done = f"posted for {run_id[:8]}"
    with lock(Path(instance.root_directory), "alerts"):
        run = instance.get_run_by_id(run_id)
        if run is None or run.tags.get(_TAG) == done:
            return
        # This also sets the time of the run's last update, from which a retry is counted.
        instance.add_run_tags(run_id, DUE)
        webhook.post(url, f"run {run_id[:8]} failed.", _details(instance, run))
        instance.add_run_tags(run_id, {_TAG: done})


def _details(instance: dg.DagsterInstance, run: dg.DagsterRun) -> str:
    def reasons(kind: dg.DagsterEventType) -> list[str]:
        events = (entry.get_dagster_event() for entry in instance.all_logs(run.run_id, kind))
        return list(dict.fromkeys(map(failure_reason, events)))

    day = run.tags.get("dagster/partition")
    said = reasons(dg.DagsterEventType.STEP_FAILURE) or reasons(dg.DagsterEventType.RUN_FAILURE)
    return "\n".join([f"{run.job_name} for {day}" if day else run.job_name, *said])


def _report(context: dg.RunStatusSensorContext, settings: SettingsParam) -> None:
    run = context.dagster_run
    # RKI has left out many days, and a backfill's own page lists them.
    is_gap = {NOT_PUBLISHED_TAG, "dagster/backfill"} <= run.tags.keys()
    if settings.webhook_url and not is_gap:
        _post(context.instance, run.run_id, settings.webhook_url)


class _RetryingWhenIdle(dg.RunStatusSensorDefinition):
    def evaluate_tick(self, context: dg.SensorEvaluationContext) -> Any:
        tick = super().evaluate_tick(context)
        if tick.dagster_run_reactions:
            return tick
        said = "No run has failed since the last look."
        if url := context.resources.settings.webhook_url:
            try:
                post_due(context.instance, url, _SENSOR_RETRIES_AFTER)
            except webhook.NotDeliveredError as error:
                said = str(error)
        return type(tick)(skip_message=said, cursor=tick.cursor)


report_failure = _RetryingWhenIdle(
    "report_failure",
    dg.DagsterRunStatus.FAILURE,
    _report,
    description="Tells you why a run has failed, by a post to RKI_WEBHOOK_URL if that is set.",
    # Runs from the command line belong to no code location, so only "all" includes them.
    monitor_all_code_locations=True,
    minimum_interval_seconds=15,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
