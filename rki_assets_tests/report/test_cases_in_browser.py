"""The case file's figures on the page, against the demo's source files and its database."""

import re
import shutil
from collections import Counter
from datetime import date, timedelta

import pytest

from rki_assets_tests.report.reading import (
    DIRECTIONS,
    both_languages,
    cells,
    expect,
    in_one_browser,
    one,
    search,
    written,
    written_change,
    written_day,
)
from rki_assets_tests.series.versions import DAYS as THURSDAYS
from rki_assets_tests.series.versions import Store, notified
from rki_assets_tests.support import DAYS, Project, fetch, read_rows, total, write_rows

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def files(demo_folder):
    found = sorted((demo_folder.root / "source").glob("*.csv"))
    return {date.fromisoformat(file.name[:10]): file for file in found}


def week_by_county(file, day):
    week = {str(day - timedelta(back)) for back in range(1, 8)}
    cases = Counter()
    for row in read_rows(file):
        if row["Meldedatum"] in week:
            cases[row["IdLandkreis"].zfill(5)] += total([row])
    return cases


@both_languages
def test_the_headline_gives_its_unit_and_says_whether_it_is_rising(
    visit, demo_folder, files, language
):
    day = max(files)
    now, before = (week_by_county(files[one], one).total() for one in (day, day - timedelta(7)))
    incidence, low, estimate, high = one(
        demo_folder.published_database,
        f"""SELECT incidence_7d, q025 * 1e5 / population, q50 * 1e5 / population,
            q975 * 1e5 / population
        FROM gold.incidence_as_published JOIN gold.nowcast USING (publication_date, region_id)
        WHERE publication_date = '{day}' AND region_id = '00'""",
    )
    page = visit(demo_folder.report, locale=language)
    tile = page.locator("#published")
    expect(tile.locator(".value")).to_have_text(written(incidence, 1, language))
    unit = {"en": "per 100,000 people in 7 days", "de": "je 100.000 Einwohner in 7 Tagen"}
    expect(tile).to_contain_text(unit[language])
    expect(tile).to_contain_text(
        f"{written_day(day - timedelta(1), language)}: {written(now, 0, language)}"
    )
    query = f"SELECT trend FROM meta.case_trends('{day}') WHERE region_id = '00'"
    [trend] = one(demo_folder.published_database, query)
    words = {"en": DIRECTIONS, "de": {"rising": "Steigt", "falling": "Sinkt", "steady": "Stabil"}}
    word = words[language][trend]
    expect(tile).to_contain_text(f"{word} {written_change(now / before - 1, language)}")
    for value in (low, estimate, high):
        expect(page.locator("#nowcast")).to_contain_text(written(value, 1, language))
    rows = read_rows(files[day])
    expect(page.locator("#cases-total .value")).to_have_text(written(total(rows), 0, language))
    deaths = total(rows, "NeuerTodesfall", "AnzahlTodesfall")
    expect(page.locator("#deaths-total .value")).to_have_text(written(deaths, 0, language))


@both_languages
def test_the_table_has_every_county_with_its_change(visit, saved, demo_folder, files, language):
    day = max(files)
    now, before = (week_by_county(files[one], one) for one in (day, day - timedelta(7)))
    counties = fetch(
        demo_folder.published_database,
        "SELECT region_id, name, incidence_7d, change FROM gold.county_ranking ORDER BY rank, 1",
    )
    assert len(counties) == 411
    page = visit(demo_folder.report, locale=language)
    assert [row[:4] for row in cells(page, "#ranking")] == [
        [
            name,
            written(now[id_], 0, language),
            written(incidence, 1, language),
            written_change(None if change is None else now[id_] / before[id_] - 1, language),
        ]
        for id_, name, incidence, change in counties
    ]
    expect(page.locator("#county .note").first).to_contain_text(re.compile("(rank|Rang) 1 "))
    expect(page.locator("#map .region")).to_have_count(411)

    page.locator("#sort-cases_7d").click()
    in_file = saved(page, "#ranking", {"en": ",", "de": ";"}[language])
    assert [list(row.values())[1] for row in in_file] == [row[0] for row in cells(page, "#ranking")]
    by_id = {id_: (cases, incidence) for id_, _, cases, incidence, *_ in map(dict.values, in_file)}
    assert [int(cases) for cases, _ in by_id.values()] == sorted(
        (now[id_] for id_, *_ in counties), reverse=True
    )
    for id_, _, incidence, _ in counties:
        assert by_id[id_][1] == f"{incidence:g}".replace(".", {"en": ".", "de": ","}[language])
    assert list(in_file[0].values())[-1] == str(day)


