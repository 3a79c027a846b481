"""Deletes the oldest runs of `load_series` and `refresh`, so that Dagster's history stays small.

Runs of a day of the case file are never deleted, as Dagster reads each partition's state from them.
"""

from datetime import UTC, datetime
from pathlib import Path

import dagster as dg

from rki_assets.defs.alerts import NEWS_FOR
from rki_assets.defs.jobs import EXPIRES


def delete_old_runs(instance: dg.DagsterInstance, keep: int) -> None:
    """Leaves the newest `keep`, and older ones that the UI or an alert still needs."""
    ours = dg.RunsFilter(tags=EXPIRES)
    if (surplus := instance.get_runs_count(ours) - keep) <= 0:
        return
    entries = [record.asset_entry for record in instance.get_asset_records()]
    # An asset's page shows its last materialization, and the last run that tried for one.
    shown = {entry.last_materialization.run_id for entry in entries if entry.last_materialization}
    shown |= {entry.last_run_id for entry in entries if entry.last_run_id}
    for record in instance.get_run_records(ours, limit=surplus, ascending=True):
        run = record.dagster_run
        may_be_posted = run.is_failure and datetime.now(UTC) - record.create_timestamp < NEWS_FOR
        if run.is_finished and not may_be_posted and run.run_id not in shown:
            instance.delete_run(run.run_id)
            # With SQLite, Dagster empties the run's own file and leaves it at its full size.
            for path in Path(instance.root_directory).glob(f"history/runs/{run.run_id}.db*"):
                path.unlink(missing_ok=True)
