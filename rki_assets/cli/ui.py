"""`rki-assets ui`: `dagster dev` with the shared home, and a web address for the report."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import click

from rki_assets.errors import PlainError
from rki_assets.home import PACKAGE, dagster_home
from rki_assets.settings import Settings
from rki_assets.storage.folder import DataFolder

_HOST = "127.0.0.1"
_SHUTDOWN_SECONDS = 8
# Dagster recommends `dg dev`, which users of this command neither have nor need.
_WITHOUT_ADVICE = "-Wignore:Function `dev_command` is superseded"


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        """Dagster's log is busy enough."""


def serve(
    settings: Settings,
    port: int,
    workspace: Path = PACKAGE / "workspace.yaml",
) -> None:
    folder = settings.folder
    _check_free(port)
    # Browsers do not follow a link from a web page to a file.
    files = _file_server(folder, port + 1)
    Thread(target=files.serve_forever, daemon=True).start()
    report = f"http://{_HOST}:{files.server_port}/{folder.report.name}"
    environment = {
        "RKI_REPORT_URL": report,
        **os.environ,
        "DAGSTER_HOME": str(dagster_home(settings)),
        "RKI_DATA_DIR": str(folder.root),
    }
    click.echo(f"Dagster: http://{_HOST}:{port}\nReport:  {report}")
    command = [sys.executable, _WITHOUT_ADVICE, "-m", "dagster", "dev", "-w", str(workspace)]
    _run_until_stopped([*command, "--host", _HOST, "--port", str(port)], environment)


def _run_until_stopped(command: list[str], environment: dict[str, str]) -> None:
    received: list[int] = []
    # Before Dagster starts: in a shell's background job it would inherit an ignored SIGINT.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _: received.append(number))
    with subprocess.Popen(command, env=environment) as dagster:
        while not received:
            # Its exit code is 0 even when its webserver or daemon has crashed.
            if _ends_within(dagster, 0.5) and not received:
                raise PlainError("Dagster stopped unasked; its log is above.")
        # Ctrl-C has reached Dagster too, and a second interrupt would cut its shutdown short.
        if received[0] == signal.SIGINT and _ends_within(dagster, _SHUTDOWN_SECONDS):
            return
        dagster.send_signal(signal.SIGINT)


def _ends_within(process: subprocess.Popen[bytes], seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


def _check_free(port: int) -> None:
    try:
        socket.create_server((_HOST, port)).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise PlainError(f"Port {port} cannot be used: {cause}. Pick one with --port.") from None


def _file_server(folder: DataFolder, port: int) -> ThreadingHTTPServer:
    handler = partial(_QuietHandler, directory=str(folder.published))
    try:
        return ThreadingHTTPServer((_HOST, port), handler)
    except (OSError, OverflowError):
        return ThreadingHTTPServer((_HOST, 0), handler)
