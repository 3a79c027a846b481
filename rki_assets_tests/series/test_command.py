"""The series through the command line and Dagster, as far as published/."""

import json
import shutil
from datetime import date
from importlib.resources import files

import dagster as dg
import jsonschema
import pytest

from rki_assets.checks import ROW_COUNT
from rki_assets.defs.series.automation import series_three_times_a_day
from rki_assets.runs.execution import with_settings
from rki_assets.settings import Settings
from rki_assets_tests import killer
from rki_assets_tests.series.versions import DAYS, SERIES, notified, text
from rki_assets_tests.support import Project, fetch, tables_of


def stamps(folder):
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.rglob("*")}


def standing(project, name):
    return next(
        one
        for one in json.loads(project.cli("status", "--json"))["series"]
        if one["series"] == name
    )


@pytest.fixture
def user(store):
    """With influenza and RSV in the source, and no case file."""
    for name in ("influenza", "rsv"):
        for number in range(2):
            store.serve(name, DAYS[number], notified(number))
    project = Project(store.folder.root, store.source)
    project.environment["RKI_SERIES_SOURCE"] = str(store.source)
    return project


def test_series_alone_are_published_with_their_credit_and_a_rerun_touches_nothing(
    user, monkeypatch
):
    assert "Report " in user.cli("series")
    published = user.folder.published
    query = "SELECT count(DISTINCT valid_from), count(DISTINCT indicator) FROM {}"
    for history in ("silver.indicator_history", f"'{published}/silver/indicator_history.parquet'"):
        assert fetch(user.folder.published_database, query.format(history)) == [(2, 4)]
    package = json.loads((published / "datapackage.json").read_text(encoding="utf-8"))
    for version in ("1.0", "2.0"):
        official = files("dplib") / "profiles" / version / "datapackage.json"
        jsonschema.validate(package, json.loads(official.read_bytes()))
    assert [source["path"] for source in package["sources"] if "path" in source] == [
        "https://doi.org/10.5281/zenodo.10401796",
        "https://doi.org/10.5281/zenodo.10816725",
    ]
    assert "| rsv " in (published / "CHANGELOG.md").read_text()
    assert str(user.source).encode() not in user.folder.published_database.read_bytes()

    before = stamps(published)
    monkeypatch.setattr(dg.JobDefinition, "execute_in_process", None)
    assert "ended" in user.cli("series")
    assert stamps(published) == before
    assert standing(user, "rsv") == {
        **{"series": "rsv", "state": "ended", "loaded": 2, "refused": 0, "problem": None},
        **{"first_publication": "2025-01-09", "last_publication": "2025-01-16"},
        **{"newest_date": "2025-01-12", "new_normal": None, "ended_indicators": []},
    }


def test_mistakes_are_named(user, tmp_path):
    assert "no series flu. There are: influenza, rsv" in user.error("series", "flu")
    assert "has no sari" in user.error("series", "sari")
    assert "is not a folder" in user.error("series", "--source", tmp_path / "typo")
    user.environment["RKI_OWN_SERIES"] = str(tmp_path / "mine.py")
    assert "not a Python file" in user.error("series")
    (tmp_path / "mine.py").write_text("import rki_assets.series\nrki_assets.series.Serie\n")
    assert "mine.py fails in line 2: AttributeError" in user.error("series")
    del user.environment["RKI_SERIES_SOURCE"], user.environment["RKI_OWN_SERIES"]
    assert "RKI_SOURCE is set" in user.error("series")


@pytest.mark.slow
def test_a_failing_source_holds_back_no_other(project, github):
    project.posing_as_real().environment["RKI_SERIES_SOURCE"] = github.url
    for name in ("influenza", "rsv"):
        github.publish(SERIES[name], {DAYS[0]: text(notified(0)).encode()})
    github.publish(SERIES["rsv"], {DAYS[1]: b"<html>"})
    github.faults[SERIES["sari"].repository] = 429
    output = project.error("run")
    assert "Failed: rsv, sari, are" in output
    # The weekly series were published before the daily ones and the case file were asked for.
    ready = output.index(f"is ready: {project.folder.report}")
    assert ready < output.index("hospitalisations") < output.index("Publication of")
    early = project.folder.previously_published / "rki.duckdb"
    assert fetch(early, "SELECT DISTINCT series FROM gold.indicators ORDER BY 1") == [
        ("influenza",),
        ("rsv",),
    ]
    assert "rsv: The newest file, of 2025-01-16, is not loaded. The file is an HTML page" in output
    assert len(github.requests) == 5 + len(SERIES) + 5
    query = "SELECT series, count(*) FROM gold.series_publications GROUP BY 1 ORDER BY 1"
    published = project.folder.published_database
    assert fetch(published, query) == [("covid", 1), ("influenza", 1), ("rsv", 2)]
    assert "HTTP 429" in standing(project, "sari")["problem"]

    github.publish(SERIES["rsv"], {DAYS[2]: text(notified(2)).encode()})
    shutil.rmtree(project.source)
    assert "rsv:" not in project.error("run")
    assert fetch(published, query)[-1] == ("rsv", 3)


