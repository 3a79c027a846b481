"""RKI's own files in, RKI's own figures out."""

import csv
import hashlib
import json
import lzma
import random
import re
from datetime import date, timedelta

import pytest

import rki_assets
from rki_assets_tests.support import (
    ROOT,
    SHARED,
    Project,
    cleaned,
    files_of,
    needs_shared,
    read_rows,
    total,
)

pytestmark = [needs_shared, pytest.mark.slow]
PUBLICATIONS = SHARED / "publications"
TOTALS = SHARED / "official" / "COVID-19-Todesfaelle_Deutschland.csv"
# RKI's table and RKI's case file disagree on these days, for Baden-Württemberg or Bavaria.
DIFFERS_AT_SOURCE = {f"2020-10-{day}" for day in (12, 13, 14, 15, 16, 22, 28)}


@pytest.fixture(scope="module")
def autumn(tmp_path_factory):
    """All 47 days, loaded with one command and pruned on the way."""
    project = Project(tmp_path_factory.mktemp("autumn"), PUBLICATIONS)
    project.environment["RKI_TOTALS"] = str(TOTALS)
    project.cli("run", "2020-09-17", "2020-11-02", "--prune-keep", 2)
    return project


def test_dagster_materializes_a_day_and_a_second_run_changes_nothing(tmp_path):
    project = Project(tmp_path, PUBLICATIONS)
    code, output = project.materialize("2020-11-02")
    assert code == 0, output
    assert project.sql(
        """SELECT count(*), sum(number_of_cases) FILTER (new_case >= 0),
            sum(number_of_deaths) FILTER (new_death >= 0) FROM silver.infections"""
    ) == [(361_121, 545_027, 10_530)]
    assert project.sql(
        """SELECT count(*), sum(number_of_cases) FILTER (new_case >= 0)
        FROM silver.infections_complete"""
    ) == [(358_031, 540_917)]
    assert project.sql("SELECT count(*) FROM bronze.infections") == [(361_121,)]

    def state():
        folder = project.folder
        return project.tables(), files_of(folder.published), files_of(folder.bronze)

    before = state()
    assert project.materialize("2020-11-02")[0] == 0
    assert state() == before
    assert not project.folder.previously_published.exists()


def test_dashboard_exports_give_the_same_silver(tmp_path):
    project = Project(tmp_path, SHARED / "dashboard")
    project.cli("run", "2020-09-17", "2020-09-18")
    for day in ("2020-09-17", "2020-09-18"):
        assert project.silver(day) == cleaned(read_rows(next(PUBLICATIONS.glob(f"{day}*"))))


def test_every_day_agrees_with_the_official_totals(autumn):
    official = {
        (date.fromisoformat(row[0]), int(row[1]), int(row[2]))
        for row in list(csv.reader(TOTALS.read_text().splitlines()))[1:]
    }
    ours = autumn.sql(
        """SELECT publication_date, cases_total, deaths_total FROM gold.publications
        WHERE status = 'loaded' AND agrees_with_rki"""
    )
    assert len(ours) == 47
    assert set(ours) <= official


def test_every_day_comes_back_row_for_row_after_pruning(autumn, tmp_path):
    assert len(list(autumn.folder.bronze.iterdir())) == 2

    plain = tmp_path / "day.csv"
    for path in sorted(PUBLICATIONS.iterdir()):
        plain.write_bytes(lzma.decompress(path.read_bytes()))
        source = f"""
            SELECT replace(lpad(#1::VARCHAR, 5, '0'), '16056', '16063'),
                replace(#2, 'unbekannt', 'unknown'), replace(#3, 'unbekannt', 'unknown'),
                #4, #5, #6 = 1, #7, #8, #9, #10, #11, #12 FROM read_csv('{plain}')"""
        stray = f"""
            WITH source AS MATERIALIZED ({source}),
                ours AS MATERIALIZED (FROM silver.infections_as_of('{path.name[:10]}'))
            SELECT (SELECT count(*) FROM source) - (SELECT count(*) FROM ours), count(*)
            FROM (FROM source EXCEPT ALL FROM ours)"""
        assert autumn.sql(stray) == [(0, 0)], path.name


