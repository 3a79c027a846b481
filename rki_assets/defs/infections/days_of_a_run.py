"""Tells Dagster what became of each day of a run: what the layers hold, and how checks went."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any

import dagster as dg

from rki_assets import checks
from rki_assets.days import day_ranges
from rki_assets.defs.infections import layers
from rki_assets.defs.infections.layers import BRONZE, LAYERS, RAW
from rki_assets.defs.resources import Listener
from rki_assets.errors import PlainError
from rki_assets.infections import outcomes, records
from rki_assets.infections.ledger import Ledger
from rki_assets.infections.outcomes import Outcome
from rki_assets.infections.source import Source
from rki_assets.infections.verdicts import FOLLOWS, Judge, candidates
from rki_assets.storage.folder import DataFolder

STEP, FETCHING_STEP = "bronze__infections", "raw__infections"
BACKFILL_TAG = "dagster/backfill"
NOT_PUBLISHED_TAG = "rki/not_published"
_ABSENCES = {"missing": "not published", "withdrawn": "withdrawn"}


@dataclass
class DaysOfARun:
    context: dg.AssetExecutionContext
    days: Sequence[date]
    folder: DataFolder
    source: Source
    listener: Listener
    judge: Judge
    known: Ledger = field(default_factory=Ledger)
    outcomes: dict[date, Outcome] = field(default_factory=dict)

    def report(self, outcome: Outcome) -> Iterator[Any]:
        day = outcome.day
        self.outcomes[day] = outcome
        self.listener(outcome)
        if outcome.reason:
            self.context.log.warning(outcomes.explained(outcome, self.folder, self.source))
        # At once, so that what a killed run has loaded shows as loaded.
        if self.days != [day]:
            yield from self._tell(day)
        if outcome.status == "loaded" and len(self.known.loads) == 2:
            # The first day had nothing to be compared with until now.
            (first,) = self.known.loads.keys() - {day}
            check = dg.AssetCheckKey(BRONZE, FOLLOWS)
            self.note_checks(first, {check: self._standing(first)[check]})

    def conclusion(self) -> Iterator[Any]:
        own = [self.outcomes[day] for day in self.days if day in self.outcomes]
        missing = [outcome for outcome in own if outcome.status == "missing"]
        troubles = [outcome for outcome in own if outcome.is_trouble]
        if not (self.days[1:] or BACKFILL_TAG in self.context.run.tags):
            troubles += missing
        if missing:
            tags = {NOT_PUBLISHED_TAG: day_ranges(outcome.day for outcome in missing)}
            self.context.instance.add_run_tags(self.context.run.run_id, tags)

        # A cluster's second step waits for the output of its first.
        is_one_day = not self.days[1:] and (not missing or self._is_asset_backfill)
        if not troubles and (is_one_day or self._has_later_steps):
            yield from self._outputs()
        else:
            # Or Dagster would show a day that was loaded already as failed or unchecked.
            for day in self.days:
                if day not in self.outcomes or self.days == [day]:
                    yield from self._tell(day)
        if troubles:
            first = outcomes.explained(troubles[0], self.folder, self.source)
            others = f"Not loaded: {day_ranges(o.day for o in troubles)}. " if troubles[1:] else ""
            raise PlainError(others + first)

    def note_checks(self, day: date, findings: layers.Findings, shown: bool = True) -> None:
        """Findings that are not `shown` enter a check's history, but not its partitions' status."""
        targets: dict[dg.AssetKey, Any] = {} if shown else dict.fromkeys(LAYERS)
        for check, finding in findings.items():
            # Re-executing leaves out the checks that ran before, which a new file outdates.
            is_chosen = check in self.context.selected_asset_check_keys
            if not (is_chosen or check.asset_key in self._layers):
                continue
            if check.asset_key not in targets:
                targets[check.asset_key] = self._latest_materialization(check.asset_key, day)
            result = finding.result()
            self.context.log_event(
                dg.AssetCheckEvaluation(
                    check.asset_key,
                    check.name,
                    result.passed,
                    target_materialization_data=targets[check.asset_key],
                    severity=result.severity,
                    description=result.description,
                    partition=str(day),
                )
            )

    def _tell(self, day: date) -> Iterator[Any]:
        status = self.outcomes[day].status if day in self.outcomes else None
        # Dagster cannot take a partition back, and fails an asset backfill that leaves one out.
        shows_as_empty = status == "withdrawn" or (status == "missing" and self._is_asset_backfill)
        for key in self._layers:
            if metadata := self._held(key, day):
                yield dg.AssetMaterialization(key, partition=str(day), metadata=metadata)
            elif metadata := self._absence(day):
                event = dg.AssetMaterialization if shows_as_empty else dg.AssetObservation
                yield event(key, partition=str(day), metadata=metadata)
        self._note_all_checks(day, shows_as_empty)

    def _outputs(self) -> Iterator[Any]:
        """Only an output lets later steps start, and it stands for every day of the run."""
        for key in self._layers:
            for day in self.days:
                metadata = self._held(key, day) or self._absence(day)
                self.context.add_asset_metadata(metadata, key, str(day))
            yield dg.MaterializeResult(asset_key=key)
        for day in self.days:
            self._note_all_checks(day, shows_as_empty=True)

    def _note_all_checks(self, day: date, shows_as_empty: bool) -> None:
        """Those of the loaded version stand, as far as this attempt has no finding."""
        outcome = self.outcomes.get(day)
        found = layers.findings(outcome, self.known) if outcome else {}
        if day in self.known.loads and not (outcome and outcome.status == "loaded"):
            found = self._standing(day) | found
        elif shows_as_empty and outcome and outcome.status == "missing":
            # One skipped partition would head the whole check as "Skipped".
            self.note_checks(day, layers.WITHOUT_A_FILE, shown=False)
        self.note_checks(day, found)

    def _held(self, key: dg.AssetKey, day: date) -> dict[str, Any]:
        """What the layer holds of the day, also if this attempt at it came to nothing."""
        outcome, load = self.outcomes.get(day), self.known.loads.get(day)
        is_parsed = outcome and outcome.status == "parsed"
        receipt = outcome.receipt if outcome and is_parsed else load and load.receipt
        if key != RAW:
            return layers.table_metadata(self.folder, key, receipt) if receipt else {}
        if (file := records.read(self.folder, day).latest) is None:
            return {}
        counted = receipt and receipt.sha256 == file.sha256
        rows = {checks.ROW_COUNT: receipt.figures.row_count} if receipt and counted else {}
        return layers.raw_metadata(self.folder, file) | rows

    def _absence(self, day: date) -> dict[str, Any]:
        outcome = self.outcomes.get(day)
        if outcome is None or outcome.status not in _ABSENCES:
            return {}
        return {"status": _ABSENCES[outcome.status], "reason": outcome.reason, checks.ROW_COUNT: 0}

    def _standing(self, day: date) -> layers.Findings:
        receipt = self.known.loads[day].receipt
        verdict = self.judge.verdicts(self.known, candidates(self.known))[day, receipt.sha256]
        return layers.findings(Outcome(day, "loaded", "", receipt, verdict.problems), self.known)

    def _latest_materialization(self, key: dg.AssetKey, day: date) -> Any:
        """Without it, the UI takes a partition's check for out of date and does not show it."""
        chosen = dg.AssetRecordsFilter(key, asset_partitions=[str(day)])
        for record in self.context.instance.fetch_materializations(chosen, limit=1).records:
            # The class is not exported, but the form in which every history stores it is fixed.
            stored = {
                "__class__": "AssetCheckEvaluationTargetMaterializationData",
                "storage_id": record.storage_id,
                "run_id": record.run_id,
                "timestamp": record.timestamp,
            }
            return dg.deserialize_value(json.dumps(stored))
        return None

    @cached_property
    def _layers(self) -> list[dg.AssetKey]:
        return [key for key in LAYERS if key in self.context.selected_asset_keys]

    @cached_property
    def _has_later_steps(self) -> bool:
        return any(node.name not in (STEP, FETCHING_STEP) for node in self.context.job_def.nodes)

    @cached_property
    def _is_asset_backfill(self) -> bool:
        name = self.context.run.tags.get(BACKFILL_TAG)
        backfill = self.context.instance.get_backfill(name) if name else None
        return bool(backfill and backfill.is_asset_backfill)
