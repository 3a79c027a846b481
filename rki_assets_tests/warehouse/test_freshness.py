"""What makes a table stale, and that renewing a part gives what building the whole would."""

import random
import shutil
from datetime import date, timedelta

import dagster as dg
import pytest

from rki_assets.checks import failure_message
from rki_assets.days import between
from rki_assets.defs.resources import WarehouseParam
from rki_assets.infections.gold import weekly
from rki_assets.infections.simulate import simulate
from rki_assets.runs.execution import with_settings
from rki_assets.runs.launcher import Launcher
from rki_assets.storage import code, derived
from rki_assets.warehouse.freshness import refuse_stale, with_inputs
from rki_assets_tests.support import DAYS, Project, fetch, tables_of

CURVES = ("incidence", "weekly", "cases_by_onset")


def rows_written(result):
    return {
        event.asset_key.path[1]: event.materialization.metadata["rows_written"].value
        for event in result.get_asset_materialization_events()
        if "rows_written" in event.materialization.metadata
    }


@pytest.mark.parametrize("options", [(), ("--force",)])
@pytest.mark.slow
def test_an_emptied_table_is_rebuilt(loaded, clean_load, options):
    loaded.change("DELETE FROM gold.incidence_as_published")
    loaded.cli("run", DAYS[5], *options)
    assert loaded.tables() == clean_load.tables() == tables_of(loaded.folder.published_database)


@pytest.mark.slow
def test_force_rebuilds_what_depends_on_the_day(loaded, clean_load):
    loaded.change(
        f"""UPDATE gold.weekly SET cases = cases + 1;
        UPDATE gold.incidence_as_published SET cases_7d = 0 WHERE publication_date = '{DAYS[2]}'""",
    )
    loaded.cli("run", DAYS[2], "--force")
    assert loaded.tables() == clean_load.tables()


@pytest.mark.slow
@pytest.mark.parametrize("is_overtaken", [False, True])
def test_a_command_spares_the_case_files_tables_while_they_are_fresh(
    loaded, clean_load, monkeypatch, is_overtaken
):
    launch = Launcher.launch

    def overtaken(launcher, run):
        loaded.change("DELETE FROM gold.revisions")
        monkeypatch.undo()
        return launch(launcher, run)

    if is_overtaken:
        monkeypatch.setattr(Launcher, "launch", overtaken)
    shutil.rmtree(loaded.folder.published)
    loaded.cli("run", DAYS[5])
    assert tables_of(loaded.folder.published_database) == clean_load.tables()
    with dg.DagsterInstance.from_config(str(loaded.folder.root / "dagster")) as instance:
        (run,) = instance.get_runs(limit=1)
        steps = {stats.step_key for stats in instance.get_run_step_stats(run.run_id)}
    assert {"gold__publications", "published__folder"} < steps
    for step in ("silver__history", "silver__covid", "gold__weekly"):
        assert (step in steps) == is_overtaken


def read_weekly(database: WarehouseParam) -> None:
    refuse_stale(database, ["gold.weekly"])


@pytest.mark.parametrize("is_written", [True, False])
def test_a_table_is_fresh_for_the_rest_of_a_run_only_once_it_is_written(
    loaded, monkeypatch, is_written
):
    def no_room(*_):
        raise OSError("No space left on device")

    loaded.change("DELETE FROM gold.weekly")
    if not is_written:
        monkeypatch.setattr(derived, "apply", no_room)
    after = dg.asset(read_weekly, name="after", op_tags={"dagster/priority": "-99"})
    defs = with_settings(loaded.settings)
    result = dg.materialize(
        [*defs.assets, after],
        selection=[dg.AssetKey(weekly.TABLE.key), after.key],
        resources=defs.resources,
        raise_on_error=False,
    )
    failed = [event.step_key for event in result.get_step_failure_events()]
    assert failed == ([] if is_written else ["gold__weekly", "after"])


@pytest.mark.slow
@pytest.mark.usefixtures("after_first_day")
def test_a_table_that_was_fresh_earlier_in_a_run_is_stale_once_silver_has_changed(project):
    layers = [dg.AssetKey([layer, "infections"]) for layer in ("raw", "bronze", "silver")]
    before = dg.asset(read_weekly, name="before", op_tags={"dagster/priority": "99"})
    after = dg.asset(read_weekly, name="after", deps=layers[-1:])
    defs = with_settings(project.settings)
    result = dg.materialize(
        [*defs.assets, before, after],
        selection=[*layers, before.key, after.key],
        resources=defs.resources,
        partition_key=str(DAYS[1]),
        raise_on_error=False,
    )
    assert [event.step_key for event in result.get_step_failure_events()] == ["after"]
    assert "gold.revisions" in failure_message(result)


@pytest.mark.slow
def test_new_code_renews_its_tables_and_old_code_writes_nothing(loaded, monkeypatch):
    assert set(rows_written(loaded.execute("refresh")).values()) == {0}
    compute, version = weekly.WEEKLY.compute, code.code_version

    def without_rates(db, changes):
        update = compute(db, changes)
        pieces = [rows.to_pandas().assign(incidence=0.0) for rows in update.pieces]
        return type(update)(pieces, update.outdated)

    monkeypatch.setitem(vars(weekly.WEEKLY), "compute", without_rates)
    monkeypatch.setattr(code, "code_version", lambda *modules: version(*modules) + "changed")
    loaded.cli("run", DAYS[5])
    query = "SELECT DISTINCT incidence FROM gold.weekly"
    assert fetch(loaded.folder.published_database, query) == [(0,)]


@pytest.mark.slow
@pytest.mark.usefixtures("after_first_day")
def test_the_next_day_writes_a_small_part_of_the_large_tables(project):
    written = rows_written(project.execute("daily", DAYS[1]))
    for name in CURVES:
        [(count,)] = project.sql(f"SELECT count(*) FROM gold.{name}")
        assert 0 < written[name] < count / 3, name


@pytest.mark.slow
def test_renewed_tables_equal_those_built_from_scratch(clean_load, tmp_path):
    """Across gaps, a new week, a new population and rows dated too late, in any order."""
    pick, project = random.Random(1), Project(tmp_path / "data", tmp_path / "source")
    [(switch,)] = clean_load.sql(
        "SELECT min(used_from) FROM gold.population WHERE used_from > '2020-06-01'"
    )
    days = between(switch - timedelta(8), switch + timedelta(7))
    simulate(project.source, len(days), cases_a_day=60, first=days[0])
    for day in days:
        rows = project.rows(day)
        dated = {"Meldedatum": days[4], "Refdatum": days[4], "IstErkrankungsbeginn": 1}
        project.publish(day, [*rows, rows[0] | dated | {"NeuerFall": 0, "AnzahlFall": 1}])
    chosen = sorted(pick.sample(days, 7))
    tables = with_inputs(f"gold.{name}" for name in CURVES)
    assets = [table.replace(".", "/") for table in tables if table.startswith("gold.")]
    for day in [*chosen[:2], *chosen[3:6], chosen[2], chosen[6]]:
        project.load(day)
        assert project.execute("refresh", assets=assets).success
        for name in CURVES:
            stored, whole = f"FROM gold.{name}", f"FROM gold.{name}_as_of('{date.max}')"
            assert (
                project.sql(f"({stored} EXCEPT ALL {whole}) UNION ({whole} EXCEPT ALL {stored})")
                == []
            )
