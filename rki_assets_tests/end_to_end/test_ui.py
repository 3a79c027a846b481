"""`rki-assets ui`: the real webserver and daemon, driven through Chromium and the API.

Starting it is costly, so the tests share one data folder, and run in this order.
"""

import os
import re
import signal
import socket
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import dagster as dg
import pandas as pd
import pytest
import requests
from dagster._core.definitions.job_base import InMemoryJob
from dagster._core.execution.api import execute_run
from playwright.sync_api import expect

import rki_assets
from rki_assets import days
from rki_assets.definitions import defs
from rki_assets.infections.simulate import simulate
from rki_assets.runs.execution import with_settings
from rki_assets.storage.staging import lock
from rki_assets_tests.end_to_end.servers import (
    REPOSITORY,
    SECRET,
    Dagster,
    free_port,
    kill,
    like_the_checkout,
    running,
    wait_for,
    webhook,
)
from rki_assets_tests.series.versions import DAYS as THURSDAYS
from rki_assets_tests.series.versions import Store, notified
from rki_assets_tests.support import BIN, Project, doubled, fetch, files_of, tables_of

pytestmark = pytest.mark.slow
# Up to today, which is the day that the schedule asks for.
DAYS = days.between(days.today() - 10 * days.DAY, days.today())
FIRST_SIX, (CUT, BEFORE_GAP, GAP, AFTER_GAP, TODAY) = DAYS[:6], DAYS[6:]
NEVER_PUBLISHED = DAYS[3]
SILVER, BRONZE = "silver/infections", "bronze/infections"
PATIENCE_MS = 120_000

