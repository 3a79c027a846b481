"""The page as people use it: links, Back, languages, a phone, a keyboard and a printer."""

import re
import shutil
import subprocess

import pytest

from rki_assets_tests.report.reading import (
    both_languages,
    cells,
    expect,
    search,
    sideways_scroll,
)

pytestmark = pytest.mark.slow
MARKUP = "=1+1</script><script>document.title = 'ran'</script><img src=x><b id=bold>&amp; <!--"


def test_an_address_opens_the_same_view_elsewhere(visit, demo_folder):
    page = visit(demo_folder.report)
    search(page, "SK München")
    page.locator("#county_curve-all").click()
    page.get_by_role("button", name="Deutsch").first.click()
    elsewhere = visit(demo_folder.report, page.url.partition("#")[2])
    expect(elsewhere.locator("#county-name")).to_have_text("SK München")
    expect(elsewhere.locator("#county")).to_be_in_viewport()
    assert elsewhere.locator("main").text_content() == page.locator("main").text_content()


def test_an_address_with_unknown_choices_opens_the_plain_page(visit, demo_folder):
    odd = "region=99&county=constructor&lang=fr&indicator=__proto__&sort=x&curve=%"
    pages = visit(demo_folder.report, odd), visit(demo_folder.report)
    assert pages[0].locator("main").text_content() == pages[1].locator("main").text_content()


def test_after_back_the_menu_and_the_charts_agree(visit, demo_folder, report_after):
    page = visit(demo_folder.report)
    page.locator("#region").select_option(label="Bayern")
    page.get_by_role("link", name="Counties").click()
    figure = page.locator("#cases-total .value").inner_text()
    page.goto(report_after("").as_uri())
    page.evaluate("history.back()")
    expect(page.locator("#region")).to_have_value("09")
    expect(page.locator("#cases-total .value")).to_have_text(figure)
    for chart in ("#curve", "#map", "#heat", "#changes"):
        expect(page.locator(f"{chart} h3")).to_contain_text("Bayern")
    page.evaluate("history.back()")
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
    for key in ("Enter", "Tab", "End", "ArrowUp", "Enter"):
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
        assert re.fullmatch(r"Source: .+\. Published on \d+ \w+ \d{4}\..*Save CSV", origin, re.S)


@pytest.mark.parametrize(("locale", "size"), [("en", (1280, 800)), ("de", (320, 568))])
def test_axe_finds_no_violation(visit, demo_folder, locale, size):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    page = visit(demo_folder.report, "region=02&county=02000", locale=locale, size=size)
    page.locator("#changes [aria-expanded]").click()
    page.locator("#search").fill("ham")
    results = axe.run(page, options={}).response
    assert len(results["passes"]) > 30
    assert [(found["id"], found["nodes"][0]["target"]) for found in results["violations"]] == []


@pytest.mark.skipif(not shutil.which("pdftocairo"), reason="poppler-utils is not installed")
def test_a4_has_every_chart_to_its_end(visit, demo_folder, tmp_path):
    page = visit(demo_folder.report)
    titles = page.locator("figure h3").all_inner_texts()
    last_label = page.locator("#heat .plot text").last.text_content()
    lines = page.locator(".plot .line").count()
    cells_on_screen = page.locator("#heat .cell").count()
    page.pdf(path=tmp_path / "a4.pdf", format="A4", print_background=True)

    def poppler(program, *options):
        command = [program, *options, tmp_path / "a4.pdf", "-"]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    text = " ".join(poppler("pdftotext", "-raw").split())
    assert [title for title in titles if title not in text] == []
    in_place = poppler("pdftotext", "-layout")
    heat_map = in_place.partition("COVID-19 incidence by age")[2].partition("Source")[0]
    assert heat_map.split()[-1] == last_label
    drawing = poppler("pdftocairo", "-svg")
    long_line_in_ink = r'stroke(?::|=")rgb\(10\.9\d*%, ?15\.2[^>]* d="M[^"]{200}'
    assert len(re.findall(long_line_in_ink, drawing)) >= lines >= 2
    assert drawing.count("<path") > cells_on_screen + 411


def test_text_from_data_stays_text(visit, report_after):
    text = MARKUP.replace("'", "''")
    report = report_after(f"""
        UPDATE gold.publications SET warnings = '{text}' || repeat('x', 300);
        UPDATE gold.nowcast SET q025 = NULL, q50 = NULL, q975 = NULL, reason = '{text}';
    """)
    page = visit(report, size=(320, 568))
    for place in ("#nowcast", "#incidence .notice", "#log li >> nth=0"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    expect(page.locator("#bold, img")).to_have_count(0)
    assert page.title() != "ran"
    assert sideways_scroll(page) == 0
