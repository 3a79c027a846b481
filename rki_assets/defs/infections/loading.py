"""The one step that takes days through raw, bronze and silver, as many as the run covers."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

import dagster as dg
from pydantic import Field

from rki_assets import checks
from rki_assets.defs.infections import days_of_a_run, layers
from rki_assets.defs.infections.days_of_a_run import BACKFILL_TAG, DaysOfARun
from rki_assets.defs.infections.layers import LAYERS, RAW, SILVER
from rki_assets.defs.resources import (
    HeadStartParam,
    ListenerParam,
    SettingsParam,
    StagingParam,
    WarehouseParam,
)
from rki_assets.errors import PlainError
from rki_assets.infections import counties, ledger, steps
from rki_assets.infections.loader import Loader
from rki_assets.infections.official import official_totals
from rki_assets.infections.source import Source
from rki_assets.infections.verdicts import Judge
from rki_assets.settings import Settings
from rki_assets.warehouse.opening import Warehouse

STEP = days_of_a_run.STEP
_TIME_LIMIT = "dagster/max_runtime"


class LoadingConfig(dg.Config):
    accept_implausible: bool = Field(
        default=False, description="Load an implausible publication anyway, and record that."
    )
    force: bool = Field(default=True, description="Fetch and load again what is loaded already.")
    prune_keep: int | None = Field(
        default=None, description="Prune as it goes, keeping the files of the newest N days."
    )


def loading_assets(
    keys: Sequence[dg.AssetKey], name: str = STEP, queue: str | None = None
) -> dg.AssetsDefinition:
    """With a `queue`, it is one of a cluster's two steps, and each run has a single day."""

    @dg.multi_asset(
        name=name,
        specs=[layers.SPECS[key] for key in keys],
        check_specs=[spec for key in keys for spec in layers.check_specs(key)],
        can_subset=True,
        backfill_policy=dg.BackfillPolicy.multi_run(1) if queue else dg.BackfillPolicy.single_run(),
        op_tags={"dagster-celery/queue": queue} if queue else None,
    )
    def load(
        context: dg.AssetExecutionContext,
        config: LoadingConfig,
        settings: SettingsParam,
        staging: StagingParam,
        database: WarehouseParam,
        listener: ListenerParam,
        head_start: HeadStartParam,
    ) -> Iterator[Any]:
        options = steps.Options(config.force, config.accept_implausible, config.prune_keep)
        with checks.plain_failures():
            source = Source(settings.source)
            days = _chosen_days(context, source, database)
            _allow_time_for(context, days)
            judge = Judge(lambda day: counties.read_around(database.connection, day))
            run = DaysOfARun(context, days, settings.folder, source, listener, judge)
            if context.selected_asset_keys == {RAW}:
                for outcome in steps.fetch_only(
                    run.folder, source, days, staging if queue else None
                ):
                    yield from run.report(outcome)
            else:
                loader = Loader(run.folder, database, staging)
                loading = steps.Loading(
                    run.folder, database, staging, run.source, loader, options, head_start
                )
                yield from _load(run, settings, loading, finish_others=not queue)
            yield from run.conclusion()

    return load


def _chosen_days(
    context: dg.AssetExecutionContext, source: Source, database: Warehouse
) -> list[date]:
    if not (context.has_partition_key or context.has_partition_key_range):
        if context.selected_asset_keys:
            raise PlainError("No day was chosen. Materialize a partition.")
        # The button that executes checks asks for no day.
        newest = max(ledger.read(database.connection).loads, default=None)
        context.log.info(f"Checking {newest}, the newest day." if newest else "No day is loaded.")
        return [newest] if newest else []
    days = [date.fromisoformat(key) for key in context.partition_keys]
    is_range = days[1:] or BACKFILL_TAG in context.run.tags
    if is_range and source.is_single_file and RAW in context.selected_asset_keys:
        raise PlainError(f"{source} is a single file, and so serves a single day, not a range.")
    return days


def _allow_time_for(context: dg.AssetExecutionContext, days: Sequence[date]) -> None:
    """The home's limit on a run is meant for one day, and one run can take years."""
    limit = context.instance.run_monitoring_max_runtime_seconds
    if days[1:] and limit and not any(tag.startswith(_TIME_LIMIT) for tag in context.run.tags):
        context.instance.add_run_tags(context.run.run_id, {_TIME_LIMIT: str(limit * len(days))})


def _load(
    run: DaysOfARun,
    settings: Settings,
    loading: steps.Loading,
    finish_others: bool,
) -> Iterator[Any]:
    loader = loading.loader
    compared = loader.take_totals(official_totals(settings.totals_location))
    run.known = known = loader.ledger
    for day in compared:
        run.note_checks(day, layers.late_agreement(known, day))
    wanted = loading.options.wanted(run.days, known)
    # A download can take long, and others should not wait for it.
    loading.database.close()
    chosen = run.context.selected_asset_keys
    store = SILVER in chosen or not chosen
    # Re-executing leaves out raw, which did not fail. The kept file would only be refused again.
    is_second_try = bool(run.context.run.parent_run_id and known.rejections.keys() & set(wanted))
    stages = [loading.of(wanted, fetch=RAW in chosen or is_second_try, store=store)]
    if store:
        stages += [loading.of_the_unjudged()] * finish_others + [loader.settle()]
    for stage in stages:
        for outcome in stage:
            run.known = loader.ledger if outcome.status != "missing" else run.known
            yield from run.report(outcome)


infections = loading_assets(LAYERS)