# Our schedule's own function, on a clock that a test can wait for and that midnight does not move.
OWN_DEFINITIONS = """
from datetime import datetime

import dagster as dg
import pandas as pd

from rki_assets.building import PUBLISH
from rki_assets.defs.infections import automation
from rki_assets.defs.resources import SettingsParam


@dg.schedule(
    job_name="daily", cron_schedule="* * * * *", default_status=dg.DefaultScheduleStatus.RUNNING
)
def every_minute(settings: SettingsParam):
    tick = dg.build_schedule_context(scheduled_execution_time=datetime.fromisoformat("{morning}"))
    return automation.every_morning(tick, settings=settings)


@dg.asset(key_prefix="mine", metadata={PUBLISH: True})
def notes() -> pd.DataFrame:
    return pd.DataFrame({"note": ["first", "second"]})
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("ui")
    site = Project(root / "data", root / "source")
    simulate(site.source, len(DAYS), cases_a_day=150, first=DAYS[0])
    site.todays_rows = site.rows(TODAY)
    for day in (NEVER_PUBLISHED, GAP, TODAY):
        site.file(day).unlink()
    site.log, site.series = root / "ui.log", Store(root / "series", simulated=True)
    site.environment["RKI_SERIES_SOURCE"] = str(site.series.source)
    return site


@pytest.fixture(scope="module")
def channel():
    with webhook() as server:
        yield server


@pytest.fixture(scope="module")
def ui(site, channel):
    environment = site.environment | {"RKI_WEBHOOK_URL": channel.url}
    with ExitStack() as stack:

        def start(*options, cwd=None):
            port = free_port()
            command = [BIN / "rki-assets", "ui", "--port", port, *options]
            process = stack.enter_context(running(command, site.log, environment, cwd=cwd))
            Dagster.__init__(dagster, port, process)
            wait_for(dagster.is_up)
            assert "Error loading" not in site.log.read_text()

        dagster = Dagster(None, None)
        dagster.start = start
        # Before 08:00 in Berlin the sensor's first look is for yesterday, and would load it.
        yesterday = site.file(AFTER_GAP)
        held_back = yesterday.rename(site.log.with_name(yesterday.name))
        start(cwd=like_the_checkout(site.log.with_name("checkout")))
        # Its next look is in half an hour, so it will load nothing behind a test's back.
        wait_for(lambda: dagster.ticks("late_or_replaced"))
        held_back.rename(yesterday)
        yield dagster
    assert dagster.process.returncode == 0, site.log.read_text()


@pytest.fixture
def page(page):
    page.set_default_timeout(PATIENCE_MS)
    return page


def report_address(site):
    return re.findall(r"Report: +(\S+)", site.log.read_text())[-1]


def published_days(site):
    tried = rki_assets.open(site.folder.root).table("gold.publications")
    return set(pd.to_datetime(tried.publication_date[tried.status == "loaded"]).dt.date)


def launched_by(page, mutation, click):
    with page.expect_response(lambda answer: mutation in (answer.request.post_data or "")) as sent:
        click()
    (launched,) = sent.value.json()["data"].values()
    return launched


def re_execute(ui, page, run, choice=None):
    """With the button "Re-execute all", or a choice from its menu."""
    page.goto(f"{ui.url}/runs/{run['id']}")
    button = page.get_by_role("button", name=re.compile("Re-execute"))
    if choice:
        button.locator("xpath=following::button[1]").click()
        button = page.get_by_role("menuitem", name=re.compile(choice)).first
    again = launched_by(page, "launchPipelineReexecution", button.click)
    return ui.finished_runs(runIds=[again["run"]["id"]])[0]


def assert_shown(ui, page, asset, status):
    page.goto(f'{ui.url}/assets?asset-selection=key:"{asset}"')
    shown = page.get_by_text(re.compile("^(Failed|Materialized|Never materialized)")).first
    expect(shown, asset).to_have_text(re.compile(f"^{status}"), timeout=PATIENCE_MS)


def assert_fails_with(ui, page, run, text):
    page.goto(f"{ui.url}/runs/{run['id']}?logs=type:STEP_FAILURE")
    page.get_by_text(text).first.wait_for()


@contextmanager
def sensor_switched_off(ui, page):
    def switch(mutation):
        page.goto(f"{ui.url}/locations/rki/sensors/unfinished_work")
        launched_by(page, mutation, page.locator("label:has(input[type=checkbox])").first.click)

    # A run that the sensor has asked for already would go on behind the test's back.
    ui.settle()
    switch("StopRunningSensor")
    try:
        yield
    finally:
        switch("StartSensor")


@contextmanager
def run_not_started(site, job, **tags):
    """As the UI's launch leaves it for some seconds. It is executed when the block ends."""
    job = (
        with_settings(site.settings).resolve_job_def(job).with_executor_def(dg.in_process_executor)
    )
    with dg.DagsterInstance.from_config(str(site.folder.root / "dagster")) as instance:
        run = instance.create_run_for_job(job, tags=tags)
        yield
        assert execute_run(InMemoryJob(job), run, instance).success


def test_it_starts_from_the_checkout_without_a_warning(ui, site):
    assert "Launching Dagster services" in site.log.read_text()
    assert re.findall(r".*(?:warning|will not be used).*", site.log.read_text(), re.I) == []


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="This reads Linux's /proc")
def test_it_listens_on_loopback_only(ui, site):
    sockets = set()
    for descriptor in Path("/proc").glob("[0-9]*/fd/*"):
        with suppress(OSError):
            if os.getsid(int(descriptor.parts[2])) == ui.process.pid:
                sockets.add(str(descriptor.readlink()))
    rows = [
        line.split()
        for table in Path("/proc/net").glob("tcp*")
        for line in table.read_text().splitlines()[1:]
    ]
    listening = {row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets}
    report_port = int(re.search(r":(\d+)/", report_address(site))[1])
    assert listening == {f"0100007F:{port:04X}" for port in (ui.port, report_port)}


