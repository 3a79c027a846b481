"""The report as a file, and as a reader without JavaScript gets it."""

import subprocess

import duckdb
import pytest
import yaml
from bs4 import BeautifulSoup

from rki_assets.report.page import render
from rki_assets_tests.made_up import empty_warehouse
from rki_assets_tests.support import ROOT, files_of, read_rows, total


def plain_text(page, language="en"):
    return BeautifulSoup(page, "html.parser").select_one(f"noscript [lang={language}]").text.strip()


def test_without_javascript_the_totals_are_those_of_the_newest_file(clean_load):
    rows = read_rows(max(clean_load.source.glob("*.csv")))
    all_cases, deaths = total(rows), total(rows, "NeuerTodesfall", "AnzahlTodesfall")
    page = clean_load.folder.report.read_text(encoding="utf-8")
    assert plain_text(page).startswith("Simulated data.")
    assert f"Cases in all: {all_cases:,}. Deaths in all: {deaths:,}." in plain_text(page)
    assert f"Fälle insgesamt: {all_cases:,}.".replace(",", ".") in plain_text(page, "de")


def test_the_same_tables_give_the_same_page(clean_load):
    with duckdb.connect(str(clean_load.folder.published_database), read_only=True) as db:
        is_same = render(db).encode() == clean_load.folder.report.read_bytes()
    assert is_same


def test_an_empty_database_has_a_page():
    assert plain_text(render(empty_warehouse())).startswith("What is going around?")


@pytest.mark.slow
def test_two_thousand_case_files_leave_the_page_small(report_after):
    # Both are far beyond any real archive.
    incidence, warning = 999.9, "repeat('Odd. ', 1000)"
    report = report_after(f"""
        CREATE TEMP TABLE newest AS SELECT max(publication_date) AS day FROM gold.publications;
        INSERT INTO gold.publications
            SELECT p.* REPLACE (day + later::INTEGER AS publication_date,
                                {warning} AS warnings, NULL AS warnings_parts)
            FROM gold.publications p JOIN newest ON publication_date = day, range(1, 2001) r(later);
        CREATE OR REPLACE TABLE gold.incidence_as_published AS
            SELECT a.* REPLACE (p.publication_date AS publication_date,
                                {incidence}::DOUBLE AS incidence_7d)
            FROM gold.incidence_as_published a JOIN newest ON a.publication_date = day,
                gold.publications p;
        CREATE OR REPLACE TABLE gold.nowcast AS
            SELECT n.* REPLACE (p.publication_date AS publication_date)
            FROM gold.nowcast n JOIN newest ON n.publication_date = day, gold.publications p;
        CREATE OR REPLACE TABLE gold.incidence AS
            SELECT i.* REPLACE (day + later::INTEGER AS reporting_date,
                                {incidence}::DOUBLE AS incidence_7d)
            FROM gold.incidence i JOIN newest ON reporting_date = day - 1,
                range(-500, 2000) r(later)
            WHERE age_group = 'all';
    """)
    assert 2_000_000 < report.stat().st_size < 3_000_000


def test_the_site_workflow_makes_the_report_the_start_page(clean_load, tmp_path):
    workflow = yaml.safe_load((ROOT / ".github/workflows/site.yml").read_text())
    steps = {step.get("id"): step for step in workflow["jobs"]["publish"]["steps"]}
    (tmp_path / "data").symlink_to(clean_load.folder.root)
    subprocess.run(["bash", "-ec", steps["assemble"]["run"]], cwd=tmp_path, check=True)
    published = files_of(clean_load.folder.published)
    site = files_of(tmp_path / "site")
    assert site.pop("feed-id.txt") == files_of(clean_load.folder.root)["feed-id.txt"]
    assert site == published | {"index.html": published["report.html"]}
