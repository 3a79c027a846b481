"""Age groups, and the regions and countries of own series, as choices."""

from datetime import date

import pytest

from rki_assets_tests.report.reading import column, expect, sideways_scroll, values_by_week
from rki_assets_tests.support import fetch

pytestmark = pytest.mark.slow
TABLES = ["gold.indicators", "silver.indicator_history", "gold.season", "gold.indicator_forecasts"]
# Doctor visits pose as a foreign series, whose 09 is not Bavaria, and COVID-19 as one by hospital.
OWN = "".join(
    f"""UPDATE {table} SET indicator = 'abroad' WHERE indicator = 'are_incidence';
    UPDATE {table} SET indicator = 'wards' WHERE indicator = 'covid_cases';"""
    for table in TABLES
)
OWN += """
    UPDATE gold.indicators SET country = 'US', title = 'Abroad' WHERE indicator = 'abroad';
    UPDATE gold.indicators SET title = 'Wards' WHERE indicator = 'wards';
    DELETE FROM silver.indicator_history
        WHERE indicator = 'wards' AND (age_group = 'all' OR region_id NOT IN ('05', '09'));
    UPDATE silver.indicator_history SET region_id = if(region_id = '05', 'köln', 'nord')
        WHERE indicator = 'wards';
    UPDATE gold.indicator_nowcasts SET q50 = NULL, reason = 'Reports are missing.'
        WHERE indicator = 'influenza_incidence' AND age_group = 'A60+';
    INSERT INTO gold.series_regions BY NAME
        SELECT * FROM (VALUES ('are', '09', 'Connecticut'), ('covid', 'nord', '<b>Nord</b>'))
            AS named(series, region_id, name), (SELECT DATE '2021-02-04' AS publication_date);
"""


def test_children_in_a_state_against_earlier_winters_take_two_choices(visit, saved, demo_folder):
    database = demo_folder.published_database
    page = visit(demo_folder.report, size=(320, 568))
    page.locator("#region").select_option("09")
    page.locator("#age").select_option("A00-A14")
    expect(page.locator("#season-chart h3")).to_have_text(
        "Influenza incidence, Bayern, 0\N{EN DASH}14 years"
    )
    known = values_by_week(database, "influenza_incidence", "09", "A00-A14")
    rows = saved(page, "#season-chart")
    now, before = column(rows, "2020/21"), column(rows, "2019/20")
    assert len(now) > 10 and now == {day: known[day] for day in now}
    assert before[date(2021, 1, 31)] == known[date(2020, 1, 26)]
    forecast = fetch(
        database,
        """SELECT date, q50 FROM gold.indicator_forecasts WHERE publication_date = '2021-02-04'
        AND (indicator, region_id, age_group) = ('influenza_incidence', '09', 'A00-A14')""",
    )
    assert len(forecast) == 4 and column(saved(page, "#forecast"), "Forecast") == dict(forecast)
    [(held, scored)] = fetch(
        database,
        """SELECT count_if(outcome BETWEEN q025 AND q975), count(*)
        FROM gold.indicator_forecast_scores
        WHERE (indicator, region_id, age_group) = ('influenza_incidence', '09', 'A00-A14')""",
    )
    expect(page.locator("#forecast-record")).to_contain_text(f"held in {held} of {scored}.")
    graded = fetch(
        database,
        """SELECT name, value FROM gold.season_by_age_as_of('2021-02-04')
        WHERE (indicator, age_group) = ('influenza_incidence', 'A00-A14') AND region_id <> '00'""",
    )
    heading = "Influenza incidence, 0\N{EN DASH}14 years"
    states = {row["State"]: float(row[heading]) for row in saved(page, "#season-states")}
    assert states == dict(graded)
    expect(page.locator("#season-status .trend")).to_be_visible()
    assert sideways_scroll(page) == 0

    # Another indicator has other groups, or none.
    page.locator("#indicator").select_option("are_incidence")
    expect(page.locator("#age")).to_have_value("A05-A14")
    page.locator("#indicator").select_option("icu_covid_patients")
    expect(page.locator("#age")).to_have_count(0)
    expect(page.locator("#season-chart h3")).to_contain_text("intensive care, Bayern")
    assert "age=A00-A14" in page.url


def test_own_series_have_charts_of_their_own_regions_and_country(
    visit, saved, report_after, demo_folder
):
    database = demo_folder.published_database
    page = visit(report_after(OWN), "region=09&indicator=abroad")
    expect(page.locator("#season-chart h3")).to_have_text("Abroad, United States")
    expect(page.locator("#season-map, #season-states")).to_have_count(0)
    page.locator("#place").select_option(label="Connecticut")
    expect(page.locator("#forecast h3")).to_have_text("Abroad: forecast, Connecticut")
    drawn = column(saved(page, "#season-chart"), "2020/21")
    assert drawn and drawn.items() <= values_by_week(database, "are_incidence", "09").items()
    expect(page.locator("#season")).not_to_contain_text("Bayern")
    expect(page.locator("#small-file")).to_have_attribute("href", "latest/abroad/09.csv")

    page.locator("#indicator").select_option("wards")
    expect(page.locator("#place option")).to_have_text(["köln", "<b>Nord</b>"])
    page.locator("#place").select_option("nord")
    page.locator("#age").select_option("A80+")
    expect(page.locator("#season-chart h3")).to_have_text("Wards, <b>Nord</b>, 80+ years")
    drawn = column(saved(page, "#season-chart"), "2020/21")
    assert drawn and drawn.items() <= values_by_week(database, "covid_cases", "09", "A80+").items()


def test_an_age_group_without_an_estimate_says_why(visit, report_after):
    page = visit(report_after(OWN), "age=A60%2B&lang=de")
    expect(page.locator("#season-words .reason")).to_have_text("Es fehlen Meldungen.")
