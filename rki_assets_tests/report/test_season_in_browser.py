"""The series' figures on the page, against the demo's database and against RKI's own files."""

import csv
import re
import tarfile
from datetime import date, timedelta

import pytest

from rki_assets_tests.report.reading import (
    both_languages,
    cells,
    column,
    expect,
    one,
    trend_word,
    values_by_week,
    written,
    written_change,
    written_day,
)
from rki_assets_tests.support import SHARED, Project, fetch, needs_shared

pytestmark = pytest.mark.slow
HEADLINES = ["influenza", "rsv", "covid", "are", "sari"]
WORDS = {
    "en": {"rising": "Rising", "falling": "Falling", "steady": "Steady", None: "No trend: "},
    "de": {"rising": "Steigt", "falling": "Sinkt", "steady": "Stabil", None: "Kein Trend: "},
}


@both_languages
def test_the_first_screen_has_the_newest_whole_weeks_of_the_chosen_state(
    visit, demo_folder, language
):
    page = visit(demo_folder.report, locale=language)
    expect(page.locator("#overview .tile")).to_have_count(len(HEADLINES))
    expect(page.locator("#overview .tiles")).to_be_in_viewport(ratio=0.99)
    for region_id in ("00", "09"):
        page.locator("#region").select_option(region_id)
        for name in HEADLINES:
            shown = "00" if name == "sari" else region_id
            day, value, estimate, change, trend = one(
                demo_folder.published_database,
                f"""SELECT date, value, estimate, change, trend FROM gold.season
                WHERE indicator = '{name}_incidence' AND region_id = '{shown}'""",
            )
            tile = page.locator(f"#tile-{name}_incidence")
            decimals = 0 if name == "are" else 2 if value < 1 else 1
            figure = estimate if estimate and abs(estimate / value - 1) > 0.02 else value
            expect(tile.locator(".value")).to_have_text(written(figure, decimals, language))
            expect(tile).to_contain_text(written(value, decimals, language))
            words = WORDS[language][trend]
            if trend and change is not None:
                words += f" {written_change(change, language)}"
            expect(tile.locator(".trend")).to_contain_text(words)
            expect(tile.locator(".when")).to_contain_text(written_day(day, language))
            expect(tile.locator(".unit")).to_contain_text(written(100_000, 0, language))
            expect(tile.locator(".elsewhere")).to_have_count(int(shown != region_id))


def test_an_indicator_has_its_seasons_estimate_revisions_ages_and_states(visit, saved, demo_folder):
    database = demo_folder.published_database
    page = visit(demo_folder.report, "region=09")
    page.get_by_role("link", name="Visits to the doctor").click()
    known = values_by_week(database, "are_incidence", "09")
    newest = max(known)

    def close_to(values, weeks):
        return pytest.approx({week: values[week] for week in weeks}, abs=0.5)

    seasons = saved(page, "#season-chart")
    now, before = (column(seasons, name) for name in list(seasons[0])[1:3])
    assert max(now) == newest
    assert now == close_to(known, now)
    year, week, _ = newest.isocalendar()
    assert before[newest] == pytest.approx(known[date.fromisocalendar(year - 1, week, 7)], abs=0.5)

    estimate = one(
        database,
        f"""SELECT q50, q025, q975 FROM gold.indicator_nowcasts
        WHERE (indicator, region_id, age_group) = ('are_incidence', '09', 'all')
            AND date = '{newest}'""",
    )
    words = "about {}. In 19 of 20 such weeks the final figure should lie between {} and {}"
    expect(page.locator("#season-words")).to_contain_text(words.format(*map(written, estimate)))

    thursday = newest - timedelta(3)
    label = f"As of {written_day(thursday).rpartition(' ')[0]}"
    then = column(saved(page, "#season-revisions"), label)
    assert max(then) == newest - timedelta(7)
    assert then == close_to(values_by_week(database, "are_incidence", "09", "all", thursday), then)
    assert then != close_to(known, then)

    old = column(saved(page, "#season-ages"), "60+")
    assert max(old) == newest
    assert old == close_to(values_by_week(database, "are_incidence", "09", "A60+"), old)

    states = fetch(
        database,
        """SELECT name, value, estimate, change, trend, reason FROM gold.season
        WHERE indicator = 'are_incidence' AND region_id <> '00' ORDER BY value DESC, region_id""",
    )
    assert cells(page, "#season-states") == [
        [name, written(value), written(estimate), written_change(change), trend_word(*trend)]
        for name, value, estimate, change, *trend in states
    ]
    page.locator("#season-map [data-region='06']").click()
    expect(page.locator("#region")).to_have_value("06")
    expect(page.locator("#season-chart h3")).to_contain_text("Hessen")


