"""The page as people use it: links, Back, languages, a phone, a keyboard and a printer."""

import re
from itertools import combinations

import pytest
from bs4 import BeautifulSoup

from rki_assets_tests.report.reading import (
    both_languages,
    cells,
    expect,
    needs_poppler,
    poppler,
    search,
    sideways_scroll,
)

pytestmark = pytest.mark.slow
MARKUP = "=1+1</script><script>document.title = 'ran'</script><img src=x><b id=bold>&amp; <!--"


def link_to(page):
    """The address follows once scrolling has paused."""
    page.evaluate("new Promise((done) => setTimeout(done, 400))")
    return page.evaluate("location.hash.slice(1)")


def test_a_link_opens_at_what_its_sender_saw(visit, demo_folder):
    page = visit(demo_folder.report)

    def received(target):
        page.locator(target).evaluate("node => node.scrollIntoView()")
        elsewhere = visit(demo_folder.report, link_to(page), size=(400, 700))
        expect(elsewhere.locator(f"{target} :is(h1, h3)").first).to_be_in_viewport(ratio=0.99)
        return elsewhere

    assert link_to(page) == ""
    expect(received("#season-chart").locator("#season-chart h3")).to_contain_text("Influenza")
    page.locator("#map [data-region='12073']").click()
    page.locator("#indicator").select_option("rsv_incidence")
    page.locator("#season-chart [aria-expanded]").click()
    elsewhere = received("#season-chart")
    assert cells(elsewhere, "#season-chart") == cells(page, "#season-chart") != []
    expect(received("#overview").locator("#county-name")).to_have_text("LK Uckermark")

    page.evaluate("location.hash = 'region=09&at=fatality'")
    expect(page.locator("#fatality h3")).to_be_in_viewport()
    expect(page.locator("#fatality h3")).to_contain_text("Bayern")


def test_an_address_opens_the_same_view_elsewhere(visit, demo_folder):
    page = visit(demo_folder.report)
    search(page, "SK München")
    page.locator("#county_curve-all").click()
    page.get_by_role("button", name="Deutsch").first.click()
    page.locator("#counties").evaluate("node => node.scrollIntoView()")
    elsewhere = visit(demo_folder.report, link_to(page))
    expect(elsewhere.locator("#county-name")).to_have_text("SK München")
    expect(elsewhere.locator("#county")).to_be_in_viewport()
    assert elsewhere.locator("main").text_content() == page.locator("main").text_content()


def test_an_address_with_unknown_choices_opens_the_plain_page(visit, demo_folder):
    odd = "region=99&county=constructor&lang=fr&indicator=__proto__&sort=x&curve=%&at=data&open=x"
    pages = visit(demo_folder.report, odd), visit(demo_folder.report)
    assert pages[0].locator("main").text_content() == pages[1].locator("main").text_content()


def test_after_back_the_menu_and_the_charts_agree(visit, demo_folder, report_after):
    page = visit(demo_folder.report)
    page.locator("#region").select_option(label="Bayern")
    page.get_by_role("link", name="Counties").click()
    figure = page.locator("#cases-total .value").inner_text()
    page.goto(report_after("").as_uri())
    page.evaluate("setTimeout(() => history.back())")
    expect(page.locator("#region")).to_have_value("09")
    expect(page.locator("#cases-total .value")).to_have_text(figure)
    for chart in ("#curve", "#map", "#heat", "#changes"):
        expect(page.locator(f"{chart} h3")).to_contain_text("Bayern")
    page.evaluate("setTimeout(() => history.back())")
    expect(page.locator("#region")).to_have_value("00")
    expect(page.locator("#curve h3")).to_contain_text("Germany")


def test_a_click_on_the_map_leaves_one_name(visit, demo_folder):
    page = visit(demo_folder.report)
    search(page, "SK München")
    page.locator("#map [data-region='12073']").click()
    for place in ("#county-name", "#ranking [aria-current] th", "#county_curve h3"):
        expect(page.locator(place)).to_contain_text("LK Uckermark")
    expect(page.locator("#search")).to_have_value("LK Uckermark")


def test_the_language_follows_the_browser_and_the_switch(visit, demo_folder):
    expect(visit(demo_folder.report, locale="fr-FR").locator("h1")).to_contain_text("What is")
    page = visit(demo_folder.report, locale="de-AT")
    expect(page.locator("html")).to_have_attribute("lang", "de")
    expect(page.locator("#simulated")).to_contain_text("Simulierte Daten")
    page.locator("#language-en").click()
    expect(page.locator("h1")).to_have_text("What is going around?")
    expect(page.locator("#language-en")).to_be_focused()


@both_languages
def test_a_small_phone_needs_no_sideways_scroll_and_shows_what_is_tapped(
    visit, demo_folder, language
):
    page = visit(demo_folder.report, "curve=all", locale=language, size=(320, 568))
    assert sideways_scroll(page) == 0
    for target in ("#map [data-region='09780']", "#ranking [data-region='05774']"):
        page.locator("#county_curve").scroll_into_view_if_needed()
        page.locator(target).click()
        expect(page.locator("#county")).to_be_in_viewport(ratio=0.99)
    expect(page.locator("#county-name")).to_have_text("LK Paderborn")
    page.locator("#curve .plot").click(position={"x": 270, "y": 100})
    expect(page.locator("#curve .readout")).to_be_in_viewport(ratio=0.99)
    page.locator("#region").select_option("13")
    assert sideways_scroll(page) == 0


