"""The page as the public reads it: no words, colour or line may suggest what the figures do not."""

import re
from datetime import date
from xml.etree import ElementTree

import pytest

from rki_assets.reasons import Reason, to_json
from rki_assets_tests.report.reading import (
    AS_IF_REAL,
    cells,
    column,
    expect,
    one,
    values_by_week,
    written,
)
from rki_assets_tests.support import fetch, needs_shared

pytestmark = pytest.mark.slow
DAY = date(2021, 2, 4)
PHONE = (390, 720)
SVG = "{http://www.w3.org/2000/svg}"


def season(indicator, region_id, **values):
    cells = ", ".join(f"{name} = {'NULL' if v is None else repr(v)}" for name, v in values.items())
    return f"""UPDATE gold.season SET {cells}
        WHERE indicator = '{indicator}' AND region_id = '{region_id}';"""


CURVE = Reason.CURVE(indicator="rsv_cases", region="09", age="all")
LEAP = Reason.RISES(value=Reason.CURVE_ON_A_DATE(curve=CURVE, date="2021-01-03"), before=1, now=500)
RISING = {"trend": "rising", "reason": None, "change": 0.25, "basis": "nowcast"}
LEVELS = {"low_above": 6, "moderate_above": 26.2, "high_above": 50, "very_high_above": 70}
NO_LEVELS = dict.fromkeys(["level", *LEVELS])
# One page for all these tests, as each takes a second to make.
MISLEADING = f"""{AS_IF_REAL}
    {season("rsv_incidence", "02", value=0.21, estimate=0.21, peak=7.56, **RISING, **NO_LEVELS)}
    {season("rsv_cases", "02", value=4, estimate=4, peak=143, **RISING, **NO_LEVELS)}
    {season("rsv_incidence", "04", value=0, estimate=0, peak=4.53, **NO_LEVELS)}
    {season("rsv_incidence", "09", value=3, estimate=3, peak=12, **RISING, **NO_LEVELS)}
    {season("influenza_incidence", "09", value=26, estimate=26.4, level="moderate", **LEVELS)}
    {season("are_incidence", "09", value=1478, estimate=1477, level="baseline", low_above=1635)}
    {season("sari_incidence", "00", value=7, estimate=None, week_before=5.6, **RISING)}
    {season("sari_incidence", "00", basis="same age")}
    {season("rsv_incidence", "05", value=6, estimate=6, peak=12, **RISING, **NO_LEVELS)}
    {season("rsv_incidence", "06", value=12, estimate=12, peak=12, **RISING, **NO_LEVELS)}
    DELETE FROM silver.indicator_history
        WHERE indicator = 'rsv_incidence' AND region_id IN ('05', '06') AND date < '2020-09-20';
    DELETE FROM gold.indicator_nowcasts WHERE indicator = 'sari_incidence';
    DELETE FROM gold.indicator_forecasts WHERE indicator = 'sari_incidence';
    {season("icu_beds_free", "09", value=300, peak=900, trend="falling", reason=None)}
    {season("icu_beds_free", "04", value=3, peak=60, trend="falling", reason=None)}
    {season("icu_covid_patients", "09", value=300, peak=900, trend="falling", reason=None)}
    DELETE FROM gold.signals;
    INSERT INTO gold.signals BY NAME
        SELECT DATE '{DAY}' - day::INTEGER AS publication_date, 'icu' AS series,
            if(day % 2, 'source_resumed', 'source_ended') AS kind, DATE '2020-12-01' AS date,
            65 AS value
        FROM range(12) AS days(day);
    INSERT INTO gold.signals BY NAME
        SELECT DATE '2021-01-07' AS publication_date, 'are' AS series, 'are_incidence' AS indicator,
            '09' AS region_id, 'wave_started' AS kind, DATE '2021-01-03' AS date, 1700 AS value,
            1635 AS compared_with;
    UPDATE meta.source_states SET state = 'failing', is_past = true WHERE series = 'icu';
    UPDATE gold.incidence_as_published SET cases_7d = 1 WHERE region_id = '09162';
    UPDATE gold.publications SET unknown_age_cases = 1;
    UPDATE gold.series_publications SET reason = '{LEAP}', reason_parts = '{to_json(LEAP)}'
        WHERE series = 'rsv' AND publication_date = '{DAY}';
    UPDATE gold.indicators SET credit = 'Robert Koch-Institut and Umweltbundesamt, Abwasser'
        WHERE series = 'wastewater';
    CREATE TABLE listed AS FROM gold.errata;
    CREATE OR REPLACE VIEW gold.errata AS
        SELECT * REPLACE (DATE '2021-01-01' AS first_day) FROM listed;
"""


