"""A backfill on real Celery workers, with Redis and PostgreSQL on loopback."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from datetime import date, timedelta
from importlib.util import find_spec
from pathlib import Path

import pytest
from click.testing import CliRunner

from rki_assets.cluster.cli import cluster
from rki_assets.infections.simulate import simulate
from rki_assets.runs.planner import REFRESH
from rki_assets_tests.end_to_end.servers import SECRET, Dagster, free_port, kill, running, wait_for
from rki_assets_tests.support import (
    SHARED,
    Project,
    doubled,
    fetch,
    read_rows,
    tables_of,
    write_rows,
)

CLUSTER = [sys.executable, "-m", "rki_assets.cluster"]

needs_extra = pytest.mark.skipif(
    not (find_spec("dagster_celery") and find_spec("dagster_postgres")),
    reason="The extra `cluster` is not installed",
)


@pytest.fixture
def redis_url(tmp_path):
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not on PATH")
    port, log = free_port(), tmp_path / "redis.log"
    options = ["--bind", "127.0.0.1", "--port", port, "--save", "", "--requirepass", SECRET]
    with running(["redis-server", *options], log):
        wait_for(lambda: "Ready to accept" in log.read_text(), pause=0.1)
        yield f"redis://:{SECRET}@127.0.0.1:{port}/0"


@pytest.fixture
def postgres_url():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or (debian and debian[-1])
    if not initdb:
        pytest.skip("PostgreSQL's server is not installed")
    # PostgreSQL refuses to run as root, and no other user may enter pytest's folders.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as name:
        if user:
            shutil.chown(name, user)
        port, data, log = free_port(), Path(name, "data"), Path(name, "log")
        create = [initdb, data, "--username=rki", "--auth=trust", "--encoding=UTF8", "--no-sync"]
        subprocess.run(create, user=user, cwd=name, check=True, capture_output=True)
        postgres = Path(initdb).with_name("postgres")
        command = [postgres, "-D", data, "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]
        with running(command, log, stop=signal.SIGINT, user=user):
            wait_for(lambda: "ready to accept" in log.read_text(), pause=0.1)
            yield f"postgresql://rki:{SECRET}@127.0.0.1:{port}/postgres"


@pytest.fixture
def week(tmp_path):
    """Seven publications, real where they are at hand.

    The first has every count doubled, and the fourth has a count that is no number.
    """
    source = tmp_path / "source"
    if SHARED.is_dir():
        source.mkdir()
        for path in sorted((SHARED / "publications").iterdir())[:7]:
            shutil.copyfile(path, source / path.name)
    else:
        simulate(source, 7, cases_a_day=150)
    paths = sorted(source.iterdir())
    rows = read_rows(paths[3])
    rows[-1]["AnzahlFall"] = "many"
    for path, spoiled in ((paths[0], doubled(read_rows(paths[0]))), (paths[3], rows)):
        path.unlink()
        write_rows(source / path.name.removesuffix(".xz"), spoiled)
    first = date.fromisoformat(paths[0].name[:10])
    return source, [str(first + timedelta(offset)) for offset in range(7)]


@needs_extra
@pytest.mark.slow
def test_backfill_survives_a_killed_worker_and_equals_a_local_run(
    tmp_path, redis_url, postgres_url, week
):
    source, days = week
    refused, shared, port = [days[0], days[3]], Project(tmp_path / "shared", source), free_port()
    # With no other day to tell against it, it is taken.
    (first,) = shared.load(date.fromisoformat(days[0])).values()
    assert first.status == "loaded"
    environment = shared.environment | {
        "RKI_BROKER_URL": redis_url,
        "RKI_POSTGRES_URL": postgres_url,
    }

    def backfill():
        command = [*CLUSTER, "backfill", days[0], days[-1]]
        done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    with ExitStack() as stack:

        def start(*arguments):
            log = tmp_path / f"{arguments[-1]}.log"
            command = running([*CLUSTER, *arguments], log, environment, stop=signal.SIGKILL)
            return stack.enter_context(command)

        # First, or the sensor could publish the day that is loaded already.
        assert "Queued: 6" in backfill()
        dagster = Dagster(port, start("coordinator", "--port", port))
        start("worker", "parse")
        writer = start("worker", "warehouse")
        wait_for(dagster.is_up)

        # Frozen first, so that it dies in the middle of a day whatever the machine's speed.
        wait_for(lambda: _freeze_while_writing(writer, postgres_url), pause=0.1)
        kill(writer)
        interrupted = {run["id"] for run in dagster.runs()}
        start("worker", "warehouse")
        # It is withdrawn by now, and so is tried again.
        assert f"({days[0]}" in backfill()

        local = Project(tmp_path / "local", source)
        assert f"Not loaded: {', '.join(refused)}" in local.error("run", days[0], days[-1])
        refreshes = [{"key": "rki/finishes", "value": REFRESH.reason}]
        dagster.finished_runs(tags=refreshes)
        dagster.settle()
        (last,) = dagster.runs(tags=refreshes)
        again = [
            run for run in dagster.runs(pipelineName="load_day") if run["id"] not in interrupted
        ]

    assert last["status"] == "SUCCESS"
    outcomes = {run["tags"]["dagster/partition"]: run["status"] for run in again}
    assert [outcomes.pop(day) for day in refused] == ["FAILURE"] * 2
    assert set(outcomes.values()) == {"SUCCESS"}

    assert shared.tables() == local.tables() == tables_of(shared.folder.published_database)
    statuses = shared.sql("SELECT publication_date::TEXT, status FROM gold.publications ORDER BY 1")
    assert statuses == [(day, "refused" if day in refused else "loaded") for day in days]
    assert _tables_holding(shared.folder.warehouse, days[3]) == [
        "gold.publications",
        "meta.rejections",
    ]

    for step, worker in _query(postgres_url, _WORKERS):
        assert worker == (
            "parse" if step in ("raw__infections", "bronze__infections") else "warehouse"
        )
    stored = _query(postgres_url, _EVERYTHING_STORED)
    assert SECRET not in str(stored) + "".join(log.read_text() for log in tmp_path.glob("*.log"))


_WORKERS = """SELECT DISTINCT step_key, substring(event FROM '"(parse|warehouse)-[0-9a-f]+@')
    FROM event_logs WHERE event LIKE '%in celery worker%'"""
_EVERYTHING_STORED = "SELECT event FROM event_logs UNION ALL SELECT run_body FROM runs"
_SILVER_STEPS = """SELECT count(*) FILTER (WHERE dagster_event_type = 'STEP_START'),
    count(*) FILTER (WHERE dagster_event_type IN ('STEP_SUCCESS', 'STEP_FAILURE'))
    FROM event_logs WHERE step_key = 'silver__infections'"""


def _query(url, sql):
    import psycopg2

    connection = psycopg2.connect(url)
    try:
        cursor = connection.cursor()
        cursor.execute(sql)
        rows = cursor.fetchall()
    finally:
        connection.close()
    assert rows
    return rows


def _freeze_while_writing(worker, postgres_url):
    """True once the worker stands still inside a loading step, with some days behind it."""

    def is_writing():
        ((started, written),) = _query(postgres_url, _SILVER_STEPS)
        return started > written >= 3

    if is_writing():
        os.killpg(worker.pid, signal.SIGSTOP)
        if is_writing():
            return True
        os.killpg(worker.pid, signal.SIGCONT)
    return False


def _tables_holding(database, day):
    keyed = """SELECT schema_name || '.' || table_name FROM duckdb_columns()
        WHERE column_name = 'publication_date' ORDER BY 1"""
    return [
        table
        for (table,) in fetch(database, keyed)
        if fetch(database, f"FROM {table} WHERE publication_date = '{day}' LIMIT 1")
    ]


@needs_extra
@pytest.mark.parametrize(
    ("last_day", "postgres", "message"),
    [
        ("2024-01-07", None, "Give two days in order"),
        ("2024-01-09", None, "Set RKI_POSTGRES_URL"),
        ("2024-01-09", f"postgresql://rki:{SECRET}@127.0.0.1:{{}}/rki", "is not reachable"),
    ],
)
def test_mistakes_get_a_plain_message(last_day, postgres, message):
    port = free_port()
    environment = {
        "RKI_BROKER_URL": f"redis://127.0.0.1:{port}",
        "RKI_POSTGRES_URL": postgres and postgres.format(port),
    }
    result = CliRunner().invoke(
        cluster, ["backfill", "2024-01-08", last_day], env=environment, catch_exceptions=False
    )
    assert result.exit_code != 0
    assert message in result.output
    assert SECRET not in result.output
