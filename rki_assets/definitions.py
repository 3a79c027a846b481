"""The RKI code location."""

from rki_assets.importing import without_collecting

with without_collecting():
    import dagster as dg

    from rki_assets.defs import alerts, jobs, published, unfinished
    from rki_assets.defs.infections import automation, derived, loading
    from rki_assets.defs.resources import RESOURCES

defs = dg.Definitions(
    assets=[loading.infections, *derived.ASSETS, published.published_folder],
    jobs=jobs.JOBS,
    schedules=[automation.every_morning],
    sensors=[automation.late_or_replaced, unfinished.unfinished_work, alerts.report_failure],
    resources={**RESOURCES, "published_io_manager": published.published_io_manager},
    # A process per step would spend far longer importing than working.
    executor=dg.in_process_executor,
)
