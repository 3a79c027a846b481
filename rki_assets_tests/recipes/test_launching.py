"""The ways to start a recipe: the code location, the command line and the docs' example."""

import importlib
import re
import runpy
import subprocess
import sys
from pathlib import Path

import dagster as dg
import pytest
from click.testing import CliRunner

from rki_assets.recipes import definitions
from rki_assets.recipes.cli import recipe
from rki_assets.recipes.definitions import SAMPLES
from rki_assets.recipes.users import run_users

ASSETS = {
    "sales": {"transactions", "rejected", "daily_sales", "files"},
    "countries": {"countries", "metadata", "rejected", "joined", "files"},
    "subscribers": {"students", "courses", "jobs", "rejected", "final_output", "dev", "prod"},
    "users": {"users", "rejected", "files"},
}


def test_all_recipes_run_together_on_their_samples(tmp_path, monkeypatch):
    monkeypatch.setenv("RKI_DATA_DIR", str(tmp_path))
    defs = importlib.reload(definitions).defs
    dg.Definitions.validate_loadable(defs)
    result = defs.resolve_implicit_global_asset_job_def().execute_in_process()
    assert {tuple(event.asset_key.path) for event in result.get_asset_materialization_events()} == {
        (name, asset) for name, assets in ASSETS.items() for asset in assets
    }
    assert {path.parent.name for path in tmp_path.glob("recipes/*/rejected.csv")} == set(ASSETS)


@pytest.mark.parametrize(
    ("name", "files", "options", "summary"),
    [
        ("sales", ["sales.csv"], ["--max-quantity", "5000", "--day-first"], "Transactions: 7."),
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
    inputs = [str(SAMPLES / file) for file in files]
    result = CliRunner().invoke(recipe, [name, *inputs, "--out", str(out), *options])
    assert result.exit_code == 0, result.output
    assert result.stdout.startswith(summary)
    assert len(result.output.splitlines()) <= 4


def test_the_commands_load_without_the_heavy_libraries():
    script = "import sys, rki_assets.recipes.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"dagster", "pandas", "pandera"}.intersection(loaded)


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