def test_the_schedules_and_the_sensors_are_on(ui):
    repository = ui.ask(
        """query($where: RepositorySelector!) {repositoryOrError(repositorySelector: $where) {
            ... on Repository {
                schedules {name state: scheduleState {status}}
                sensors {name state: sensorState {status}}}}}""",
        where=REPOSITORY,
    )
    both = repository["schedules"] + repository["sensors"]
    assert {each["name"] for each in both if each["state"]["status"] == "RUNNING"} == {
        *("every_morning", "series_three_times_a_day"),
        *("late_or_replaced", "unfinished_work", "report_failure"),
    }


def test_the_reports_address_says_that_nothing_is_published_yet(ui, site):
    assert "<h1>Nothing is published yet</h1>" in requests.get(report_address(site)).text


def test_a_newcomer_is_told_where_to_start_and_what_follows(ui, site, page):
    assert "Start under Jobs with `load_series`" in site.log.read_text()
    for path, text in {
        "locations/rki/jobs/load_series": "Start here",
        "locations/rki/jobs/daily": "Start here for COVID-19",
        "locations/rki/sensors/unfinished_work": "publishes what was loaded",
        "locations/rki/schedules/every_morning": "Loads today's case file",
        "assets/published/folder": "It is made from silver and gold",
    }.items():
        page.goto(f"{ui.url}/{path}")
        page.get_by_text(text).first.wait_for()


def test_a_first_run_is_published_after_a_tick_that_found_it_not_started(ui, site, page):
    assert ui.materialize("load_series")["status"] == "SUCCESS"
    with run_not_started(site, "load_day", **{"dagster/partition": str(DAYS[0])}):
        seen = len(ui.ticks("unfinished_work"))
        wait_for(lambda: ui.ticks("unfinished_work")[seen:], pause=1)
        assert len(ui.runs(statuses=["NOT_STARTED"])) == 1
    (refresh,) = ui.finished_runs(pipelineName="refresh")
    assert (refresh["status"], published_days(site)) == ("SUCCESS", {DAYS[0]})
    assert_shown(ui, page, "published/folder", "Materialized")


def test_that_first_run_shows_no_failed_check_and_no_series(ui, page):
    for asset in map(
        dg.AssetKey.to_user_string, defs.resolve_asset_graph().materializable_asset_keys
    ):
        assert "FAILED" not in str(ui.checks(asset)), asset
    page.goto(f"{ui.url}/assets/{BRONZE}?view=checks&checkDetail=agrees_with_rki")
    page.get_by_text("Skipped").first.wait_for()
    assert_shown(ui, page, "silver/rsv", "Never materialized")


def test_the_query_on_an_assets_page_runs(ui, site, page):
    page.goto(f"{ui.url}/assets/{SILVER}?view=partitions&partition={DAYS[0]}")
    query = page.get_by_text(re.compile(r"^SELECT \* FROM")).first.inner_text()
    assert len(site.cli("query", query, "--format", "csv").splitlines()[1:]) == len(
        site.rows(DAYS[0])
    )


