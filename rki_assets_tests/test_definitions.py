from collections import Counter
from datetime import UTC, datetime

import dagster as dg
import pytest

from rki_assets import served
from rki_assets.building import publication_days
from rki_assets.checks import COLUMN_SCHEMA, ROW_COUNT
from rki_assets.definitions import defs
from rki_assets.defs.infections.automation import every_morning
from rki_assets.settings import Settings
from rki_assets.warehouse import catalog
from rki_assets_tests.support import DAYS, cleaned, doubled, fetch

GOLD = [
    *("demographics", "incidence", "incidence_as_published", "nowcast", "nowcast_scores"),
    *("population", "publications", "regions", "reporting_delay", "reproduction", "revisions"),
    "weekly",
]
SILVER = dg.AssetKey(["silver", "infections"])


def test_the_released_asset_keys():
    assert {spec.key.to_user_string() for spec in defs.resolve_all_asset_specs()} >= {
        *(f"{layer}/infections" for layer in ("raw", "bronze", "silver")),
        *(f"gold/{name}" for name in GOLD),
        "published/folder",
        "silver/infections_complete",
    }


def test_everything_in_the_ui_has_a_description():
    repository = served.defs().get_repository_def()
    graph = repository.asset_graph
    described = [
        *graph.asset_nodes,
        *map(graph.get_check_spec, graph.asset_check_keys),
        *(job for job in repository.get_all_jobs() if not job.name.startswith("__")),
        *repository.schedule_defs,
        *repository.sensor_defs,
    ]
    assert len(described) > 150
    assert [one for one in described if len((one.description or "").split()) < 4] == []


def test_every_table_shows_its_columns_and_rows_and_is_checked(project):
    result = project.execute("daily", DAYS[0])
    shown = {
        event.asset_key: set(event.materialization.metadata)
        for event in result.get_asset_materialization_events()
    }
    checks = {
        (found.asset_key, found.check_name): found for found in result.get_asset_check_evaluations()
    }
    assert len(shown) >= 17
    for spec in defs.resolve_all_asset_specs():
        assert spec.group_name == spec.key.path[0]
        if spec.key.path[1] not in ("all_series", "announcements"):
            assert all(column.description for column in spec.metadata[COLUMN_SCHEMA].columns)
        if spec.key in shown and spec.key.path[1] != "announcements":
            assert "preview" in shown[spec.key]
            assert shown[spec.key] & {"size", ROW_COUNT, "rows_checked"}
            assert spec.group_name in ("raw", "published") or (spec.key, "matches_schema") in checks
    assert [key for key, found in checks.items() if not found.passed] == []
    (bronze,) = result.asset_materializations_for_node("bronze__infections")
    for name, why in {
        "agrees_with_rki": "Not compared, as the file is simulated.",
        "follows_the_day_before": "Not compared, as no other day is loaded.",
    }.items():
        assert (bronze.asset_key, name) not in checks
        assert bronze.metadata[name].value == why
    for event in result.get_asset_materialization_events():
        if query := event.materialization.metadata.get("Query"):
            for database in (project.folder.warehouse, project.folder.published_database):
                fetch(database, query.value)
    (silver,) = result.asset_materializations_for_node("silver__infections")
    assert Counter(project.sql(silver.metadata["Query"].value)) == cleaned(project.rows(DAYS[0]))


@pytest.mark.slow
def test_each_day_of_a_range_shows_what_became_of_it(project):
    project.file(DAYS[1]).unlink()
    for day in (DAYS[0], DAYS[5]):
        project.publish(day, doubled(project.rows(day)))
    output = project.error("run", DAYS[0], DAYS[5])
    assert f"Withdrew {DAYS[0]}" in output
    with dg.DagsterInstance.from_config(str(project.folder.root / "dagster")) as instance:
        shown = instance.get_status_by_partition(SILVER, list(map(str, DAYS)), publication_days)
    assert [status and status.name for status in map(shown.get, map(str, DAYS))] == [
        *("FAILED", None, "MATERIALIZED", "MATERIALIZED", "MATERIALIZED", "FAILED")
    ]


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


def test_every_documented_table_is_an_asset_with_a_check_that_publishing_waits_for():
    graph = defs.resolve_asset_graph()
    published = graph.get(dg.AssetKey(["published", "folder"]))
    for table in catalog.TABLES:
        key = dg.AssetKey(table.key)
        assert key in published.parent_keys, table.name
        assert graph.get(key).is_materializable, table.name
        assert dg.AssetCheckKey(key, "matches_schema") in graph.asset_check_keys, table.name