def test_every_value_can_be_reached_by_keyboard_and_saved(visit, saved, demo_folder):
    page = visit(demo_folder.report)
    page.locator("#sort-change").focus()
    for key in ("Enter", "Tab", "Tab", "End", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#county-name")).to_have_text(cells(page, "#ranking")[-2][0])

    charts = page.locator("figure:has(.plot)")
    assert charts.count() >= 4
    for chart in charts.evaluate_all("all => all.map(({ id }) => `#${id}`)"):
        page.locator(f"{chart} .plot").press("Home")
        expect(page.locator(f"{chart} .readout")).to_contain_text(re.compile(r"\d"))
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        assert len(cells(page, chart)) == len(saved(page, chart)) > 0
    for origin in page.locator("figure .origin").all_inner_texts():
        assert re.fullmatch(
            r"Source: .+\. Published on \d+ \w+ \d{4}\..*Save:\s+CSV.*", origin, re.S
        )


@pytest.mark.parametrize(("locale", "size"), [("en", (1280, 800)), ("de", (320, 568))])
def test_axe_finds_no_violation(visit, demo_folder, locale, size):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    page = visit(demo_folder.report, "region=02&county=02000", locale=locale, size=size)
    page.locator("#changes [aria-expanded]").click()
    page.locator("#search").fill("ham")
    results = axe.run(page, options={}).response
    assert len(results["passes"]) > 30
    assert [(found["id"], found["nodes"][0]["target"]) for found in results["violations"]] == []


@needs_poppler
def test_a4_has_every_chart_to_its_end(visit, demo_folder, tmp_path):
    page = visit(demo_folder.report)
    titles = page.locator("figure h3").all_inner_texts()
    last_label = page.locator("#heat .plot text").last.text_content()
    lines = page.locator(".plot .line").count()
    cells_on_screen = page.locator("#heat .cell").count()
    page.pdf(path=(pdf := tmp_path / "a4.pdf"), format="A4", print_background=True)

    text = " ".join(poppler(pdf, "pdftotext", "-raw").split())
    assert [title for title in titles if title not in text] == []
    in_place = poppler(pdf, "pdftotext", "-layout")
    heat_map = in_place.partition("COVID-19 incidence by age")[2].partition("Source")[0]
    assert heat_map.split()[-1] == last_label
    drawing = poppler(pdf, "pdftocairo", "-svg")
    long_line_in_ink = r'stroke(?::|=")rgb\(10\.9\d*%, ?15\.2[^>]* d="M[^"]{200}'
    assert len(re.findall(long_line_in_ink, drawing)) >= lines >= 2
    assert drawing.count("<path") > cells_on_screen + 411
    sheets = poppler(pdf, "pdftotext", "-raw").split("\f")[:-1]
    assert len(sheets) > 4
    assert all("Simulated data." in " ".join(sheet.split()) for sheet in sheets)


@needs_poppler
def test_open_tables_do_not_print_over_each_other_and_closed_notes_are_printed(
    visit, report_after, tmp_path
):
    report = report_after("""
        UPDATE gold.publications SET warnings_parts = NULL,
            warnings = 'Odd on ' || publication_date || '.';
        UPDATE gold.series_publications SET status = 'refused', reason = 'It is cut short.'
            WHERE series = 'sari' AND publication_date < '2020-10-15';
    """)
    page = visit(report)
    expect(page.locator("#log details").get_by_text("It is cut short.")).to_be_hidden()
    for chart in ("#season-chart", "#season-beside", "#season-revisions", "#season-ages"):
        page.locator(f"{chart} [aria-expanded]").press("Enter")
    page.pdf(path=(pdf := tmp_path / "a4.pdf"), format="A4")
    text = " ".join(poppler(pdf, "pdftotext", "-layout").split())
    assert "It is cut short." in text
    for row in cells(page, "#season-chart")[-3:] + cells(page, "#season-beside")[-3:]:
        assert " ".join(filter(None, row)) in text

    overlapping = []
    for sheet in BeautifulSoup(poppler(pdf, "pdftotext", "-bbox"), "html.parser")("page"):
        words = [(word.text, *map(float, word.attrs.values())) for word in sheet("word")]
        overlapping += [
            (one[0], other[0])
            for one, other in combinations(words, 2)
            if min(one[3], other[3]) - max(one[1], other[1]) > 1
            and min(one[4], other[4]) - max(one[2], other[2]) > 3
        ]
        assert max(word[3] for word in words) < float(sheet["width"])
    assert overlapping == []


def test_text_from_data_stays_text(visit, report_after):
    text = MARKUP.replace("'", "''")
    report = report_after(f"""
        UPDATE gold.publications SET warnings_parts = NULL, warnings = '{text}' || repeat('x', 300);
        UPDATE gold.nowcast SET q025 = NULL, q50 = NULL, q975 = NULL, reason = '{text}';
    """)
    page = visit(report, size=(320, 568))
    for place in ("#nowcast", "#incidence .notice", "#log li >> nth=0"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    expect(page.locator("#bold, img")).to_have_count(0)
    assert page.title() != "ran"
    assert sideways_scroll(page) == 0