@pytest.fixture
def misleading(visit, report_after):
    return lambda choices, **options: visit(report_after(MISLEADING), choices, today=DAY, **options)


def heights(path):
    """Of a path's points. Higher on the screen is larger here."""
    return [-float(y) for y in re.findall(r",([\d.]+)", path.get_attribute("d"))]


def test_a_handful_of_cases_is_hardly_any_and_without_a_level_the_peak_gives_the_size(misleading):
    page = misleading("region=02&indicator=rsv_incidence")
    tile = page.locator("#tile-rsv_incidence")
    for place in (
        tile,
        page.locator("#season-status"),
        page.locator("#season-states [aria-current]"),
    ):
        expect(place).to_contain_text("Hardly any")
        expect(place).not_to_contain_text(re.compile(r"Rising|\+25%"))
    expect(page.locator("#lead")).to_contain_text("hardly any reported cases of RSV")
    page.locator("#region").select_option("04")
    expect(tile.locator(".trend")).to_have_text("None reported")
    expect(page.locator("#answer li").nth(1)).to_have_text(
        "There are hardly any reported cases of RSV in Bremen."
    )
    page.locator("#region").select_option("09")
    expect(tile).to_contain_text("25% of the twelve-month high (12.0)")


def test_twenty_weeks_of_figures_have_no_twelve_month_high(misleading):
    page = misleading("region=05&indicator=rsv_incidence")
    tile, answer = page.locator("#tile-rsv_incidence"), page.locator("#answer li").nth(1)
    expect(tile).to_contain_text("50% of the 20-week high (12.0)")
    expect(answer).to_contain_text("are at 50% of their 20-week high and rising")
    page.locator("#region").select_option("06")
    expect(tile).to_contain_text("The 20-week high")
    expect(answer).to_contain_text("are at their 20-week high and rising")
    expect(page.locator("#lead")).not_to_contain_text(re.compile(r"RSV[^.]* going around"))


def test_intensive_care_is_compared_by_its_share_and_fewer_free_beds_are_bad_news(
    misleading, saved, demo_folder
):
    used, free, wards = (
        values_by_week(demo_folder.published_database, f"icu_{name}", "09")
        for name in ("beds_occupied", "beds_free", "wards")
    )
    share = {day: 100 * used[day] / (used[day] + free[day]) for day in used}
    page = misleading("region=09&indicator=icu_beds_free")
    [row] = [row for row in saved(page, "#care") if row["Id"] == "09"]
    assert float(row["Occupied (%)"]) == pytest.approx(share[DAY])
    assert float(row["Wards"]) == wards[DAY]
    for chart, values in {"#occupancy": share, "#wards": wards}.items():
        drawn = column(saved(page, chart), "2020/21")
        assert len(drawn) > 10 and drawn == pytest.approx({day: values[day] for day in drawn})
    # Earlier years had other wards.
    expect(page.locator("#season-chart .plot .thin")).to_have_count(0)
    expect(page.locator("#occupancy .plot .thin")).to_have_count(1)

    trend = page.locator("#season-status .trend b")
    expect(trend).to_have_css("color", "rgb(163, 74, 0)")
    page.locator("#indicator").select_option("icu_covid_patients")
    expect(trend).to_have_css("color", "rgb(11, 102, 168)")
    page.locator("#indicator").select_option("icu_beds_free")
    page.locator("#region").select_option("04")
    expect(trend).to_have_text("Hardly any")