def test_a_publication_stands_at_the_last_day_of_its_week(visit, demo_folder, files):
    day = max(files) - timedelta(3)
    published, known = one(
        demo_folder.published_database,
        f"""SELECT a.incidence_7d, i.incidence_7d
        FROM gold.incidence_as_published a JOIN gold.incidence i USING (region_id)
        WHERE region_id = '09' AND age_group = 'all'
            AND publication_date = '{day}' AND reporting_date = DATE '{day}' - 1""",
    )
    assert published != known
    page = visit(demo_folder.report, "region=09")
    page.locator("#curve .plot").focus()
    for _ in range(3):
        page.keyboard.press("ArrowLeft")
    heading = f"7 days to {written_day(day - timedelta(1))}"
    expect(page.locator("#curve .readout")).to_contain_text(
        f"{heading}As known now {written(known, 1)}As published {written(published, 1)}Estimate"
    )


def test_the_heat_map_has_each_age_and_week_of_the_chosen_state(visit, demo_folder):
    weeks = fetch(
        demo_folder.published_database,
        """SELECT week_start + 6, list(incidence ORDER BY age_group), bool_and(is_complete)
        FROM gold.weekly WHERE region_id = '05' AND age_group LIKE 'A%'
        GROUP BY 1 ORDER BY 1 DESC""",
    )
    page = visit(demo_folder.report, "region=05&heat=all")
    page.locator("#heat").get_by_role("button", name="Table").press("Enter")
    assert cells(page, "#heat") == [
        [written_day(day), *(written(age, 1) for age in ages), "" if is_whole else "Week not over"]
        for day, ages, is_whole in weeks
    ]


def test_places_are_found_as_people_type_them(visit, demo_folder):
    page = visit(demo_folder.report)
    for typed, name in {
        "Freiburg im Breisgau": "SK Freiburg i.Breisgau",
        "Halle (Saale)": "SK Halle",
        "Eisenach": "LK Wartburgkreis",
        "Pankow": "SK Berlin Pankow",
        "MUENCHEN": "SK München",
        "Landkreis München": "LK München",
        "munich": "SK München",
        "1001": "SK Flensburg",
        "Frankfurt": "SK Frankfurt am Main",
        "Berlin": "Berlin",
    }.items():
        search(page, typed)
        expect(page.locator("#county-name")).to_have_text(name)
    [berlin] = one(
        demo_folder.published_database,
        """SELECT arg_max(incidence_7d, publication_date) FROM gold.incidence_as_published
        WHERE region_id = '11'""",
    )
    expect(page.locator("#county .value")).to_have_text(written(berlin, 1))
    search(page, "Atlantis")
    expect(page.get_by_text("No place matches.")).to_be_visible()


def test_a_silent_county_may_be_behind_and_is_told_from_a_zero(visit, report_after):
    page = visit(
        report_after("""
            UPDATE gold.incidence_as_published SET cases_7d = 0, incidence_7d = 0
                WHERE region_id IN ('01001', '01002');
            UPDATE gold.reporting_delay SET is_silent = county_id = '01002',
                days_without_cases = 9, expected_cases = 25;
        """)
    )
    expect(page.locator("#silent")).to_contain_text("may be behind")
    page.locator("#silent").get_by_role("button", name="SK Kiel").click()
    expect(page.locator("#county .notice")).to_have_text(
        "It has had no case for 9 days, where about 25 were expected."
        " It may be behind with its reports."
    )
    search(page, "SK Flensburg")
    expect(page.locator("#county .value")).to_have_text("0.0")
    expect(page.locator("#county .notice")).to_have_count(0)
    shades = [page.locator(f"#map [data-region='{id_}']") for id_ in ("01001", "01002")]
    assert shades[0].get_attribute("fill") != shades[1].get_attribute("fill")


@in_one_browser
def test_eisenach_is_a_county_while_it_is_published_apart(visit, saved, report_after, demo_folder):
    report = report_after("""
        INSERT INTO gold.incidence_as_published BY NAME
            SELECT * REPLACE ('16056' AS region_id, 15 AS cases_7d, 35.5 AS incidence_7d)
            FROM gold.incidence_as_published
            WHERE region_id = '16063' AND publication_date > '2021-02-02';
        CREATE OR REPLACE TABLE gold.county_ranking AS FROM gold.county_ranking_as_of('2021-02-04');
    """)
    page = visit(report, "region=16&county=16056")
    expect(page.locator("#county-name")).to_have_text("SK Eisenach")
    expect(page.locator("#county .value")).to_have_text("35.5")
    expect(page.locator("#map")).to_contain_text("SK Eisenach, at 35.5, has no outline")
    query = "SELECT count(*), sum(cases_7d) FROM gold.county_ranking WHERE region_id LIKE '16%'"
    others, their_cases = one(demo_folder.published_database, query)
    cases = [int(row["Cases"]) for row in saved(page, "#ranking")]
    assert (len(cases), sum(cases)) == (others + 1, their_cases + 15)
    curve = {row["7 days to"]: row["As published"] for row in saved(page, "#county_curve")}
    assert curve == {"2021-02-02": "35.5", "2021-02-03": "35.5"}
    search(page, "Wartburg")
    expect(page.locator("#county")).to_contain_text("SK Eisenach was still published apart")
    page.locator("#search").fill("Eisenach")
    expect(page.locator("#matches li")).to_have_text([re.compile("^SK Eisenach")])

    merged = visit(demo_folder.report, "county=16056")
    expect(merged.locator("#county-name")).to_have_text("LK Wartburgkreis")