def test_materialize_all_over_a_day_that_was_never_published(ui, site, page):
    page.goto(f"{ui.url}/asset-groups")
    with page.expect_response(
        lambda answer: "LaunchpadRootQuery" in (answer.request.post_data or "")
    ) as base_job:
        page.get_by_role("button", name="Materialize all").click()
    assert base_job.value.json()["data"]["pipelineOrError"]["__typename"] == "Pipeline"
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("textbox").first.fill(f"[{FIRST_SIX[0]}...{FIRST_SIX[-1]}]")
    dialog.get_by_role("textbox").first.press("Enter")
    dialog.get_by_text("6 partitions").first.wait_for()
    assert "Error" not in dialog.inner_text()
    launch = dialog.get_by_role("button", name="Launch backfill").click
    backfill = launched_by(page, "launchPartitionBackfill", launch)["backfillId"]
    page.goto("about:blank")

    assert ui.backfill_result(backfill) == "COMPLETED_FAILED"
    ui.settle()
    (absent,) = ui.runs(statuses=["FAILURE"])
    assert absent["tags"]["rki/not_published"] == str(NEVER_PUBLISHED)
    assert_fails_with(ui, page, absent, f"Looked in {site.source}")

    loaded = dict.fromkeys(set(FIRST_SIX) - {NEVER_PUBLISHED}, "SUCCEEDED")
    assert ui.checks("raw/infections")["is_published"] == loaded | {NEVER_PUBLISHED: "FAILED"}
    checked = loaded | {NEVER_PUBLISHED: "EXECUTION_FAILED"}
    assert ui.checks(SILVER) == {"matches_schema": checked, "carries_rows_and_totals": checked}
    assert ui.checks(BRONZE)["covers_all_counties"] == checked
    # RKI has no totals for simulated days.
    assert ui.checks(BRONZE)["agrees_with_rki"] == checked | dict.fromkeys(loaded, "SKIPPED")
    assert set(ui.checks("gold/incidence_as_published").values()) == {"SUCCEEDED"}
    page.goto(f"{ui.url}/assets/{SILVER}?view=partitions&partition={NEVER_PUBLISHED}")
    page.get_by_text("Materialized (5)").wait_for()
    for layer in ("raw/infections", BRONZE, SILVER):
        shown = ui.partitions(layer)
        assert shown == dict.fromkeys(loaded, "MATERIALIZED") | {NEVER_PUBLISHED: "FAILED"}


def test_that_backfill_equals_a_local_one(site, tmp_path):
    local = Project(tmp_path / "local", site.source)
    local.cli("run", FIRST_SIX[0], FIRST_SIX[-1])
    assert tables_of(site.folder.published_database) == local.tables()


def test_the_published_folder_links_to_the_report(ui, page):
    page.goto(f"{ui.url}/assets/published/folder")
    with page.expect_popup() as report:
        page.get_by_role("row", name="open_report").get_by_role("link").first.click()
    report.value.wait_for_load_state()
    assert "simulated" in report.value.inner_text("body").lower()


def test_a_launch_of_the_latest_day_before_it_is_out_leaves_no_check_failed(ui, page):
    page.goto(f"{ui.url}/locations/rki/jobs/daily")
    page.get_by_role("button", name="Materialize all").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("button", name="Latest").click()
    launch = dialog.get_by_role("button", name="Launch 1 run").click
    run_id = launched_by(page, "launchPipelineExecution", launch)["run"]["id"]
    (run,) = ui.finished_runs(runIds=[run_id])
    assert run["status"] == "SUCCESS"
    assert run["tags"]["rki/not_published"] in (str(TODAY), str(days.today()))
    ui.settle()
    for asset in ("gold/incidence", "gold/publications", "published/folder"):
        assert set(ui.checks(asset).values()) == {"SUCCEEDED"}
    for asset in (BRONZE, SILVER):
        assert "FAILED" not in [days.get(TODAY) for days in ui.checks(asset).values()]
    page.goto(f"{ui.url}/assets/gold/incidence?view=checks")
    page.get_by_text("Succeeded").first.wait_for()
    assert page.get_by_text("Failed").count() == 0


def test_a_failed_run_from_the_command_line_shows_and_is_posted_once(ui, site, channel):
    with patch.dict(site.environment, RKI_WEBHOOK_URL=channel.url):
        site.error("run", NEVER_PUBLISHED)
    seen = len(ui.ticks("report_failure"))
    wait_for(lambda: "SUCCESS" in str(ui.ticks("report_failure")[seen - 1 :]), pause=1)
    assert len(ui.runs(statuses=["FAILURE"])) == 2
    # The backfill's absent day has posted nothing.
    (message,) = wait_for(lambda: channel.messages)
    assert f"load_day for {NEVER_PUBLISHED}" in message["text"]
    assert f"Looked in {site.source}" in message["text"]
    assert SECRET not in site.log.read_text()