def test_the_age_chart_draws_no_incomplete_week_as_final(misleading, saved, demo_folder):
    page = misleading("indicator=are_incidence")
    reported, estimate = one(
        demo_folder.published_database,
        f"""SELECT reported, q50 FROM gold.indicator_nowcasts WHERE publication_date = '{DAY}'
        AND (indicator, region_id, age_group) = ('are_incidence', '00', 'A60+')
        AND date = '2021-01-31'""",
    )
    newest = saved(page, "#season-ages")[-1]
    assert (float(newest["60+"]), float(newest["60+, estimate"])) == (reported, estimate)
    assert estimate > reported and "60+ incomplete" in newest["Remark"]

    def right_end(kind):
        return page.locator(f"#season-ages .plot .{kind}").evaluate_all(
            "all => Math.max(...all.map((one) => one.getBoundingClientRect().right))"
        )

    assert right_end("thin") < right_end("dashed") - 5
    # These weeks have no estimate.
    page.locator("#indicator").select_option("sari_incidence")
    assert right_end("thin") < right_end("rings") - 10
    expect(page.locator("#season-ages .legend")).to_contain_text("Incomplete when published")


def test_a_tile_shows_the_figure_that_its_level_and_its_trend_are_about(misleading):
    page = misleading("region=09")
    flu, visits, admissions = (
        page.locator(f"#tile-{name}_incidence") for name in ("influenza", "are", "sari")
    )
    expect(flu).to_contain_text(re.compile(r"26\.4 .*from 26\.0 reported so far.*Level Moderate"))
    expect(visits.locator(".value")).to_have_text("1,478")
    expect(visits).not_to_contain_text(re.compile("1,477|estimate"))
    expect(admissions).to_contain_text(re.compile(r"7\.0 .*Rising.*as first published \(5\.6\)"))
    *_, before, last = heights(admissions.locator(".sparkline .line path"))
    assert last > before
    words = page.locator("#answer li", has_text="Doctor visits")
    expect(words).to_contain_text("below the epidemic threshold")
    expect(words).not_to_contain_text("wave")


def test_a_failing_source_is_not_called_ended_and_takes_one_line_of_the_signals(misleading):
    page = misleading("region=09")
    expect(page.locator("#signals li")).to_have_text(
        [
            re.compile("was 1,700 visits per 100,000 people in a week, against a threshold"),
            re.compile("Intensive care: No new figures had come for 65 days"),
        ]
    )
    expect(page.locator("main")).not_to_contain_text(re.compile(r"\b[Ee]nded"))


@needs_shared
def test_the_outage_stays_on_top_of_the_signals_while_it_lasts(visit, real_page):
    page = visit(real_page("2026-01-29"), "region=09", today="2026-01-29")
    expect(page.locator("#signals li").first).to_contain_text(
        re.compile("2025RSV incidence: Reports went missing for Bayern.*Ongoing")
    )
    expect(page.locator("#signals .badge")).to_have_count(1)
    expect(page.locator("#tile-sari_influenza_incidence")).to_contain_text("has no current figures")


def test_saved_files_tell_indicators_apart_and_maps_explain_themselves(misleading, saved_file):
    page = misleading("region=09&county=09162")
    names, headers = [], []
    for indicator in ("icu_beds_occupied", "icu_beds_free"):
        page.locator("#indicator").select_option(indicator)
        for figure in ("#season-states", "#season-map", "#season-chart"):
            with page.expect_download() as download:
                file = saved_file(page, figure, "CSV")
            names.append(download.value.suggested_filename)
            if figure == "#season-states":
                headers.append(file.read_text(encoding="utf-8").splitlines()[0])
    assert len(set(names)) == 6
    assert "Occupied intensive care beds" in headers[0] and "Free intensive care beds" in headers[1]

    page.locator("#indicator").select_option("influenza_cases")
    picture = ElementTree.parse(saved_file(page, "#season-map", "SVG")).getroot()
    text = " ".join(node.text for node in picture.iter(f"{SVG}text"))
    assert "do not allow for late reports. These are counts, so larger states have more." in text
    expect(page.locator("#season-map .chosen path")).to_have_count(2)
    assert picture.find(".//*[@class='chosen']") is None

    def lightness(colour):
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3

    looks = page.locator("#map .region").evaluate_all(
        "all => all.map((one) => getComputedStyle(one)).map(({ fill, stroke }) => [fill, stroke])"
    )
    assert min(lightness(fill) for fill, _ in looks) < 80
    assert min(abs(lightness(fill) - lightness(stroke)) for fill, stroke in looks) > 100