@pytest.mark.slow
def test_versions_that_were_published_outlast_a_lost_or_older_warehouse(user, store):
    user.cli("series", "rsv")
    older = user.folder.warehouse.read_bytes()
    user.cli("series")
    whole = user.tables()
    for gone in (user.folder.root / "raw", store.source / "influenza"):
        shutil.rmtree(gone)
    user.folder.warehouse.write_bytes(older)
    assert "lacks published versions of influenza" in user.cli("series")
    assert user.tables()["silver.indicator_history"] == whole["silver.indicator_history"]

    moved = Project(user.folder.root.rename(user.folder.root.with_name("moved")), user.source)
    moved.cli("series", "--source", store.source)
    assert moved.sql("SELECT count(DISTINCT publication_date) FROM bronze.rsv") == [(2,)]


@pytest.mark.slow
def test_dagsters_own_command_publishes_whatever_a_series_does(project, github):
    assert project.posing_as_real().materialize("2020-06-01")[0] == 0
    assert not list(project.folder.root.glob("raw/*/last-look.json"))

    project.environment["RKI_SERIES_SOURCE"] = github.url
    github.publish(SERIES["rsv"], {DAYS[0]: text(notified(0)).encode()})
    code, output = project.materialize("2020-06-02")
    assert (code, "series__sari - STEP_FAILURE" in output) == (1, True)
    query = "SELECT series, count(*) FROM gold.series_publications GROUP BY 1 ORDER BY 1"
    assert fetch(project.folder.published_database, query) == [("covid", 2), ("rsv", 1)]


@pytest.mark.slow
def test_a_kill_at_any_step_loses_nothing(user, store, tmp_path):
    store.serve("rsv", DAYS[3], notified(3))
    user.cli("series", "rsv")
    old = user.tables()
    store.serve("rsv", DAYS[2], notified(2))

    victims = killer.left_by_kills(user, tmp_path, "series", "rsv", "--source", store.source)
    new = user.tables()
    assert (len(victims) > 10, new != old) == (True, True)
    for step, victim in enumerate(victims):
        assert all(rows in (old[name], new[name]) for name, rows in victim.tables().items()), step
        assert tables_of(victim.folder.published_database) in (old, new), step
    for victim in killer.to_resume(victims):
        step = victims.index(victim)
        victim.cli("series", "rsv", "--source", store.source)
        assert victim.tables() == new == tables_of(victim.folder.published_database), step
        assert len(victim.sql("SELECT DISTINCT publication_date FROM bronze.rsv")) == 4


def test_dagster_shows_each_layer_with_its_checks(user, store):
    store.serve("rsv", DAYS[2], notified(2)[:-3])
    settings = Settings(user.folder.root, "none", series_source=str(store.source))
    job = with_settings(settings).resolve_job_def("load_series")
    keys = [
        dg.AssetKey([layer, name])
        for layer in ("raw", "bronze", "silver")
        for name in ("rsv", "influenza")
    ]
    result = job.execute_in_process(raise_on_error=False, asset_selection=keys)
    assert [event.step_key for event in result.get_step_failure_events()] == ["silver__rsv"]
    shown = {
        event.asset_key.to_user_string(): event.materialization.metadata
        for event in result.get_asset_materialization_events()
    }
    assert [
        shown[f"{layer}/influenza"][ROW_COUNT].value for layer in ("raw", "bronze", "silver")
    ] == [2, 9 * (12 + 13), 2 * 17 * 3 * 13]
    assert "Meldewoche" in shown["bronze/influenza"]["preview"].value
    assert {
        (found.asset_key.to_user_string(), found.check_name)
        for found in result.get_asset_check_evaluations()
        if not found.passed
    } == {("silver/rsv", "is_plausible"), ("silver/rsv", "is_current")}


@pytest.mark.parametrize(("series_source", "runs"), [(None, False), ("mirror", True)])
def test_the_schedule_asks_nobody_who_was_not_named(series_source, runs):
    settings = Settings(source="folder", series_source=series_source)
    tick = series_three_times_a_day(dg.build_schedule_context(), settings=settings)
    assert isinstance(tick, dg.RunRequest) == runs


def weekly_by_hand(project, day):
    counts = {}
    for row in project.rows(day):
        year, week, _ = date.fromisoformat(row["Meldedatum"]).isocalendar()
        for region in ("00", row["IdLandkreis"].zfill(5)[:2]):
            for age in ("all", row["Altersgruppe"].replace("unbekannt", "unknown")):
                key = region, age, date.fromisocalendar(year, week, 7)
                counts[key] = counts.get(key, 0) + int(row["AnzahlFall"]) * (
                    row["NeuerFall"] != "-1"
                )
    return {key: count for key, count in counts.items() if count}


def test_covid_has_a_version_for_each_case_file(clean_load):
    published = [day for (day,) in clean_load.sql("SELECT publication_date FROM gold.publications")]
    assert len(published) == 6
    for day in published:
        rows = clean_load.sql(f"FROM silver.indicators_as_of('{day}')")
        values = {
            name: {row[1:4]: row[4] for row in rows if row[0] == name}
            for name, *_ in clean_load.sql("FROM gold.indicators")
        }
        assert {k: v for k, v in values["covid_cases"].items() if v} == weekly_by_hand(
            clean_load, day
        )
        # 2020-06-01 was a Monday, so its newest week is whole.
        assert {row[3] for row in rows if row[5]} == ({date(2020, 6, 7)} if day.day > 1 else set())
        for *key, rate in clean_load.sql(
            f"""SELECT region_id, age_group, week_start + 6, cases * 1e5 / population
            FROM gold.weekly_as_of('{day}') WHERE level != 'county'"""
        ):
            found = values["covid_incidence"].get(tuple(key))
            assert found == (rate and pytest.approx(rate, abs=0.0051))
