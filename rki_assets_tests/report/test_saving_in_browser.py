"""What a reader saves: every chart and table as CSV, and every chart and map as a picture."""

import re
import struct
from base64 import b64encode
from datetime import date, timedelta
from xml.etree import ElementTree

import pytest

from rki_assets_tests.report.reading import in_one_browser, key_of, trend_word
from rki_assets_tests.support import fetch

pytestmark = pytest.mark.slow
DAY = date(2021, 2, 4)
SVG = "{http://www.w3.org/2000/svg}"
AGES = {"all": "All ages", "unknown": "Unknown", "A80+": "80+"} | {
    f"A{low:02}-A{high:02}": f"{low}\N{EN DASH}{high}"
    for low, high in [(0, 4), (5, 14), (15, 34), (35, 59), (60, 79)]
}
FLU = "indicator = 'influenza_incidence' AND region_id = '09'"
NEWEST = f"publication_date = '{DAY}'"
SINCE_AUTUMN = "date >= '2020-09-28'"
ESTIMATES = f"""SELECT date, q50 AS "Estimate", q025 AS "95% interval, from",
        q975 AS "95% interval, to"
    FROM gold.indicator_nowcasts WHERE {FLU} AND age_group = 'all' AND {NEWEST}"""
STATES = """SELECT region_id, value AS "Influenza incidence", estimate AS "Estimate",
        100 * change AS "Change in a week (%)"
    FROM gold.season WHERE indicator = 'influenza_incidence' AND region_id <> '00'"""
COUNTIES = """SELECT region_id, cases_7d AS "Cases", incidence_7d AS "Incidence",
        100 * change AS "Change in a week (%)", incidence_7d_week_before AS "A week earlier"
    FROM gold.county_ranking WHERE region_id LIKE '09%'"""


def weeks(label, where=FLU, since=SINCE_AUTUMN, version=DAY, age="all"):
    return f"""SELECT date, value AS "{label}" FROM silver.indicators_as_of('{version}')
        WHERE {where} AND age_group = '{age}' AND {since}"""


def wastewater(label, suffix=""):
    return weeks(label, f"indicator = 'wastewater_influenza_a_plus_b{suffix}'")


def curve(region_id):
    return [
        f"""SELECT reporting_date, incidence_7d AS "As known now" FROM gold.incidence
        WHERE region_id = '{region_id}' AND age_group = 'all'
            AND reporting_date >= DATE '{DAY}' - 93""",
        f"""SELECT publication_date - 1, incidence_7d AS "As published"
        FROM gold.incidence_as_published WHERE region_id = '{region_id}'""",
    ]


def newest_by_state(label, indicator):
    return f"""SELECT region_id, arg_max(value, date) AS "{label}" FROM silver.indicators
        WHERE indicator = '{indicator}' AND age_group = 'all' GROUP BY 1"""