def test_a_phone_opens_a_link_at_the_countys_card_and_at_the_right_hand_chart(misleading):
    def sent(page):
        page.wait_for_timeout(400)
        return page.evaluate("location.hash.slice(1)")

    desk = misleading("")
    desk.locator("#map [data-region='09780']").click()
    for link in (sent(desk), "county=09780&at=ranking", "county=09780"):
        expect(misleading(link, size=PHONE).locator("#county")).to_be_in_viewport(ratio=0.99)

    desk.locator("#season-chart").evaluate("node => node.scrollIntoView()")
    sent(desk)
    desk.locator("#season-beside .plot").click()
    desk.mouse.wheel(0, 20)
    # Whoever gets it at a desk may pass it on.
    forwarded = sent(misleading(sent(desk)))
    phone = misleading(forwarded, size=PHONE)
    expect(phone.locator("#season-beside .plot")).to_be_in_viewport(ratio=0.99)


def test_the_german_page_has_no_english_words_and_one_case_is_singular(misleading):
    page = misleading("lang=de&county=09162&open=answer")
    # The titles of RKI's data sets are quoted as they are.
    text = re.sub(r"doi:\S+", "", page.locator("body").inner_text())
    assert re.findall(r"\b(?:and|of|the|all|Readme)\b|\b1 Fälle", text) == []
    for words in ("Altersgruppe alle", ": 1 Fall.", "1 Fall. Er zählt", "und Umweltbundesamt"):
        assert words in text
    assert "Berichtigung" in text and "Grippe" in text


@needs_shared
@pytest.mark.parametrize("day", ["2025-01-30", "2026-01-29", "2026-06-25"])
def test_a_phones_first_screen_has_the_lead_and_the_first_tile(visit, real_page, day):
    page = visit(real_page(day), size=PHONE, today=day)
    lowest = page.evaluate("""async () => {
        const ends = [];
        for (const lang of ["de", "en"]) {
            for (const { value } of [...document.querySelector("#region").options]) {
                location.hash = `lang=${lang}&region=${value}`;
                await new Promise((done) => addEventListener("hashchange", done, { once: true }));
                const [lead, tile] = ["#lead", ".tile"].map((one) => document.querySelector(one));
                const { bottom } = tile.getBoundingClientRect();
                if (lead.getBoundingClientRect().bottom < bottom) ends.push(bottom + scrollY);
            }
        }
        return ends;
    }""")
    assert len(lowest) == 34 and max(lowest) <= PHONE[1]


@needs_shared
def test_the_record_of_the_time_of_year_is_given_and_called_a_backtest(visit, real_page):
    report = real_page("2026-01-29")
    page = visit(report, "region=09&indicator=are_incidence", today="2026-01-29")
    scores = fetch(
        report.with_name("rki.duckdb"),
        """SELECT publication_date, horizon, outcome BETWEEN q025 AND q975
        FROM gold.indicator_forecast_scores
        WHERE (indicator, region_id, age_group) = ('are_incidence', '09', 'all')""",
    )
    winter = [(horizon, held) for day, horizon, held in scores if day.month in (12, 1, 2)]
    held = sum(held for _, held in winter)
    assert 0 < held < len(winter) < len(scores)
    expect(page.locator("#forecast")).to_contain_text(
        f"In a backtest of the months December to February, the range held in {held} of"
        f" {len(winter)} forecasts ({written(100 * held / len(winter))}%)."
    )
    fourth = [held for horizon, held in winter if horizon == 4]
    assert cells(page, "#forecast-record")[3][2] == f"{written(100 * sum(fourth) / len(fourth))}%"
    expect(page.locator("#forecast-live")).to_have_count(0)
