"""Follows docs/own-series.md to the letter."""

import os
import re
import subprocess

import pytest

from rki_assets_tests.support import BIN, ROOT, fetch

PAGE = (ROOT / "docs" / "own-series.md").read_text("utf-8").partition("## Assets of your own")[0]


def write_files(folder):
    for name, content in re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)```", PAGE, re.M | re.S):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")


@pytest.mark.slow
def test_the_page(tmp_path):
    write_files(tmp_path)
    outputs = []
    for number, commands in enumerate(re.findall(r"```sh\n(.*?)```", PAGE, re.S)):
        data = tmp_path / f"data{number}"
        variables = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}", "RKI_DATA_DIR": str(data)}
        done = subprocess.run(
            ["sh", "-ec", commands], cwd=tmp_path, env=variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        outputs.append(done.stdout)
    query = "SELECT value FROM silver.covid_weekly WHERE region_id = '00' ORDER BY date"
    for name in ("data0", "data1"):
        assert fetch(tmp_path / name / "warehouse.duckdb", query) == [(131,), (140,)]
    shown = re.findall(r"```text\n(.*?)```", PAGE, re.S)
    for output, text in zip([outputs[0], *outputs[2:]], shown, strict=True):
        assert output.replace("\r", "").endswith(text)
    assert "COVID-19-Fälle" in (tmp_path / "data0/published/datapackage.json").read_text("utf-8")


@pytest.mark.slow
def test_a_changed_declaration_reaches_published(project, tmp_path):
    write_files(tmp_path)
    declaration = tmp_path / "covid_weekly.py"
    project.environment["RKI_OWN_SERIES"] = str(declaration)
    load = ("series", "covid_weekly", "--source", tmp_path / "versions")
    query = "SELECT max(value) FROM silver.indicators"
    for factor, options in ((1, ()), (10, ("--force",)), (100, ())):
        text = re.sub(
            r"value=.*\)", f"value={factor} * file.Fallzahl)", declaration.read_text("utf-8")
        )
        declaration.write_text(text, "utf-8")
        project.cli(*load, *options)
        assert fetch(project.folder.published_database, query) == [(140 * factor,)]
