"""Follows docs/own-series.md to the letter."""

import os
import re
import subprocess

import pytest

from rki_assets_tests.support import BIN, ROOT, fetch


@pytest.mark.slow
def test_the_page(tmp_path):
    page = (ROOT / "docs" / "own-series.md").read_text(encoding="utf-8")
    page = page.partition("## Assets of your own")[0]
    for name, content in re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)```", page, re.M | re.S):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content, encoding="utf-8")
    outputs = []
    for number, commands in enumerate(re.findall(r"```sh\n(.*?)```", page, re.S)):
        data = tmp_path / f"data{number}"
        variables = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}", "RKI_DATA_DIR": str(data)}
        done = subprocess.run(
            ["sh", "-ec", commands], cwd=tmp_path, env=variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        outputs.append(done.stdout)
        query = "SELECT value FROM silver.covid_weekly WHERE region_id = '00' ORDER BY date"
        assert fetch(data / "warehouse.duckdb", query) == [(131,), (140,)]
    assert len(outputs) == 2
    assert outputs[0].endswith(re.search(r"```text\n(.*?)```", page, re.S)[1])
    assert "COVID-19-Fälle" in (tmp_path / "data0/published/datapackage.json").read_text("utf-8")
