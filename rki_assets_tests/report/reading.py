"""What a reader sees and saves, and how each language should write it."""

import shutil
import subprocess
from datetime import date
from decimal import ROUND_HALF_UP, Decimal

import pytest

from rki_assets_tests.support import fetch

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=15_000)
both_languages = pytest.mark.parametrize("language", ["en", "de"])

# For what does not depend on the browser.
in_one_browser = pytest.mark.parametrize("browser", ["chromium"], indirect=True)
needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="poppler-utils is missing")
AS_IF_REAL = """
    UPDATE gold.publications SET simulated = false;
    UPDATE gold.series_publications SET simulated = false;
    UPDATE meta.source_states SET state = 'current';
"""
DIRECTIONS = {"rising": "Rising", "falling": "Falling", "steady": "Steady"}


def written(value, decimals=0, language="en"):
    if value is None:
        return "\N{EN DASH}"
    text = f"{Decimal(repr(value)).quantize(Decimal(10) ** -decimals, ROUND_HALF_UP):,}"
    return text.translate(str.maketrans(",.", ".,")) if language == "de" else text


def written_change(share, language="en"):
    if share is None:
        return written(None)
    size = written(round(100 * abs(share), 2), 0, language)
    sign = "" if size == "0" else "+" if share > 0 else "\N{MINUS SIGN}"
    return sign + size + ("\N{NO-BREAK SPACE}%" if language == "de" else "%")


def written_day(day, language="en"):
    if language == "de":
        months = "Jan. Feb. März Apr. Mai Juni Juli Aug. Sept. Okt. Nov. Dez."
        return f"{day.day}. {months.split()[day.month - 1]} {day.year}"
    return f"{day.day} {day:%b %Y}".replace("Sep", "Sept")


def one(database, query):
    [found] = fetch(database, query)
    return found


def trend_word(trend, reason):
    """As an English table has it."""
    return DIRECTIONS[trend] if trend else reason.capitalize()


def values_by_week(database, indicator, region_id, age_group="all", version="9999-12-31"):
    query = f"""SELECT date, value FROM silver.indicators_as_of('{version}')
        WHERE (indicator, region_id, age_group) = ('{indicator}', '{region_id}', '{age_group}')"""
    return dict(fetch(database, query))


def key_of(row):
    return next(iter(row.values()))


def column(rows, name):
    """A saved column's numbers, by the day in the first column."""
    return {date.fromisoformat(key_of(row)): float(row[name]) for row in rows if row[name]}


def poppler(pdf, program, *options):
    command = [program, *options, pdf, "-"]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def cells(page, figure):
    rows = page.locator(f"{figure} tbody tr")
    return rows.evaluate_all("rows => rows.map(row => [...row.cells].map(c => c.textContent))")


def search(page, text):
    page.locator("#search").fill(text)
    page.locator("#search").press("Enter")


def sideways_scroll(page):
    """How far the page, or a table that is always shown, is wider than its place."""
    return page.evaluate(
        """Math.max(...[document.documentElement, ...document.querySelectorAll("figure > .scrolls")]
            .map((box) => box.scrollWidth - box.clientWidth))"""
    )
