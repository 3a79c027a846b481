"""Every asset check turns red, on bad input or on a bug that is planted for it."""

import inspect
import shutil
import sqlite3
from contextlib import closing
from fnmatch import fnmatch

import dagster as dg
import pytest

from rki_assets import definitions
from rki_assets.infections.gold import as_published, incidence, revisions, weekly
from rki_assets.infections.silver import cleaning
from rki_assets.recipes import definitions as recipes
from rki_assets.recipes import sales
from rki_assets.recipes.subscribers import cleaning as subscribers
from rki_assets.series.silver.shared_tables import HISTORY
from rki_assets.storage import tables
from rki_assets.storage.derived import Update
from rki_assets.warehouse import issued_copy
from rki_assets_tests.end_to_end.servers import webhook
from rki_assets_tests.series.versions import SERIES
from rki_assets_tests.support import DAYS, Project, doubled, files_of, tables_of, totals
from rki_assets_tests.wards import Wards

CHECKS = {
    key.to_user_string()
    for defs in (definitions.defs, recipes.defs())
    for key in defs.resolve_asset_graph().asset_check_keys
}
COVERED = set()


def checks_like(*patterns):
    found = {check for check in CHECKS if any(fnmatch(check, one) for one in patterns)}
    assert found, patterns
    COVERED.update(found)
    return sorted(found)


def each(*patterns):
    return pytest.mark.parametrize("check", checks_like(*patterns))


def red(result):
    return {
        found.asset_check_key.to_user_string()
        for found in result.get_asset_check_evaluations()
        if not found.passed
    }


def assert_blocks(result, check):
    assert check in red(result)
    written = {
        event.asset_key.to_user_string() for event in result.get_asset_materialization_events()
    }
    assert check.partition(":")[0] not in written


@pytest.fixture
def empty_row(monkeypatch):
    """Adds a row of nulls to what is audited, for the real model to find."""
    violations = tables.violations

    def plant(is_meant=lambda model: True):
        def audit(model, frame):
            longer = frame.reset_index(drop=True).reindex(range(len(frame) + 1))
            return violations(model, longer if is_meant(model) else frame)

        monkeypatch.setattr(tables, "violations", audit)

    return plant


@pytest.fixture
def demo(demo_folder, tmp_path):
    unwritten = shutil.ignore_patterns("dagster", "source")
    root = shutil.copytree(demo_folder.root, tmp_path / "demo", ignore=unwritten)
    project = Project(root, demo_folder.root / "source")
    project.environment["RKI_SERIES_SOURCE"] = str(project.source / "series")
    return project


@pytest.fixture(scope="module")
def demo_tables(demo_folder):
    return tables_of(demo_folder.warehouse)


def make_stale(project, key):
    """This asset alone, as none builds on a stale input."""
    table = key.replace("/", ".")
    rows = {"silver.covid": "source = 'covid'", "silver.*": "source <> 'covid'"}.get(table)
    where = f"table_name = '{HISTORY.name}' AND {rows}" if rows else f"table_name = '{table}'"
    if rows or table.startswith("gold."):
        project.change(f"UPDATE meta.builds SET code_version = 'earlier' WHERE {where}")


def test_no_check_is_left_out():
    assert COVERED == CHECKS


