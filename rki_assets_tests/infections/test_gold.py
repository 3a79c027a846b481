"""Gold against the same figures worked out from the source files in plain Python."""

import statistics
from collections import Counter
from datetime import date, timedelta

import pytest

from rki_assets.infections.simulate import simulate
from rki_assets.reference import regions
from rki_assets_tests.support import DAYS, Project, total

NEWEST = DAYS[-1]


def cases_by(rows, key, flag="NeuerFall", count="AnzahlFall"):
    sums = Counter()
    for row in rows:
        if int(row[flag]) >= 0:
            sums[key(row)] += int(row[count])
    return sums


def county(row):
    return row["IdLandkreis"].zfill(5)


def age(row):
    return row["Altersgruppe"].replace("unbekannt", "unknown")


def reported(row):
    return date.fromisoformat(row["Meldedatum"])


@pytest.mark.parametrize(
    ("region", "age_group", "population"),
    [("00", "all", 83_122_535), ("11", "A15-A34", 948_669), ("16063", "all", 123_025 + 42_370)],
)
@pytest.mark.parametrize("day", [DAYS[2], NEWEST])
def test_incidence(clean_load, day, region, age_group, population):
    rows = [
        row
        for row in clean_load.rows(day)
        if (region == "00" or county(row).startswith(region)) and age_group in ("all", age(row))
    ]
    daily, expected = cases_by(rows, reported), []
    for offset in range((day - date(2020, 1, 1)).days):
        on = date(2020, 1, 1) + timedelta(offset)
        week = sum(daily[on - timedelta(back)] for back in range(7))
        expected.append((on, daily[on], week, round(week / population * 100_000, 1)))
    table = "gold.incidence" if day == NEWEST else f"gold.incidence_as_of('{day}')"
    assert expected == clean_load.sql(
        f"""SELECT reporting_date, cases, cases_7d, incidence_7d FROM {table}
        WHERE region_id = '{region}' AND age_group = '{age_group}' ORDER BY 1"""
    )


def test_the_headline_is_the_last_window_as_it_stood(clean_load):
    for day in DAYS:
        assert clean_load.sql(
            f"""SELECT region_id, cases_7d, incidence_7d FROM gold.incidence_as_published
            WHERE publication_date = '{day}' ORDER BY 1"""
        ) == clean_load.sql(
            f"""SELECT region_id, cases_7d, incidence_7d FROM gold.incidence_as_of('{day}')
            WHERE age_group = 'all' AND reporting_date = DATE '{day}' - 1 ORDER BY 1"""
        )


def test_revisions_are_the_difference_between_two_files(clean_load):
    def cells(day):
        return cases_by(clean_load.rows(day), lambda row: (reported(row), county(row), age(row)))

    difference = cells(DAYS[3])
    difference.subtract(cells(DAYS[2]))
    ours = clean_load.sql(
        f"""SELECT reporting_date, county_id, age_group, cases FROM gold.revisions
        WHERE publication_date = '{DAYS[3]}' AND cases <> 0"""
    )
    assert {row[:3]: row[3] for row in ours} == {cell: n for cell, n in difference.items() if n}
    assert min(difference.values()) < 0


def test_weekly(clean_load):
    weeks = cases_by(
        clean_load.rows(NEWEST),
        lambda row: (county(row), age(row), reported(row).isocalendar().week),
    )
    ours = clean_load.sql(
        """SELECT region_id, age_group, iso_week, cases FROM gold.weekly
        WHERE level = 'county' AND age_group <> 'all' AND cases <> 0"""
    )
    assert {row[:3]: row[3] for row in ours} == weeks
    unfinished = "SELECT DISTINCT week_start FROM {} WHERE NOT is_complete"
    assert clean_load.sql(unfinished.format("gold.weekly")) == [(DAYS[0],)]
    assert clean_load.sql(unfinished.format(f"gold.weekly_as_of('{DAYS[0]}')")) == []


def test_demographics(clean_load):
    rows = [
        row for row in clean_load.rows(NEWEST) if (age(row), row["Geschlecht"]) == ("A80+", "W")
    ]
    cases, deaths = total(rows), total(rows, "NeuerTodesfall", "AnzahlTodesfall")
    assert deaths > 0
    assert clean_load.sql(
        """SELECT cases, deaths, case_fatality FROM gold.demographics
        WHERE (region_id, age_group, gender) = ('00', 'A80+', 'W')"""
    ) == [(cases, deaths, pytest.approx(deaths / cases, abs=1e-6))]


@pytest.mark.slow
def test_delays_leave_out_typos_and_a_county_that_stops_reporting_is_silent(tmp_path):
    project = Project(tmp_path / "data", tmp_path / "source")
    simulate(project.source, 2, cases_a_day=1500)
    stop = str(DAYS[0] - timedelta(6))
    for day in DAYS[:2]:
        rows = [r for r in project.rows(day) if county(r) != "02000" or r["Meldedatum"] < stop]
        munich = [row for row in rows if county(row) == "09162"]
        typo = next(row for row in munich if row["IstErkrankungsbeginn"] == "1")
        typo["Refdatum"] = "1956-03-01"
        project.publish(day, rows)
    project.cli("run", DAYS[0], DAYS[1])

    delays = cases_by(
        (row for row in munich if row["IstErkrankungsbeginn"] == "1" and row is not typo),
        lambda row: (reported(row) - date.fromisoformat(row["Refdatum"])).days,
    )
    lags = cases_by(munich, lambda row: (DAYS[1] - reported(row)).days) - cases_by(
        (row for row in project.rows(DAYS[0]) if county(row) == "09162"),
        lambda row: (DAYS[1] - reported(row)).days,
    )
    assert project.sql(
        """SELECT onset_to_report_median, onset_to_report_mean, report_to_publication_median
        FROM gold.reporting_delay WHERE county_id = '09162'"""
    ) == [
        (
            statistics.median_low(delays.elements()),
            pytest.approx(statistics.mean(delays.elements()), abs=0.005),
            statistics.median_low(lags.elements()),
        )
    ]
    assert project.sql("SELECT county_id FROM gold.reporting_delay WHERE is_silent") == [("02000",)]
    assert project.sql(
        "SELECT count(*) > 0 FROM gold.reporting_delay WHERE days_without_cases > 4"
    )[0][0]


@pytest.mark.slow
def test_week_53_and_the_population_in_force(tmp_path):
    project = Project(tmp_path / "data", tmp_path / "source")
    simulate(project.source, 2, cases_a_day=50, first=date(2021, 8, 25))
    project.cli("run", "2021-08-25", "2021-08-26")
    assert project.sql(
        "SELECT DISTINCT iso_year, iso_week FROM gold.weekly WHERE week_start = '2020-12-28'"
    ) == [(2020, 53)]
    population = "SELECT DISTINCT population FROM {} WHERE region_id = '00' AND age_group = 'all'"
    assert project.sql(population.format("gold.incidence_as_of('2021-08-25')")) == [(83_166_711,)]
    assert project.sql(population.format("gold.incidence")) == [(83_155_031,)]


def test_counties_add_up_to_germany_in_every_population():
    people = regions.population().query("age_group == 'all'")
    sums = people.groupby(["used_from", people.region_id.str.len() == 5, people.region_id == "00"])
    # For 2018, RKI took Berlin's boroughs from a later count than Berlin.
    assert sums.population.sum().groupby("used_from").nunique().tolist()[1:] == [1, 1, 1, 1]
    assert len(regions.county_ids()) == 411
