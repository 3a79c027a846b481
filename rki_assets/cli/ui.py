"""`rki-assets ui`: `dagster dev` with the shared home, and a web address for the report."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from threading import Thread

import click

from rki_assets.defs.home import PACKAGE, dagster_home
from rki_assets.errors import PlainError
from rki_assets.settings import Settings
from rki_assets.storage.folder import DataFolder

_HOST = "127.0.0.1"
_SHUTDOWN_SECONDS = 8
_NOTHING_YET = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta http-equiv="refresh" content="10">
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<title>Nothing is published yet</title>
<main style="font: 1.1rem/1.5 system-ui; max-width: 36rem; margin: 4rem auto; padding: 1rem">
<h1>Nothing is published yet</h1>
<p>Materialize the job <code>load_series</code> or a day of <code>daily</code> in Dagster, or
run <code>rki-assets run</code>.
The report then appears here by itself.</p></main></html>"""


class _PublishedFiles(SimpleHTTPRequestHandler):
    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        if code == HTTPStatus.NOT_FOUND and not Path(self.directory).exists():
            self.error_message_format = _NOTHING_YET
        super().send_error(code, message, explain)

    def log_message(self, format: str, *args: object) -> None:
        """Dagster's log is busy enough."""


def serve(
    settings: Settings,
    port: int,
    workspace: Path = PACKAGE / "workspace.yaml",
) -> None:
    folder = settings.folder
    _check_free(port)
    own = _found(settings.definitions) if settings.definitions else ""
    # Browsers do not follow a link from a web page to a file.
    files = _file_server(folder, port + 1)
    Thread(target=files.serve_forever, daemon=True).start()
    report = f"http://{_HOST}:{files.server_port}/{folder.report.name}"
    environment = {
        "RKI_REPORT_URL": report,
        **os.environ,
        "DAGSTER_HOME": str(dagster_home(settings)),
        "RKI_DATA_DIR": str(folder.root),
        "RKI_DEFINITIONS": own,
    }
    click.echo(f"Dagster: http://{_HOST}:{port}\nReport:  {report}")
    click.echo("Start under Jobs with `load_series`, or with `daily` for the COVID-19 case file.")
    command = [sys.executable, "-m", "rki_assets.cli.dagster_dev", "dev", "-w", str(workspace)]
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


def _found(definitions: str) -> str:
    """A slip of the pen should not have to wait for Dagster to start."""
    file, package = Path(definitions).expanduser().resolve(), definitions.partition(".")[0]
    if file.suffix == ".py" and file.is_file():
        return str(file)
    is_module = file.suffix != ".py" and package.isidentifier()
    if is_module and (find_spec(package) or PathFinder.find_spec(package, [str(Path.cwd())])):
        return definitions
    raise PlainError(f"{definitions} is neither a Python file nor a module that can be imported.")


def _check_free(port: int) -> None:
    try:
        socket.create_server((_HOST, port)).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise PlainError(f"Port {port} cannot be used: {cause}. Pick one with --port.") from None


def _file_server(folder: DataFolder, port: int) -> ThreadingHTTPServer:
    handler = partial(_PublishedFiles, directory=str(folder.published))
    try:
        return ThreadingHTTPServer((_HOST, port), handler)
    except (OSError, OverflowError):
        return ThreadingHTTPServer((_HOST, 0), handler)
