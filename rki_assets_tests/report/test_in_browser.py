"""The report in Chromium. Expected figures come from the demo's source files."""

from datetime import date, timedelta

import pytest

from rki_assets_tests.support import fetch, read_rows, total

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = "</script><script>document.title = 'ran'</script><img src=x><b id=bold>&amp; <!--"


@pytest.fixture
def files(demo_folder):
    return sorted((demo_folder.root / "source").glob("*.csv"))


@pytest.fixture
def incidence(demo_folder):
    """A region's incidence in a file, for the week before a day, as the page writes it."""

    def incidence(file, region_id, day):
        week = {str(day - timedelta(back)) for back in range(1, 8)}
        cases = total(
            row
            for row in read_rows(file)
            if row["Meldedatum"] in week and region_id in ("00", row["IdLandkreis"].zfill(5))
        )
        [(population,)] = fetch(
            demo_folder.published_database,
            f"""SELECT arg_max(population, used_from) FROM gold.population
            WHERE region_id = '{region_id}' AND age_group = 'all' AND used_from <= '{day}'""",
        )
        assert cases > 0
        return f"{cases / population * 100_000:.1f}"

    return incidence


def day_of(file):
    return date.fromisoformat(file.name[:10])


def tooltip_at(page, chart, across, down=0.5):
    """What a chart says at a point, given as fractions of its size."""
    box = page.locator(chart).bounding_box()
    page.locator(chart).scroll_into_view_if_needed()
    page.locator(chart).click(position={"x": box["width"] * across, "y": box["height"] * down})
    return page.locator("#tooltip")


def test_a_searched_county_shows_its_figure_and_curve(visit, demo_folder, files, incidence):
    page = visit(demo_folder.report)
    search = page.get_by_label("Find a county")
    offered = page.locator("#county-matches").get_by_role("option")
    for spelling in ("München", "munchen", "MUENCHEN", "munich"):
        search.fill(spelling)
        expect(offered).to_contain_text(["SK München", "LK München"])
    for county_id in ("09162", "9162"):
        search.fill(county_id)
        expect(offered).to_contain_text(["SK München"])
    search.fill("Atlantis")
    expect(page.get_by_text("No county matches.")).to_be_visible()

    search.fill("muenchen")
    search.press("ArrowDown")
    search.press("Enter")
    expect(page.locator("#county-name")).to_have_text("LK München")
    expected = incidence(files[-1], "09184", day_of(files[-1]))
    expect(page.locator("#county-incidence")).to_have_text(expected)

    search.fill("münchen")
    offered.first.click()
    expect(page.locator("#county-name")).to_have_text("SK München")
    expected = incidence(files[-1], "09162", day_of(files[-1]))
    expect(page.locator("#county-incidence")).to_have_text(expected)
    expect(page.locator("#county-chart")).to_have_attribute("aria-busy", "false")
    expect(tooltip_at(page, "#county-chart", 0.96)).to_contain_text(f"As known now: {expected}")


def test_a_publication_stands_at_the_last_day_of_its_week(visit, demo_folder, files, incidence):
    tooltip = tooltip_at(visit(demo_folder.report), "#incidence-chart", 0.85)
    expect(tooltip).to_contain_text("As published")
    title, known, published, nowcast = tooltip.locator("div").all_inner_texts()
    [file] = [file for file in files if f"on {day_of(file).day} {day_of(file):%b}" in published]
    day = day_of(file)
    week_end = day - timedelta(1)
    assert title == f"7 days to {week_end.day} {week_end:%b %Y}"
    assert published.endswith(f": {incidence(file, '00', day)}")
    assert known == f"As known now: {incidence(files[-1], '00', day)}"
    assert nowcast.startswith("Nowcast: ")


def test_every_chart_and_range_fits_a_phone(visit, page, demo_folder):
    page.set_viewport_size({"width": 390, "height": 844})
    visit(demo_folder.report)
    page.get_by_label("Region").select_option(label="Bayern")
    for button in page.get_by_role("button", name="All").all():
        button.click()
    expect(page.locator(".chart[aria-busy=false]")).to_have_count(5)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    expect(page.locator("#ages-legend")).to_contain_text("Unfinished week")
    expect(page.locator("#simulated")).to_be_in_viewport()


def test_text_from_data_stays_text(visit, page, report_after):
    text = MARKUP.replace("'", "''")
    page.set_viewport_size({"width": 390, "height": 844})
    visit(
        report_after(f"""
            UPDATE gold.publications SET warnings = '{text}' || repeat('x', 300);
            INSERT INTO gold.publications (publication_date, status, reason)
                VALUES ('2030-01-01', 'refused', '{text}');
            UPDATE gold.nowcast SET q025 = NULL, q50 = NULL, q975 = NULL, reason = '{text}';
            UPDATE gold.regions SET name = '{text}' WHERE level = 'county';
        """)
    )
    for place in ("#nowcast", "#no-estimate", "#county-name", ".notes li >> nth=0"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    expect(page.locator("#newer-refused")).to_contain_text("1 Jan 2030")
    expect(page.locator("#bold, img")).to_have_count(0)
    assert page.title() != "ran"
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_single_day_says_why_there_is_no_estimate(visit, report_after, demo_folder, files):
    first = day_of(files[0])
    [(reason,)] = fetch(
        demo_folder.published_database,
        f"SELECT DISTINCT reason FROM gold.nowcast WHERE publication_date = '{first}'",
    )
    by_publication = ("publications", "incidence_as_published", "nowcast", "revisions")
    page = visit(
        report_after(
            "".join(
                f"DELETE FROM gold.{table} WHERE publication_date > '{first}';"
                for table in by_publication
            )
            + f"""
            DELETE FROM gold.nowcast_scores;
            DELETE FROM gold.incidence;
            INSERT INTO gold.incidence BY NAME FROM gold.incidence_as_of('{first}');
            """
        )
    )
    expect(page.locator("#nowcast")).to_contain_text(f"No estimate {reason}")
    expect(page.locator("#no-estimate")).to_contain_text(reason)
    expect(page.locator("#revisions")).to_contain_text("Only one publication is loaded")
    expect(tooltip_at(page, "#incidence-chart", 0.96)).to_contain_text("As published on")


def test_a_silent_county_is_told_from_a_zero(visit, report_after):
    page = visit(
        report_after("""
            UPDATE gold.incidence_as_published SET cases_7d = 0, incidence_7d = 0
                WHERE region_id IN ('01001', '01002');
            UPDATE gold.reporting_delay SET is_silent = county_id = '01002',
                days_without_cases = 9, expected_cases = 25;
        """)
    )
    page.locator("#silent").get_by_role("link", name="SK Kiel").click()
    expect(page.locator("#county-silent")).to_contain_text("no case for 9 days, where about 25")
    page.get_by_label("Find a county").fill("SK Flensburg")
    page.keyboard.press("Enter")
    expect(page.locator("#county-incidence")).to_have_text("0.0")
    expect(page.locator("#county-silent")).to_be_hidden()
