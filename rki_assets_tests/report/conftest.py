import csv
import shutil
from functools import cache, partial

import duckdb
import pytest

from rki_assets.report.page import render
from rki_assets_tests.report import real

FIREFOX = {
    # The panel would take the keyboard.
    "browser.download.alwaysOpenPanel": False,
    # Back then builds the page anew, as Playwright's Chromium does.
    "browser.sessionhistory.max_total_viewers": 0,
}
# Input, layout, printing and saving can differ between browsers. Figures and words do not.
ALSO_IN_FIREFOX = (
    "test_using_in_browser.py",
    "test_saving_in_browser.py",
    "test_places_are_found_as_people_type_them",
    "test_every_indicator_can_be_chosen",
    "test_the_heat_map_has_each_age_and_week_of_the_chosen_state",
)


def pytest_generate_tests(metafunc):
    test = metafunc.definition
    has_chosen = any(mark.args[0] == "browser" for mark in test.iter_markers("parametrize"))
    if "browser" in metafunc.fixturenames and not has_chosen:
        in_both = {test.path.name, test.name} & {*ALSO_IN_FIREFOX}
        programs = ["chromium", "firefox-esr"] if in_both else ["chromium"]
        metafunc.parametrize("browser", programs, indirect=True, scope="module")


@pytest.fixture(scope="session")
def report_after(demo_folder, tmp_path_factory):
    """The demo's report, rendered after some SQL has changed a copy of its tables."""

    @cache
    def report(changes):
        folder = tmp_path_factory.mktemp("report")
        copy = shutil.copyfile(demo_folder.published_database, folder / "rki.duckdb")
        with duckdb.connect(str(copy)) as db:
            db.execute(changes)
            (folder / "report.html").write_text(render(db), encoding="utf-8")
        return folder / "report.html"

    return report


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


# Not for the session: while Playwright runs, no other test could start an event loop.
@pytest.fixture(scope="module")
def browser(request, downloads):
    program = shutil.which(request.param)
    if not program:
        pytest.skip(f"{request.param} is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        options = {"executable_path": program, "downloads_path": downloads}
        if request.param == "chromium":
            yield playwright.chromium.launch(**options)
        else:
            # This channel drives an ordinary Firefox, over WebDriver BiDi.
            yield playwright.firefox.launch(
                channel="moz-firefox", firefox_user_prefs=FIREFOX, **options
            )


@pytest.fixture
def visit(browser, tmp_path_factory):
    """Opens a report. Any other request, console error or script error fails the test."""
    problems = []

    def visit(path, choices="", *, locale="en-GB", size=(1280, 800), today=None):
        page = browser.new_page(locale=locale, viewport={"width": size[0], "height": size[1]})
        page.set_default_timeout(15_000)
        own = (path.as_uri(), tmp_path_factory.getbasetemp().as_uri(), "data:", "blob:")
        page.on("request", lambda sent: sent.url.startswith(own) or problems.append(sent.url))
        page.on("console", lambda said: said.type == "error" and problems.append(said.text))
        page.on("pageerror", lambda error: problems.append(error.message))
        if today:
            page.clock.set_fixed_time(f"{today}T12:00:00Z")
        page.goto(path.as_uri() + (f"#{choices}" if choices else ""))
        page.locator("h1").wait_for()
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert problems == []


@pytest.fixture
def saved_file(downloads):
    """Saves a figure by keyboard. Firefox does not announce the file, so this looks."""

    def saved_file(page, figure, format_):
        before = set(downloads.iterdir())
        # Chromium drops all but ten downloads a second.
        page.wait_for_timeout(100)
        page.locator(f"{figure} .saves button", has_text=format_).press("Enter")
        for _ in range(750):
            new = list(set(downloads.iterdir()) - before)
            is_whole = len(new) == 1 and new[0].suffix in ("", f".{format_.lower()}")
            if is_whole and new[0].stat().st_size:
                return new[0]
            page.wait_for_timeout(20)
        pytest.fail(f"{figure} saved no file.")

    return saved_file


@pytest.fixture
def saved(saved_file):
    """The rows of a figure's CSV file."""

    def saved(page, figure, delimiter=","):
        with saved_file(page, figure, "CSV").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file, delimiter=delimiter))

    return saved


@pytest.fixture(scope="session")
def two_real_years(built_once):
    """A warehouse with gold. Read-only."""
    return built_once("two_real_years", real.load) / "data" / "warehouse.duckdb"


@pytest.fixture(scope="session")
def real_page(built_once, two_real_years):
    """The report of a day of those years, with its `rki.duckdb` beside it."""
    return lambda day: (
        built_once(f"real_{day}", partial(real.publish_on, day, two_real_years)) / "report.html"
    )
