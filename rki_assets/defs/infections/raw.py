"""raw/infections: a day's file, as the source serves it."""

from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

import dagster as dg

from rki_assets import checks, days
from rki_assets.checks import STATUS, Claim
from rki_assets.defs.infections.common import ON_PARSE_QUEUE, layer_asset, loading_config
from rki_assets.defs.resources import SettingsParam, StagingParam, WarehouseParam
from rki_assets.errors import PlainError
from rki_assets.infections import ledger
from rki_assets.infections.raw import fetching
from rki_assets.infections.raw.source import Source
from rki_assets.infections.schemas import Bronze
from rki_assets.runs.planner import BACKFILL_TAG
from rki_assets.sources.download import NotPublishedError
from rki_assets.storage import tables
from rki_assets.tabular import text, unpack
from rki_assets.warehouse.holdings import holds_simulated

IS_PUBLISHED = Claim("is_published", "The source has a file for this day.", blocking=False)
NOT_PUBLISHED_TAG = "rki/not_published"
_BACKFILL_TAGS = {"dagster/backfill", BACKFILL_TAG}
_COLUMNS = [column._replace(sql_type="text") for column in tables.columns(Bronze)]


@dg.asset(
    **layer_asset("raw", "csv", _COLUMNS, IS_PUBLISHED),
    io_manager_key="raw_io_manager",
    output_required=False,
    op_tags=ON_PARSE_QUEUE,
)
def raw_infections(
    context: dg.AssetExecutionContext,
    settings: SettingsParam,
    staging: StagingParam,
    database: WarehouseParam,
) -> checks.Events:
    """One day's COVID-19 case file, byte for byte, with its sha256, size, origin and licence.

    Each file restates the whole pandemic. A day without a file says where it was looked for.
    """
    day, source = date.fromisoformat(context.partition_key), Source(settings.source)
    folder, is_backfill = settings.folder, bool(context.run.tags.keys() & _BACKFILL_TAGS)
    with checks.plain_failures():
        if is_backfill:
            source.check_serves_many_days()
        if not loading_config(context).force:
            with database:
                is_loaded = day in ledger.read(database.connection).loads
            if is_loaded:
                yield from checks.audited(None, [IS_PUBLISHED.with_problems()], {})
                return
    try:
        download = fetching.fetch(folder, source, day, staging, holds_simulated(folder))
    except NotPublishedError as error:
        reason = f"{error} Looked in {source}."
        yield IS_PUBLISHED.with_problems(reason).result()
        context.instance.add_run_tags(context.run.run_id, {NOT_PUBLISHED_TAG: str(day)})
        if not _may_be_absent(context.run, day):
            raise dg.Failure(reason, {STATUS: "missing"}, allow_retries=False) from None
        context.log.warning(reason)
    except (PlainError, OSError) as error:
        raise dg.Failure(str(error), {STATUS: fetching.absence_kind(error)}) from None
    else:
        file = download.file
        metadata = file.model_dump(include={"sha256", "size", "origin", "licence", "simulated"})
        metadata |= {"path": dg.MetadataValue.path(file.path(folder))}
        found = [IS_PUBLISHED.with_problems()]
        yield from checks.audited(download, found, metadata | _preview(download.path))


def _may_be_absent(run: dg.DagsterRun, day: date) -> bool:
    """Any other run without its file fails, or a backfill of nothing would read as a success."""
    if "dagster/backfill" in run.tags:
        return False
    # The command line lists a range's absent days itself, and today's file may be yet to come.
    return BACKFILL_TAG in run.tags or ("dagster/from_ui" in run.tags and day == days.today())


def _preview(path: Path) -> dict[str, Any]:
    # A damaged archive gets no preview. Bronze says what is wrong with it.
    with suppress(PlainError, OSError, StopIteration):
        lines = text.decode(next(unpack.read_blocks(path, 4096)).data).splitlines()
        return {"preview": checks.as_code(line[:200] for line in lines[: checks.PREVIEW_ROWS + 1])}
    return {}