# For each figure, queries whose first column is the saved file's, and whose others are named like
# a saved column that they must equal.
EXPECTED = {
    "forecast": [
        weeks("Reported", since="date >= DATE '2021-01-31' - 70"),
        ESTIMATES,
        f"""SELECT date, q50 AS "Forecast", q25 AS "50% range, from", q75 AS "50% range, to",
            q025 AS "95% range, from", q975 AS "95% range, to"
        FROM gold.indicator_forecasts WHERE {FLU} AND age_group = 'all' AND {NEWEST}""",
    ],
    "forecast-record": [
        f"""SELECT horizon || if(horizon = 1, ' week', ' weeks'), count(*) AS "Forecasts",
            100 * avg((outcome BETWEEN q025 AND q975)::INTEGER) AS "Range held, all year (%)",
            100 * sum(abs(q50 - outcome)) / sum(outcome) AS "Off by (%)",
            100 * sum(abs(reported - outcome)) / sum(outcome) AS "Repeating the week (%)"
        FROM gold.indicator_forecast_scores WHERE {FLU} AND age_group = 'all' GROUP BY horizon"""
    ],
    "season-chart": [weeks("2020/21"), ESTIMATES],
    "season-beside": [
        wastewater("Single weeks"),
        wastewater("2020/21, smoothed", "_smoothed"),
        wastewater("Bounds of the curve, from", "_smoothed_lower"),
        wastewater("Bounds of the curve, to", "_smoothed_upper"),
    ],
    "season-revisions": [
        weeks(label, since="date > DATE '2021-01-31' - 70", version=DAY - timedelta(back))
        for label, back in {"As of 4 Feb": 0, "As of 28 Jan": 7, "As of 7 Jan": 28}.items()
    ],
    "season-ages": [weeks("60+", since="date > DATE '2021-01-31' - 7 * 27", age="A60+")],
    "seasons": [
        f"""SELECT season, peak AS "Peak", total AS "Sum of the weeks" FROM gold.season_summary
        WHERE {FLU} AND age_group = 'all' ORDER BY season DESC LIMIT 6"""
    ],
    "outlook": [
        f"""SELECT season, 100 * chance_peak_passed AS "Chance that the peak has passed (%)",
            peak_q10 AS "Peak, from", peak_q50 AS "Peak", peak_q90 AS "Peak, to"
        FROM gold.season_outlook WHERE {FLU} AND age_group = 'all' AND {NEWEST}"""
    ],
    "season-map": [STATES],
    "season-states": [STATES],
    "care": [
        newest_by_state("COVID-19 patients", "icu_covid_patients"),
        newest_by_state("Beds occupied", "icu_beds_occupied"),
        newest_by_state("Beds free", "icu_beds_free"),
    ],
    "deaths": [
        newest_by_state("Deaths", "mortality_deaths"),
        newest_by_state("Expected", "mortality_expected"),
        newest_by_state("z-score", "mortality_zscore"),
    ],
    "curve": [
        *curve("09"),
        """SELECT publication_date - 1, q50 * 1e5 / population AS "Estimate",
            q975 * 1e5 / population AS "95% interval, to"
        FROM gold.nowcast JOIN gold.incidence_as_published USING (publication_date, region_id)
        WHERE region_id = '09'""",
    ],
    "states-table": [
        f"""SELECT region_id, cases_7d AS "Cases", incidence_7d AS "As published",
            q50 * 1e5 / population AS "Estimate"
        FROM gold.incidence_as_published JOIN gold.nowcast USING (publication_date, region_id)
        WHERE {NEWEST}"""
    ],
    "map": [COUNTIES],
    "ranking": [COUNTIES],
    "county_curve": curve("09162"),
    "heat": [
        """SELECT week_start + 6, incidence AS "80+" FROM gold.weekly
        WHERE region_id = '09' AND age_group = 'A80+' ORDER BY 1 DESC LIMIT 52"""
    ],
    "fatality": [
        f"""SELECT MAP {AGES}[age_group],
            cases AS "Cases", deaths AS "Deaths", 100 * case_fatality AS "Fatality (%)"
        FROM gold.demographics WHERE region_id = '09' AND gender = 'all'"""
    ],
    "changes": [
        f"""SELECT reporting_date, cases AS "Known now" FROM gold.incidence
        WHERE region_id = '09' AND age_group = 'all' AND reporting_date >= DATE '{DAY}' - 28"""
    ],
    "then-and-now": [
        f"""SELECT publication_date, a.cases_7d AS "Then", i.cases_7d AS "Now",
            100 * (i.cases_7d / a.cases_7d - 1) AS "Change (%)"
        FROM gold.incidence_as_published AS a JOIN gold.incidence AS i USING (region_id)
        WHERE region_id = '09' AND age_group = 'all' AND reporting_date = publication_date - 1
            AND publication_date BETWEEN DATE '{DAY}' - 10 AND DATE '{DAY}' - 1"""
    ],
}


def described(database, query):
    """Each column after the first, by name, as a mapping from the first."""
    names = [name for name, *_ in fetch(database, f"DESCRIBE {query}")]
    rows = fetch(database, query)
    return {
        name: {str(row[0]): row[at] for row in rows if row[at] is not None}
        for at, name in enumerate(names)
        if at
    }


def figure_ids(page, selector="figure"):
    return page.locator(selector).evaluate_all("all => all.map(({ id }) => id)")


@in_one_browser
def test_every_saved_chart_and_table_equals_the_database(visit, saved, demo_folder):
    database = demo_folder.published_database
    page = visit(demo_folder.report, "region=09&county=09162")
    files = {name: saved(page, f"#{name}") for name in ["overview", *figure_ids(page)]}
    assert files.keys() == {*EXPECTED, "overview", "sources"}
    for figure, queries in EXPECTED.items():
        for name, values in (
            one for query in queries for one in described(database, query).items()
        ):
            found = {key_of(row): float(row[name]) for row in files[figure] if row[name]}
            # A percentage is worked out, and so may differ in its last digits.
            exact = pytest.approx(values, rel=1e-9) if name.endswith("(%)") else values
            assert values and found == exact, (figure, name)

    first = files["overview"][0]
    [(value, estimate, *trend)] = fetch(
        database, f"SELECT value, estimate, trend, reason FROM gold.season WHERE {FLU}"
    )
    assert (float(first["Reported"]), float(first["Estimate"])) == (value, estimate)
    assert first["Trend"] == trend_word(*trend)
    query = """SELECT count(*) FROM gold.series_publications WHERE status = 'loaded'
        GROUP BY series ORDER BY 1"""
    assert sorted((int(row["Loaded"]),) for row in files["sources"]) == fetch(database, query)
    for figure, rows in files.items():
        assert all("Simulated data." in row["Content"] for row in rows), figure


