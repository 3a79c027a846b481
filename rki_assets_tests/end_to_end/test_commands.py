import json
import os
import pty
import re
import sqlite3
from collections import Counter
from contextlib import closing, suppress

import pytest

from rki_assets_tests.support import DAYS, cleaned, fetch, read_rows, total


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


def test_a_single_file_serves_a_single_day(project):
    file = project.file(DAYS[1])
    assert "single day" in project.error("run", DAYS[1], DAYS[2], "--source", file)
    assert f"publication of {DAYS[1]}" in project.cli("run", "--source", file)


def test_simulated_and_real_publications_never_share_a_folder(loaded, demo_folder):
    real_name = loaded.file(DAYS[5]).rename(loaded.source / f"{DAYS[5]}_Infektionen.csv")
    assert "holds simulated publications" in loaded.error("run", "--force", "--source", real_name)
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


def test_export_gives_a_past_day_in_each_format(clean_load, tmp_path):
    expected = cleaned(clean_load.rows(DAYS[1]))
    with closing(sqlite3.connect(tmp_path / "rows.sqlite")) as db:
        db.execute("CREATE TABLE mine AS SELECT 1")
    for suffix in ("parquet", "csv", "sqlite"):
        clean_load.cli(
            "export", "silver.infections", tmp_path / f"rows.{suffix}", "--as-of", DAYS[1]
        )
    assert Counter(clean_load.sql(f"FROM '{tmp_path}/rows.parquet'")) == expected

    def as_text(rows):
        return Counter(tuple(str(v).lower() for v in row[:5] + row[6:]) for row in rows)

    with closing(sqlite3.connect(tmp_path / "rows.sqlite")) as db:
        assert as_text(db.execute("SELECT * FROM infections")) == as_text(expected.elements())
        assert db.execute("SELECT * FROM mine").fetchall() == [(1,)]
    in_csv = [tuple(row.values()) for row in read_rows(tmp_path / "rows.csv")]
    assert as_text(in_csv) == as_text(expected.elements())


def test_every_table_exports_as_it_stood_on_that_day(clean_load, project, tmp_path):
    project.cli("run", DAYS[0], DAYS[2])
    for table in [*project.tables(), "silver.infections_complete"]:
        clean_load.cli("export", table, tmp_path / "then.parquet", "--as-of", DAYS[2])
        exported = Counter(project.sql(f"FROM '{tmp_path}/then.parquet'"))
        assert exported == Counter(project.sql(f"FROM {table}")), table


def test_the_shapes_for_r_rebuild_each_publication(clean_load, tmp_path):
    reference, version = str(DAYS[0]), str(DAYS[3])
    rows = [row for row in clean_load.rows(DAYS[3]) if row["Meldedatum"] == reference]
    clean_load.cli("export", "baselinenowcast", tmp_path / "triangle.csv")
    triangle = read_rows(tmp_path / "triangle.csv")
    assert len(triangle) == 6 + 5 + 4 + 3 + 2 + 1
    known = [
        r for r in triangle if r["reference_date"] == reference and r["report_date"] <= version
    ]
    assert sum(int(row["count"]) for row in known) == int(known[-1]["confirm"]) == total(rows) > 0

    clean_load.cli("export", "epiprocess", tmp_path / "archive.csv")
    latest = {
        row["geo_value"]: int(row["cases"])
        for row in read_rows(tmp_path / "archive.csv")
        if row["time_value"] == reference and row["version"] <= version
    }
    assert len(latest) == 16
    assert latest["09"] == total(row for row in rows if int(row["IdLandkreis"]) // 1000 == 9)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gold.nothing", "a.csv"], "Choose from"),
        (["gold.weekly", "a.xlsx"], "must end in"),
        (["gold.weekly", "a.csv", "--as-of", "2020-05-01"], "No publication is loaded"),
        (["epiprocess", "a.csv", "--region", "x'y"], "no region x'y"),
        (["gold.weekly", "mine.db"], "is unchanged"),
    ],
)
def test_a_failed_export_leaves_nothing(clean_load, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.db").write_text("not a database, " * 100)
    assert message in clean_load.error("export", *arguments)
    assert [path.read_text()[:3] for path in tmp_path.iterdir()] == ["not"]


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
