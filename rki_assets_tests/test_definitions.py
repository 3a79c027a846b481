from datetime import UTC, datetime

import dagster as dg
import pytest

from rki_assets.checks import COLUMN_SCHEMA, ROW_COUNT
from rki_assets.definitions import defs
from rki_assets.defs.infections.automation import every_morning
from rki_assets.runs.execution import with_settings
from rki_assets.settings import Settings
from rki_assets_tests.support import DAYS, doubled

GOLD = [
    *("demographics", "incidence", "incidence_as_published", "nowcast", "nowcast_scores"),
    *("population", "publications", "regions", "reporting_delay", "reproduction", "revisions"),
    "weekly",
]
SILVER = dg.AssetKey(["silver", "infections"])


@pytest.fixture
def run(project):
    def execute(job="daily", **options):
        own = with_settings(Settings(project.folder.root, str(project.source)))
        return own.resolve_job_def(job).execute_in_process(raise_on_error=False, **options)

    return execute


def test_the_released_asset_keys():
    assert {spec.key.to_user_string() for spec in defs.resolve_all_asset_specs()} >= {
        *(f"{layer}/infections" for layer in ("raw", "bronze", "silver")),
        *(f"gold/{name}" for name in GOLD),
        "published/folder",
        "silver/infections_complete",
    }


def test_every_asset_explains_itself_and_every_table_is_checked(run):
    result = run(partition_key=str(DAYS[0]))
    shown = {
        event.asset_key: set(event.materialization.metadata)
        for event in result.get_asset_materialization_events()
    }
    checks = {
        (found.asset_key, found.check_name): found for found in result.get_asset_check_evaluations()
    }
    assert len(shown) >= 17
    for spec in defs.resolve_all_asset_specs():
        assert spec.description
        assert spec.group_name == spec.key.path[0]
        assert all(column.description for column in spec.metadata[COLUMN_SCHEMA].columns)
        if spec.key in shown:
            assert shown[spec.key] >= {ROW_COUNT, "preview"}
            assert spec.group_name in ("raw", "published") or (spec.key, "matches_schema") in checks
    not_passed = {
        name: found.description for (_, name), found in checks.items() if not found.passed
    }
    assert not_passed == {
        "agrees_with_rki": "Not compared, as the file is simulated.",
        "follows_the_day_before": "Not compared, as no other day is loaded.",
    }


def test_one_run_takes_many_days_and_tells_of_each(project, run):
    project.file(DAYS[1]).unlink()
    project.publish(DAYS[3], doubled(project.rows(DAYS[3])))
    tags = {
        f"dagster/asset_partition_range_{end}": str(DAYS[at])
        for end, at in (("start", 0), ("end", 4))
    }
    with dg.DagsterInstance.ephemeral() as instance:
        result = run("load_day", tags=tags, instance=instance)
        assert not result.success
        assert instance.get_materialized_partitions(SILVER) == {str(DAYS[at]) for at in (0, 2, 4)}
        logged = instance.all_logs(result.run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    evaluations = [entry.dagster_event.event_specific_data for entry in logged]
    assert {
        (found.partition, found.check_name)
        for found in evaluations
        if not found.passed and not found.description.startswith("Not compared")
    } == {
        (str(DAYS[1]), "is_published"),
        (str(DAYS[3]), "follows_the_day_before"),
        (str(DAYS[3]), "has_no_oddities"),
    }


def test_a_withdrawn_day_shows_as_empty(project, run):
    project.publish(DAYS[0], doubled(project.rows(DAYS[0])))
    project.load(DAYS[0], DAYS[1])
    result = run("load_day", partition_key=str(DAYS[2]))
    shown = {
        event.partition: event.materialization.metadata
        for event in result.get_asset_materialization_events()
        if event.asset_key == SILVER
    }
    assert result.success
    assert shown[str(DAYS[0])]["status"].value == "withdrawn"
    assert [shown[str(day)][ROW_COUNT].value for day in DAYS[:3]] == [
        0,
        *(len(project.rows(day)) for day in DAYS[1:3]),
    ]


def test_each_layer_can_be_materialized_on_its_own(project, run):
    for layer, in_bronze, in_silver in (("raw", 0, 0), ("bronze", 1, 0), ("silver", 1, 1)):
        selection = [dg.AssetKey([layer, "infections"])]
        assert run(partition_key=str(DAYS[0]), asset_selection=selection).success
        assert project.folder.bronze_file(DAYS[0]).exists() == in_bronze
        assert ("Loaded: 1" in project.cli("status")) == in_silver
    assert project.sql("SELECT count(*) FROM bronze.infections") == [(len(project.rows(DAYS[0])),)]


@pytest.mark.parametrize(
    ("utc", "day"), [("2025-03-30T05:45", "2025-03-30"), ("2025-10-26T06:45", "2025-10-26")]
)
def test_a_tick_asks_for_its_own_day_if_its_file_is_out(tmp_path, utc, day):
    def tick():
        context = dg.build_schedule_context(
            scheduled_execution_time=datetime.fromisoformat(utc).replace(tzinfo=UTC)
        )
        return every_morning(context, settings=Settings(tmp_path / "data", str(tmp_path)))

    assert f"no file for {day} yet" in tick().skip_message
    (tmp_path / f"{day}.csv").touch()
    assert tick().partition_key == day
    assert (every_morning.cron_schedule, every_morning.execution_timezone) == (
        "45 7 * * *",
        "Europe/Berlin",
    )
