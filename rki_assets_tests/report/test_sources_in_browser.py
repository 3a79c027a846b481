"""Each source's state on the page, against `status`, and what an ended source is not given."""

import json
import re
import shutil
from datetime import UTC, date, datetime, timedelta
from unittest.mock import patch

import pandas as pd
import pytest

from rki_assets import days
from rki_assets.report.topics import SOURCES
from rki_assets.series.raw import shelf
from rki_assets.sources import download, git
from rki_assets_tests.report.reading import AS_IF_REAL, cells, expect, in_one_browser
from rki_assets_tests.series.git_server import serving_git
from rki_assets_tests.series.versions import DAYS, SERIES, notified, text
from rki_assets_tests.server import Answer, serving
from rki_assets_tests.support import Project

pytestmark = [pytest.mark.slow, in_one_browser]
DAY = date(2021, 2, 4)


def states_on_page(page):
    return {name: state.lower() for name, _, state, *_ in cells(page, "#sources")}


def states_in(status):
    found = {one["series"]: one["state"] for one in status["series"]}
    if status["infections"]["state"] != "empty":
        found["covid"] = status["infections"]["state"]
    return {SOURCES[name]: state for name, state in found.items()}


@pytest.fixture(scope="session")
def steps(built_once):
    """The report and `status` after each of some runs against servers on loopback."""

    def version(number, rows=None):
        return {DAYS[number]: text(notified(number)[:rows]).encode()}

    def run(root):
        def step(name, *command, on=DAYS[1]):
            with patch.object(days, "today", lambda: on), patch.object(shelf, "datetime") as clock:
                clock.now.return_value = datetime(on.year, on.month, on.day, 12, tzinfo=UTC)
                project.attempt(*command)
                (root / f"{name}.json").write_text(project.cli("status", "--json"))
            shutil.copy(project.folder.report, root / f"{name}.html")

        root.mkdir()
        with (
            serving() as server,
            serving_git(root / "repositories") as github,
            patch.object(git, "PAUSES_SECONDS", (0, 0)),
            patch.object(download, "FIRST_PAUSE_SECONDS", 0.001),
        ):
            project = Project(root / "data", server.url)
            project.environment["RKI_SERIES_SOURCE"] = github.url
            github.publish(SERIES["influenza"], version(0) | version(1, rows=30))
            github.publish(SERIES["rsv"], version(0) | version(1))
            github.faults[SERIES["wastewater"].repository] = 500
            step("first", "series", "influenza", "rsv", "wastewater")
            # These three change no table, only a state.
            step("late", "series", "rsv", on=DAYS[3])
            step("ended", "series", "rsv", on=DAYS[1] + timedelta(43))
            github.faults[SERIES["rsv"].repository] = 500
            step("unreadable", "series", "rsv")
            server.otherwise = Answer(status=503)
            step("last", "run", "2020-06-01")

    return built_once("source_states", run)


def test_the_page_follows_status_as_fetches_fail_and_time_passes(visit, steps):
    rsv = {"first": "current", "late": "late", "ended": "ended", "unreadable": "failing"}
    for step, state in (rsv | {"last": "failing"}).items():
        page = visit(steps / f"{step}.html", today=DAYS[1])
        expected = {"Influenza": "failing", "RSV": state, "Wastewater": "failing"}
        expected |= {"COVID-19 case file": "failing"} if step == "last" else {}
        status = json.loads((steps / f"{step}.json").read_text())
        assert states_on_page(page) == states_in(status) == expected, step
    expect(page.locator("#overview .notice")).to_contain_text(
        [
            "Influenza: The publication of 16 Jan 2025 was refused.",
            "RSV: The source could not be read.",
            "COVID-19 case file: The source could not be read.",
            "Wastewater: The source could not be read.",
        ]
    )
    assert "127.0.0.1" not in (steps / "last.html").read_text(encoding="utf-8")
    ended = visit(steps / "ended.html")
    expect(ended.locator("#lead")).to_contain_text("The last figures are from 12 Jan 2025.")


def test_simulated_sources_are_called_so(visit, demo_folder):
    demo = Project(demo_folder.root, demo_folder.root / "source")
    states = states_in(json.loads(demo.cli("status", "--json")))
    assert states_on_page(visit(demo_folder.report)) == states
    assert set(states.values()) == {"simulated"}


