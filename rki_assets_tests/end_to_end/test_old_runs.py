"""Dagster's history is bounded, and keeps what the UI and the alerts read."""

from dataclasses import replace
from datetime import timedelta

import dagster as dg
import pytest

from rki_assets.defs import old_runs
from rki_assets.defs.event_log import open_instance
from rki_assets.defs.home import dagster_home
from rki_assets.defs.jobs import EXPIRES
from rki_assets.runs.launcher import Launcher
from rki_assets.runs.planner import REFRESH
from rki_assets_tests.support import DAYS


@dg.asset
def seldom():
    return None


@dg.asset
def often(context):
    if "fails" in context.run.tags:
        raise dg.Failure("It was told to.")


@pytest.mark.slow
def test_old_runs_go_with_their_files_unless_they_are_needed(project, monkeypatch):
    home = dagster_home(project.settings)
    with open_instance(home) as instance:

        def run(asset, **tags):
            return dg.materialize(
                [asset], instance=instance, tags=tags, raise_on_error=False
            ).run_id

        def left():
            ids = {one.run_id for one in instance.get_runs()}
            assert {path.stem for path in home.glob("history/runs/*-*.db")} == ids
            return ids

        users, only, _old = run(often), run(seldom, **EXPIRES), run(often, **EXPIRES)
        failed, newest = run(often, fails="yes", **EXPIRES), run(often, **EXPIRES)
        old_runs.delete_old_runs(instance, 1)
        assert left() == {users, only, failed, newest}
        monkeypatch.setattr(old_runs, "NEWS_FOR", timedelta())
        old_runs.delete_old_runs(instance, 1)
        assert left() == {users, only, newest}


@pytest.mark.slow
def test_a_command_bounds_the_history_and_keeps_each_partition(loaded):
    one_table = REFRESH._replace(assets=[("gold", "publications")])
    for _ in range(4):
        with Launcher(replace(loaded.settings, runs_kept=1)) as launcher:
            assert not launcher.launch(one_table).failure
    with open_instance(dagster_home(loaded.settings)) as instance:
        # The first, which is the last of the other tables, the one that is kept, and the new one.
        assert instance.get_runs_count(dg.RunsFilter(job_name="refresh")) == 3
        days = instance.get_materialized_partitions(dg.AssetKey(["silver", "infections"]))
        assert days == set(map(str, DAYS))


@pytest.mark.parametrize("text", ["many", "0", "-30"])
def test_the_number_of_runs_to_keep_is_checked(project, text):
    project.environment["RKI_RUNS_KEPT"] = text
    assert "RKI_RUNS_KEPT" in project.error("status")
