from datetime import UTC, datetime

import dagster as dg
import pytest
from dagster._utils.schedules import schedule_execution_time_iterator as ticks

from rki_assets import days
from rki_assets.checks import COLUMN_SCHEMA, ROW_COUNT
from rki_assets.definitions import defs
from rki_assets.defs.automation import every_morning, late_or_replaced
from rki_assets_tests.support import DAYS

GOLD = [
    *("demographics", "incidence", "incidence_as_published", "nowcast", "nowcast_scores"),
    *("population", "publications", "regions", "reporting_delay", "reproduction", "revisions"),
    "weekly",
]


@pytest.fixture
def run_daily(project, monkeypatch):
    for name, value in project.environment.items():
        monkeypatch.setenv(name, value)
    return defs.resolve_job_def("daily").execute_in_process


def test_the_asset_keys():
    assert sorted(spec.key.to_user_string() for spec in defs.resolve_all_asset_specs()) == [
        "bronze/infections",
        *(f"gold/{name}" for name in GOLD),
        "published/folder",
        "raw/infections",
        "silver/infections",
        "silver/infections_complete",
    ]


def test_every_asset_explains_itself_and_every_table_is_checked(run_daily):
    result = run_daily(partition_key=str(DAYS[0]))
    shown = {}
    for event in result.get_asset_materialization_events():
        shown[event.asset_key] = set(event.materialization.metadata)
    for event in result.get_asset_observation_events():
        shown[event.asset_key] |= set(event.asset_observation_data.asset_observation.metadata)
    checks = {
        (found.asset_key, found.check_name): found.passed
        for found in result.get_asset_check_evaluations()
    }
    for spec in defs.resolve_all_asset_specs():
        assert spec.description
        assert spec.group_name == spec.key.path[0]
        assert all(column.description for column in spec.metadata[COLUMN_SCHEMA].columns)
        assert shown[spec.key] >= {ROW_COUNT, "preview"}
        assert spec.group_name in ("raw", "published") or (spec.key, "matches_schema") in checks
    assert all(checks.values())
    # Without official totals the comparison has neither passed nor failed.
    assert "agrees_with_rki" not in {name for _, name in checks}


@pytest.mark.parametrize(
    ("utc", "day"),
    [
        ("2025-03-29T06:45", "2025-03-29"),
        ("2025-03-30T05:45", "2025-03-30"),
        ("2025-10-25T05:45", "2025-10-25"),
        ("2025-10-26T06:45", "2025-10-26"),
    ],
)
def test_a_tick_asks_for_its_own_day_also_when_the_clocks_change(utc, day):
    expected = datetime.fromisoformat(utc).replace(tzinfo=UTC)

    start = expected.timestamp() - 12 * 3600
    tick = next(ticks(start, every_morning.cron_schedule, every_morning.execution_timezone))
    assert tick == expected
    context = dg.build_schedule_context(
        scheduled_execution_time=tick, repository_def=defs.get_repository_def()
    )
    [request] = every_morning.evaluate_tick(context).run_requests
    assert request.partition_key == day
    assert every_morning.default_status == dg.DefaultScheduleStatus.RUNNING


def test_a_late_publication_fails_no_scheduled_run_and_the_sensor_collects_it(
    project, run_daily, tmp_path, monkeypatch
):
    def sense():
        context = dg.build_sensor_context(repository_def=defs.get_repository_def())
        return {r.partition_key: r for r in late_or_replaced.evaluate_tick(context).run_requests}

    def run(request):
        return run_daily(
            partition_key=request.partition_key, tags=request.tags, raise_on_error=False
        )

    monkeypatch.setattr(days, "latest_due", lambda: DAYS[1])
    late = project.file(DAYS[1]).rename(tmp_path / "late")
    assert sense() == {}
    morning = datetime(*DAYS[1].timetuple()[:3], 7, 45, tzinfo=days.BERLIN)
    assert run(every_morning(dg.build_schedule_context(scheduled_execution_time=morning))).success
    assert project.sql("SELECT status FROM gold.publications") == [("missing",)]
    assert sense() == {}

    file = late.rename(project.source / f"{DAYS[1]}_simulated.csv")
    first = sense()[str(DAYS[1])]
    # As if the run had been killed after bronze.
    loading = [dg.AssetKey([layer, "infections"]) for layer in ("raw", "bronze")]
    run_daily(partition_key=str(DAYS[1]), asset_selection=loading)
    assert project.sql("SELECT count(*) FROM bronze.infections") == [(len(project.rows(DAYS[1])),)]
    assert str(DAYS[1]) in sense()
    assert run(first).success
    assert sense() == {}

    file.write_text("<html>")
    second = sense()[str(DAYS[1])]
    assert second.run_key != first.run_key
    assert not run(second).success
    assert sense() == {}
