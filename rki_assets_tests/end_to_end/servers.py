"""Real servers on loopback, started and stopped by the tests."""

import json
import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import requests

from rki_assets.days import between
from rki_assets_tests.support import ROOT

_DEADLINE_SECONDS = 600
SECRET = "not-for-logs"
FINISHED = {"SUCCESS", "FAILURE", "CANCELED"}
REPOSITORY = {"repositoryLocationName": "rki", "repositoryName": "__repository__"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, pause=0.5):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + _DEADLINE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(pause)
    return value


@contextmanager
def running(command, log, environment=None, stop=signal.SIGTERM, cwd=None, **options):
    """The process and its children form a group, so that none outlives the test."""
    with log.open("a") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            env=os.environ | (environment or {}),
            cwd=cwd or log.parent,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            **options,
        )
    try:
        yield process
    finally:
        process.send_signal(stop)
        with suppress(subprocess.TimeoutExpired):
            process.wait(60)
        kill(process)


def like_the_checkout(folder):
    """Without a developer's .env, which Dagster would let override a test's settings."""
    folder.mkdir()
    for name in ("dagster.yaml", "workspace.yaml", "pyproject.toml", "rki_assets"):
        (folder / name).symlink_to(ROOT / name)
    return folder


def kill(process):
    """Waits for the children too, as a dying process still holds its locks and ports."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    wait_for(lambda: not _has_a_live_thread(process.pid), pause=0.02)


def _has_a_live_thread(group):
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.getpgid(int(path.name)) == group:
                stats = [stat.read_text() for stat in path.glob("task/*/stat")]
                # A zombie has closed its files, and in a container nobody may ever reap it.
                if any(stat.rpartition(") ")[2][0] not in "ZX" for stat in stats):
                    return True
    return False


class _Channel(BaseHTTPRequestHandler):
    def handle(self):
        if self.server.hang_ups:
            self.server.hang_ups -= 1
        else:
            super().handle()

    def do_POST(self):
        assert (self.path, self.headers["Content-Type"]) == (f"/{SECRET}", "application/json")
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.messages.append(json.loads(body))
        self.server.before_answering()
        statuses = self.server.statuses
        self.send_response(statuses.pop(0) if len(statuses) > 1 else statuses[0])
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def webhook():
    """Collects `messages`, and answers with `statuses` in turn, the last one for ever.

    Before that it closes `hang_ups` connections unread.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Channel) as server:
        server.messages, server.statuses, server.hang_ups = [], [200], 0
        server.before_answering = lambda: None
        server.url = f"http://127.0.0.1:{server.server_port}/{SECRET}"
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


