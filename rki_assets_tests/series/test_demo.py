"""The demo ends today, so it has to work on any day."""

from datetime import date

import pytest

from rki_assets import days
from rki_assets.series.simulate import simulate
from rki_assets_tests.series.versions import SERIES
from rki_assets_tests.support import Project, fetch


@pytest.mark.slow
@pytest.mark.parametrize("last", [date(2024, 2, 29), date(2025, 7, 2), date(2027, 1, 1)], ids=str)
def test_no_simulated_version_is_refused(store, monkeypatch, last):
    monkeypatch.setattr(days, "today", lambda: last)
    simulate(store.source, last, weeks=2, days=2)
    verdicts = [one for name in SERIES for one in store.update(name).values()]
    assert {one.series for one in verdicts} == SERIES.keys()
    assert [one.reason for one in verdicts if not one.is_loaded] == []


@pytest.mark.slow
def test_the_demo_has_levels_forecasts_and_an_outlook_of_today(tmp_path, monkeypatch):
    monkeypatch.setattr(days, "today", lambda: date(2026, 1, 15))
    project = Project(tmp_path, tmp_path)
    assert "SIMULATED publication of 2026-01-15" in project.cli("demo", "--days", 1)
    flu = "indicator = 'influenza_cases' AND region_id = '00' AND publication_date = '2026-01-15'"
    for table, column in (
        ("season", "level"),
        ("indicator_forecasts", "q50"),
        ("season_outlook", "peak_q50"),
    ):
        query = f"SELECT count({column}) > 0 FROM gold.{table} WHERE {flu}"
        assert fetch(tmp_path / "demo/published/rki.duckdb", query) == [(True,)], table

    monkeypatch.setattr(days, "today", lambda: date(2026, 1, 22))
    assert "Delete the folder to go up to 2026-01-22" in project.cli("demo", "--days", 1)


@pytest.mark.parametrize("day", ["2020-12-31", "2999-01-01"])
def test_the_demo_names_the_days_on_which_it_can_end(tmp_path, day):
    assert "from 2021-01-01 to today" in Project(tmp_path, tmp_path).error("demo", "--until", day)
