"""Puts one run per day into Dagster's queue. The sensor `unfinished_work` then publishes."""

import subprocess
import sys
from datetime import date

import dagster as dg

from rki_assets.cluster.instance import WORKSPACE
from rki_assets.defs.jobs import load_day
from rki_assets.defs.unfinished import UNDER_WAY
from rki_assets.errors import PlainError
from rki_assets.infections import ledger
from rki_assets.runs.planner import days_to_load
from rki_assets.storage.folder import DataFolder
from rki_assets.warehouse.opening import Warehouse


def queue_days(folder: DataFolder, instance: dg.DagsterInstance, wanted: list[date]) -> list[date]:
    """Returns the days queued: those not loaded yet."""
    earlier = _unfinished_runs(instance, wanted)
    with Warehouse(folder) as warehouse:
        todo = days_to_load(wanted, ledger.read(warehouse.connection))
    if todo:
        _launch(todo)
    # They would do the work twice, or wait for a worker that is gone. They end only now, or the
    # sensor would take the gap for the end of the backfill.
    for run in earlier:
        instance.run_coordinator.cancel_run(run.run_id)
    return todo


def _unfinished_runs(instance: dg.DagsterInstance, days: list[date]) -> list[dg.DagsterRun]:
    """Newest first, so that no queued one takes the place that a cancelled one gives up."""
    partitions = set(map(str, days))
    runs = instance.get_runs(dg.RunsFilter(job_name=load_day.name, statuses=UNDER_WAY))
    return [run for run in runs if partitions & set(run.tags.values())]


def _launch(days: list[date]) -> None:
    command = [sys.executable, "-m", "dagster", "job", "backfill", "--noprompt"]
    command += ["--workspace", str(WORKSPACE), "--job", load_day.name]
    command += ["--partitions", ",".join(map(str, days))]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise PlainError(f"Dagster did not launch the backfill.\n{result.stderr}")
