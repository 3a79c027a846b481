"""A lost warehouse, lost files and a failing day cost nothing else."""

import shutil

import duckdb
import pytest

from rki_assets.infections.silver import history
from rki_assets.storage import staging
from rki_assets.warehouse.opening import Warehouse
from rki_assets_tests.support import DAYS, Project, cleaned, files_of, tables_of


@pytest.fixture(scope="module")
def pruned_once(built_once, simulated_source):
    """Three days published and pruned, and a fourth loaded since."""

    def load(root):
        project = Project(root, simulated_source)
        project.cli("run", DAYS[0], "--prune-keep", 0)
        shutil.copyfile(project.folder.warehouse, root / "backup")
        project.cli("run", DAYS[1], DAYS[2], "--prune-keep", 0)
        project.load(DAYS[3])

    return built_once("pruned", load)


@pytest.fixture
def pruned(project, pruned_once):
    shutil.copytree(pruned_once, project.folder.root)
    return project


def zero_a_block_of_history(folder):
    with duckdb.connect(str(folder.warehouse), read_only=True) as db:
        [(block,)] = db.execute(
            "SELECT max(block_id) FROM pragma_storage_info('silver.history')"
        ).fetchall()
    with folder.warehouse.open("r+b") as file:
        file.seek(3 * 4096 + block * (256 << 10) + 100)
        file.write(b"\xff" * 1000)


ACCIDENTS = {
    "is missing": lambda folder: folder.warehouse.unlink(),
    "is damaged": zero_a_block_of_history,
    "is damaged, cut": lambda folder: folder.warehouse.write_bytes(
        folder.warehouse.read_bytes()[:9000]
    ),
    "lacks the published, from a backup": lambda folder: shutil.copyfile(
        folder.root / "backup", folder.warehouse
    ),
    ", copied back": lambda folder: shutil.copyfile(folder.published_database, folder.warehouse),
    "is missing, and raw too": lambda folder: (
        folder.warehouse.unlink(),
        shutil.rmtree(folder.raw),
    ),
}


@pytest.mark.parametrize("accident", ACCIDENTS)
@pytest.mark.slow
def test_the_next_run_restores_the_warehouse(pruned, clean_load, accident):
    ACCIDENTS[accident](pruned.folder)
    output = pruned.cli("run", DAYS[4], DAYS[5])
    assert accident.partition(",")[0] in output
    assert ("Restored it from" in output) == (accident != ", copied back")
    assert pruned.tables() == clean_load.tables() == tables_of(pruned.folder.published_database)


@pytest.mark.slow
def test_days_that_cannot_be_restored_are_not_published_away(pruned):
    folder = pruned.folder
    folder.warehouse.unlink()
    folder.published_database.write_text("damaged")
    before = files_of(folder.published)
    assert f"{DAYS[1]} to {DAYS[2]} would be lost" in pruned.error("run", DAYS[4])
    assert files_of(folder.published) == before
    assert "Loaded: 2" in pruned.cli("run", DAYS[0], DAYS[4])


def test_a_connection_of_ones_own_is_not_taken_for_damage(loaded):
    with duckdb.connect(str(loaded.folder.warehouse)) as own:
        own.execute("CREATE TABLE mine AS SELECT 1")
        assert "cannot be opened" in loaded.error("run")
    assert not loaded.folder.kept.exists()


def test_status_needs_no_raw_folder_and_waits_for_no_run(loaded):
    shutil.rmtree(loaded.folder.raw)
    assert "Loaded: 6" in loaded.cli("status")
    with staging.lock(loaded.folder.root, "writer"):
        status = loaded.cli("status")
    assert "A run is writing" in status
    assert "Loaded: 6" in status


def test_a_wait_for_the_warehouse_says_so_and_ends(loaded, monkeypatch):
    monkeypatch.setattr(staging, "_SILENT_WAIT_SECONDS", 0)
    monkeypatch.setattr(staging, "LONGEST_WAIT_SECONDS", 0.1)
    with staging.lock(loaded.folder.root, "writer"):
        output = loaded.error("run")
    assert "Waiting for the lock 'writer'" in output
    assert "Gave up" in output


def test_a_cut_bronze_file_blocks_neither_its_day_nor_pruning(loaded, clean_load):
    for day in DAYS[:2]:
        path = loaded.folder.bronze_file(day)
        path.write_bytes(path.read_bytes()[:500])
    loaded.cli("run", DAYS[0], "--force")
    assert f"{DAYS[0]} to {DAYS[3]}" in loaded.cli("prune", "--keep", 2)
    assert loaded.tables() == clean_load.tables()


@pytest.mark.slow
def test_a_day_that_fails_is_recorded_and_blocks_no_other(project, clean_load, monkeypatch):
    store = history.store

    def out_of_memory(db, file, loaded):
        store(db, file, loaded)
        if file.day == DAYS[1]:
            raise duckdb.OutOfMemoryException(f"No room in {project.folder.root}")

    with monkeypatch.context() as patch:
        patch.setattr(history, "store", out_of_memory)
        assert f"Not loaded: {DAYS[1]}." in project.error("run", DAYS[0], DAYS[4])
        project.cli("run", DAYS[5])
    assert project.sql("SELECT status, reason FROM gold.publications WHERE status <> 'loaded'") == [
        ("failed", "Loading it ran out of memory.")
    ]
    status = project.cli("status")
    assert "Loaded: 5" in status
    assert f"{DAYS[1]}: OutOfMemoryException: No room in" in status
    assert project.silver(DAYS[1]) == cleaned(project.rows(DAYS[0]))

    project.cli("run", DAYS[1])
    assert project.tables() == clean_load.tables()


def test_an_old_day_touches_only_the_rows_in_which_it_differs(project):
    """With the newest day loaded first, and far from the others."""
    far = [row | {"Geschlecht": "unbekannt"} for row in project.rows(DAYS[5])]
    project.publish(DAYS[5], far)
    project.load(DAYS[5], DAYS[0])

    def stored():
        with Warehouse(project.folder) as warehouse:
            return set(
                map(
                    tuple,
                    warehouse.connection.execute("SELECT rowid, * FROM silver.history").fetchall(),
                )
            )

    before = stored()
    project.load(DAYS[1])
    old, new = (cleaned(project.rows(day)) for day in DAYS[:2])
    assert len(stored() - before) <= 2 * (old - new).total() + (new - old).total() < len(far) / 2
