"""Tells when the process of one of our runs has died, which Dagster's own launcher cannot.

Each run holds a lock on a file in the Dagster home, and the operating system frees that lock.
"""

import fcntl
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import dagster as dg


@dg.resource(description="A lock that is held for as long as the run's process lives.")
def run_lock(context: dg.InitResourceContext) -> Iterator[None]:
    assert context.instance and context.run
    path = _folder(context.instance) / context.run.run_id
    path.parent.mkdir(exist_ok=True)
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        # A file that is still empty is about to be locked, and is no sign of death.
        print("locked", file=file, flush=True)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def fail_dead_runs(instance: dg.DagsterInstance) -> None:
    """They would keep their places in the queue until their time limit."""
    for path in _folder(instance).glob("*"):
        with suppress(FileNotFoundError, BlockingIOError), path.open() as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if file.read():
                # This raises if the run has ended well since the file was opened.
                path.unlink()
                if (run := instance.get_run_by_id(path.name)) and not run.is_finished:
                    instance.report_run_failed(run, "The process of this run is gone.")


def _folder(instance: dg.DagsterInstance) -> Path:
    return Path(instance.root_directory) / "running"
