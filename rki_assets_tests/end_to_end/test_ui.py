"""`rki-assets ui`: the real webserver and daemon, driven through Chromium and the API."""

import os
import re
import shutil
import socket
from contextlib import suppress
from pathlib import Path

import pytest

from rki_assets_tests.end_to_end.servers import (
    SECRET,
    Dagster,
    free_port,
    running,
    wait_for,
    webhook,
)
from rki_assets_tests.support import BIN, DAYS, Project, fetch, tables_of

pytestmark = pytest.mark.slow
BACKFILLED = DAYS[:4]
NEVER_PUBLISHED = DAYS[2]
PATIENCE_MS = 120_000


@pytest.fixture(scope="module")
def site(tmp_path_factory, simulated_source):
    root = tmp_path_factory.mktemp("ui")
    site = Project(root / "data", shutil.copytree(simulated_source, root / "source"))
    site.file(NEVER_PUBLISHED).unlink()
    return site


@pytest.fixture(scope="module")
def channel():
    with webhook() as server:
        yield server


@pytest.fixture(scope="module")
def log(site):
    return site.source.with_name("ui.log")


@pytest.fixture(scope="module")
def ui(site, channel, log):
    port, environment = free_port(), site.environment | {"RKI_WEBHOOK_URL": channel.url}
    with running([BIN / "rki-assets", "ui", "--port", port], log, environment) as process:
        dagster = Dagster(port, process)
        wait_for(dagster.is_up)
        yield dagster
    assert process.returncode == 0, log.read_text()


# Launched ahead of all tests, because the daemon looks at backfills only twice a minute.
@pytest.fixture(scope="module", autouse=True)
def backfill(ui):
    repository = {"repositoryLocationName": "rki", "repositoryName": "__repository__"}
    return ui.ask(
        """mutation($backfill: LaunchBackfillParams!) {
            launchPartitionBackfill(backfillParams: $backfill) {
                ... on LaunchBackfillSuccess {backfillId}}}""",
        backfill={
            "selector": {
                "partitionSetName": "daily_partition_set",
                "repositorySelector": repository,
            },
            "partitionNames": list(map(str, BACKFILLED)),
        },
    )["backfillId"]


def test_both_code_locations_load(ui):
    entries = ui.ask(
        """{workspaceOrError {... on Workspace {
            locationEntries {name locationOrLoadError {__typename}}}}}"""
    )["locationEntries"]
    found = {entry["name"]: entry["locationOrLoadError"]["__typename"] for entry in entries}
    assert found == {"rki": "RepositoryLocation", "recipes": "RepositoryLocation"}


def test_the_schedule_and_the_sensors_are_on(ui):
    repository = ui.ask(
        """{repositoryOrError(repositorySelector:
            {repositoryLocationName: "rki", repositoryName: "__repository__"}) {... on Repository {
                schedules {name state: scheduleState {status}}
                sensors {name state: sensorState {status}}}}}"""
    )
    both = repository["schedules"] + repository["sensors"]
    assert {each["name"] for each in both if each["state"]["status"] == "RUNNING"} == {
        "every_morning",
        "late_or_replaced",
        "unfinished_work",
        "report_failure",
    }


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="This reads Linux's /proc")
def test_it_listens_on_loopback_only(ui, log):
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
    report_port = int(re.search(r"Report: +http://127.0.0.1:(\d+)", log.read_text())[1])
    assert listening == {f"0100007F:{port:04X}" for port in (ui.port, report_port)}


def test_a_partition_materialized_in_the_browser_passes_its_checks(ui, site, page):
    page.set_default_timeout(PATIENCE_MS)
    page.goto(f"{ui.url}/locations/rki/jobs/daily")
    page.get_by_role("button", name="Materialize all").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("button", name="Show all partitions").click()
    dialog.get_by_role("textbox").first.fill(str(DAYS[1]))
    dialog.get_by_role("textbox").first.press("Enter")
    with page.expect_response(
        lambda response: "launchPipelineExecution" in (response.request.post_data or "")
    ) as sent:
        dialog.get_by_role("button", name="Launch 1 run").click()
    run_id = sent.value.json()["data"]["launchPipelineExecution"]["run"]["id"]

    (run,) = ui.finished_runs(runIds=[run_id])
    assert (run["status"], run["tags"]["dagster/partition"]) == ("SUCCESS", str(DAYS[1]))
    rows = f"SELECT count(*) FROM silver.infections_as_of('{DAYS[1]}')"
    assert fetch(site.folder.published_database, rows) == [(len(site.rows(DAYS[1])),)]
    page.goto(f"{ui.url}/assets/silver/infections?view=checks")
    for check, claim in {"matches_schema": "Pandera", "carries_rows_and_totals": "bronze"}.items():
        page.get_by_text(check).filter(visible=True).first.click()
        page.get_by_role("tab", name="Execution history").click()
        rows = page.get_by_role("row").filter(has=page.locator(f"a[href^='/runs/{run_id}']"))
        assert rows.filter(has_text=claim).inner_text().split()[0] == "Passed"


def test_a_run_from_the_command_line_shows_and_links_to_the_report(ui, site, page):
    page.set_default_timeout(PATIENCE_MS)
    command = site.start("rki-assets", "run", DAYS[0], "--force")
    output, _ = command.communicate()
    assert command.returncode == 0, output
    runs = ui.runs(pipelineName="daily", tags=[{"key": "dagster/partition", "value": str(DAYS[0])}])
    (run,) = [run for run in runs if "dagster/backfill" not in run["tags"]]
    page.goto(f"{ui.url}/runs")
    page.get_by_role("link", name=run["id"][:8]).wait_for()

    page.goto(f"{ui.url}/assets/published/folder")
    with page.expect_popup() as report:
        page.get_by_role("row", name="open_report").get_by_role("link").first.click()
    report.value.wait_for_load_state()
    assert "simulated" in report.value.inner_text("body").lower()


def test_a_failed_run_reaches_the_webhook(ui, site, channel, log):
    # The sensor reports what fails after its first look.
    wait_for(lambda: re.search("Sensor report_failure skipped", log.read_text()))
    site.error("run", NEVER_PUBLISHED)
    (message,) = wait_for(lambda: channel.messages)
    assert f"daily for {NEVER_PUBLISHED}" in message["text"]
    assert f"Looked in {site.source}" in message["text"]
    assert SECRET not in log.read_text()


def test_a_backfill_over_a_day_never_published_equals_a_local_one(ui, site, backfill, tmp_path):
    local = Project(tmp_path / "local", site.source)
    local.cli("run", BACKFILLED[0], BACKFILLED[-1])

    def status():
        query = """query($id: String!) {
            partitionBackfillOrError(backfillId: $id) {... on PartitionBackfill {status}}}"""
        return ui.ask(query, id=backfill)["status"]

    wait_for(lambda: status() != "REQUESTED", pause=1)
    assert status() == "COMPLETED_SUCCESS"
    runs = ui.runs(tags=[{"key": "dagster/backfill", "value": backfill}])
    assert [run["status"] for run in runs] == ["SUCCESS"] * len(BACKFILLED)
    assert all("rki/publishes" in run["tags"] for run in runs)
    # The published copy, as a sensor's run may hold the warehouse at any moment.
    assert tables_of(site.folder.published_database) == local.tables()


def test_a_port_in_use_is_a_plain_error(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in site.error("ui", "--port", taken.getsockname()[1])
