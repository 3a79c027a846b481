"""The answer in words, and what it rests on: trends, levels, forecasts, signals and gaps."""

import re
from datetime import date

import feedparser
import pytest
from bs4 import BeautifulSoup

from rki_assets.reference.errata import errata
from rki_assets.report.catalogues import catalogues
from rki_assets_tests.report.reading import (
    AS_IF_REAL,
    cells,
    column,
    expect,
    in_one_browser,
    one,
    sideways_scroll,
    values_by_week,
    written,
    written_day,
)
from rki_assets_tests.support import fetch

pytestmark = [pytest.mark.slow, in_one_browser]
DAY = date(2021, 2, 4)
GRADED = """
    UPDATE gold.season SET value = 40, estimate = 50, trend = 'rising', reason = NULL,
            change = NULL, level = 'high', low_above = 5, moderate_above = 20.25, high_above = 25,
            very_high_above = 9000
        WHERE indicator = 'influenza_incidence' AND region_id = '00';
    UPDATE gold.indicator_forecasts SET q25 = [51, 51, 49, 10][horizon],
            q75 = [90, 90, 51, 49][horizon]
        WHERE indicator = 'influenza_incidence' AND region_id = '00';
    UPDATE gold.season SET trend = NULL, reason = 'too uncertain', change = 0.4, level = NULL
        WHERE indicator = 'influenza_incidence' AND region_id = '09';
    UPDATE gold.indicator_forecasts SET q25 = 0, q75 = 9999
        WHERE indicator = 'influenza_incidence' AND region_id = '09';
    UPDATE gold.season_outlook SET chance_peak_passed = 0.5 WHERE reason IS NULL;
    DELETE FROM gold.signals;
    INSERT INTO gold.signals BY NAME
        SELECT * FROM (VALUES
            ('2020-12-31', 'influenza', 'influenza_incidence', '00', 'wave_started', 12.3, 5),
            ('2020-12-31', 'influenza', 'influenza_incidence', '05', 'wave_started', 9, 4),
            ('2020-12-31', 'influenza', 'influenza_incidence', '09', 'wave_started', 7.5, 6),
            ('2021-01-28', 'influenza', 'influenza_incidence', '09', 'wave_ended', 2, 6),
            ('2021-01-14', 'sari', 'sari_incidence', '00', 'large_revision', 30, 20),
            ('2021-01-21', 'are', NULL, NULL, 'source_late', 14, 9),
            ('2021-02-04', 'rsv', 'rsv_incidence', '05', 'reports_resumed', 3, NULL)
        ) AS t(publication_date, series, indicator, region_id, kind, value, compared_with),
        (SELECT DATE '2020-12-27' AS date);
"""


def lacking(indicator, regions):
    """The tables as they are while reports are missing."""
    there = f"indicator = '{indicator}' AND region_id IN {regions}"
    return f"""
        INSERT INTO gold.missing_reports BY NAME
            SELECT indicator, region_id, publication_date, DATE '2021-01-10' AS first_date,
                date AS last_date, true AS is_ongoing, 0.5 AS observed, 12 AS expected,
                if(region_id = '00', 'parts', 'silent') AS cause
            FROM gold.season WHERE {there};
        UPDATE gold.season SET value = 0, estimate = NULL, trend = NULL, change = NULL,
            level = NULL, basis = NULL, reason = 'reports missing' WHERE {there};
        DELETE FROM gold.indicator_nowcasts WHERE {there};
        DELETE FROM gold.indicator_forecasts WHERE {there};
    """


LACKING = f"""
    {lacking("influenza_incidence", ("00", "16"))}
    {lacking("are_incidence", ("16",))}
    DELETE FROM gold.season WHERE indicator = 'are_incidence' AND region_id = '16';
    DELETE FROM silver.indicator_history WHERE indicator = 'are_incidence' AND region_id = '16';
"""


def without_javascript(report, language):
    found = BeautifulSoup(report.read_text(encoding="utf-8"), "html.parser")
    return [line.text for line in found.select(f"noscript [lang={language}] p")]


def test_the_lead_and_its_details_word_the_level_the_trend_the_wave_and_the_forecast(
    visit, report_after
):
    report = report_after(GRADED)
    page = visit(report)
    words = "are at a high level and rising. By mid-February they will probably be higher than now."
    expect(page.locator("#lead")).to_contain_text(f"going around in Germany. Flu cases {words}")
    influenza = page.locator("#answer li").first
    expect(influenza).to_be_hidden()
    page.locator("#answer summary").press("Enter")
    expect(influenza).to_be_visible()
    expect(influenza).to_have_text(
        f"Flu cases in Germany {words} The wave was first seen on 31 Dec 2020."
    )
    for language in ("de", "en"):
        page.locator(f"#language-{language}").click()
        assert page.locator("#lead").inner_text() == without_javascript(report, language)[0]
    page.locator("#region").select_option("09")
    expect(influenza).to_contain_text(re.compile(r"high\. What comes next is uncertain\.$"))
    expect(page.locator("#answer li").last).to_contain_text("infections nationwide are")


