"""The report as a reader without JavaScript gets it."""

import duckdb
import pytest
from bs4 import BeautifulSoup

from rki_assets.report.page import render
from rki_assets_tests.support import read_rows, total


def parsed(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def test_headline_totals_are_those_of_the_newest_file(demo_folder):
    rows = read_rows(max((demo_folder.root / "source").glob("*.csv")))
    page = parsed(demo_folder.report)
    assert page.select_one("#cases-total").text == f"{total(rows):,}"
    deaths = total(rows, "NeuerTodesfall", "AnzahlTodesfall")
    assert page.select_one("#deaths-total").text == f"{deaths:,}"


def test_simulated_data_says_so_first_and_is_not_credited_to_rki(demo_folder):
    text = parsed(demo_folder.report).body.get_text().strip()
    assert text.startswith("Simulated data.")
    assert "Robert Koch" not in text


@pytest.mark.parametrize(
    ("agrees", "verdict"), [("true", "✓ Equal"), ("false", "≠ Differ"), ("NULL", "Not compared")]
)
def test_real_data_is_credited_and_compared(report_after, agrees, verdict):
    page = parsed(
        report_after(f"UPDATE gold.publications SET simulated = false, agrees_with_rki = {agrees}")
    )
    assert page.select_one("#agreement .badge").text == verdict
    assert "doi:10.5281/zenodo.4681153" in page.footer.text
    assert "simulated" not in page.body.get_text().lower()


def test_the_same_tables_give_the_same_page(demo_folder):
    with duckdb.connect(str(demo_folder.published_database), read_only=True) as db:
        is_same = render(db).encode() == demo_folder.report.read_bytes()
    assert is_same


def test_the_charting_library_keeps_its_licence_notice(demo_folder):
    assert b"Copyright (c) Anaconda, Inc., and Bokeh" in demo_folder.report.read_bytes()


def test_two_thousand_high_incidence_days_with_long_warnings_stay_under_5_mb(report_after):
    report = report_after("""
        CREATE TEMP TABLE newest AS SELECT max(publication_date) AS day FROM gold.publications;
        INSERT INTO gold.publications
            SELECT p.* REPLACE (day + later::INTEGER AS publication_date,
                                repeat('Odd. ', 1000) AS warnings)
            FROM gold.publications p JOIN newest ON publication_date = day, range(1, 2001) r(later);
        CREATE OR REPLACE TABLE gold.incidence_as_published AS
            SELECT a.* REPLACE (p.publication_date AS publication_date,
                                999.9::DOUBLE AS incidence_7d)
            FROM gold.incidence_as_published a JOIN newest ON a.publication_date = day,
                gold.publications p;
        CREATE OR REPLACE TABLE gold.nowcast AS
            SELECT n.* REPLACE (p.publication_date AS publication_date)
            FROM gold.nowcast n JOIN newest ON n.publication_date = day, gold.publications p;
        CREATE OR REPLACE TABLE gold.incidence AS
            SELECT i.* REPLACE (day + later::INTEGER AS reporting_date,
                                999.9::DOUBLE AS incidence_7d)
            FROM gold.incidence i JOIN newest ON reporting_date = day - 1,
                range(-500, 2000) r(later)
            WHERE age_group = 'all';
    """)
    assert 3_000_000 < report.stat().st_size < 5_000_000