def test_every_indicator_can_be_chosen(visit, demo_folder):
    page = visit(demo_folder.report, "region=04", locale="de")
    query = "SELECT indicator FROM gold.indicators WHERE detail_of IS NULL"
    names = fetch(demo_folder.published_database, query)
    assert page.locator("#indicator option").count() == len(names) > 20
    for (name,) in names:
        page.locator("#indicator").select_option(name)
        assert page.locator("#season-chart .plot .line path").get_attribute("d").count(" ") > 5
        assert not re.search("NaN|undefined|null", page.locator("#season").inner_html()), name
    page.locator("#indicator").select_option("grippeweb_are_incidence")
    expect(page.locator("#season-chart h3")).to_contain_text("Region Norden")
    page.locator("#indicator").select_option("influenza_cases")
    expect(page.locator("#season-beside h3")).to_contain_text("Influenza im Abwasser")


def test_a_series_of_ones_own_is_shown_as_text_and_week_53_has_a_match(visit, saved, report_after):
    title = "=1+1<img src=x>{place}"
    page = visit(
        report_after(f"""
            UPDATE gold.indicators SET indicator = 'own', title = '{title}'
                WHERE indicator = 'sari_incidence';
            DELETE FROM silver.indicator_history WHERE indicator = 'sari_incidence';
            INSERT INTO silver.indicator_history BY NAME
                SELECT 'own' AS indicator, '00' AS region_id, 'all' AS age_group,
                    day::DATE AS date, yearweek(day) AS value, false AS is_partial,
                    false AS is_estimate, DATE '2020-01-01' AS valid_from
                FROM generate_series(DATE '2025-01-05', DATE '2027-01-03', INTERVAL 7 DAY) t(day);
        """),
        "indicator=own",
    )
    expect(page.locator("#season-chart h3")).to_have_text(f"{title}, Germany")
    weeks = {row["Week to"]: row for row in saved(page, "#season-chart")}
    assert min(weeks) == "2026-10-04"
    assert [weeks["2027-01-03"][season] for season in ("2026/27", "2025/26")] == [
        "202653",
        "202552",
    ]
    assert weeks["2027-01-10"]["2025/26"] == "202601"
    assert weeks["2027-01-03"]["Content"].startswith("'=1+1")


@pytest.fixture(scope="module")
def ninth_of_january(built_once):
    """One real version of three series, and no case file."""

    def load(root):
        for name in ("influenza", "rsv", "sari"):
            with tarfile.open(SHARED / "series" / f"{name}.tar.xz") as archive:
                version = next(member for member in archive if "2025-01-09" in member.name)
                (root / name).mkdir(parents=True)
                (root / name / "2025-01-09.tsv").write_bytes(archive.extractfile(version).read())
        Project(root / "data", root).cli("series", "influenza", "rsv", "sari", "--source", root)

    return built_once("ninth_of_january", load)


@needs_shared
def test_single_real_versions_make_a_whole_page(visit, saved, ninth_of_january):
    with (ninth_of_january / "influenza/2025-01-09.tsv").open(encoding="utf-8-sig") as file:
        first_weeks = {
            row["Meldewoche"]: float(row["Inzidenz"])
            for row in csv.DictReader(file, delimiter="\t")
            if (row["Region_Id"], row["Altersgruppe"]) == ("00", "00+")
            and row["Meldewoche"].endswith("W01")
        }
    now, earlier = first_weeks.pop("2025-W01"), first_weeks.values()
    page = visit(ninth_of_january / "data/published/report.html", "indicator=rsv_cases")
    tile = page.locator("#tile-influenza_incidence")
    expect(tile.locator(".value")).to_have_text(written(now, 1))
    expect(tile).to_contain_text("No trend: nothing to compare it with")
    assert min(earlier) < now < max(earlier)
    expect(tile.locator(".earlier")).to_have_text(
        f"Within this week\N{RIGHT SINGLE QUOTATION MARK}s range in 5 earlier seasons"
        f" ({written(min(earlier), 1)} to {written(max(earlier), 1)})"
    )
    # RSV's file has the running week, at 224 cases.
    expect(page.locator("#tile-rsv_incidence .when")).to_contain_text("Week 1, to 5 Jan 2025")
    [running] = [row for row in saved(page, "#season-chart") if row["Remark"]]
    assert (running["Week to"], running["2024/25"]) == ("2025-01-12", "224")
    assert running["Remark"] == "Week not over"
    expect(page.locator("#season")).to_contain_text("Only one publication is loaded")
    expect(page.locator("nav a")).to_have_text(["The season", "Sources and data quality"])
    expect(page.locator("#counties")).to_be_hidden()