def test_a_cut_file_loads_when_it_is_repaired_and_all_steps_are_re_executed(
    ui, site, page, channel
):
    file, whole = site.file(CUT), site.file(CUT).read_bytes()
    file.write_bytes(whole[: whole.index(b"\n", len(whole) // 2) + 1])
    failed = ui.materialize("load_day", CUT)
    assert str(file) in ui.failure(failed)
    assert "accept" not in ui.failure(failed)
    assert ui.partitions(SILVER)[CUT] == "FAILED"

    file.write_bytes(whole)
    raw = files_of(site.folder.raw)
    assert_fails_with(ui, page, re_execute(ui, page, failed, "From.*failure"), '"Re-execute all"')
    assert files_of(site.folder.raw) == raw
    assert re_execute(ui, page, failed)["status"] == "SUCCESS"
    assert ui.partitions(SILVER)[CUT] == "MATERIALIZED"
    assert ui.checks(BRONZE)["covers_all_counties"][CUT] == "SUCCEEDED"
    wait_for(lambda: f"run {failed['id'][:8]} failed" in str(channel.messages))


def test_a_refused_replacement_shows_as_failed_and_the_loaded_version_stays(ui, site):
    day, rows = DAYS[1], site.rows(DAYS[1])
    site.publish(day, doubled(rows))
    run = ui.materialize("load_day", day)
    site.publish(day, rows)
    assert f"Refused {day}, so no figure has changed" in ui.failure(run)
    assert ui.partitions(BRONZE)[day] == "FAILED"
    assert ui.checks(BRONZE)["follows_the_day_before"][day] == "FAILED"
    assert day in published_days(site)


def test_a_broken_series_is_what_shows_red_until_it_is_repaired(ui, site, page):
    for name in ("influenza", "rsv"):
        site.series.serve(name, THURSDAYS[0], notified(0))
    assert ui.materialize("load_series")["status"] == "SUCCESS"
    site.series.serve("influenza", THURSDAYS[1], notified(1))
    site.series.serve("rsv", THURSDAYS[1], "<html>")
    failed = ui.materialize("load_series")
    ui.settle()
    for asset, status in {
        "silver/rsv": "Failed",
        "silver/influenza": "Materialized",
        "published/folder": "Materialized",
    }.items():
        assert_shown(ui, page, asset, status)
    newest = """SELECT series, max(publication_date) FROM gold.series_publications
        WHERE status = 'loaded' AND series != 'covid' GROUP BY 1 ORDER BY 1"""
    assert fetch(site.folder.published_database, newest) == [
        ("influenza", THURSDAYS[1]),
        ("rsv", THURSDAYS[0]),
    ]

    site.series.serve("rsv", THURSDAYS[1], notified(1))
    assert ui.checks("bronze/rsv")["matches_schema"] == "FAILED"
    assert re_execute(ui, page, failed)["status"] == "SUCCESS"
    assert ui.checks("bronze/rsv")["matches_schema"] == "SUCCEEDED"
    assert ui.checks("silver/rsv")["is_plausible"] == "SUCCEEDED"


def test_a_withdrawal_fetches_nothing_and_forecasts_wait_for_their_nowcasts(ui, site, page):
    site.series.serve("influenza", THURSDAYS[2], notified(2))
    ops = {"series__influenza": {"config": {"withdraw": True}}}
    assets = [f"{layer}/influenza" for layer in ("raw", "bronze", "silver")]
    with sensor_switched_off(ui, page):
        assert ui.materialize("load_series", assets=assets, ops=ops)["status"] == "SUCCESS"
        tried = "SELECT status FROM gold.series_publications WHERE series = 'influenza'"
        shown = site.cli(
            "query", "--warehouse", f"{tried} ORDER BY publication_date", "--format", "csv"
        )
        assert shown.split() == ["status", "loaded", "refused"]

        alone = ui.materialize("refresh", assets=["gold/indicator_forecasts"])
        assert "builds on what is stale" in ui.failure(alone)
        assert_shown(ui, page, "gold/indicator_forecasts", "Failed")


def test_closing_the_terminal_during_a_backfill_blocks_nothing(ui, site, page):
    wait_for(lambda: CUT in published_days(site))
    ui.settle()
    # Holding the lock keeps both runs, which fill the queue, from ever ending.
    with lock(site.folder.root, "writer"):
        ui.backfill("load_day", [BEFORE_GAP, AFTER_GAP])
        wait_for(lambda: len(ui.runs(statuses=["STARTED"])) == 2, pause=1)
        dead = [run["id"] for run in ui.runs(statuses=["STARTED"])]
        os.killpg(ui.process.pid, signal.SIGHUP)
        kill(ui.process)

    own = site.log.with_name("my_definitions.py")
    own.write_text(OWN_DEFINITIONS.replace("{morning}", f"{TODAY}T07:45+01:00"))
    ui.start("--definitions", own.name)
    backfill = ui.backfill("load_day", [BEFORE_GAP, GAP, AFTER_GAP])
    for run in ui.finished_runs(runIds=dead):
        assert (run["status"], ui.failure(run)) == ("FAILURE", "The process of this run is gone.")

    assert ui.backfill_result(backfill) == "COMPLETED_FAILED"
    page.goto(f"{ui.url}/runs/b/{backfill}?tab=runs")
    page.get_by_text("Failure").first.wait_for()
    shown = ui.partitions(SILVER)
    assert [shown.get(day) for day in (BEFORE_GAP, GAP, AFTER_GAP)] == [
        "MATERIALIZED",
        "FAILED",
        "MATERIALIZED",
    ]


def test_a_table_from_the_users_definitions_is_published_by_itself(ui, site):
    assert ui.materialize("__ASSET_JOB", assets=["mine/notes"])["status"] == "SUCCESS"
    wait_for((site.folder.published / "mine" / "notes.csv").exists)
    assert list(rki_assets.open(site.folder.root).table("mine.notes").note) == ["first", "second"]
    assert AFTER_GAP in published_days(site)


def test_a_late_morning_keeps_the_checks_and_the_clock_then_loads_the_day(ui, site):
    ui.settle()
    tick = wait_for(lambda: ui.ticks("every_minute"), pause=1)[0]
    assert tick["skipReason"] == f"{site.source} has no file for {TODAY} yet."
    assert ui.runs(tags=[{"key": "dagster/schedule_name", "value": "every_minute"}]) == []
    assert set(ui.checks("gold/incidence").values()) == {"SUCCEEDED"}
    assert TODAY not in ui.partitions(SILVER)

    staged = Project(site.folder.root, site.log.parent).publish(TODAY, site.todays_rows)
    staged.rename(site.source / staged.name)
    run_ids = wait_for(lambda: ui.ticks("every_minute")[-1]["runIds"], pause=1)
    (run,) = ui.finished_runs(runIds=run_ids)
    assert (run["status"], run["tags"]["dagster/partition"]) == ("SUCCESS", str(TODAY))
    assert ui.checks(SILVER)["matches_schema"][TODAY] == "SUCCEEDED"
    assert TODAY in published_days(site)


def test_sensors_say_why_they_skip(ui):
    for sensor in ("late_or_replaced", "unfinished_work", "report_failure"):
        reasons = {tick["skipReason"] for tick in ui.ticks(sensor) if tick["status"] == "SKIPPED"}
        assert reasons
        assert all(reason and "empty result" not in reason for reason in reasons), reasons


def test_mistakes_are_plain_errors(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in site.error("ui", "--port", taken.getsockname()[1])
    for name in ("absent.py", "absent.definitions", "../a b"):
        assert "neither" in site.error("ui", "--port", free_port(), "--definitions", name)
