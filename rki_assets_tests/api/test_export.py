import shutil
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing
from datetime import date

import duckdb
import openpyxl
import pandas as pd
import pytest

import rki_assets
from rki_assets_tests.series.versions import DAYS as THURSDAYS
from rki_assets_tests.series.versions import Store, notified
from rki_assets_tests.support import DAYS, Project, cleaned, files_of, read_rows, total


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


@pytest.mark.slow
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
        (["gold.weekly", "a.ods"], "must end in"),
        (["gold.weekly", "a.csv", "--as-of", "2020-05-01"], "No publication is loaded"),
        (["epiprocess", "a.csv", "--region", "x'y"], "no region x'y"),
        (["gold.weekly", "a.csv", "--max-delay", "3"], "are for baselinenowcast"),
        (["hubverse", "a.csv"], "no such nowcast"),
        (["gold.weekly", "mine.db"], "is unchanged"),
    ],
)
def test_a_failed_export_leaves_nothing(clean_load, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.db").write_text("not a database, " * 100)
    assert message in clean_load.error("export", *arguments)
    assert [path.read_text()[:3] for path in tmp_path.iterdir()] == ["not"]


def test_every_repeated_region_and_age_counts(clean_load, tmp_path):
    chosen = ["--region", "Bayern", "--region", "SK Kiel", "--age", "80+", "--age", "all"]
    days = ["--since", "2020-05-25", "--until", "31.5.2020"]
    clean_load.cli("export", "weekly", tmp_path / "a.csv", *chosen, *days, "--names")
    rows = [(r["region_name"], r["age_group"]) for r in read_rows(tmp_path / "a.csv")]
    assert rows == [(name, ages) for name in ("SK Kiel", "Bayern") for ages in ("A80+", "all")]


def test_excel_gets_names_and_ids_with_their_zeros(clean_load, tmp_path):
    chosen = ["--region", "1002", "--since", DAYS[-1]]
    clean_load.cli("export", "incidence_as_published", tmp_path / "a.xlsx", *chosen)
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    row = dict(zip(*sheet.values, strict=True))
    assert (row["region_id"], row["region_name"]) == ("01002", "SK Kiel")
    assert sheet.title.startswith("SIMULATED")

    clean_load.cli(
        "export", "incidence_as_published", tmp_path / "a.csv", *chosen, "--german-excel"
    )
    (row,) = pd.read_csv(tmp_path / "a.csv", sep=";", decimal=",").itertuples()
    assert (row.region_id, row.region_name) == ('="01002"', "SK Kiel")
    assert row.incidence_7d == round(row.cases_7d / row.population * 1e5, 1)


def test_triangles_of_an_incidence_are_in_whole_counts(incidence, tmp_path):
    file = tmp_path / "a.csv"
    incidence.export("respinow", file, indicator="sari", region=["BE", "BB"], max_delay=0)
    assert file.read_text().splitlines()[1] == "DE-BB-BE,00+,2024,25,2024-06-23,371,248"
    incidence.export("baselinenowcast", file, indicator="sari", region="south")
    first = read_rows(file)[0]
    assert first["count"] == first["confirm"] == str(round(6 * (11_097_559 + 13_143_271) / 10**5))
    incidence.export("epinowcast", file, indicator="sari", max_delay=1)
    first, second = read_rows(file)[:2]
    assert (first["confirm"], second["confirm"], second["count"]) == ("4988", "7482", "2494")
    with pytest.raises(rki_assets.PlainError, match="age group A07-A09, is not known"):
        incidence.export("baselinenowcast", file, indicator="sari", age_group="7-9")
    for shape in ("respinow", "epinowcast"):
        with pytest.raises(rki_assets.PlainError, match="neither a count nor an incidence"):
            incidence.export(shape, file, indicator="share")


def test_epinowcast_gets_every_report_date_from_delay_0(with_gap, tmp_path):
    with_gap.cli("export", "epinowcast", tmp_path / "a.csv", "--max-delay", 3)
    rows = [row for row in read_rows(tmp_path / "a.csv") if row["reference_date"] == str(DAYS[1])]
    first, later = (
        total(row for row in with_gap.rows(day) if row["Meldedatum"] == str(DAYS[1]))
        for day in (DAYS[2], DAYS[4])
    )
    assert [
        (r["report_date"], int(r["count"]), int(r["confirm"]), r["observed"]) for r in rows
    ] == [
        (str(DAYS[1]), 0, 0, "true"),
        (str(DAYS[2]), first, first, "true"),
        (str(DAYS[3]), 0, first, "false"),
        (str(DAYS[4]), later - first, later, "true"),
    ]


def test_the_hubs_get_their_own_formats(flu, tmp_path):
    file = tmp_path / "a.csv"
    flu.export("respinow", file, indicator="flu", region=["Bayern", "DE"], max_delay=1)
    lines = file.read_text().splitlines()
    assert lines[0] == "location,age_group,year,week,date,value_0w,value_1w,value_>1w"
    assert lines[1] == "DE,00+,2024,25,2024-06-23,600,300,100"
    assert lines[-1] == "DE-BY,00+,2024,36,2024-09-08,60,,"

    done = flu.export("hubverse", file, indicator="flu", age_group="60+", as_of="2024-08-24")
    assert (done.rows, done.publication_date) == (5 * 23, date(2024, 8, 22))
    median = pd.read_csv(file, dtype={"location": str}).query("output_type_id == 0.5")
    assert list(median.horizon) == [-5, -4, -3, -2, -1]
    assert median.iloc[-1].to_dict() == {
        "reference_date": "2024-08-25",
        "target": "flu",
        "horizon": -1,
        "target_end_date": "2024-08-18",
        "location": "00",
        "age_group": "A60+",
        "output_type": "quantile",
        "output_type_id": 0.5,
        "value": pytest.approx(200, rel=0.02),
    }


def test_epiprocess_is_told_when_a_value_is_taken_back(flu, tmp_path):
    copy = rki_assets.open(shutil.copytree(flu.path, tmp_path / "copy"))
    with duckdb.connect(copy.path / "rki.duckdb") as db:
        db.execute(
            "DELETE FROM silver.indicator_history WHERE date = '2024-09-01' AND valid_to IS NULL"
        )
    copy.export("epiprocess", tmp_path / "a.csv", indicator="flu", since="2024-09-01")
    assert (tmp_path / "a.csv").read_text().splitlines() == [
        "geo_value,time_value,version,flu",
        "00,2024-09-01,2024-09-05,600.0",
        "00,2024-09-01,2024-09-12,",
        "00,2024-09-08,2024-09-12,600.0",
    ]


def test_simulated_data_is_labelled_where_no_parser_trips(loaded, tmp_path):
    file, label = tmp_path / "a.csv", tmp_path / "a.csv.SIMULATED.txt"
    for arguments in [("query", "SELECT 1 AS n", "--format", "csv"), ("export", "weekly", file)]:
        result = loaded.attempt(*arguments)
        assert "SIMULATED" in result.stderr
        assert "SIMULATED" not in result.stdout
    assert "not RKI's" in label.read_text()

    with duckdb.connect(loaded.folder.published_database) as db:
        db.execute("UPDATE gold.publications SET simulated = false")
        db.execute("DROP TABLE gold.series_publications")
    assert loaded.attempt("export", "weekly", file).stderr == ""
    assert not label.exists()


@pytest.mark.parametrize(
    "folder", ["published/gold", "raw/series", "bronze", ".staging", "dagster"]
)
def test_nothing_is_exported_into_what_runs_manage(loaded, flu, tmp_path, folder):
    root = loaded.folder.root
    (tmp_path / "link").symlink_to(root)
    before = files_of(root)
    assert "Runs manage" in loaded.error("export", "weekly", tmp_path / "link" / folder / "a.csv")
    with pytest.raises(rki_assets.PlainError, match="Runs manage"):
        flu.export("weekly", root / folder / "a.csv")
    assert files_of(root) == before


@pytest.mark.slow
def test_a_slow_reader_of_a_query_does_not_hold_the_warehouse(loaded):
    sql = "FROM range(200000)"
    arguments = ["query", "--warehouse", sql, "--format", "csv"]
    with loaded.start("rki-assets", *arguments, stderr=subprocess.DEVNULL) as process:
        assert process.stdout.readline() == "range\n"
        duckdb.connect(loaded.folder.warehouse).close()
        assert len(process.stdout.readlines()) == 200_000


@pytest.mark.slow
def test_a_workbook_of_two_indicators_for_one_state_has_both_and_their_credit(tmp_path):
    store = Store(tmp_path)
    for name, number in (("influenza", 0), ("influenza", 1), ("rsv", 0)):
        store.serve(name, THURSDAYS[number], notified(number))
    project = Project(store.folder.root, store.source)
    project.cli("series", "--source", store.source)
    both = ("--indicator", "influenza_incidence", "--indicator", "RSV_cases")
    project.cli("export", "silver.indicators", tmp_path / "a.xlsx", *both, "--region", "Hamburg")
    rows, credit = pd.read_excel(tmp_path / "a.xlsx", sheet_name=None, dtype=str).values()
    assert set(zip(rows.indicator, rows.region_name, strict=True)) == {
        ("influenza_incidence", "Hamburg"),
        ("rsv_cases", "Hamburg"),
    }
    assert credit.credit.str.startswith("Robert Koch-Institut, ").all()
    assert credit[["content", "unit", "licence", "doi", "publication_date"]].values.tolist() == [
        [name, unit, "CC-BY-4.0", f"10.5281/zenodo.{doi}", f"{day} 00:00:00"]
        for name, unit, doi, day in [
            ("influenza_incidence", "per 100,000 a week", 10401796, THURSDAYS[1]),
            ("rsv_cases", "cases a week", 10816725, THURSDAYS[0]),
        ]
    ]
    assert "takes one" in project.error("export", "epinowcast", tmp_path / "a.csv", *both)
    # Influenza's file leaves out zeros, so it has Bayern. RSV's made-up file has not.
    lacking = project.error(
        "export", "silver.indicators", tmp_path / "a.csv", *both, "--region", "09"
    )
    assert "rsv_cases has no rows for these regions" in lacking


@pytest.mark.parametrize(
    ("table", "content"),
    [("weekly", "case file"), ("epinowcast", "case file"), ("population", "gold.population")],
)
def test_every_workbook_says_where_it_is_from(clean_load, tmp_path, table, content):
    clean_load.cli("export", table, tmp_path / "a.xlsx", "--region", "Bremen")
    (credit,) = pd.read_excel(tmp_path / "a.xlsx", sheet_name="Credit").itertuples()
    assert credit.content == content and credit.unit and "SIMULATED" in credit.note
    assert ("Simulated" in credit.credit) == (content == "case file")