@pytest.fixture(scope="module")
def troubled(built_once, files):
    """The reports after one day, and after a second ten days on and a third that is cut."""

    def load(root):
        first, second, third = (min(files) + timedelta(later) for later in (0, 10, 11))
        project = Project(root / "data", root / "source")
        project.source.mkdir(parents=True)
        for day in (first, second):
            shutil.copy(files[day], project.source)
        rows = read_rows(files[third])
        write_rows(project.source / files[third].name, rows[: len(rows) // 2])
        project.cli("run", first)
        shutil.copy(project.folder.report, root / "single.html")
        project.cli("run", second)
        project.error("run", third)
        shutil.copy(project.folder.report, root / "refused.html")

    return built_once("troubled_reports", load)


def test_a_single_case_file_makes_a_whole_page(visit, troubled):
    page = visit(troubled / "single.html")
    expect(page.locator("#overview")).to_contain_text("Only the COVID-19 case file is loaded")
    expect(page.locator("#published")).to_contain_text("A trend needs the publication of a week")
    expect(page.locator("#published")).to_be_in_viewport()
    expect(page.locator("#season-chart .legend")).to_contain_text("Reports still arriving")
    expect(page.locator("#nowcast .value")).to_have_text("No estimate")
    expect(page.locator("main")).not_to_contain_text(
        re.compile("The estimate says|has the estimate")
    )
    expect(page.locator("#revisions")).to_contain_text("Only one publication is loaded")
    expect(page.locator("#curve .legend li")).to_have_text(["As known now", "As published"])
    expect(page.locator("body")).not_to_contain_text("NaN")


def test_a_refused_day_and_a_gap_are_named(visit, troubled, files):
    days = [written_day(min(files) + timedelta(later)) for later in (1, 9, 11)]
    page = visit(troubled / "refused.html")
    expect(page.locator("#overview .notice")).to_contain_text(f"of {days[2]} was refused.")
    expect(page.locator("#log li").first).to_contain_text(f"{days[2]}Refused")
    last_loaded = written_day(min(files) + timedelta(10))
    assert page.title().endswith(last_loaded)
    expect(page.locator(".subject")).to_contain_text(last_loaded)
    gap = page.locator("#log li", has_text="Gap")
    expect(gap).to_contain_text(f"{days[0]} \N{EN DASH} {days[1]}")
    expect(gap).to_contain_text("these 9 days")
    assert [row[2:] for row in cells(page, "#sources")] == [["Failing", "2", "1", "0", "9"]]


def test_refusals_warnings_and_reasons_for_no_estimate_are_in_german(visit, project):
    first, second = DAYS[:2]
    rows = project.rows(first)
    project.publish(first, [*rows, rows[0] | {"IdLandkreis": "9999"}])
    project.publish(second, project.rows(second)[:50])
    store = Store(project.source.parent / "series", simulated=True)
    store.serve("rsv", THURSDAYS[0], notified(0))
    store.serve("rsv", THURSDAYS[1], "<html>")
    project.error("series", "--source", store.source)
    project.error("run", first, second)
    german, english = (visit(project.folder.report, f"lang={lang}") for lang in ("de", "en"))
    for place, in_german, in_english in [
        ("#log", "von 411 Kreisen fehlen", "of 411 counties are missing"),
        ("#log", "sondern eine HTML-Seite", "is an HTML page"),
        ("#incidence", "Unbekannte Kreisschlüssel (09999)", "Unknown county ids (09999)"),
        ("#nowcast", "Eine Schätzung braucht 21 Tage", "An estimate needs 21 days"),
    ]:
        assert in_german in german.inner_text(place)
        assert in_english in english.inner_text(place)
    german.select_option("#indicator", "rsv_cases")
    assert "Zu wenig Vorgeschichte" in german.inner_text("#season-words")
    assert german.locator(".reason [lang=en]").count() == 0
