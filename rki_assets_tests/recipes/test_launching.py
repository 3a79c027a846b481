"""The ways to start a recipe: the code location, the command line and the docs' example."""

import copy
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import dagster as dg
import pytest
import yaml
from click.testing import CliRunner

from rki_assets.checks import failure_message
from rki_assets.errors import PlainError
from rki_assets.recipes import definitions
from rki_assets.recipes.cli import recipe
from rki_assets.recipes.definitions import SAMPLES
from rki_assets.recipes.users import run_users
from rki_assets.recipes.wording import read_in, setting

ASSETS = {
    "sales": {"transactions", "rejected", "daily_sales", "files"},
    "countries": {"countries", "metadata", "rejected", "joined", "files"},
    "subscribers": {"students", "courses", "jobs", "rejected", "final_output", "dev", "prod"},
    "users": {"users", "rejected", "files"},
}


@pytest.fixture
def defs(tmp_path, monkeypatch):
    monkeypatch.setenv("RKI_DATA_DIR", str(tmp_path))
    return definitions.defs()


def launchpad(job):
    """The settings that the Launchpad opens with: the defaults that have a value."""
    fields = job.run_config_schema.config_type.fields
    return {part: fields[part].default_value for part in ("ops", "resources")}


def launched(defs, name, **settings):
    job = defs.resolve_job_def(f"{name}_recipe")
    config = copy.deepcopy(launchpad(job))
    config["resources"][name]["config"] |= settings
    return job.execute_in_process(config, raise_on_error=False)


def command(*arguments):
    return CliRunner().invoke(recipe, list(map(str, arguments)))


def test_materializing_all_runs_every_sample_and_spares_the_users_results(
    defs, tmp_path, write, contents
):
    mine = write("mine.csv", "Bon-Nr;Datum;Ware;Menge;Preis", "1;2.5.2024;Tee;2;1,50")
    assert launched(defs, "sales", inputs=[str(mine)], columns={"product_id": "Ware"}).success
    before = contents(tmp_path / "recipes/sales")
    assert b"Tee,2,1.50,3.00" in before["transactions.csv"]

    result = defs.resolve_implicit_global_asset_job_def().execute_in_process()
    assert {tuple(event.asset_key.path) for event in result.get_asset_materialization_events()} == {
        (name, asset) for name, assets in ASSETS.items() for asset in assets
    }
    assert contents(tmp_path / "recipes/sales") == before
    assert {path.parent.name for path in tmp_path.glob("recipes/*-sample/rejected.csv")} == {
        f"{name}-sample" for name in ASSETS
    }


def test_one_countries_file_runs_from_the_launchpad_and_the_command_line(
    defs, tmp_path, write, out, records
):
    path = write("world.csv", "Country,Population,Size", "A,500,2", "B,70,")
    assert launched(defs, "countries", inputs=[str(path)], columns={"Land_Area": "Size"}).success
    joined = records(tmp_path / "recipes/countries/Countries_joined.csv")
    assert [row["Density"] for row in joined] == ["250", ""]
    result = command("countries", path, "--out", out, "--column", "Land_Area=Size")
    assert result.stdout.startswith("Countries: 2. With a density: 1. Rejected rows: 0.")
    assert records(out / "Countries_joined.csv") == joined


def test_a_watched_file_starts_the_sensor_and_is_no_sample(defs, tmp_path, monkeypatch):
    assert defs.resolve_sensor_def("subscribers_input_changed").default_status.name == "STOPPED"
    monkeypatch.setenv("RKI_SUBSCRIBERS_INPUT", str(tmp_path / "mine.db"))
    watching = definitions.defs()
    dg.Definitions.validate_loadable(watching)
    assert watching.resolve_sensor_def("subscribers_input_changed").default_status.name == "RUNNING"
    assert watching.resources["subscribers"].root == tmp_path / "recipes/subscribers"


@pytest.mark.parametrize("name", ASSETS)
def test_the_launchpad_shows_every_option_of_the_command(defs, name):
    job = defs.resolve_job_def(f"{name}_recipe")
    settings = launchpad(job)
    shown = {
        key
        for part in (settings["resources"][name], *settings["ops"].values())
        for key, value in part.get("config", {}).items()
        if value is not None
    }
    assert shown >= {option.name for option in recipe.commands[name].params}
    assert "Launchpad" in job.description


def test_a_refusal_names_the_setting_as_its_reader_writes_it(defs, write, out):
    path = write("in.csv", "name,email,Years of life", "Ada,a@example.com,30")
    in_ui = failure_message(launched(defs, "users", inputs=[str(path)]))
    assert "Its columns are 'name', 'email', 'Years of life'." in in_ui
    assert yaml.safe_load(in_ui.split("`")[1]) == {"columns": {"age": "Years of life"}}
    with pytest.raises(PlainError, match=re.escape("`columns={'age': 'Years of life'}`")):
        run_users(path)
    advice = str(command("users", path, "--out", out).exception).partition("as in ")[2]
    assert advice == "--column 'age=Years of life'"
    assert command("users", path, "--out", out, *shlex.split(advice)).stdout.startswith("Users: 1.")