def test_trends_percentages_and_levels_are_shown_only_as_given(visit, saved, report_after):
    page = visit(report_after(GRADED))
    tile = page.locator("#tile-influenza_incidence")
    expect(tile.locator(".trend")).to_have_text("\N{NORTH EAST ARROW} Rising")
    expect(tile.locator(".level")).to_have_text("Level High")
    chart = page.locator("#season-chart")
    expect(chart.locator(".legend")).to_contain_text("Moderate above 20.3")
    [row, *_] = saved(page, "#season-chart")
    assert [row[f"{name} above"] for name in ("Low", "Moderate", "High")] == ["5", "20.25", "25"]

    # The bands stand at their thresholds on the chart's own scale.
    grid = chart.locator(".plot line.grid").last.get_attribute("y1")
    top = chart.locator(".plot line.grid + text").last.text_content().replace(",", "")
    zero = float(chart.locator(".plot line.axis").first.get_attribute("y1"))
    bottoms = chart.locator(".zone").evaluate_all(
        "all => all.map(({ y, height }) => y.baseVal.value + height.baseVal.value)"
    )
    values = [(zero - y) / (zero - float(grid)) * float(top) for y in bottoms]
    assert values == pytest.approx([5, 20.25, 25], abs=0.2)

    page.locator("#region").select_option("09")
    expect(tile.locator(".trend")).to_have_text("No trend: the change is too uncertain")
    expect(tile).to_contain_text("twelve-month high")
    expect(chart.locator(".zone")).to_have_count(0)
    expect(page.locator("#season-states [aria-current]")).to_contain_text("Too uncertain")


def test_the_forecast_follows_the_newest_week_and_tells_its_track_record(visit, demo_folder):
    database = demo_folder.published_database
    own = "(indicator, region_id, age_group) = ('are_incidence', '05', 'all')"
    page = visit(demo_folder.report, "region=05&indicator=are_incidence")
    day, low, median, high = one(
        database,
        f"""SELECT date, q025, q50, q975 FROM gold.indicator_forecasts
        WHERE {own} AND publication_date = '{DAY}' AND horizon = 1""",
    )
    expect(page.locator("#forecast")).to_contain_text(
        f"{written_day(day)}: about {written(median)} ({written(low)} to {written(high)})"
    )
    page.locator("#forecast .plot").press("ArrowRight")
    readout = page.locator("#forecast .readout")
    expect(readout).to_contain_text(f"{written_day(day)}Forecast {written(median)}")
    expect(readout).not_to_contain_text("Reported")

    past = fetch(
        database, f"SELECT q025, q50, q975, outcome FROM gold.indicator_forecast_scores WHERE {own}"
    )
    held = sum(low <= outcome <= high for low, _, high, outcome in past)
    error = sum(abs(row[1] - row[3]) for row in past) / sum(row[3] for row in past)
    expect(page.locator("#forecast-record")).to_contain_text(
        f"in {held} of {len(past)}. They were off by {written(100 * error)}%"
    )


def test_signals_are_grouped_and_follow_the_region(visit, report_after):
    page = visit(report_after(GRADED))
    entries = page.locator("#signals li")
    expect(entries).to_have_count(5)
    expect(entries.nth(3)).to_contain_text("started in Germany, Nordrhein-Westfalen and Bayern.")
    expect(entries.first).to_contain_text("Reports came again for Nordrhein-Westfalen.")
    page.locator("#region").select_option("09")
    expect(entries).to_contain_text(
        [
            "28 Jan 2021Influenza incidence: The wave ended in Bayern.",
            "they average 30.0 hospital admissions per 100,000 people in a week instead of 20.0.",
            "was 7.5 cases per 100,000 people in a week, against a threshold of 6.0.",
            "21 Jan 2021Visits to the doctor: No new figures had come for 14 days",
        ]
    )
    expect(entries).to_have_count(4)


