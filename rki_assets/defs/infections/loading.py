"""The one step that takes days through raw, bronze and silver, as many as the run covers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import dagster as dg
from pydantic import Field

from rki_assets import checks
from rki_assets.days import day_ranges
from rki_assets.defs.infections import layers
from rki_assets.defs.infections.layers import BRONZE, LAYERS, RAW, SILVER
from rki_assets.defs.resources import (
    HeadStartParam,
    Listener,
    ListenerParam,
    SettingsParam,
    StagingParam,
    WarehouseParam,
)
from rki_assets.errors import PlainError
from rki_assets.infections import outcomes, records, steps
from rki_assets.infections.ledger import Ledger
from rki_assets.infections.loader import Loader
from rki_assets.infections.official import official_totals
from rki_assets.infections.outcomes import Outcome
from rki_assets.infections.source import Source
from rki_assets.settings import Settings
from rki_assets.storage.folder import DataFolder

STEP = "bronze__infections"
BACKFILL_TAG = "dagster/backfill"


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
            run = _Run(context, settings.folder, Source(settings.source), listener)
            if context.selected_asset_keys == {RAW}:
                for outcome in steps.fetch_only(
                    run.folder, run.source, run.days, staging if queue else None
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


@dataclass
class _Run:
    """Tells Dagster what became of each day."""

    context: dg.AssetExecutionContext
    folder: DataFolder
    source: Source
    listener: Listener
    known: Ledger = field(default_factory=Ledger)
    outcomes: dict[date, Outcome] = field(default_factory=dict)

    def __post_init__(self) -> None:
        context = self.context
        if not (context.has_partition_key or context.has_partition_key_range):
            raise PlainError("No day was chosen. Materialize a partition, which also checks it.")
        self.days = [date.fromisoformat(key) for key in context.partition_keys]
        self.layers = [key for key in LAYERS if key in context.selected_asset_keys]
        self.is_backfill = BACKFILL_TAG in context.run.tags
        if (
            self.source.is_single_file
            and RAW in self.layers
            and (self.days[1:] or self.is_backfill)
        ):
            raise PlainError(
                f"{self.source} is a single file, and so serves a single day, not a range."
            )

    def report(self, outcome: Outcome) -> Iterator[Any]:
        day = outcome.day
        self.outcomes[day] = outcome
        self.listener(outcome)
        if outcome.reason:
            self.context.log.warning(outcomes.explained(outcome, self.folder, self.source))
        # A run of one day ends with outputs instead, which let the steps downstream start.
        if self.days != [day]:
            for key, metadata in self._materialized(day):
                yield dg.AssetMaterialization(key, partition=str(day), metadata=metadata)
        for key, finding in layers.findings(outcome, self.known):
            self.note_check(day, key, finding)

    def note_check(self, day: date, key: dg.AssetKey, finding: checks.Finding) -> None:
        if dg.AssetCheckKey(key, finding.claim.name) in self.context.selected_asset_check_keys:
            result = finding.result()
            self.context.log_event(
                dg.AssetCheckEvaluation(
                    key,
                    finding.claim.name,
                    result.passed,
                    severity=result.severity,
                    description=result.description,
                    partition=str(day),
                )
            )

    def conclusion(self) -> Iterator[Any]:
        own = [self.outcomes[day] for day in self.days if day in self.outcomes]
        may_be_missing = self.days[1:] or self.is_backfill
        troubles = [
            o for o in own if o.is_trouble or (o.status == "missing" and not may_be_missing)
        ]
        if not self.days[1:]:
            for key, metadata in self._materialized(self.days[0]):
                yield dg.MaterializeResult(asset_key=key, metadata=metadata)
        elif troubles:
            # Or Dagster would show the days that were loaded already as failed with this run.
            for day in set(self.days) - self.outcomes.keys():
                for key, metadata in self._materialized(day):
                    yield dg.AssetMaterialization(key, partition=str(day), metadata=metadata)
        if troubles:
            first = outcomes.explained(troubles[0], self.folder, self.source)
            others = f"Not loaded: {day_ranges(o.day for o in troubles)}. " if troubles[1:] else ""
            raise PlainError(others + first)

    def _materialized(self, day: date) -> Iterator[tuple[dg.AssetKey, dict[str, Any]]]:
        """What each layer holds of the day, also if this attempt at it came to nothing."""
        outcome, load = self.outcomes.get(day), self.known.loads.get(day)
        receipt = (
            outcome.receipt if outcome and outcome.status == "parsed" else load and load.receipt
        )
        file = records.read(self.folder, day).latest
        for key in self.layers:
            if key == RAW and file:
                counted = receipt and receipt.sha256 == file.sha256
                rows = {checks.ROW_COUNT: receipt.figures.row_count} if receipt and counted else {}
                yield key, layers.raw_metadata(self.folder, file) | rows
            elif key != RAW and receipt:
                yield key, layers.table_metadata(self.folder, key, receipt)
            elif outcome and outcome.status == "missing" and self.is_backfill:
                # Dagster has no third state: without this, it would fail the whole backfill.
                yield key, {"status": "not published", checks.ROW_COUNT: 0}


def _load(
    run: _Run,
    settings: Settings,
    loading: steps.Loading,
    finish_others: bool,
) -> Iterator[Any]:
    loader = loading.loader
    compared = loader.take_totals(official_totals(settings.totals_location))
    run.known = loader.ledger
    for day in compared:
        run.note_check(day, BRONZE, layers.agreement(run.known, run.known.loads[day].receipt, True))
    wanted = loading.options.wanted(run.days, run.known)
    # A download can take long, and others should not wait for it.
    loading.database.close()
    store = SILVER in run.layers or not run.layers
    stages = [loading.of(wanted, fetch=RAW in run.layers, store=store)]
    if store:
        stages += [loading.of_the_unjudged()] * finish_others + [loader.settle()]
    for stage in stages:
        for outcome in stage:
            run.known = loader.ledger if outcome.status != "missing" else run.known
            yield from run.report(outcome)


infections = loading_assets(LAYERS)
