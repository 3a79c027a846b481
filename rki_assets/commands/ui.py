"""`rki-assets ui`: `dagster dev` with the shared home, and a web address for the report."""

import os
import signal
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import click

from rki_assets.commands.home import PACKAGE, dagster_home
from rki_assets.errors import PlainError
from rki_assets.infections.folder import DataFolder

_HOST = "127.0.0.1"


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        """Dagster's log is busy enough."""


def serve(folder: DataFolder, port: int) -> None:
    # Browsers do not follow a link from a web page to a file.
    files = _file_server(folder, port + 1)
    Thread(target=files.serve_forever, daemon=True).start()
    report = f"http://{_HOST}:{files.server_port}/{folder.report.name}"
    environment = {
        "RKI_REPORT_URL": report,
        **os.environ,
        "DAGSTER_HOME": str(dagster_home(folder)),
        "RKI_DATA_DIR": str(folder.root),
    }
    click.echo(f"Dagster: http://{_HOST}:{port}\nReport:  {report}")
    command = [sys.executable, "-m", "dagster", "dev", "--host", _HOST, "--port", str(port)]
    with subprocess.Popen([*command, "-w", PACKAGE / "workspace.yaml"], env=environment) as dagster:
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: dagster.send_signal(signal.SIGINT))
    if dagster.returncode > 0:
        raise PlainError("Dagster stopped with an error; its log is above.")


def _file_server(folder: DataFolder, port: int) -> ThreadingHTTPServer:
    handler = partial(_QuietHandler, directory=str(folder.published))
    try:
        return ThreadingHTTPServer((_HOST, port), handler)
    except (OSError, OverflowError):
        return ThreadingHTTPServer((_HOST, 0), handler)
