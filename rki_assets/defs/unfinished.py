"""The sensor that starts the runs that the planner finds due."""

from typing import Any

import dagster as dg

from rki_assets import days
from rki_assets.defs.dead_runs import fail_dead_runs
from rki_assets.defs.infections.raw import NOT_PUBLISHED_TAG
from rki_assets.defs.jobs import load_day, load_series, refresh
from rki_assets.defs.resources import SeriesParam, SettingsParam
from rki_assets.runs import planner
from rki_assets.runs.planner import REFRESH, PlannedRun
from rki_assets.warehouse.glance import is_busy
from rki_assets.warehouse.opening import Warehouse

UNDER_WAY = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
_REASON_TAG = "rki/finishes"


@dg.sensor(
    description="When no run is under way, loads what was fetched and publishes what was loaded.",
    jobs=[load_day, load_series, refresh],
    minimum_interval_seconds=15,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def unfinished_work(
    context: dg.SensorEvaluationContext, settings: SettingsParam, known_series: SeriesParam
) -> dg.RunRequest | dg.SkipReason:
    instance, folder = context.instance, settings.folder
    fail_dead_runs(instance)
    under_way = instance.get_runs(dg.RunsFilter(statuses=UNDER_WAY))
    if (
        any(_is_from_here(context, run) for run in under_way)
        or any(backfill.status.name == "REQUESTED" for backfill in instance.get_backfills(limit=20))
        or is_busy(folder)
    ):
        return dg.SkipReason("A run or a backfill is under way.")
    # The run that ended last: a load can begin before the sensor's run and end after it.
    records = instance.get_run_records(limit=1, order_by="update_timestamp")
    last = records[0].dagster_run if records else None
    if last is None or not folder.root.exists():
        return dg.SkipReason("Nothing has run yet. Start with the job load_series or daily.")
    # The cursor is today's date, the last run, and the reasons of the sensor's runs in a row.
    today, *seen = (context.cursor or "").split("\n")
    last_seen, *tried = seen if today == str(days.today()) else [""]
    if last.run_id == last_seen:
        return dg.SkipReason("Nothing has run since the last look.")
    tried = tried if _REASON_TAG in last.tags else []
    with Warehouse(folder) as warehouse:
        run = planner.next_run(settings, warehouse.connection, known_series, tried)
        if (
            not run
            and _left_gold_unchecked(last)
            and planner.has_content(folder, warehouse.connection)
        ):
            run = REFRESH
    tried += [run.reason] if run else []
    context.update_cursor("\n".join([str(days.today()), last.run_id, *tried]))
    if run:
        return request_for(run, tags={_REASON_TAG: run.reason})
    return dg.SkipReason(
        "Nothing is left to try today." if tried else "All that is loaded is published."
    )


def request_for(run: PlannedRun, **others: Any) -> dg.RunRequest:
    return dg.RunRequest(
        job_name=run.job,
        partition_key=str(run.day) if run.day else None,
        asset_selection=[dg.AssetKey(key) for key in run.assets] or None,
        run_config={"ops": run.ops or {}},
        **others,
    )


def _is_from_here(context: dg.SensorEvaluationContext, run: dg.DagsterRun) -> bool:
    """A run from the command line belongs to no code location, and counts as ours."""
    ours, theirs = context.code_location_origin, run.remote_job_origin
    return not (ours and theirs) or theirs.location_name == ours.location_name


def _left_gold_unchecked(run: dg.DagsterRun) -> bool:
    """Dagster shows the checks that a run planned and never reached as failed or skipped."""
    stopped_early = not run.is_success or NOT_PUBLISHED_TAG in run.tags
    return stopped_early and run.job_name not in (load_day.name, load_series.name, refresh.name)
