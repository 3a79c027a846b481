"""The morning schedule, and the sensor for files that come late or are replaced."""

import time
from collections.abc import Iterator
from datetime import date

import dagster as dg
from pydantic import BaseModel

from rki_assets import days
from rki_assets.defs.jobs import daily, load_day, refresh
from rki_assets.defs.resources import SettingsParam
from rki_assets.defs.unfinished import request_for
from rki_assets.errors import PlainError
from rki_assets.infections.ledger import Ledger
from rki_assets.infections.raw import fetch_log, watch
from rki_assets.infections.raw.official import official_totals
from rki_assets.infections.raw.source import Source
from rki_assets.runs import planner
from rki_assets.settings import Settings
from rki_assets.sources.download import ThrottledError
from rki_assets.warehouse.glance import glance

# Each takes two requests at most, and there are two ticks an hour.
_LOOKS_PER_TICK = 2
_TOTALS_AWAITED_DAYS = 3


@dg.schedule(
    description="Loads today's case file at 07:45 in Berlin, if it is out. "
    "The sensor late_or_replaced collects a late one.",
    job=daily,
    cron_schedule="45 7 * * *",
    execution_timezone=days.BERLIN.key,
    default_status=dg.DefaultScheduleStatus.RUNNING,
)
def every_morning(
    context: dg.ScheduleEvaluationContext, settings: SettingsParam
) -> dg.RunRequest | dg.SkipReason:
    day = context.scheduled_execution_time.astimezone(days.BERLIN).date()
    source = Source(settings.source, patient=False)
    if source.is_single_file:
        return dg.SkipReason("The source is a single file, which serves a single day.")
    logs = {record.day: record for record in fetch_log.each(settings.folder)}
    try:
        if source.look(day, watch.newest_file(logs)) is None:
            return dg.SkipReason(f"{source} has no file for {day} yet.")
    except PlainError as error:
        # The run is patient, and fails where someone will see it.
        context.log.warning(str(error))
    return dg.RunRequest(partition_key=str(day))


class _Cursor(BaseModel):
    looked_at: date = date.max
    """The day in the rotation that had the last turn."""
    quiet_until: float = 0


@dg.sensor(
    description="Every half hour, loads a case file that came late or was replaced, "
    "and RKI's late totals.",
    jobs=[daily, load_day, refresh],
    minimum_interval_seconds=1800,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def late_or_replaced(
    context: dg.SensorEvaluationContext, settings: SettingsParam
) -> dg.SensorResult:
    cursor = _Cursor.model_validate_json(context.cursor or "{}")
    source = Source(settings.source, patient=False)
    if source.is_single_file:
        return dg.SensorResult(
            skip_reason="The source is a single file, which serves a single day."
        )
    if time.time() < cursor.quiet_until:
        return dg.SensorResult(skip_reason="The source limits requests, so this waits.")
    requests: list[dg.RunRequest] = []
    reason = "Nothing that was looked at is new or replaced."
    try:
        requests.extend(_news(settings, source, cursor))
    except PlainError as error:
        reason = str(error)
        if isinstance(error, ThrottledError):
            cursor.quiet_until = time.time() + error.seconds
    return dg.SensorResult(requests, None if requests else reason, cursor.model_dump_json())


def _news(settings: Settings, source: Source, cursor: _Cursor) -> Iterator[dg.RunRequest]:
    # Any earlier, and it would fetch the fallback's 410 MB each night, before the archive is out.
    today, known = days.latest_due(), glance(settings.folder).ledger
    logs = {record.day: record for record in fetch_log.each(settings.folder)}
    newest, looks = watch.newest_file(logs), _LOOKS_PER_TICK
    if known.loads and days.has_ended(max(known.loads)):
        # No new day will come to renew gold/publications, which would then be shown as stale.
        yield dg.RunRequest(f"ended, as of {today}", job_name=refresh.name)
    if awaited := _awaiting_totals(settings, known, today):
        looks -= 1
        if awaited in official_totals(settings.totals_location, patient=False):
            run = planner.from_kept_files(awaited, "has RKI's totals now")
            yield request_for(run, run_key=run.reason)

    rotation = watch.in_rotation(logs, set(known.loads), today)
    urgent = [today] if today not in known.loads else []
    others = sorted(
        (day for day in rotation if day not in urgent), key=lambda day: day >= cursor.looked_at
    )
    # A folder can be listed for nothing.
    for day in [*urgent, *others][: looks if source.listed_days() is None else None]:
        ours = logs[day].latest if day in logs else None
        offer = source.look(day, ours or newest)
        cursor.looked_at = cursor.looked_at if day in urgent else day
        has_failed = day in known.rejections and known.rejections[day].status == "failed"
        if offer and (has_failed or not (offer.is_same_as(ours) if ours else day in known.loads)):
            # The key allows a run that fails one more try a day, and no more.
            key = f"{day} {offer.size if offer.size_tells else offer.stamp} seen {today}"
            yield dg.RunRequest(key, partition_key=str(day), job_name=daily.name)


def _awaiting_totals(settings: Settings, known: Ledger, today: date) -> date | None:
    judged = [load.stats for load in known.loads.values()]
    judged += [found.stats for found in known.rejections.values() if found.stats]
    recent = (
        r.day for r in judged if not r.simulated and (today - r.day).days <= _TOTALS_AWAITED_DAYS
    )
    awaited = [day for day in recent if day not in known.official]
    return min(awaited, default=None) if settings.totals_location else None
