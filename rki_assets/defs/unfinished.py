"""The sensor that finishes what runs have left: backfills, refusals and dead processes alike."""

import dagster as dg
import psutil

from rki_assets import days
from rki_assets.defs.infections.automation import KEEPING_WHAT_IS_LOADED
from rki_assets.defs.jobs import catch_up, load_kept_series, refresh
from rki_assets.defs.resources import SettingsParam
from rki_assets.publishing.state import what_is_left
from rki_assets.warehouse.glance import is_busy
from rki_assets.warehouse.opening import Warehouse

UNDER_WAY = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
_OWN_RUN = "rki/finishes"


@dg.sensor(
    jobs=[catch_up, load_kept_series, refresh],
    minimum_interval_seconds=15,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def unfinished_work(
    context: dg.SensorEvaluationContext, settings: SettingsParam
) -> dg.RunRequest | dg.SkipReason:
    """Marks runs whose process is gone as failed. When no run is under way, does what is left."""
    instance, folder = context.instance, settings.folder
    _fail_dead_runs(instance)
    backfills = instance.get_backfills(limit=20)
    if (
        instance.get_runs_count(dg.RunsFilter(statuses=UNDER_WAY))
        or any(backfill.status.name == "REQUESTED" for backfill in backfills)
        or is_busy(folder)
    ):
        return dg.SkipReason("A run or a backfill is under way.")
    last = next(iter(instance.get_runs(limit=1)), None)
    # After a run of its own has failed, it tries again tomorrow and not every 15 seconds.
    state = f"{last and last.run_id} {days.today()}"
    if state == context.cursor or not (last and folder.root.exists()):
        return dg.SkipReason("Nothing has run since the last look.")
    is_retry = context.cursor and context.cursor.endswith(str(days.today()))
    context.update_cursor(state)
    if _OWN_RUN in last.tags and not last.is_success and is_retry:
        return dg.SkipReason(f"Run {last.run_id[:8]} could not finish the work. It says why.")
    with Warehouse(folder) as warehouse:
        left = what_is_left(settings, warehouse.connection)
    tags = {_OWN_RUN: "true"}
    if left.days:
        return dg.RunRequest(
            None, KEEPING_WHAT_IS_LOADED, tags, catch_up.name, partition_key=str(left.days[0])
        )
    if left.publishing:
        return dg.RunRequest(tags=tags, job_name=refresh.name)
    # Last, so that a series whose loading fails holds back no publishing.
    if left.series:
        return dg.RunRequest(tags=tags, job_name=load_kept_series.name)
    return dg.SkipReason("All that is loaded is published.")


def _fail_dead_runs(instance: dg.DagsterInstance) -> None:
    """Dagster's own launcher cannot tell, and would keep their places in the queue."""
    running = [dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]
    for run in instance.get_runs(dg.RunsFilter(statuses=running)):
        for start in instance.all_logs(run.run_id, dg.DagsterEventType.RUN_START)[-1:]:
            pid = start.get_dagster_event().pid
            # It may have ended well since it was listed.
            if pid and not _is_alive(pid, start.timestamp) and _is_unfinished(instance, run):
                instance.report_run_failed(run, "The process of this run is gone.")


def _is_unfinished(instance: dg.DagsterInstance, run: dg.DagsterRun) -> bool:
    now = instance.get_run_by_id(run.run_id)
    return now is not None and not now.is_finished


def _is_alive(pid: int, started: float) -> bool:
    try:
        process = psutil.Process(pid)
        # After a restart, the number can be another process's.
        return bool(
            process.create_time() <= started + 60 and process.status() != psutil.STATUS_ZOMBIE
        )
    except psutil.NoSuchProcess:
        return False
