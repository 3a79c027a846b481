"""The RKI code location."""

from rki_assets.importing import without_collecting

with without_collecting():
    import dagster as dg

    from rki_assets.defs import (
        alerts,
        automation,
        bronze,
        gold_by_publication,
        gold_newest,
        published,
        raw,
        reference,
        resources,
        silver,
    )
    from rki_assets.storage.io_managers import duckdb_io_manager

defs = dg.Definitions(
    assets=dg.load_assets_from_modules(
        [raw, bronze, silver, reference, gold_by_publication, gold_newest, published]
    ),
    jobs=[automation.daily, automation.load_day, automation.refresh, automation.catch_up],
    schedules=[automation.every_morning],
    sensors=[automation.late_or_replaced, automation.after_backfill, alerts.report_failure],
    resources={
        "folder": resources.folder,
        "staging": resources.staging,
        "database": resources.database,
        "silver_file": resources.silver_file,
        "io_manager": duckdb_io_manager,
        "raw_io_manager": raw.raw_io_manager,
        "bronze_io_manager": bronze.bronze_io_manager,
        "published_io_manager": published.published_io_manager,
    },
    # A process per step would spend far longer importing than working.
    executor=dg.in_process_executor,
)
