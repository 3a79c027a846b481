import json
import os
import pty
import re
from contextlib import suppress

import pytest

from rki_assets_tests.support import DAYS, fetch, total


def test_run_takes_the_newest_day_and_prints_where_the_results_are(project):
    output = project.cli("run")
    assert f"SIMULATED publication of {DAYS[5]}" in output
    assert f"{total(project.rows(DAYS[5])):,}" in output
    assert str(project.folder.report) in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "2020-04-28"], "no publication day"),
        (["run", "2999-01-01"], "no publication day"),
        (["run", "yesterday"], "not a day like"),
        (["run", DAYS[1], DAYS[0]], "lies before"),
        (["run", "2020-05-01"], "Not published"),
        (["query", "SELECT 1"], "rki-assets run"),
        (["prune", "--keep", 1], "nothing can be verified"),
    ],
)
def test_a_mistake_gets_a_plain_message(project, arguments, message):
    assert message in project.error(*arguments)


@pytest.mark.slow
def test_a_single_file_serves_a_single_day(project):
    file = project.file(DAYS[1])
    assert "single day" in project.error("run", DAYS[1], DAYS[2], "--source", file)
    assert f"publication of {DAYS[1]}" in project.cli("run", "--source", file)


@pytest.mark.slow
def test_simulated_and_real_publications_never_share_a_folder(loaded, demo_folder):
    real_name = loaded.file(DAYS[5]).rename(loaded.source / f"{DAYS[5]}_Infektionen.csv")
    assert "holds simulated data" in loaded.error("run", "--force", "--source", real_name)
    assert [path.name for path in demo_folder.root.parent.iterdir()] == ["demo"]
    assert fetch(demo_folder.warehouse, "SELECT DISTINCT simulated FROM gold.publications") == [
        (True,)
    ]


def test_query_formats_keep_ids_dates_and_nulls(clean_load):
    sql = """SELECT region_id, DATE '2020-01-02' AS day, NULL AS gap, 1.5 AS x
        FROM gold.regions WHERE name = 'SK Kiel'"""
    assert json.loads(clean_load.cli("query", sql, "--format", "json")) == [
        {"region_id": "01002", "day": "2020-01-02", "gap": None, "x": 1.5}
    ]
    assert (
        clean_load.cli("query", sql, "--format", "csv")
        == "region_id,day,gap,x\n01002,2020-01-02,,1.5\n"
    )
    assert clean_load.cli("query", sql).splitlines()[2].split() == ["01002", "2020-01-02", "1.5"]
    assert "read-only" in clean_load.error("query", "DROP TABLE gold.regions")
    assert "No publication is loaded" in clean_load.error(
        "query", "FROM gold.incidence_as_of('2020-01-01')"
    )
    bronze = clean_load.cli("query", "SELECT count(*) FROM bronze.infections", "--format", "csv")
    assert int(bronze.split()[1]) == sum(len(clean_load.rows(day)) for day in DAYS)


@pytest.mark.parametrize("arguments", [["--help"], ["status"], ["query", "SELECT 1"]])
def test_quick_commands_import_neither_dagster_nor_pandas(clean_load, arguments):
    process = clean_load.start(
        "python",
        "-X",
        "importtime",
        "-c",
        "from rki_assets.cli.main import main; main()",
        *arguments,
    )
    imported = {line.rpartition("|")[2].strip() for line in process.communicate()[0].splitlines()}
    assert process.returncode == 0
    assert "click" in imported
    assert not imported & {"dagster", "pandas", "pandera"}


@pytest.mark.slow
def test_a_terminal_shows_the_download_and_the_time_remaining(project):
    screen, terminal = pty.openpty()
    process = project.start("rki-assets", "run", DAYS[0], DAYS[1], stderr=terminal)
    os.close(terminal)
    shown = b""
    # Linux signals the end of a terminal's output with an error.
    with suppress(OSError):
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    assert "Loaded: 2" in process.communicate()[0]
    assert f"Fetching {DAYS[0]}" in shown.decode()
    assert re.search(r"1/2 \[\d\d:\d\d<\d\d:\d\d", shown.decode())
