"""Each source's state on the page, against `status`, and what an ended source is not given."""

import json
import re
from datetime import date, timedelta

import pytest

from rki_assets import days
from rki_assets.report.topics import SOURCES
from rki_assets.sources import git
from rki_assets_tests.report.reading import AS_IF_REAL, cells, expect, in_one_browser
from rki_assets_tests.series.git_server import serving_git
from rki_assets_tests.series.versions import DAYS, SERIES, notified, text
from rki_assets_tests.server import Answer
from rki_assets_tests.support import Project

pytestmark = [pytest.mark.slow, in_one_browser]
DAY = date(2021, 2, 4)


def states_on_page(visit, project):
    page = visit(project.folder.report)
    return {name: state.lower() for name, _, state, *_ in cells(page, "#sources")}


def states_in_status(project):
    status = json.loads(project.cli("status", "--json"))
    found = {one["series"]: one["state"] for one in status["series"]}
    if status["infections"]["state"] != "empty":
        found["covid"] = status["infections"]["state"]
    return {SOURCES[name]: state for name, state in found.items()}


def test_the_page_follows_status_as_fetches_fail_and_time_passes(
    visit, server, tmp_path, monkeypatch
):
    def states_after(*command, on):
        monkeypatch.setattr(days, "today", lambda: on)
        project.attempt(*command)
        assert states_on_page(visit, project) == states_in_status(project)
        return states_in_status(project)

    def version(number, rows=None):
        return {DAYS[number]: text(notified(number)[:rows]).encode()}

    monkeypatch.setattr(git, "PAUSES_SECONDS", (0, 0))
    project = Project(tmp_path / "data", server.url)
    with serving_git(tmp_path / "repositories") as github:
        project.environment["RKI_SERIES_SOURCE"] = github.url
        github.publish(SERIES["influenza"], version(0) | version(1, rows=30))
        github.publish(SERIES["rsv"], version(0) | version(1))
        github.faults[SERIES["wastewater"].repository] = 500
        assert states_after("series", "influenza", "rsv", "wastewater", on=DAYS[1]) == {
            "Influenza": "failing",
            # The source was seen to offer nothing newer, and that by the real clock.
            "RSV": "ended",
            "Wastewater": "failing",
        }
        # This changes no table, only the state.
        github.faults[SERIES["rsv"].repository] = 500
        assert states_after("series", "rsv", on=DAYS[1])["RSV"] == "failing"
        server.otherwise = Answer(status=503)
        assert states_after("run", "2020-06-01", on=DAYS[1])["COVID-19 case file"] == "failing"

    page = visit(project.folder.report, today=DAYS[1])
    expect(page.locator("#overview .notice")).to_contain_text(
        [
            "Influenza: The publication of 16 Jan 2025 was refused.",
            "RSV: The source could not be read.",
            "COVID-19 case file: The source could not be read.",
            "Wastewater: The source could not be read.",
        ]
    )
    assert "127.0.0.1" not in project.folder.report.read_text(encoding="utf-8")


def test_the_clock_alone_leads_to_a_new_page(visit, project, monkeypatch):
    day = min(date.fromisoformat(file.name[:10]) for file in project.source.glob("*.csv"))
    project.posing_as_real()
    for later, state in {1: "current", 3: "late", 29: "ended"}.items():
        monkeypatch.setattr(days, "today", lambda later=later: day + timedelta(later))
        project.cli("run", day)
        assert states_on_page(visit, project) == states_in_status(project)
        assert states_in_status(project) == {"COVID-19 case file": state}
        assert f"Case file: {state}" in project.cli("status")


def test_simulated_sources_are_called_so(visit, demo_folder):
    demo = Project(demo_folder.root, demo_folder.root / "source")
    assert states_on_page(visit, demo) == states_in_status(demo)
    assert set(states_in_status(demo).values()) == {"simulated"}


def test_late_and_refused_sources_and_an_old_page_say_so(visit, report_after):
    report = report_after(f"""{AS_IF_REAL}
        UPDATE meta.source_states SET state = 'late', last_news = '2021-01-21' WHERE series = 'are';
        INSERT INTO gold.series_publications BY NAME SELECT 'sari' AS series, 'refused' AS status,
            DATE '{DAY}' + 1 AS publication_date, 'It is cut.' AS reason, false AS simulated,
            false AS accepted_implausible, false AS override_asked, false AS is_new_normal;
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
    """)
    page = visit(report)
    expect(page.locator("#tile-sari_covid_incidence")).to_contain_text("Source ended")
    expect(page.locator("#tile-covid_incidence")).to_have_count(0)
    expect(page.locator("#answer li").first).to_contain_text("in the last figures, of 31 Jan 2021")
    expect(page.locator("#published .trend")).to_contain_text("Was ")
    present = re.compile(
        "Rising|Falling|Steady|late reports are in|still arriving|will probably|will stand"
        "|should lie|may still be revised|Forecast: "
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