def test_the_feeds_and_the_small_files_can_be_found_from_the_page(visit, demo_folder):
    page = visit(demo_folder.report, "region=09")
    for language in ("de", "en"):
        page.locator(f"#language-{language}").click()
        links = ("#signals a", "#feed", f"link[rel=alternate][hreflang={language}]")
        [name] = {page.locator(link).get_attribute("href") for link in links}
        feed = feedparser.parse(demo_folder.published / name)
        assert (feed.bozo, feed.feed.language) == (False, language)
        assert feed.feed.subtitle.startswith(without_javascript(demo_folder.report, language)[0])
        texts = [text for one in feed.entries for text in (one.title, one.summary)]
        assert texts and [text for text in texts if re.search(r"_|\b(are|sari|icu):", text)] == []
    file = demo_folder.published / page.locator("#small-file").get_attribute("href")
    assert file.parts[-2:] == ("influenza_incidence", "09.csv") and file.is_file()


def test_missing_reports_are_explained_and_nothing_is_made_of_them(visit, saved, report_after):
    report = report_after(LACKING)
    page = visit(report, "region=16&indicator=influenza_incidence")
    expect(page.locator("#overview .notice").first).to_have_text(
        "Influenza incidence: Reports are missing for Thüringen, starting with 10 Jan 2021. The"
        " figures have dropped to next to nothing, while other regions go on. They average 0.50,"
        " where at least 12.00 would be expected."
    )
    expect(page.locator("#tile-sari_influenza_incidence")).to_contain_text(
        "Shown instead of “Influenza incidence”"
    )
    expect(page.locator("#tile-are_incidence")).to_have_text(
        "Visits to the doctor for respiratory infectionsReports missing"
    )
    expect(page.locator("#answer")).to_contain_text("in Thüringen are unknown, as reports are")
    expect(page.locator("main")).not_to_contain_text("None reported")
    expect(page.locator("#forecast, #season-status, #season-chart .zone")).to_have_count(0)
    expect(page.locator("#season-chart .legend li")).to_have_text(["2020/21", "Reports missing"])
    expect(page.locator("#season-chart .plot .stretch rect")).to_have_count(1)
    marked = [row["Week to"] for row in saved(page, "#season-chart") if row["Remark"]]
    assert marked == ["2021-01-10", "2021-01-17", "2021-01-24", "2021-01-31"]
    states = {name: rest for name, *rest in cells(page, "#season-states")}
    assert set(states["Thüringen"]) - {""} == {"\N{EN DASH}", "Reports missing"}
    assert "Reports missing" not in states["Bayern"]
    grey = page.locator("#season-map [data-region='16']").get_attribute("fill")
    expect(page.locator(f"#season-map .region[fill='{grey}']")).to_have_count(1)

    page.locator("#season .notice button").press("Enter")
    expect(page.locator("#indicator")).to_have_value("sari_influenza_incidence")
    page.locator("#indicator").select_option("are_incidence")
    expect(page.locator("#season .notice")).to_contain_text("Reports are missing for Thüringen")
    page.locator("#region").select_option("09")
    expect(page.locator("#tile-influenza_incidence")).to_be_visible()
    expect(page.locator("#overview .notice")).to_have_count(0)
    assert "Klinikaufnahmen mit Grippe" in without_javascript(report, "de")[1]


def test_axe_finds_no_violation_in_levels_signals_and_gaps(visit, report_after):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    for changes, choices in {
        GRADED: "",
        LACKING: "region=16&indicator=influenza_incidence",
    }.items():
        page = visit(report_after(changes), choices, locale="de", size=(320, 568))
        results = axe.run(page, context={"include": ["#overview", "#season", "#signals"]}).response
        assert [(found["id"], found["nodes"][0]["target"]) for found in results["violations"]] == []
        assert sideways_scroll(page) == 0


def test_an_erratum_is_shown_for_real_versions_of_its_days(visit, saved, report_after):
    text = errata()[0].text
    listed = f"""
        CREATE OR REPLACE VIEW gold.errata AS FROM (VALUES
            ('influenza', DATE '2021-01-01', DATE '{DAY}', '{text}', 'Its readme'),
            ('rsv', DATE '2021-01-01', DATE '{DAY}' - 1, 'Since corrected.', 'Its readme')
        ) AS t(series, first_day, last_day, text, credit);
    """
    expect(visit(report_after(listed), today=DAY).locator("#overview .notice")).to_have_count(0)
    report = report_after(listed + AS_IF_REAL)
    page = visit(report, locale="de", today=DAY)
    german = f"Berichtigung: {catalogues()['de'][text]} (Its readme)"
    expect(page.locator("#overview .notice")).to_have_text([f"Grippe: {german}"])
    assert german in saved(page, "#season-chart", ";")[0]["Inhalt"]
    assert german in without_javascript(report, "de")


