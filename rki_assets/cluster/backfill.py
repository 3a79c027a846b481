"""Puts one run per day into Dagster's queue. The sensor `after_backfill` then publishes."""

import subprocess
import sys
from datetime import date

import dagster as dg

from rki_assets.api.reading import reading
from rki_assets.cluster.instance import WORKSPACE
from rki_assets.defs.automation import UNDER_WAY, load_day
from rki_assets.errors import PlainError
from rki_assets.infections import builds
from rki_assets.infections.builds import Snapshot
from rki_assets.publishing.build import is_published
from rki_assets.storage.folder import DataFolder


def queue_days(folder: DataFolder, instance: dg.DagsterInstance, wanted: list[date]) -> list[date]:
    """Returns the days queued: those not loaded yet."""
    earlier = _unfinished_runs(instance, wanted)
    loaded = _loaded(folder)
    todo = [day for day in wanted if day not in loaded]
    if not todo and not is_published(folder, loaded):
        # The last attempt stopped short of publishing, which follows any backfill.
        todo = wanted[-1:]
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
    return [run for run in runs if run.tags.get("dagster/partition") in partitions]


def _loaded(folder: DataFolder) -> Snapshot:
    if not folder.warehouse.exists():
        return {}
    with reading(folder.root, warehouse=True) as db:
        return builds.loaded(db)


def _launch(days: list[date]) -> None:
    command = [sys.executable, "-m", "dagster", "job", "backfill", "--noprompt"]
    command += ["--workspace", str(WORKSPACE), "--job", load_day.name]
    command += ["--partitions", ",".join(map(str, days))]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise PlainError(f"Dagster did not launch the backfill.\n{result.stderr}")
