"""`dagster asset materialize`, one layer at a time, each from the layer before alone."""

import shutil

import dagster as dg
import pytest

from rki_assets_tests.series.versions import DAYS as THURSDAYS
from rki_assets_tests.series.versions import Store, notified
from rki_assets_tests.support import DAYS, cleaned

pytestmark = pytest.mark.slow


@pytest.fixture
def project(project, tmp_path):
    (home := tmp_path / "home").mkdir()
    project.environment["DAGSTER_HOME"] = str(home)
    return project


def materialize(project, key, day=None):
    """Returns the class of the IO manager that the event log shows handling the output."""
    code, output = project.materialize(day, key)
    assert code == 0, output
    with dg.DagsterInstance.from_config(project.environment["DAGSTER_HOME"]) as instance:
        events = [
            entry.dagster_event
            for entry in instance.all_logs(instance.get_runs(limit=1)[0].run_id)
            if entry.dagster_event
        ]
    assert [
        event.asset_key.to_user_string() for event in events if event.is_step_materialization
    ] == [key]
    return {event.event_specific_data.manager_key for event in events if event.is_handled_output}


def has_rows(project, table):
    return project.folder.warehouse.exists() and bool(project.sql(f"FROM {table} LIMIT 1"))


def test_the_case_file(project):
    day, folder, rows = DAYS[0], project.folder, project.rows(DAYS[0])
    assert "raw_io_manager" in materialize(project, "raw/infections", day)
    assert not folder.bronze_file(day).exists()

    shutil.rmtree(project.source)
    assert "bronze_io_manager" in materialize(project, "bronze/infections", day)
    assert folder.bronze_file(day).exists()
    assert not has_rows(project, "silver.history")

    shutil.rmtree(folder.raw)
    assert "io_manager" in materialize(project, "silver/infections", day)
    assert project.silver(day) == cleaned(rows)
    assert not has_rows(project, "gold.revisions")


def test_a_series(project, tmp_path):
    source, root = Store(tmp_path / "series"), project.folder.root
    source.serve("rsv", THURSDAYS[0], rows := notified(0))
    project.environment["RKI_SERIES_SOURCE"] = str(source.source)
    assert "raw_series_io_manager" in materialize(project, "raw/rsv")
    assert not (root / "bronze" / "rsv").exists()

    shutil.rmtree(source.source)
    assert "bronze_series_io_manager" in materialize(project, "bronze/rsv")
    assert list((root / "bronze" / "rsv").rglob("*.parquet"))
    assert not has_rows(project, "silver.indicator_history")

    shutil.rmtree(root / "raw")
    assert "io_manager" in materialize(project, "silver/rsv")
    stored = project.sql("SELECT value FROM silver.rsv WHERE indicator = 'rsv_cases'")
    assert sorted(value for (value,) in stored) == sorted(int(row[4]) for row in rows[1:])