def test_wastewater_is_a_smoothed_curve_with_its_thin_weeks_marked(
    visit, saved, report_after, demo_folder
):
    name = "wastewater_sars_cov_2"
    report = report_after(f"""
        UPDATE silver.indicator_history SET value = (date = '2021-01-20')::INTEGER
            WHERE indicator = '{name}_few_plants';
    """)
    page = visit(report, f"indicator={name}")
    smoothed = values_by_week(demo_folder.published_database, f"{name}_smoothed", "00")
    words = page.locator("#season-words")
    expect(words).to_contain_text(f"smoothed curve stands at {written(smoothed[max(smoothed)])}")
    expect(words).not_to_contain_text(re.compile("late reports|end up"))
    weeks = saved(page, "#season-chart")
    assert [(row["Day"], row["Remark"]) for row in weeks if row["Remark"]] == [
        ("2021-01-20", "Few sites reported")
    ]
    expect(page.locator("#season-chart .plot .dots circle")).to_have_count(
        len(column(weeks, "Single weeks"))
    )
    expect(page.locator("#season-chart .plot :is(.line, .band) path")).to_have_count(2)


def test_deaths_stand_against_the_expected_at_each_states_own_newest_week(
    visit, report_after, demo_folder
):
    database = demo_folder.published_database
    deaths, expected, scores = (
        values_by_week(database, f"mortality_{name}", "11")
        for name in ("deaths", "expected", "zscore")
    )
    last = sorted(deaths)[-9]
    report = report_after(f"""
        DELETE FROM silver.indicator_history
            WHERE indicator LIKE 'mortality%' AND region_id = '11' AND date > '{last}';
        UPDATE gold.season SET date = '{last}'
            WHERE indicator LIKE 'mortality%' AND region_id = '11';
        UPDATE gold.season SET value = -30
            WHERE indicator = 'mortality_zscore' AND region_id = '04';
    """)
    page = visit(report, "indicator=mortality_zscore")
    states = {name: rest for name, *rest in cells(page, "#deaths")}
    day, dead, usual, excess, score, remark = (
        text.replace("\N{MINUS SIGN}", "-") for text in states["Berlin"]
    )
    assert (day, dead, usual) == (written_day(last), written(deaths[last]), written(expected[last]))
    assert int(excess) == pytest.approx(deaths[last] - expected[last], abs=0.5)
    assert (score, remark) == (written(scores[last], 2), "")
    assert (states["Bayern"][0], states["Bayern"][-1]) == (written_day(max(deaths)), "Extrapolated")

    expect(page.locator("#deaths .heading")).to_contain_text(
        f"Berlin: Week {last.isocalendar().week}, to "
    )
    expect(page.locator("#season-states")).to_contain_text(f"Only up to {written_day(last)}")
    lowest = page.locator("#season-map .legend i").first.evaluate("node => node.style.color")
    expect(page.locator("#season-map [data-region='04']")).to_have_css("fill", lowest)
    page.locator("#sort_care-icu_beds_free").focus()
    for key in ("Enter", "Tab", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#care [aria-current] th")).to_have_text(cells(page, "#care")[1][0])


def test_an_issued_forecast_is_shown_as_issued_and_the_rest_as_a_backtest(visit, report_after):
    report = report_after(f"""{AS_IF_REAL}
        UPDATE meta.source_states SET state = 'ended', is_past = true;
        INSERT INTO gold.issued_forecasts BY NAME
            SELECT * REPLACE (0 AS q025, 7 AS q50, 99999 AS q975), 'are' AS series,
                publication_date AS issued_at, 'earlier' AS model_version, true AS is_live
            FROM gold.indicator_forecasts WHERE indicator = 'are_incidence'
                AND publication_date IN ('{DAY}', DATE '{DAY}' - 70);
    """)
    page = visit(report, "indicator=are_incidence")
    expect(page.locator("#forecast")).to_contain_text(re.compile("about 7 .*forecast at the time"))
    expect(page.locator("#forecast-live")).to_contain_text("range held in 4 of 4.")
    expect(page.locator("#forecast-record")).to_contain_text("Backtest of the forecasts")
    page.locator("#indicator").select_option("influenza_incidence")
    expect(page.locator("#forecast")).to_contain_text("This is a backtest")
    expect(page.locator("#forecast-live")).to_have_count(0)
    expect(page.locator("#answer li").first).to_contain_text("A backtest pointed to")
    german = visit(report, "indicator=influenza_incidence", locale="de-DE")
    expect(german.locator("#forecast")).to_contain_text("Das ist ein Backtest")


PEAKS = """
    UPDATE gold.season_outlook SET reason = NULL, chance_above_last_season = 0.7,
            chance_peak_passed = MAP {'00': 0.99, '09': 0.1, '05': 0.5}[region_id],
            last_season_peak = 40.2, peak_q10 = 30, peak_q50 = 55.5, peak_q90 = 90,
            peak_date_q10 = '2021-01-31', peak_date_q50 = '2021-02-14', peak_date_q90 = '2021-03-07'
        WHERE indicator = 'influenza_incidence' AND region_id IN ('00', '05', '09');
    UPDATE gold.season_outlook SET chance_peak_passed = NULL, reason = 'Reports are missing.'
        WHERE indicator = 'influenza_incidence' AND region_id = '16';
    UPDATE gold.season SET level = 'high', trend = 'steady'
        WHERE indicator = 'influenza_incidence';
"""


def test_the_outlook_words_its_chance_and_says_why_there_is_none(visit, saved, report_after):
    page = visit(report_after(PEAKS), size=(320, 568))
    outlook, lead = page.locator("#outlook"), page.locator("#lead")
    expect(outlook).to_contain_text(
        "probably passed. The chance that it lies behind us is over 95%."
    )
    expect(outlook.locator("li")).to_have_text(
        [
            "When: around the week to 14 Feb 2021 (31 Jan 2021 to 7 Mar 2021)",
            "How high: about 55.5 (30.0 to 90.0)",
            "Chance of a higher peak than last season\N{RIGHT SINGLE QUOTATION MARK}s 40.2: 70%",
        ]
    )
    [row] = saved(page, "#outlook")
    assert (row["Chance that the peak has passed (%)"], row["Peak, to"]) == ("99", "90")
    expect(page.locator("#answer li").first).to_contain_text("The peak has probably passed.")
    page.locator("#region").select_option("09")
    expect(outlook).to_contain_text(
        "probably still to come. The chance that it lies behind us is 10%"
    )
    expect(page.locator("#answer li").first).to_contain_text("The peak is probably still to come.")
    page.locator("#region").select_option("05")
    expect(outlook).to_contain_text("It is open whether")
    expect(lead).not_to_contain_text("peak")
    page.locator("#language-de").click()
    assert sideways_scroll(page) == 0
    page.locator("#region").select_option("16")
    expect(outlook).to_have_count(0)
    expect(page.locator("#season")).to_contain_text("keinen Ausblick. Es fehlen Meldungen.")


def test_an_issued_outlook_is_shown_as_issued_with_how_such_chances_held(visit, report_after):
    report = report_after(f"""{AS_IF_REAL}; {PEAKS}
        UPDATE meta.source_states SET state = 'ended', is_past = true;
        DELETE FROM gold.issued_outlooks;
        INSERT INTO gold.issued_outlooks BY NAME
            SELECT * EXCLUDE (later, chance) REPLACE (chance AS chance_peak_passed),
                'influenza' AS series, publication_date + later AS issued_at,
                'earlier' AS model_version, later <= 7 AS is_live
            FROM gold.season_outlook, (VALUES (0, 0.2), (1, 0.6), (9, 0.8)) AS t(later, chance)
            WHERE indicator = 'influenza_incidence' AND region_id = '00';
        CREATE OR REPLACE VIEW gold.chance_record AS
            SELECT 'influenza_incidence' AS indicator, * FROM (VALUES
                ('peak passed', true, 0.5::DOUBLE, 0.7::DOUBLE, 1, 0.4::DOUBLE),
                ('peak passed', false, 0.5, 0.7, 3, 0.65),
                ('peak passed', false, 0.1, 0.3, 2, 0.25),
                ('peak passed', false, 0, 0.1, 2, 0.01),
                ('above last season', false, 0.5, 0.7, 3, 0.11)
            ) AS t(question, is_live, stated_from, stated_to, seasons, came_true);
    """)
    page = visit(report, "indicator=influenza_incidence")
    outlook, record = page.locator("#outlook"), page.locator("#outlook-record")
    expect(outlook).to_contain_text("we put the chance that the peak had passed at 60%.")
    expect(record).to_have_text(
        "Where we published a chance of 50% to 70%, the peak had passed 40% of the time (one "
        "winter, all regions and ages). Where a backtest gave a chance of 50% to 70%, the peak "
        "had passed 65% of the time (3 winters, all regions and ages)."
    )
    page.locator("#region").select_option("09")
    expect(outlook).to_contain_text(re.compile("In a backtest for .* had passed was 10%"))
    expect(record).to_have_text(re.compile(r"^Where a backtest .* 25% of the time \(2 [^.]*\.$"))
    page.locator("#language-de").click()
    expect(record).to_contain_text("Wo ein Backtest")