class Dagster:
    """A webserver, asked through the API that its own pages use."""

    def __init__(self, port, process):
        self.port, self.process = port, process
        self.url = f"http://127.0.0.1:{port}"

    def ask(self, query, **variables):
        """The value of the query's one field."""
        body = {"query": query, "variables": variables}
        answer = requests.post(f"{self.url}/graphql", json=body, timeout=120).json()
        assert "errors" not in answer, answer
        (value,) = answer["data"].values()
        return value

    def is_up(self):
        assert self.process.poll() is None, "The server has stopped."
        with suppress(requests.ConnectionError):
            return self.ask("{version}")

    def runs(self, **conditions):
        """Oldest first."""
        found = self.ask(
            """query($filter: RunsFilter) {runsOrError(filter: $filter) {... on Runs {
                results {id jobName status tags {key value}}}}}""",
            filter=conditions,
        )["results"]
        return [
            run | {"tags": {tag["key"]: tag["value"] for tag in run["tags"]}}
            for run in reversed(found)
        ]

    def finished_runs(self, **conditions):
        """Waits until there are such runs, and none of them is unfinished."""

        def finished():
            runs = self.runs(**conditions)
            return all(run["status"] in FINISHED for run in runs) and runs

        return wait_for(finished, pause=1)

    def materialize(self, job, day=None, assets=None, ops=None):
        """Launches a run as the button does, and returns it once it has ended."""
        selector = REPOSITORY | {"jobName": job}
        if assets:
            selector["assetSelection"] = [{"path": key.split("/")} for key in assets]
        tags = [{"key": "dagster/partition", "value": str(day)}] if day else []
        launched = self.ask(
            """mutation($run: ExecutionParams!) {launchRun(executionParams: $run) {
                __typename ... on LaunchRunSuccess {run {id}}}}""",
            run={
                "selector": selector,
                "executionMetadata": {"tags": tags},
                "runConfigData": {"ops": ops or {}},
            },
        )
        (run,) = self.finished_runs(runIds=[launched["run"]["id"]])
        return run

    def backfill(self, job, days):
        return self.ask(
            """mutation($backfill: LaunchBackfillParams!) {
                launchPartitionBackfill(backfillParams: $backfill) {
                    ... on LaunchBackfillSuccess {backfillId}}}""",
            backfill={
                "selector": {
                    "partitionSetName": f"{job}_partition_set",
                    "repositorySelector": REPOSITORY,
                },
                "partitionNames": list(map(str, days)),
            },
        )["backfillId"]

    def backfill_result(self, name):
        query = """query($id: String!) {
            partitionBackfillOrError(backfillId: $id) {... on PartitionBackfill {status}}}"""
        wait_for(lambda: self.ask(query, id=name)["status"] != "REQUESTED", pause=1)
        return self.ask(query, id=name)["status"]

    def failure(self, run):
        """What the run's page gives as the reasons."""
        events = self.ask(
            """query($id: ID!) {logsForRun(runId: $id) {... on EventConnection {events {
                ... on RunFailureEvent {message}
                ... on ExecutionStepFailureEvent {error {message}}}}}}""",
            id=run["id"],
        )["events"]
        return " ".join(event.get("error", event)["message"] for event in events if event)

    def partitions(self, asset):
        """The status of each day that has one."""
        ranges = self.ask(
            """query($key: AssetKeyInput!) {assetNodeOrError(assetKey: $key) {... on AssetNode {
                assetPartitionStatuses {... on TimePartitionStatuses {
                    ranges {status startKey endKey}}}}}}""",
            key={"path": asset.split("/")},
        )["assetPartitionStatuses"]["ranges"]
        return _by_day(ranges)

    def checks(self, asset):
        """Each check's status, or for a partitioned one that of each day."""
        found = self.ask(
            """query($key: AssetKeyInput!) {assetNodeOrError(assetKey: $key) {... on AssetNode {
                assetChecksOrError {... on AssetChecks {checks {
                    name latest: executionForLatestMaterialization {status}
                    days: partitionStatuses {... on AssetCheckTimePartitionStatuses {
                        ranges {status startKey endKey}}}}}}}}}""",
            key={"path": asset.split("/")},
        )["assetChecksOrError"]["checks"]
        return {
            check["name"]: _by_day(check["days"]["ranges"])
            if check["days"]
            else check["latest"] and check["latest"]["status"]
            for check in found
        }

    def ticks(self, name):
        """Of a schedule or sensor, oldest first."""
        state = self.ask(
            """query($selector: InstigationSelector!) {
                instigationStateOrError(instigationSelector: $selector) {... on InstigationState {
                    ticks(limit: 500) {status skipReason runIds}}}}""",
            selector=REPOSITORY | {"name": name},
        )
        return [tick for tick in reversed(state.get("ticks", [])) if tick["status"] != "STARTED"]

    def settle(self):
        """Waits until the sensor has nothing left to start, and so leaves the warehouse alone."""

        def is_settled():
            seen = len(self.ticks("unfinished_work"))
            ticks = wait_for(lambda: self.ticks("unfinished_work")[seen:], pause=1)
            return not any(tick["runIds"] or "under way" in tick["skipReason"] for tick in ticks)

        wait_for(is_settled)


def _by_day(ranges):
    return {
        day: found["status"]
        for found in ranges
        for day in between(*(date.fromisoformat(found[end]) for end in ("startKey", "endKey")))
    }
