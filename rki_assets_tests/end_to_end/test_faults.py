"""Kills, full disks, rivals and moves lose nothing."""

import lzma
import resource
import signal
import subprocess
import sys
import time

import duckdb
import pytest

from rki_assets.storage import database
from rki_assets_tests import killer
from rki_assets_tests.server import Answer
from rki_assets_tests.support import DAYS, Project, cleaned, files_of, tables_of

FIRST, INSERTED, LAST = DAYS[:3]


def names_in(project):
    return {name for name in files_of(project.folder.root) if not name.startswith("dagster/")}


@pytest.mark.slow
def test_a_kill_at_any_step_of_an_insertion_loses_nothing(project, tmp_path):
    for day in (FIRST, LAST):
        project.cli("run", day)
    old = project.tables()
    victims = killer.left_by_kills(project, tmp_path, "run", INSERTED)
    new = project.tables()
    assert len(victims) >= 20

    for step, victim in enumerate(victims):
        assert all(rows in (old[name], new[name]) for name, rows in victim.tables().items()), step
        assert tables_of(victim.folder.published_database) in (old, new), step
    for victim in killer.to_resume(victims):
        step = victims.index(victim)
        # Once raw holds the day, a run for any other day finishes the job.
        is_fetched = (victim.folder.raw_day(INSERTED) / "record.json").exists()
        victim.cli("run", LAST if is_fetched else INSERTED)
        assert victim.tables() == new == tables_of(victim.folder.published_database), step
        assert tables_of(victim.folder.previously_published / "rki.duckdb") == old, step
        assert names_in(victim) == names_in(project), step


@pytest.mark.slow
@pytest.mark.parametrize("limit", [60_000, 1_500_000], ids=["for anything", "for the warehouse"])
def test_a_write_that_finds_no_room_leaves_a_good_state(loaded, clean_load, limit):
    published, original = files_of(loaded.folder.published), loaded.file(DAYS[5]).read_bytes()
    rows = [row | {"Geschlecht": "W"} for row in loaded.rows(DAYS[5])]
    loaded.publish(DAYS[5], rows)

    # Past this size a write fails, as on a full disk.
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    process = loaded.start("rki-assets", "run", DAYS[5], "--force", preexec_fn=no_room)
    output = process.communicate()[0]
    assert process.returncode != 0
    assert "Traceback" not in output
    assert files_of(loaded.folder.published) == published
    assert loaded.silver(DAYS[5]) in (cleaned(rows), clean_load.silver(DAYS[5]))

    loaded.file(DAYS[5]).write_bytes(original)
    loaded.cli("run", DAYS[5], "--force")
    assert loaded.tables() == clean_load.tables()
    assert not (loaded.folder.root / ".staging").exists()


@pytest.mark.slow
def test_ctrl_c_stops_a_backfill_and_the_next_resumes_it(project, clean_load):
    with project.start("rki-assets", "run", DAYS[0], DAYS[5]) as process:
        while not project.folder.bronze_file(DAYS[1]).exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert "Aborted" in process.communicate()[0]
    assert not project.folder.bronze_file(DAYS[5]).exists()
    assert "Loaded already" in project.cli("run", DAYS[0], DAYS[5])
    assert project.tables() == clean_load.tables()


@pytest.mark.slow
def test_concurrent_runs_take_turns(project, clean_load):
    command = ["asset", "materialize", "-m", "rki_assets.definitions", "--select", "*"]
    runs = [
        project.start("rki-assets", "run", DAYS[0], DAYS[3]),
        project.start("rki-assets", "run", DAYS[2], DAYS[4]),
        project.start("dagster", *command, "--partition", DAYS[5]),
    ]
    # Dagster's log comes first, as it would fill its pipe while that run holds the lock.
    for run in reversed(runs):
        output = run.communicate()[0]
        assert run.returncode == 0, output
    assert project.tables() == clean_load.tables() == tables_of(project.folder.published_database)


def hold(path):
    script = (
        "import duckdb, sys; db = duckdb.connect(sys.argv[1], read_only=True); print(); input()"
    )
    process = subprocess.Popen(
        [sys.executable, "-u", "-c", script, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    process.stdout.readline()
    return process


def test_a_foreign_process_on_the_warehouse_is_named(loaded, monkeypatch):
    monkeypatch.setattr(database, "FOREIGN_LOCK_SECONDS", 0.5)
    with hold(loaded.folder.warehouse) as holder:
        assert f"(PID {holder.pid})" in loaded.error("run", DAYS[0], "--force")
        assert "Loaded: 6" in loaded.cli("status")
        holder.kill()


@pytest.mark.slow
@pytest.mark.usefixtures("after_first_day")
def test_a_reader_of_published_blocks_no_run(project):
    with hold(project.folder.published_database) as holder:
        project.cli("run", DAYS[1])
        holder.kill()
    assert str(DAYS[1]) in project.cli("query", "SELECT max(publication_date) FROM gold.nowcast")


@pytest.mark.slow
def test_a_data_folder_can_be_moved_to_an_awkward_path(project, clean_load, tmp_path):
    project.cli("run", DAYS[0], DAYS[3])
    awkward = tmp_path / 'Jörg\'s "Fälle" [alt] a=1 100% #2'
    moved = Project(project.folder.root.rename(awkward), project.source)
    count = "SELECT count(DISTINCT publication_date) FROM bronze.infections"
    moved.cli("run", DAYS[4], DAYS[5])
    assert moved.sql(count) == [(6,)]
    assert moved.tables() == clean_load.tables()
    moved.cli("prune", "--keep", 1)
    assert moved.sql(count) == [(1,)]
    assert "path holds a '?'" in Project(tmp_path / "why?", project.source).error("run")
    assert {path.name for path in tmp_path.iterdir()} == {"source", awkward.name}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("UPDATE meta.format SET version = version + 1", "upgrade rki-assets"),
        ("DROP TABLE meta.format", "not written by rki-assets"),
    ],
)
def test_a_newer_or_foreign_warehouse_is_refused_untouched(loaded, change, message):
    with duckdb.connect(str(loaded.folder.warehouse)) as db:
        db.execute(change)
    before = loaded.folder.warehouse.read_bytes()
    assert message in loaded.error("run", DAYS[0], "--force")
    assert message in loaded.error("prune", "--keep", 0)
    assert loaded.folder.warehouse.read_bytes() == before


@pytest.mark.slow
def test_a_run_downloads_through_a_redirect_and_leaks_no_credentials(project, server):
    name = "/{}_Deutschland_SarsCov2_Infektionen.csv.xz".format
    server.answers[name(DAYS[1])] = [Answer(status=302, headers={"Location": "/blob"})]
    server.answers["/blob"] = [Answer(lzma.compress(project.file(DAYS[1]).read_bytes()))]
    server.answers[name(DAYS[0])] = server.answers["/totals"] = [Answer(status=500)]
    url = server.url.replace("//", "//me:hunter2@")
    project.environment |= {"RKI_SOURCE": f"{url}?k=hunter2", "RKI_TOTALS": f"{url}/totals"}

    output = project.error("run", DAYS[0], DAYS[2]) + project.cli("status")
    assert f"Unreachable or failed: 1 ({DAYS[0]})" in output
    assert f"Not published: 1 ({DAYS[2]})" in output
    assert "not compared" in output
    assert project.silver(DAYS[1]) == cleaned(project.rows(DAYS[1]))
    assert "hunter2" not in output + str(project.sql("FROM gold.publications"))
    files = [path for path in project.folder.root.rglob("*") if path.is_file()]
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []
