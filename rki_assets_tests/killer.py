"""Runs the command line, and interrupts it just before the steps that change the disk."""

import multiprocessing
import os
import shutil
import signal
import sys
from pathlib import Path

import duckdb

import rki_assets.cli.run
import rki_assets.runs.execution  # noqa: F401  (so that a fork server imports both once)
from rki_assets.cli.main import main
from rki_assets.storage import swap
from rki_assets_tests.support import ROOT, Project, fetch, files_of

_LOADED = ("silver.changes", "silver.indicator_history")


def killed_at(step, project, *arguments):
    """SIGKILLs it before that step. Returns the exit code, and the number of steps taken."""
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
    def count():
        steps.value += 1
        if steps.value == fatal_step:
            signal.raise_signal(signal.SIGKILL)

    os.environ.update(environment)
    _run(arguments, count)


def left_by_kills(project, folder, *arguments):
    """Runs the command to its end. Returns a project for each state that a kill can leave.

    The process stands still before each step, while its data folder is copied. A kill at that
    moment would leave the same bytes, and one run thus serves for all.
    """
    victims, command = {}, ["-m", __name__, *arguments]
    with project.start("python", *command, cwd=ROOT, stdout=None) as process:
        try:
            while _has_stopped(process):
                copy = folder / f"state {len(victims)}"
                victim = Project(shutil.copytree(project.folder.root, copy), project.source)
                victim.environment = project.environment | {"RKI_DATA_DIR": str(copy)}
                if victims.setdefault(_state(victim.folder), victim) is not victim:
                    shutil.rmtree(copy)
                process.send_signal(signal.SIGCONT)
            assert process.wait() == 0
        finally:
            process.kill()
    return list(victims.values())


def to_resume(victims):
    """All but those inside a stretch of commits, which differ only in how far gold has come.

    One IO manager writes those tables alike, so the stretch's two ends stand for it.
    """
    files = [_kept_files(victim.folder) for victim in victims]
    silver = [
        {name: rows for name, rows in victim.tables().items() if name in _LOADED}
        for victim in victims
    ]
    states = list(zip(files, silver, strict=True))
    return [
        victim
        for at, victim in enumerate(victims)
        if not (0 < at < len(victims) - 1 and states[at - 1] == states[at] == states[at + 1])
    ]


def _has_stopped(process):
    """False once it has ended. `Popen` can then still collect its exit code."""
    event = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
    return event.si_code == os.CLD_STOPPED


def _state(folder):
    """All that the next run goes by: it clears staging unread, and asks no run history."""
    listing = "SELECT schema_name || '.' || table_name FROM duckdb_tables() ORDER BY 1"
    digests = " UNION ALL ".join(
        f"SELECT '{name}', count(*), sum(hash(t)) FROM {name} t"
        for (name,) in fetch(folder.warehouse, listing)
    )
    has_log = Path(f"{folder.warehouse}.wal").exists()
    return frozenset([*_kept_files(folder), *fetch(folder.warehouse, digests), has_log])


def _kept_files(folder):
    scratch = (".staging", ".locks", "dagster", folder.warehouse.name)
    return {file for file in files_of(folder.root).items() if not file[0].startswith(scratch)}


def _run(arguments, before_step):
    def announced(function, changes_disk=lambda *_: True):
        def step(*arguments, **options):
            # DuckDB looks for the stock IO manager's frame among its caller's variables.
            obj = sys._getframe(1).f_locals.get("obj")  # noqa: F841
            if changes_disk(*arguments):
                before_step()
            return function(*arguments, **options)

        return step

    os.replace, os.rename = announced(os.replace), announced(os.rename)
    swap._exchange = announced(swap._exchange)
    duckdb.DuckDBPyConnection.execute = announced(
        duckdb.DuckDBPyConnection.execute, lambda _, sql, *values: sql in ("COMMIT", "CHECKPOINT")
    )
    main(arguments, standalone_mode=False)


if __name__ == "__main__":
    _run(sys.argv[1:], lambda: signal.raise_signal(signal.SIGSTOP))
