"""`unfinished_work`, ticked by hand between runs whose states the tests set."""

from datetime import UTC, datetime, timedelta

import dagster as dg
import duckdb
import pytest

from rki_assets import days
from rki_assets.defs import unfinished
from rki_assets.runs.planner import REFRESH
from rki_assets.settings import Settings
from rki_assets_tests.support import DAYS

OF_THE_SENSOR = {"rki/finishes": REFRESH.reason}


class Daemon:
    def __init__(self, instance, settings):
        self.instance, self.settings, self.cursor = instance, settings, None

    def tick(self):
        """The job that the sensor asks for, or why it asks for none."""
        context = dg.build_sensor_context(instance=self.instance, cursor=self.cursor)
        answer = unfinished.unfinished_work(context, settings=self.settings, known_series=[])
        self.cursor = context.cursor
        return answer.job_name if isinstance(answer, dg.RunRequest) else answer.skip_message

    def launch(self, job, tags=None):
        return self.instance.add_run(dg.DagsterRun(job, tags=tags))

    def end(self, run, how="SUCCESS"):
        event = dg.DagsterEvent(f"PIPELINE_{how}", run.job_name)
        self.instance.report_dagster_event(event, run.run_id)


@pytest.fixture
def daemon(loaded):
    with dg.instance_for_test() as instance:
        yield Daemon(instance, loaded.settings)


@pytest.fixture
def later(monkeypatch):
    def move_on(span):
        monkeypatch.setattr(unfinished, "_ago", lambda ago: datetime.now(UTC) + span - ago)

    return move_on


def test_a_tick_while_a_run_is_not_started_does_not_hide_what_it_loads(loaded, daemon):
    daemon.end(daemon.launch("refresh"))
    assert daemon.tick() == "All that is loaded is published."
    run = daemon.launch("load_day")
    assert run.status == dg.DagsterRunStatus.NOT_STARTED
    assert "under way" in daemon.tick()
    assert loaded.execute("load_day", DAYS[-1]).success
    daemon.end(run)
    assert daemon.tick() == "refresh"


def test_a_run_that_never_starts_blocks_nothing(loaded, daemon, later):
    loaded.change("DELETE FROM gold.weekly")
    daemon.launch("load_day")
    later(timedelta(minutes=2))
    assert daemon.tick() == "refresh"


@pytest.mark.parametrize("last", [None, "load_day", "refresh"])
def test_what_goes_stale_without_a_run_is_renewed(loaded, daemon, last):
    if last:
        daemon.end(daemon.launch(last, OF_THE_SENSOR if last == "refresh" else None))
    assert daemon.tick() == "All that is loaded is published."
    loaded.change("DELETE FROM gold.weekly")
    assert daemon.tick() == "refresh"


def test_a_failed_refresh_waits_for_the_next_day_or_another_run(loaded, daemon, monkeypatch):
    loaded.change("DELETE FROM gold.weekly")
    load = daemon.launch("load_series")
    daemon.end(daemon.launch("refresh", OF_THE_SENSOR), "FAILURE")
    daemon.end(load)
    assert daemon.tick() == "refresh"
    daemon.end(daemon.launch("refresh", OF_THE_SENSOR), "FAILURE")
    assert "tried in vain" in daemon.tick()
    tomorrow = days.today() + days.DAY
    monkeypatch.setattr(days, "today", lambda: tomorrow)
    assert daemon.tick() == "refresh"


def test_a_refresh_that_changes_nothing_runs_twice_an_hour(loaded, daemon, later):
    loaded.change("DELETE FROM gold.weekly")
    for _ in range(2):
        assert daemon.tick() == "refresh"
        daemon.end(daemon.launch("refresh", OF_THE_SENSOR))
    assert "tried in vain" in daemon.tick()
    later(timedelta(minutes=61))
    assert daemon.tick() == "refresh"


def test_it_says_why_it_cannot_open_the_warehouse(loaded, daemon):
    with duckdb.connect(str(loaded.folder.warehouse)) as db:
        db.execute("UPDATE meta.format SET version = 99")
    assert "format" in daemon.tick()


def test_it_fails_our_dead_runs_and_no_other(tmp_path):
    with dg.instance_for_test(temp_dir=str(tmp_path)) as instance:
        ours, theirs = (
            instance.add_run(dg.DagsterRun(job, status=dg.DagsterRunStatus.STARTED))
            for job in ("daily", "of_another_location")
        )
        for run in (ours, theirs):
            instance.report_engine_event("Started process for run (pid: 4000000).", run)
        (tmp_path / "running").mkdir()
        (tmp_path / "running" / ours.run_id).write_text("locked")
        Daemon(instance, Settings(tmp_path / "data")).tick()
        statuses = [instance.get_run_by_id(run.run_id).status.name for run in (ours, theirs)]
    assert statuses == ["FAILURE", "STARTED"]
