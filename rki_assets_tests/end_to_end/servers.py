"""Real servers on loopback, started and stopped by the tests."""

import json
import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import requests

_DEADLINE_SECONDS = 300
SECRET = "not-for-logs"
FINISHED = {"SUCCESS", "FAILURE", "CANCELED"}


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
def running(command, log, environment=None, stop=signal.SIGTERM, **options):
    """The process and its children form a group, so that none outlives the test."""
    with log.open("a") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            env=os.environ | (environment or {}),
            cwd=log.parent,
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


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class _Channel(BaseHTTPRequestHandler):
    def do_POST(self):
        assert (self.path, self.headers["Content-Type"]) == (f"/{SECRET}", "application/json")
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.messages.append(json.loads(body))
        statuses = self.server.statuses
        self.send_response(statuses.pop(0) if len(statuses) > 1 else statuses[0])
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def webhook():
    """Collects `messages`, and answers with `statuses` in turn, the last one for ever."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Channel) as server:
        server.messages, server.statuses = [], [200]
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
