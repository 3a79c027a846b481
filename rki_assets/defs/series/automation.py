"""When the series are looked for. `unfinished_work` then publishes what came, whatever failed."""

import dagster as dg

from rki_assets import days
from rki_assets.defs.jobs import load_series
from rki_assets.defs.resources import SettingsParam


@dg.schedule(
    description="Looks for new versions of every series at 09:30, 13:30 and 18:30 in Berlin.",
    job=load_series,
    cron_schedule="30 9,13,18 * * *",
    execution_timezone=days.BERLIN.key,
    default_status=dg.DefaultScheduleStatus.RUNNING,
)
def series_three_times_a_day(settings: SettingsParam) -> dg.RunRequest | dg.SkipReason:
    if not settings.has_series_source:
        return dg.SkipReason("RKI_SOURCE is set and RKI_SERIES_SOURCE is not.")
    return dg.RunRequest()
