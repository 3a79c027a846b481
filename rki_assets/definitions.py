"""The RKI code location."""

from collections.abc import Sequence

from rki_assets.importing import without_collecting

with without_collecting():
    import dagster as dg

    from rki_assets.defs import alerts, announcements, gold, issued, jobs, published, unfinished
    from rki_assets.defs.infections import automation, bronze, raw, silver
    from rki_assets.defs.resources import RESOURCES
    from rki_assets.defs.series import shared
    from rki_assets.defs.series.automation import series_three_times_a_day
    from rki_assets.defs.series.layers import series_assets
    from rki_assets.series import Series, own
    from rki_assets.settings import Settings


def with_series(own_series: Sequence[Series]) -> dg.Definitions:
    """The definitions, with a user's own series beside RKI's."""
    known = own.with_rkis(own_series)
    return dg.Definitions(
        assets=[
            raw.raw_infections,
            bronze.bronze_infections,
            silver.silver_infections,
            *(asset for series in known for asset in series_assets(series)),
            shared.all_series(known),
            *shared.ASSETS,
            *gold.ASSETS,
            *issued.ASSETS,
            published.published_folder,
            announcements.announcements,
        ],
        jobs=jobs.JOBS,
        schedules=[automation.every_morning, series_three_times_a_day],
        sensors=[automation.late_or_replaced, unfinished.unfinished_work, alerts.report_failure],
        resources={**RESOURCES, "known_series": dg.ResourceDefinition.hardcoded_resource(known)},
        # A process per step would spend far longer importing than working.
        executor=dg.in_process_executor,
    )


def for_settings(settings: Settings) -> dg.Definitions:
    return with_series(own.known_series(settings.own_series)) if settings.own_series else defs


defs = with_series([])