@pytest.mark.parametrize(
    ("name", "value", "option"),
    [
        ("day_first", True, "--day-first"),
        ("day_first", False, "--month-first"),
        ("decimal_mark", ",", "--decimal-mark ,"),
        ("sheet", ["May '24"], "--sheet 'May '\"'\"'24'"),
        ("columns", {"a": "$(b)", "c": "d"}, "--column 'a=$(b)' --column c=d"),
    ],
)
def test_settings_become_options_that_a_shell_takes_as_text(name, value, option):
    with read_in("shell"), read_in("python"):
        assert setting(name, value) == option
    assert setting(name, value) == f"`{name}: {value!r}`"


@pytest.mark.parametrize("pairs", [["age"], ["=x"], ["age=a", "age=b"]])
def test_a_column_option_that_is_no_pair_is_a_usage_error(out, pairs):
    result = command("users", "in.csv", "--out", out, *(f"--column={pair}" for pair in pairs))
    assert (result.exit_code, "--column" in result.stderr) == (2, True)


def test_much_rejected_comes_first_and_german_excel_gets_its_form(out):
    result = command("sales", SAMPLES / "sales.csv", "--out", out, "--german-excel")
    assert result.stdout.startswith("Much was rejected: 4 of 10 rows of sales.csv (40%).")
    lines = (out / "transactions.csv").read_bytes().decode().split("\r\n")
    assert lines[0].startswith("\ufefftransaction_id;date;")
    assert lines[1] == '"=""0001""";2024-03-14;;C001;S01;P100;2;19,99;39,98'


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folder", "arguments", "said", "file", "written"),
    [
        ("invoice-lines", ["sales"], "Revenue: 97.00.", "transactions.csv", "RUG,1,55.00,55.00"),
        (
            "own-column-names",
            ["sales", "--column", "product_id=Item"],
            "Revenue: 3.00.",
            "daily_sales.csv",
            "Tea,1,2,3.00",
        ),
        ("country-years", ["countries"], "2023, is used", "Countries_joined.csv", ",10,400,both"),
        ("one-file-countries", ["countries"], "density: 2.", "Countries_joined.csv", ",300,both"),
        ("first-last-name", ["users"], "Users: 2. Rejected rows: 0", "rejected.csv", "last_name"),
        ("users-nan-and-age", ["users"], "Users: 1. Rejected rows: 2", "rejected.csv", "455"),
    ],
)
def test_the_shared_cases(cases, out, folder, arguments, said, file, written):
    result = command(*arguments, *(cases / folder).iterdir(), "--out", out)
    assert said in result.output
    assert written in (out / file).read_text()


@pytest.mark.parametrize(
    ("name", "files", "options", "summary"),
    [
        (
            "sales",
            ["sales.csv"],
            ["--max-quantity", "5000", "--day-first"],
            "Transactions: 7. Lines: 7. Revenue: 3,009.17.",
        ),
        (
            "countries",
            ["Countries_metadata.csv", "Countries.csv"],
            ["--no-save-metadata", "--decimal-mark", "."],
            "Countries: 6. In both files: 4. Rejected rows: 0.",
        ),
        ("subscribers", ["subscribers.db"], [], "Promoted version 1. New rows: 4."),
        ("users", ["users.csv"], ["--older-than", "16"], "Users: 3. Rejected rows: 1,"),
    ],
)
def test_commands_pass_their_options_and_summarise(out, name, files, options, summary):
    result = command(name, *(SAMPLES / file for file in files), "--out", out, *options)
    assert result.exit_code == 0, result.output
    assert result.stdout.splitlines()[-2].startswith(summary)


@pytest.mark.slow
def test_the_commands_load_without_the_heavy_libraries():
    script = "import sys, rki_assets.recipes.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"dagster", "pandas", "pandera"}.intersection(loaded)


@pytest.mark.slow
def test_a_run_is_recorded_in_dagster_home(tmp_path, monkeypatch):
    (tmp_path / "dagster.yaml").write_text("telemetry: {enabled: false}")
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path))
    run_users(SAMPLES / "users.csv")
    with dg.DagsterInstance.get() as instance:
        assert [run.is_success for run in instance.get_runs()] == [True]


def test_the_fifth_recipe_of_the_docs_works(write, out, records):
    page = (Path(__file__).parents[2] / "docs" / "writing-a-recipe.md").read_text()
    module = write("weather.py", re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    readings = write("in.csv", "Station;Day;Celsius", "007;05.03.2024;-1,5", "007;06.03.2024;99")
    runpy.run_path(str(module))["run_weather"](readings, out)
    assert records(out / "readings.csv") == [
        {"station": "007", "day": "2024-03-05", "celsius": "-1.5"}
    ]
    assert [row["reason"] for row in records(out / "rejected.csv")] == ["celsius is above 60"]


@pytest.mark.parametrize("name", ASSETS)
def test_a_sample_fails_no_check_and_its_flaws_are_named(defs, name):
    found = (
        defs.resolve_job_def(f"{name}_recipe").execute_in_process().get_asset_check_evaluations()
    )
    assert all(check.passed for check in found)
    assert any("on purpose" in check.description for check in found)