@in_one_browser
def test_incidences_of_every_size_are_saved_exactly(visit, saved, report_after):
    values = [0, 0.1, 4.3, 4.4, 193.5, 193.6, 8518.3, 8518.4, 99999.9]
    report = report_after(f"""UPDATE gold.incidence
        SET incidence_7d = {values}[1 + (DATE '{DAY}' - reporting_date) % {len(values)}]""")
    rows = saved(visit(report), "#curve")
    found = {date.fromisoformat(key_of(row)): float(row["As known now"]) for row in rows}
    assert len(found) > len(values)
    assert found == {day: values[(DAY - day).days % len(values)] for day in found}


def test_every_chart_and_map_is_saved_as_a_picture_that_explains_itself(
    visit, saved_file, demo_folder
):
    page = visit(demo_folder.report, "region=09", size=(400, 700))
    pictured = figure_ids(page, "figure:has(.plot, .map)")
    assert {"forecast", "season-map", "map", "heat"} < set(pictured)
    for name in pictured:
        figure = page.locator(f"#{name}")
        picture = ElementTree.parse(saved_file(page, f"#{name}", "SVG")).getroot()
        text = " ".join(node.text for node in picture.iter(f"{SVG}text"))
        shown = figure.locator(".heading :is(h3, .note), .legend li, .origin p").all_text_contents()
        assert len(shown) > 3
        assert [one for one in [*shown, "Simulated data."] if one not in text] == [], name
        assert ("GeoBasis-DE" in text) == name.endswith("map")
        shapes = [len([*picture.find(f".//{SVG}svg").iter(SVG + tag)]) for tag in ("path", "rect")]
        assert shapes == [
            figure.locator(f"svg {tag}:not(.chosen *)").count() for tag in ("path", "rect")
        ]

    for name, swatch in {"forecast": "95% range", "season-map": "+"}.items():
        content = saved_file(page, f"#{name}", "PNG").read_bytes()
        assert content.startswith(b"\x89PNG")
        assert struct.unpack(">I", content[16:20])[0] > 1800
        key = page.locator(f"#{name} .legend li", has_text=swatch).last.locator("i")
        colour = re.findall(r"\d+", key.evaluate("node => getComputedStyle(node).color"))
        # The legend's own swatch has 576 pixels.
        assert pixels_of(page, content, [*map(int, colour)]) > 1000


def pixels_of(page, png, colour):
    return page.evaluate(
        """async ([src, colour]) => {
            const image = Object.assign(new Image(), { src });
            await image.decode();
            const pen = new OffscreenCanvas(image.width, image.height).getContext("2d");
            pen.drawImage(image, 0, 0);
            const { data } = pen.getImageData(0, 0, image.width, image.height);
            const wanted = new Uint32Array(new Uint8Array([...colour, 255]).buffer)[0];
            return new Uint32Array(data.buffer).filter((pixel) => pixel === wanted).length;
        }""",
        [f"data:image/png;base64,{b64encode(png).decode()}", colour],
    )


@in_one_browser
def test_a_users_title_stays_text_in_a_picture(visit, saved_file, report_after):
    title = "</text><script>alert(1)</script> &amp; more"
    report = report_after(f"""
        UPDATE gold.indicators SET indicator = 'own', title = '{title}'
            WHERE indicator = 'sari_incidence';
        UPDATE silver.indicator_history SET indicator = 'own' WHERE indicator = 'sari_incidence';
    """)
    page = visit(report, "indicator=own")
    with page.expect_download() as download:
        picture = ElementTree.parse(saved_file(page, "#season-chart", "SVG")).getroot()
    assert picture.find(f"{SVG}title").text == f"{title}, Germany"
    assert picture.find(f".//{SVG}script") is None
    assert re.fullmatch(r"simulated-data-[\w-]+-2021-02-04\.svg", download.value.suggested_filename)
