"""The jobs, the morning schedule, and the sensors that start runs."""

from collections.abc import Iterator
from datetime import date

import dagster as dg

from rki_assets import days, settings
from rki_assets.defs.raw import BACKFILL_TAG, MAY_BE_MISSING_TAG
from rki_assets.infections import records
from rki_assets.infections.gold_schemas import TABLES_BY_PUBLICATION
from rki_assets.infections.source import Source
from rki_assets.publishing.edition import Edition, read_edition
from rki_assets.sources.download import UnreachableError
from rki_assets.storage.folder import DataFolder

WATCHED_DAYS = 28
# RKI's latest file so far came 80 days late.
AWAITED_DAYS = 100

_SILVER = dg.AssetKey(["silver", "infections"])
_LOADING = dg.AssetSelection.assets("raw/infections", "bronze/infections", _SILVER)
_PER_DAY = _LOADING | dg.AssetSelection.assets(
    *(table.split(".") for table in TABLES_BY_PUBLICATION)
)
# A cluster's run queue starts one such run at a time. Backfills would drop it from `run_tags`.
_PUBLISHES = {"rki/publishes": "true"}
UNDER_WAY = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
]
_RECENT_BACKFILLS = 20

daily = dg.define_asset_job(
    "daily",
    dg.AssetSelection.all(),
    description="One publication day, through to published/.",
    tags=_PUBLISHES,
)
load_day = dg.define_asset_job(
    "load_day", _PER_DAY, description="One day of a backfill, without published/."
)
refresh = dg.define_asset_job(
    "refresh",
    dg.AssetSelection.all() - _PER_DAY,
    description="Newest-only tables and published/.",
    tags=_PUBLISHES,
)
catch_up = dg.define_asset_job(
    "catch_up",
    dg.AssetSelection.all() - _LOADING,
    description="Everything after silver. Any loaded day will do, as each table renews all days.",
    tags=_PUBLISHES,
)


@dg.schedule(
    job=daily,
    cron_schedule="45 7 * * *",
    execution_timezone=days.BERLIN.key,
    default_status=dg.DefaultScheduleStatus.RUNNING,
)
def every_morning(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
    """Asks for today at 07:45 in Berlin. If RKI is late, the run notes that and does not fail."""
    return _request(context.scheduled_execution_time.astimezone(days.BERLIN).date())


@dg.sensor(job=daily, minimum_interval_seconds=1800, default_status=dg.DefaultSensorStatus.RUNNING)
def late_or_replaced(
    context: dg.SensorEvaluationContext,
) -> Iterator[dg.RunRequest | dg.SkipReason]:
    """Starts a run only for a file that is there, and that differs from the one we fetched."""
    # A tick has a minute, and the next one is retry enough.
    source = Source(settings.source(), attempts=1)
    # Any earlier, and it would fetch the fallback's 410 MB each night, before the archive is out.
    today = days.latest_due()
    if source.is_single_file:
        yield dg.SkipReason("The source is a single file, which serves a single day.")
        return
    folder = DataFolder(settings.data_dir())
    known = {record.day: record for record in records.each(folder)}
    edition = read_edition(folder.published)
    for day in _watched(known, today):
        try:
            stamp = source.stamp(day)
        except UnreachableError as error:
            context.log.warning(str(error))
            return
        record = known.get(day, records.Record(day=day))
        if stamp is None or _is_settled(record, stamp, edition):
            continue
        # The key allows a run that broke off one more try a day, and no more.
        yield _request(day, run_key=f"{day} {stamp} seen {today}")


# Dagster builds nothing unpartitioned after a backfill in which a day was missing or refused.
@dg.sensor(job=catch_up, minimum_interval_seconds=15, default_status=dg.DefaultSensorStatus.RUNNING)
def after_backfill(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
    """Once the backfills are over, brings gold and published/ up to whatever they loaded."""
    instance = context.instance
    backfills = instance.get_backfills(limit=_RECENT_BACKFILLS)
    ids = [backfill.backfill_id for backfill in backfills]
    if not ids or ids[0] == context.cursor:
        return dg.SkipReason("There is no new backfill.")
    # `dagster job backfill` calls itself complete as soon as its runs are queued.
    runs = dg.RunsFilter(tags={BACKFILL_TAG: ids}, statuses=UNDER_WAY)
    if any(each.status.name == "REQUESTED" for each in backfills) or instance.get_runs_count(runs):
        return dg.SkipReason("A backfill is under way.")
    context.update_cursor(ids[0])
    for loaded in instance.fetch_materializations(_SILVER, limit=1).records:
        return dg.RunRequest(partition_key=loaded.partition_key)
    return dg.SkipReason("No day is loaded.")


def _watched(known: dict[date, records.Record], today: date) -> list[date]:
    # Nobody asked for the days before the first one tried, so a new installation fetches none.
    first = max(min(known, default=today), today - WATCHED_DAYS * days.DAY)
    awaited = [
        day
        for day, record in known.items()
        if record.problem and today - AWAITED_DAYS * days.DAY <= day < first
    ]
    return [*awaited, *days.between(first, today)]


def _is_settled(record: records.Record, stamp: str, edition: Edition | None) -> bool:
    """Whether this version of the file was fetched, and then published or refused."""
    if not record.files or record.files[-1].stamp != stamp:
        return False
    if record.problem and record.problem.kind == "refused":
        return True
    receipt = record.accepted
    is_accepted = receipt is not None and receipt.sha256 == record.files[-1].sha256
    return bool(is_accepted and receipt and edition and edition.holds(receipt))


def _request(day: date, run_key: str | None = None) -> dg.RunRequest:
    return dg.RunRequest(run_key, partition_key=str(day), tags={MAY_BE_MISSING_TAG: "true"})