BAD_FILES = {
    "matches_schema": lambda rows: [*rows, rows[0] | {"AnzahlFall": "many"}],
    "covers_all_counties": lambda rows: rows[: len(rows) // 2],
    "flags_match_signs": lambda rows: [row | {"NeuerFall": "-1"} for row in rows],
    "is_of_its_day": lambda rows: [row | {"Meldedatum": DAYS[5]} for row in rows],
    "follows_the_day_before": doubled,
}


@each(*(f"bronze/infections:{name}" for name in BAD_FILES))
@pytest.mark.slow
def test_a_bad_case_file(project, check):
    spoil = BAD_FILES[check.partition(":")[2]]
    project.load(DAYS[0], DAYS[1])
    project.publish(DAYS[2], spoil(project.rows(DAYS[2])))
    assert_blocks(project.execute("load_day", DAYS[2]), check)
    assert not project.folder.bronze_file(DAYS[2]).exists()


@each("bronze/infections:agrees_with_rki")
def test_other_totals_than_rkis(project, check):
    project.posing_as_real().set_totals({DAYS[0]: totals(doubled(project.rows(DAYS[0])))})
    assert_blocks(project.execute("load_day", DAYS[0]), check)


@each("bronze/infections:has_no_oddities")
def test_an_odd_row_only_warns(project, check):
    rows = project.rows(DAYS[0])
    project.publish(DAYS[0], [*rows, rows[0] | {"IdLandkreis": "9999"}])
    result = project.execute("load_day", DAYS[0])
    assert (result.success, red(result)) == (True, {check})


@each("raw/infections:is_published")
def test_a_day_without_a_file(project, check):
    project.file(DAYS[0]).unlink()
    assert_blocks(project.execute("load_day", DAYS[0]), check)


@each("silver/infections:*")
def test_a_bug_in_cleaning(project, monkeypatch, check):
    if check.endswith("matches_schema"):
        monkeypatch.setitem(cleaning._RELABELLED, "Geschlecht", {"W": "female"})
    else:
        cleaned = cleaning.cleaned
        monkeypatch.setattr(cleaning, "cleaned", lambda *a: (rows[1:] for rows in cleaned(*a)))
    assert_blocks(project.execute("load_day", DAYS[0]), check)
    assert project.sql("FROM silver.history") == project.sql("FROM meta.loads") == []


@pytest.mark.slow
@each(
    "gold/*:matches_schema",
    *(f"silver/{name}:*" for name in ("infections_*", "changes", "history", "indicator*", "covid")),
)
def test_a_derived_row_that_breaks_its_model(demo, demo_tables, empty_row, check):
    make_stale(demo, check.partition(":")[0])
    empty_row()
    assert_blocks(demo.execute("refresh", assets=[check.partition(":")[0]]), check)
    assert demo.tables() == demo_tables


@each("gold/*:carries_totals")
def test_a_bug_that_loses_cases_in_gold(loaded, monkeypatch, check):
    key = check.partition(":")[0]
    (derived,) = (
        one
        for one in (revisions.REVISIONS, as_published.AS_PUBLISHED, incidence.DAILY, weekly.WEEKLY)
        if one.table.key == key.split("/")
    )
    compute = derived.compute

    def half(db, changes):
        update = compute(db, changes)
        return Update([rows[len(rows) // 2 :] for rows in update.pieces], update.outdated)

    make_stale(loaded, key)
    before = loaded.tables()
    monkeypatch.setitem(vars(derived), "compute", half)
    assert_blocks(loaded.execute("refresh", assets=[key]), check)
    assert loaded.tables() == before


@pytest.mark.slow
@each("gold/issued_*:keeps_what_was_issued")
def test_a_bug_that_loses_what_was_issued(demo, monkeypatch, check):
    asset = check.partition(":")[0]
    demo.change(f"DELETE FROM {asset.replace('/', '.')} WHERE region_id = '00'")
    monkeypatch.setattr(issued_copy, "catch_up", lambda *_, **__: None)
    assert_blocks(demo.execute("refresh", assets=[asset]), check)


@each("published/folder:*")
def test_a_warehouse_that_has_lost_rows(loaded, check):
    if check.endswith("loses_no_day"):
        loaded.folder.warehouse.unlink()
        loaded.folder.published_database.write_text("damaged")
    else:
        loaded.change(f"DELETE FROM gold.revisions WHERE publication_date = '{DAYS[0]}'")
    before = files_of(loaded.folder.published)
    assert_blocks(loaded.execute("refresh", assets=["published/folder"]), check)
    assert files_of(loaded.folder.published) == before


@pytest.mark.slow
@each("published/announcements:*")
def test_a_webhook_that_refuses_a_signal(tmp_path, check):
    with webhook() as channel:
        channel.statuses = [404]
        project = Wards(tmp_path, channel.url)
        project.serve(27).cli("series")
        project.serve(28).cli("series")
        result = project.execute("refresh", assets=["published/announcements"])
    assert (result.success, red(result)) == (True, {check})


def of_each_series(*templates):
    names = [template.format(name) for template in templates for name in SERIES]
    return pytest.mark.parametrize("expected", [set(checks_like(*names))], ids=["all"])


@of_each_series("raw/{}:source_answers")
def test_a_source_that_does_not_answer(project, tmp_path, expected):
    project.environment["RKI_SERIES_SOURCE"] = str(tmp_path / "typo")
    assert red(project.execute("load_series")) == expected


@of_each_series("bronze/{}:matches_schema", "silver/{}:is_plausible", "silver/{}:is_current")
def test_a_newest_version_that_is_an_error_page(project, tmp_path, expected):
    for name in SERIES:
        (tmp_path / "series" / name).mkdir(parents=True)
        (tmp_path / "series" / name / "2025-01-09_simulated.tsv").write_text("<html>")
    project.environment["RKI_SERIES_SOURCE"] = str(tmp_path / "series")
    assert red(project.execute("load_series")) == expected


@pytest.mark.slow
@of_each_series("silver/{}:matches_schema")
def test_a_series_row_that_breaks_its_model(demo, demo_tables, empty_row, expected):
    make_stale(demo, "silver/*")
    empty_row()
    assert (
        red(demo.execute("load_series", assets=[f"silver/{name}" for name in SERIES])) == expected
    )
    assert demo.tables() == demo_tables


@pytest.fixture
def recipe(tmp_path, monkeypatch):
    """Runs the recipe of a check on a copy of its sample. `change` is given the input files."""
    monkeypatch.setenv("RKI_DATA_DIR", str(tmp_path))
    samples = shutil.copytree(recipes.SAMPLES, tmp_path / "samples")

    def run(check, change=lambda *_: None):
        name = check.partition("/")[0]
        inputs = [samples / file for file in recipes.RECIPES[name][1]]
        change(*inputs)
        config = {"inputs": list(map(str, inputs)), "out": str(tmp_path / "out")}
        job = recipes.defs().resolve_job_def(f"{name}_recipe")
        return job.execute_in_process(
            {"resources": {name: {"config": config}}}, raise_on_error=False
        )

    return run


def rows(*lines, file=0):
    def change(*inputs):
        header = inputs[file].read_text("utf-8").splitlines()[0]
        inputs[file].write_text("\n".join([header, *lines]), "utf-8")

    return change


def sql(script):
    def change(path):
        with closing(sqlite3.connect(path)) as db:
            db.executescript(script.replace("students", "cademycode_students"))

    return change


GOOD_SALE = "1,2024-03-14,C001,S01,P1,2,1.50"
BAD_INPUT = {
    "sales/transactions:not_empty": rows("1,2024-03-14,C001,S01,P1,0,1.50"),
    "sales/transactions:valid_dates": rows(GOOD_SALE, "2,never,C001,S01,P1,2,1.50"),
    "sales/transactions:customer_ids_match": rows("1,2024-03-14,?!,S01,P1,2,1.50"),
    "sales/rejected:few_rejected": rows(GOOD_SALE, "2,2024-03-14,C001,S01,P1,0,1.50"),
    "users/users:not_empty": rows("Bob,17,bob@example.com"),
    "users/users:full_domains": rows("Bob,27,bob@example"),
    "users/rejected:few_rejected": rows("Al,27,al@example.com", "Bob,old,bob@example.com"),
    "countries/countries:not_empty": rows("Avalonia,-1"),
    "countries/countries:repeats_agree": rows("Borduvia,1", "Avalonia,1", "Avalonia,2"),
    "countries/metadata:not_empty": rows("Avalonia,-1,North", file=1),
    "countries/metadata:repeats_agree": rows(
        "Borduvia,1,N", "Avalonia,1,N", "Avalonia,2,N", file=1
    ),
    "countries/rejected:few_rejected": rows("Borduvia,1", "Avalonia,-1"),
    "countries/joined:names_match": rows("Elsewhere,1"),
    "subscribers/students:mostly_readable": sql("UPDATE students SET dob = 'no' WHERE uuid > 1"),
    "subscribers/students:one_row_per_student": sql("UPDATE students SET uuid = 1 WHERE uuid = 2"),
    "subscribers/students:no_unexpected_null": sql(
        "UPDATE students SET name = NULL WHERE uuid = 2"
    ),
    "subscribers/students:valid_contacts": sql("UPDATE students SET contact_info = '{\"cut'"),
    "subscribers/rejected:few_rejected": sql("UPDATE students SET dob = 'no' WHERE uuid = 2"),
    "subscribers/final_output:no_unexpected_null": sql("UPDATE students SET job_id = 99"),
    "subscribers/final_output:one_row_per_student": sql(
        "INSERT INTO cademycode_student_jobs VALUES (1, 'other gardener', 1)"
    ),
}


@each(*BAD_INPUT)
def test_a_recipes_bad_input(recipe, check):
    assert check in red(recipe(check, BAD_INPUT[check]))


@each("subscribers/prod:same_schema")
def test_a_new_column(recipe, check):
    assert recipe(check).success
    assert_blocks(recipe(check, sql("ALTER TABLE students ADD COLUMN town TEXT")), check)


@each("subscribers/final_output:keeps_original_columns")
def test_a_bug_in_the_join(recipe, monkeypatch, check):
    join = subscribers.join
    monkeypatch.setattr(subscribers, "join", lambda *frames: join(*frames).drop(columns="sex"))
    assert_blocks(recipe(check), check)


@each("sales/transactions:all_positive")
def test_a_bug_in_the_revenue(recipe, monkeypatch, check):
    clean = sales.clean
    monkeypatch.setattr(sales, "clean", lambda *a: (clean(*a)[0].assign(revenue=0), ""))
    assert_blocks(recipe(check), check)


@pytest.mark.slow
@each(*(f"{name}/*:matches_schema" for name in recipes.RECIPES))
def test_a_recipes_row_that_breaks_its_model(recipe, empty_row, check):
    key = dg.AssetKey.from_user_string(check.partition(":")[0])
    description = recipes.defs().resolve_asset_graph().get(key).description
    empty_row(lambda model: inspect.getdoc(model) == description)
    assert_blocks(recipe(check), check)
