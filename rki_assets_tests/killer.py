"""Runs the command line, and SIGKILLs it just before its n-th step that changes the disk."""

import multiprocessing
import os
import signal
import sys

import duckdb

import rki_assets.cli.run
import rki_assets.runs.execution  # noqa: F401  (so that a fork server imports both once)
from rki_assets.cli.main import main
from rki_assets.storage import swap


def killed_at(step, project, *arguments):
    """Returns the exit code, and the number of steps taken."""
    # Forked from a process that has done the imports, which would otherwise take most of the time.
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload([__name__])
    steps = processes.Value("i")
    values = (step, project.environment, list(map(str, arguments)), steps)
    process = processes.Process(target=_run_until, args=values)
    process.start()
    process.join()
    return process.exitcode, steps.value


def _run_until(fatal_step, environment, arguments, steps):
    steps.value = 0

    def counted(function, changes_disk=lambda *_: True):
        def step(*arguments, **options):
            # DuckDB looks for the stock IO manager's frame among its caller's variables.
            obj = sys._getframe(1).f_locals.get("obj")  # noqa: F841
            if changes_disk(*arguments):
                steps.value += 1
                if steps.value == fatal_step:
                    os.kill(os.getpid(), signal.SIGKILL)
            return function(*arguments, **options)

        return step

    os.replace, os.rename = counted(os.replace), counted(os.rename)
    swap._exchange = counted(swap._exchange)
    duckdb.DuckDBPyConnection.execute = counted(
        duckdb.DuckDBPyConnection.execute, lambda _, sql, *values: sql in ("COMMIT", "CHECKPOINT")
    )
    os.environ.update(environment)
    main(arguments, standalone_mode=False)
