import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import duckdb
import pandas as pd
import pytest

import rki_assets
from rki_assets.storage.staging import lock
from rki_assets_tests.support import DAYS, total


def cases_in(project, day, reported=None, state=None, ages=None):
    return total(
        row
        for row in project.rows(day)
        if (reported is None or row["Meldedatum"] in map(str, reported))
        and state in (None, int(row["IdLandkreis"]) // 1000)
        and ages in (None, row["Altersgruppe"])
    )


@pytest.mark.slow
def test_importing_costs_nothing_and_reading_needs_no_dagster(clean_load):
    program = """if True:
        import sys, rki_assets
        assert not {"duckdb", "numpy", "pandas"} & set(sys.modules)
        data = rki_assets.open(sys.argv[1])
        rki_assets.nowcast(data.versions("cases"), 14)
        data.table("reproduction", as_of="2020-06-03")
        assert "dagster" not in sys.modules"""
    subprocess.run([sys.executable, "-c", program, clean_load.folder.root], check=True)


@pytest.mark.slow
def test_a_notebook_without_widgets_can_read(clean_load, tmp_path):
    program = """if True:
        import sys, types
        kernel = types.SimpleNamespace(config={"IPKernelApp": {}})
        sys.modules["IPython"] = types.SimpleNamespace(get_ipython=lambda: kernel)
        sys.modules["ipywidgets"] = None
        import rki_assets
        rki_assets.open(sys.argv[1]).export("bronze.infections", sys.argv[2])"""
    arguments = [clean_load.folder.root, tmp_path / "a.parquet"]
    subprocess.run([sys.executable, "-c", program, *arguments], check=True)


def test_a_table_as_of_a_day_says_which_publication_it_is_from(with_gap):
    data = rki_assets.open(with_gap.folder.root)
    weekly = data.table("gold.weekly", as_of=str(DAYS[3]), region="Bayern", age_group="35-59")
    assert weekly.cases.sum() == cases_in(with_gap, DAYS[2], state=9, ages="A35-A59") > 0
    assert set(weekly.publication_date.dt.date) == {DAYS[2]}
    assert weekly.attrs == {"publication_date": str(DAYS[2]), "simulated": True, "errata": []}
    assert weekly.week_start.is_monotonic_increasing
    assert (weekly.cases.dtype, set(weekly.region_id)) == ("int64", {"09"})


@pytest.mark.parametrize("ask", ["indicator", "versions", "triangle", "table"])
def test_an_answer_comes_back_from_parquet_with_its_attrs(clean_load, tmp_path, ask):
    data = rki_assets.open(clean_load.folder.root)
    answer = getattr(data, ask)("gold.nowcast" if ask == "table" else "cases", as_of=DAYS[4])
    answer.to_parquet(tmp_path / "answer.parquet")
    saved = pd.read_parquet(tmp_path / "answer.parquet")
    assert (len(saved), saved.attrs) == (len(answer), answer.attrs)
    assert saved.attrs["publication_date"] == "2020-06-05"


def test_a_state_stands_for_its_counties_where_a_table_has_no_others(clean_load):
    rows = rki_assets.open(clean_load.folder.published).table(
        "infections", region=["DE-BY", "Hessen"], since="01.06.2020", until=DAYS[1], names=True
    )
    expected = sum(cases_in(clean_load, DAYS[-1], DAYS[:2], state) for state in (6, 9))
    assert rows.number_of_cases[rows.new_case >= 0].sum() == expected
    assert rows.region_name.str.match("[SL]K ").all()


def test_the_case_file_is_an_indicator_with_versions(with_gap):
    data, chosen = rki_assets.open(with_gap.folder.root), {"region": 5, "age_group": "A15-A34"}
    versions = data.versions("cases", since=DAYS[0], as_of=DAYS[5], **chosen)
    assert {(r.publication_date.date(), r.date.date(), r.value) for r in versions.itertuples()} == {
        (day, reported, cases_in(with_gap, day, [reported], 5, "A15-A34"))
        for day in {*DAYS} - {DAYS[3]}
        for reported in DAYS
        if reported < day
    }
    then = data.indicator("cases", as_of=DAYS[1])
    assert (then.value.sum(), len(then)) == (cases_in(with_gap, DAYS[1]), 153)


def test_neither_the_first_publication_nor_a_gap_passes_for_a_delay(with_gap):
    triangle = rki_assets.open(with_gap.folder.root).triangle(region="Bayern", as_of=DAYS[5])
    assert triangle.reference_date.min() == pd.Timestamp("2020-05-31")
    cells = triangle[triangle.reference_date == str(DAYS[1])].fillna({"count": -1, "confirm": -1})
    known = {n: cases_in(with_gap, DAYS[n], [DAYS[1]], 9) for n in (2, 4, 5)}
    assert list(cells.delay) == [0, 1, 2, 3, 4]
    assert list(cells.confirm) == [0, known[2], -1, known[4], known[5]]
    assert list(cells["count"]) == [0, known[2], -1, -1, known[5] - known[4]]


def test_a_week_of_the_case_file_is_first_seen_on_monday(clean_load):
    (row,) = rki_assets.open(clean_load.folder.root).triangle(by="week").itertuples()
    week = [date(2020, 5, day) for day in range(25, 32)]
    assert (row.reference_date.date(), row.delay) == (week[-1], 0)
    assert (row.publication_date.date(), row.confirm) == (
        DAYS[0],
        cases_in(clean_load, DAYS[0], week),
    )


def test_a_series_comes_back_as_it_was_given(flu, flu_versions):
    columns = list(flu_versions)
    versions = flu.versions("flu", region=None, age_group=None)
    assert {*versions[columns].itertuples(False)} == {*flu_versions.itertuples(False)}
    assert len(flu.versions("flu", max_age=11)) == 2 * 11
    then = flu.indicator("FLU", region="Bayern", as_of="2024-09-01")
    assert list(then.value.tail(3)) == pytest.approx([98, 90, 60])
    assert set(then.publication_date) == {pd.Timestamp("2024-08-22")}
    sources = flu.table("silver.indicators", as_of="2024-09-01").groupby("indicator")
    days = sources.publication_date.max().dt.date
    assert (days["flu"], days["covid_cases"]) == (date(2024, 8, 22), DAYS[-1])


def test_a_series_triangle_counts_in_weeks(flu):
    counts = flu.triangle("flu", max_delay=3).pivot(
        index="reference_date", columns="delay", values="count"
    )
    assert counts.index[0] == pd.Timestamp("2024-06-23")
    assert list(counts.loc["2024-06-23"]) == [600, 300, 80, 20]
    assert list(counts.loc["2024-08-18"].fillna(-1)) == [600, -1, -1, 20]


def test_sql_takes_parameters_and_keeps_sums_whole(flu):
    query = "SELECT sum(1) AS n FROM gold.regions WHERE name = ?"
    assert flu.sql(query, ["Bayern"]).n.tolist() == [1]
    assert flu.sql(query, ["Bayern"]).n.dtype == "int64"


@pytest.mark.slow
def test_reading_neither_waits_for_a_run_nor_holds_on_to_the_past(loaded):
    data, count = rki_assets.open(loaded.folder.root), "FROM gold.publications"
    with duckdb.connect(loaded.folder.published_database, read_only=True):
        with lock(loaded.folder.root, "writer"), ThreadPoolExecutor(3) as threads:
            assert [len(rows) for rows in threads.map(data.sql, [count] * 3)] == [6] * 3
        loaded.publish("2020-06-07", [{"not": "a case file"}])
        outcome = rki_assets.load(loaded.folder.root, "2020-06-07", source=loaded.source)
        assert outcome.days("refused") == [date(2020, 6, 7)]
        assert outcome.failure
        assert len(data.sql(count)) == 7


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda data: data.table("nothing"), "Choose from gold"),
        (lambda data: data.table("indicators"), "gold.indicators or silver.indicators"),
        (lambda data: data.table("weekly", as_of="2020-01-05"), "No publication is loaded"),
        (lambda data: data.table("weekly", as_of="5/1/20"), "not a day like"),
        (lambda data: data.table("demographics", region="Köln"), "no rows for SK Köln"),
        (lambda data: data.table("incidence", region="Köln", age_group="80+"), "It has all"),
        (lambda data: data.table("regions", since="2020-01-01"), "no dates"),
        (lambda data: data.indicator("fluu"), "Choose from flu"),
        (lambda data: data.indicator("flu", region="Hessen"), r"It has .* Bayern \(09\)"),
        (lambda data: data.indicator("flu", age_group="x' OR '1"), r"It has A60\+, all"),
        (lambda data: data.indicator("flu", as_of="2024-01-01"), "is of 2024-06-27"),
        (lambda data: data.triangle("flu", by="day"), "a value a week"),
        (lambda data: data.triangle(max_delay="3; --"), "whole number"),
        (lambda data: data.sql("DROP TABLE gold.regions"), "read-only"),
        (lambda data: rki_assets.open(data.path / "nowhere"), "There is no"),
    ],
)
def test_a_question_without_an_answer_says_why(flu, ask, message):
    with pytest.raises(rki_assets.PlainError, match=message):
        ask(flu)