def test_state_figures_equal_those_rki_published(autumn):
    ours = {
        (str(day), state): figures
        for day, state, *figures in autumn.sql(
            """SELECT publication_date, region_id, cases_total, deaths_total, cases_7d, incidence_7d
            FROM gold.incidence_as_published"""
        )
    }
    totals, weeks, early, exceptions = 0, 0, 0, []
    for row in read_rows(SHARED / "official" / "states_2020.csv"):
        day, state = row["publication_date"], row["state_id"]
        cases, deaths, cases_7d, incidence = ours[day, state]
        if row["cases_total"]:
            totals += 1
            assert (cases, deaths) == (int(row["cases_total"]), int(row["deaths_total"]))
        if cases_7d != int(row["cases_7d"]):
            exceptions.append((day, state))
            continue
        weeks += 1
        early += day < "2020-10-08"
        assert incidence == float(row["incidence_7d"]), (day, state)
    assert (totals, weeks, early) == (560, 744, 336)
    assert all(day in DIFFERS_AT_SOURCE and state in ("08", "09") for day, state in exceptions)


def test_shuffled_and_without_totals_the_days_load_to_the_same_tables(autumn, tmp_path):
    project = Project(tmp_path, PUBLICATIONS)
    days = [date(2020, 9, 17) + timedelta(offset) for offset in range(47)]
    outcomes = project.load(*random.Random(0).sample(days, len(days)))
    assert {outcome.status for outcome in outcomes.values()} == {"loaded"}
    project.environment["RKI_TOTALS"] = str(TOTALS)
    project.cli("run", days[0], days[-1])
    assert project.tables() == autumn.tables()


def test_history_is_small(autumn):
    assert autumn.folder.warehouse.stat().st_size <= 40e6


def test_bavarias_oldest_are_published_after_a_day_and_a_half(autumn):
    triangle = rki_assets.open(autumn.folder.root).triangle(region="Bayern", age_group="80+")
    assert round((triangle["count"] * triangle.delay).sum() / triangle["count"].sum(), 1) == 1.5


def test_the_worked_queries_give_the_right_answers(autumn):
    page = (ROOT / "docs" / "queries.md").read_text(encoding="utf-8")
    totals, county, series, news, retracted, season, revised, signals, falling, delays, citation = (
        json.loads(autumn.cli("query", sql, "--format", "json"))
        for sql in re.findall(r"```sql\n(.*?)```", page, re.DOTALL)
    )
    file = autumn.file("2020-10-15")
    then, now = read_rows(file), autumn.rows("2020-11-02")

    def munich(rows):
        week = (row for row in rows if "2020-10-08" <= row["Meldedatum"] <= "2020-10-14")
        return round(total(row for row in week if row["IdLandkreis"] == "9162") / 14.84226, 1)

    assert totals == [
        {"cases": total(then), "deaths": total(then, "NeuerTodesfall", "AnzahlTodesfall")}
    ]
    assert len(county) == 47
    assert (season[0]["value"], season[0]["trend"]) == (99_873, "rising")
    assert 0 < len(falling) < 33
    assert all(one["incidence_7d"] < 0.9 * one["incidence_7d_week_before"] for one in falling)
    assert revised == signals == []
    assert (delays[0]["days"], delays[-1]["share_so_far"]) == (1, 1)
    assert county[28] == {
        "publication_date": "2020-10-15",
        "as_published": munich(then),
        "as_known_now": munich(now),
    }
    assert (series[-1]["reporting_date"], series[-1]["incidence_7d"]) == (
        "2020-10-14",
        munich(then),
    )
    assert sum(row["cases"] for row in news) == 12_097
    flagged = -sum(int(row["AnzahlFall"]) for row in then if row["NeuerFall"] == "-1")
    assert sum(row["flagged"] for row in retracted) == flagged
    # The flags alone miss the cases that were reclassified.
    assert sum(row["taken_away"] for row in retracted) > flagged
    assert citation[0]["citation"].startswith(f"{total(then):,} cases.")
    assert hashlib.sha256(file.read_bytes()).hexdigest() in citation[0]["citation"]
