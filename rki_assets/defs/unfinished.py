"""The sensor that starts the runs that the planner finds due."""

from collections import Counter
from datetime import UTC, datetime, time, timedelta
from itertools import takewhile
from typing import Any

import dagster as dg

from rki_assets import days
from rki_assets.defs.dead_runs import fail_dead_runs
from rki_assets.defs.infections.raw import NOT_PUBLISHED_TAG
from rki_assets.defs.jobs import load_day, load_series, refresh
from rki_assets.defs.old_runs import delete_old_runs
from rki_assets.defs.resources import SeriesParam, SettingsParam
from rki_assets.errors import PlainError
from rki_assets.runs import planner
from rki_assets.runs.planner import REFRESH, PlannedRun
from rki_assets.warehouse.glance import is_busy
from rki_assets.warehouse.opening import Warehouse

UNDER_WAY = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
_ENDED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]
_MOST_RUNS_READ = 200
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
    """It asks the planner at every tick, and keeps no cursor."""
    instance, folder = context.instance, settings.folder
    fail_dead_runs(instance)
    delete_old_runs(instance, settings.runs_kept)
    if _is_work_under_way(context) or is_busy(folder):
        return dg.SkipReason("A run or a backfill is under way.")
    if not any(path.exists() for path in (folder.warehouse, folder.published, folder.raw.parent)):
        return dg.SkipReason("Nothing has run yet. Start with the job load_series or daily.")
    ended = _ended_today(context)
    tried = _tried_in_vain(ended)
    try:
        with Warehouse(folder) as warehouse:
            db = warehouse.connection
            run = planner.next_run(settings, db, known_series, tried)
            if not run and ended and _left_gold_unchecked(ended[0].dagster_run):
                run = REFRESH if planner.has_content(folder, db) else None
            waiting = not run and tried and planner.next_run(settings, db, known_series, ())
    except PlainError as error:
        return dg.SkipReason(str(error))
    if run:
        return request_for(run, tags={_REASON_TAG: run.reason})
    if waiting:
        return dg.SkipReason(f"{waiting.reason} That was tried in vain, so it waits.")
    return dg.SkipReason("All that is loaded is published.")


def request_for(run: PlannedRun, **others: Any) -> dg.RunRequest:
    """It spares no table, as the UI shows a check as failed until a run has reached it."""
    return dg.RunRequest(
        job_name=run.job,
        partition_key=str(run.day) if run.day else None,
        asset_selection=[dg.AssetKey(key) for key in run.assets] or None,
        run_config={"ops": run.ops or {}},
        **others,
    )


def _is_work_under_way(context: dg.SensorEvaluationContext) -> bool:
    instance = context.instance
    # A run from the UI is NOT_STARTED for some seconds. One that stays so must not block us.
    just_launched = dg.RunsFilter(
        statuses=[dg.DagsterRunStatus.NOT_STARTED], created_after=_ago(timedelta(minutes=1))
    )
    # In the order of a run's life, so that none slips through between the two questions.
    runs = [
        *instance.get_runs(just_launched),
        *instance.get_runs(dg.RunsFilter(statuses=UNDER_WAY)),
    ]
    return any(_is_from_here(context, run) for run in runs) or any(
        backfill.status.name == "REQUESTED" for backfill in instance.get_backfills(limit=20)
    )


def _ended_today(context: dg.SensorEvaluationContext) -> list[dg.RunRecord]:
    """The last to end comes first: a load can begin before the sensor's run and end after it."""
    midnight = datetime.combine(days.today(), time.min, days.BERLIN)
    since = dg.RunsFilter(statuses=_ENDED, updated_after=midnight.astimezone(UTC))
    records = context.instance.get_run_records(since, _MOST_RUNS_READ, "update_timestamp")
    ours = (record for record in records if _is_from_here(context, record.dagster_run))
    return sorted(ours, key=lambda record: record.end_time or 0, reverse=True)


def _tried_in_vain(ended: list[dg.RunRecord]) -> set[str]:
    """The reasons of the sensor's own runs that would only repeat themselves.

    One that failed waits for the next day, or for any other run to end. One that succeeds and
    is due again, as when the webhook is down, runs twice an hour.
    """
    failed, succeeded = set(), Counter[str]()
    for record in takewhile(lambda record: _REASON_TAG in record.dagster_run.tags, ended):
        reason = record.dagster_run.tags[_REASON_TAG]
        if not record.dagster_run.is_success:
            failed.add(reason)
        elif (record.end_time or 0) > _ago(timedelta(hours=1)).timestamp():
            succeeded[reason] += 1
    return failed | {reason for reason, count in succeeded.items() if count >= 2}


def _ago(span: timedelta) -> datetime:
    return datetime.now(UTC) - span


def _is_from_here(context: dg.SensorEvaluationContext, run: dg.DagsterRun) -> bool:
    """A run from the command line belongs to no code location, and counts as ours."""
    ours, theirs = context.code_location_origin, run.remote_job_origin
    return not (ours and theirs) or theirs.location_name == ours.location_name


def _left_gold_unchecked(run: dg.DagsterRun) -> bool:
    """Dagster shows the checks that a run planned and never reached as failed or skipped."""
    stopped_early = not run.is_success or NOT_PUBLISHED_TAG in run.tags
    return stopped_early and run.job_name not in (load_day.name, load_series.name, refresh.name)