def test_late_and_refused_sources_and_an_old_page_say_so(visit, report_after):
    report = report_after(f"""{AS_IF_REAL}
        UPDATE meta.source_states SET state = 'late', last_news = '2021-01-21' WHERE series = 'are';
        INSERT INTO gold.series_publications BY NAME SELECT 'sari' AS series, 'refused' AS status,
            DATE '{DAY}' + 1 AS publication_date, 'It is cut.' AS reason, false AS simulated,
            false AS accepted_implausible, false AS override_asked, false AS is_new_normal,
            false AS repeats_running_week;
    """)
    page = visit(report, today=DAY + timedelta(1))
    expect(page.locator("#overview .notice")).to_have_text(
        [re.compile("doctor: .* 21 Jan 2021 .* more was due"), re.compile("admissions: .* refused")]
    )
    assert page.title().endswith("4 Feb 2021")
    expect(page.locator("#log")).to_contain_text("It is cut.")
    expect(page.locator("#simulated")).to_have_count(0)
    expect(page.locator("footer")).to_contain_text("doi:10.5281/zenodo.4681153")
    later = visit(report, today=DAY + timedelta(30))
    expect(later.locator("#overview .notice").first).to_contain_text("are 30 days old")


def test_the_newest_figure_leads_and_ended_sources_speak_of_the_past(visit, saved, report_after):
    report = report_after(f"""{AS_IF_REAL}
        UPDATE meta.source_states SET state = 'ended', is_past = true;
        DELETE FROM silver.indicator_history WHERE indicator = 'covid_incidence'
            AND date > '2020-11-01';
        UPDATE gold.season SET date = '2020-11-01' WHERE indicator = 'covid_incidence';
    """)
    page = visit(report)
    expect(page.locator("#tile-sari_covid_incidence")).to_contain_text("Source ended")
    expect(page.locator("#tile-covid_incidence")).to_have_count(0)
    expect(page.locator("#lead")).to_contain_text("The last figures are from 31 Jan 2021.")
    expect(page.locator("#published .trend")).to_contain_text("Was ")
    present = re.compile(
        "Rising|Falling|Steady|late reports are in|still arriving|will probably|will stand"
        "|should lie|may still be revised|(?<!What )is going|are going|are at"
    )
    for indicator in ("covid_cases", "covid_hospitalisations_7d", "influenza_incidence"):
        page.locator("#indicator").select_option(indicator)
        assert present.findall(page.locator("main").text_content()) == []
    for figure in ("#overview", "#season-chart", "#season-states", "#states-table", "#ranking"):
        assert present.findall(str(saved(page, figure))) == []


def test_an_ended_source_gives_way_to_one_that_goes_on(visit, report_after):
    report = report_after(f"""{AS_IF_REAL}
        UPDATE meta.source_states SET state = 'ended', is_past = true WHERE series = 'rsv';
        UPDATE silver.indicator_history SET valid_from = '{DAY}'
            WHERE indicator = 'are_incidence' AND valid_to IS NULL;
        DELETE FROM silver.indicator_history WHERE indicator = 'are_incidence' AND valid_to NOTNULL;
    """)
    page = visit(report, "indicator=are_incidence", today=DAY)
    expect(page.locator("#overview .note", has_text="counts as ended")).to_contain_text("RSV")
    expect(page.locator("#tile-sari_rsv_incidence")).to_be_visible()
    # This indicator is new in the last of many publications.
    expect(page.locator("#season")).to_contain_text("No publication from an earlier week has")
    expect(page.locator("main")).not_to_contain_text("Only one publication is loaded")


def test_an_unconfirmed_total_and_an_ended_indicator_are_shown_as_such(
    visit, demo_folder, tmp_path
):
    user = Project(tmp_path / "data", tmp_path)
    for name in ("sari", "icu"):
        (tmp_path / name).mkdir()
        for path in sorted((demo_folder.root / "source" / "series" / name).iterdir())[-2:]:
            newest = shutil.copy(path, tmp_path / name)
        file = pd.read_csv(newest, sep="\t").drop(columns="faelle_covid_aktuell", errors="ignore")
        if name == "sari":
            file.loc[file.Kalenderwoche == "2021-W04", "Hospitalisierungsinzidenz"] *= 4
            total = "Kalenderwoche == '2021-W04' and Altersgruppe == '00+' and SARI == 'Gesamt'"
            reported = file.query(total).Hospitalisierungsinzidenz.item()
        file.to_csv(newest, sep="\t", index=False)
    user.cli("series", "--source", tmp_path)
    page = visit(user.folder.report)
    tile = page.locator("#tile-sari_incidence")
    expect(tile).to_contain_text(f"{reported:.1f}")
    expect(tile).to_contain_text("Unconfirmed")
    expect(page.locator("#answer")).to_contain_text("and unconfirmed")
    words = page.locator("#answer li", has_text="severe").text_content()
    assert not re.search("ising|high|wave|probably", words)
    expect(page.locator("main")).to_contain_text(
        "COVID-19 patients in intensive care: The source has not had this figure since 4 Feb 2021."
    )
    expect(page.locator("#care")).to_contain_text("Beds free")
    expect(page.locator("#care")).not_to_contain_text("COVID-19 patients")
