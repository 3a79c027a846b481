"""Brings history into line with the verdicts. Each day is a transaction of its own."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path

import duckdb

from rki_assets.days import day_ranges
from rki_assets.errors import BadFileError, PlainError
from rki_assets.infections import arrivals, bronze, cleaning, counties, history, ledger, raw
from rki_assets.infections.arrivals import Arrival
from rki_assets.infections.bronze import Parsed
from rki_assets.infections.ledger import Ledger, Load, Rejection
from rki_assets.infections.outcomes import MATCHES_SCHEMA, Outcome
from rki_assets.infections.receipts import Receipt, Totals
from rki_assets.infections.schemas import History
from rki_assets.infections.verdicts import (
    Judge,
    Verdict,
    candidates,
    due_changes,
)
from rki_assets.storage import tables
from rki_assets.storage.database import INTERRUPTED, Database
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.sql import literal
from rki_assets.storage.staging import BusyError, move_into_place

# Totals that would cost more days than this are more likely wrong than all those files.
_MOST_WITHDRAWN_BY_TOTALS = 10
_log = logging.getLogger(__name__)


class Loader:
    def __init__(self, folder: DataFolder, database: Database, staging: Path) -> None:
        self._folder, self._database, self._staging = folder, database, staging
        self._judge = Judge(lambda day: counties.read_around(database.connection, day))

    @property
    def ledger(self) -> Ledger:
        return ledger.read(self._database.connection)

    def take_totals(self, totals: dict[date, Totals]) -> list[date]:
        """Returns the loaded days that they are news for."""
        known = self.ledger
        # RKI never revises its totals, but has published a wrong reference.
        confirmed = {day for day, load in known.loads.items() if known.agrees(load.receipt)}
        news = {
            d: t for d, t in totals.items() if known.official.get(d) != t and d not in confirmed
        }
        if not news:
            return []
        verdicts = self._judge.verdicts(
            replace(known, official=known.official | news), candidates(known)
        )
        lost = [
            d for d, load in known.loads.items() if not verdicts[d, load.receipt.sha256].belongs
        ]
        if len(lost) > _MOST_WITHDRAWN_BY_TOTALS:
            _log.warning(f"The totals are not used, as they contradict {day_ranges(lost)}.")
            return []
        with self._database.transaction() as db:
            ledger.add_official(db, news)
        return sorted(news.keys() & known.loads.keys())

    def take(self, arrival: Arrival, accept: bool = False, store: bool = True) -> Iterator[Outcome]:
        """Judges the day, and all others again. Without `store`, it stops at bronze."""
        if (file := arrival.parsed) is None:
            yield self._not_parsed(arrival)
            return
        try:
            yield from self._take(file, accept, store)
        finally:
            file.path.unlink(missing_ok=True)
            if raw.kept_version(self._folder, arrival.day, file.receipt.sha256):
                self._folder.held_file(file.receipt.sha256).unlink(missing_ok=True)

    def settle(self) -> Iterator[Outcome]:
        """Withdraws and lets in days whose verdict has changed."""
        while outcome := self._next_change(self.ledger):
            yield outcome

    def note_interruption(self, day: date, sha256: str) -> None:
        """Before a second try, so that a day which kills its process blocks no later run."""
        reason = "Its load was interrupted."
        self._reject(day, Rejection(status="failed", sha256=sha256, reason=reason))

    def _take(self, file: Parsed, accept: bool, store: bool) -> Iterator[Outcome]:
        known, receipt = self.ledger, file.receipt
        day, load = receipt.day, known.loads.get(receipt.day)
        try:
            first = next(iter(known.loads.values()), None)
            raw.check_not_mixed(first.receipt.simulated if first else None, receipt.simulated)
        except PlainError as error:
            yield self._failed(day, receipt.sha256, error)
            return
        is_loaded = load is not None and load.receipt.sha256 == receipt.sha256
        # As if it had been refused, which is how the verdicts know a day's latest version.
        latest = Rejection(status="refused", sha256=receipt.sha256, reason="", receipt=receipt)
        others = {d: other for d, other in known.rejections.items() if d != day}
        known = replace(known, rejections=others if is_loaded else others | {day: latest})
        self._judge.counties[day, receipt.sha256] = counties.matrix(file.tally.counties)
        verdict = self._judge.verdicts(known, candidates(known))[day, receipt.sha256]
        overridden = load.overridden if load and is_loaded else []
        if not verdict.belongs and accept:
            overridden = verdict.reasons
        if verdict.belongs or overridden:
            yield self._load(file, Load(receipt=receipt, overridden=overridden), verdict, store)
        elif not is_loaded:
            with self._database.transaction() as db:
                counties.store(db, receipt, file.tally.counties)
                ledger.set_rejection(db, day, _refusal(receipt, verdict))
                counties.drop_unused(db, day)
            yield Outcome(day, "refused", " ".join(verdict.reasons), receipt, verdict.problems)
        if store:
            yield from self.settle()

    def _next_change(self, known: Ledger) -> Outcome | None:
        versions = candidates(known)
        verdicts = self._judge.verdicts(known, versions)
        for version in due_changes(known, versions, verdicts):
            receipt, verdict = version.receipt, verdicts[version.key]
            if not verdict.belongs:
                return self._withdraw(known, receipt, verdict)
            try:
                file = arrivals.parse(self._folder, self._staging, receipt.day, receipt.sha256)
            except Exception as error:
                return self._failed(receipt.day, receipt.sha256, error)
            return self._load(file, Load(receipt=receipt), verdict)
        for day, rejection in known.rejections.items():
            if rejection.receipt:
                refusal = _refusal(rejection.receipt, verdicts[day, rejection.sha256])
                if refusal != rejection:
                    self._reject(day, refusal)
        return None

    def _load(self, file: Parsed, load: Load, verdict: Verdict, store: bool = True) -> Outcome:
        day, sha256 = load.receipt.day, load.receipt.sha256
        loaded = self.ledger.loads
        try:
            with self._database.transaction() as db:
                if store:
                    history.store(db, file, loaded)
                    _audit(db, load.receipt)
                    counties.store(db, load.receipt, file.tally.counties)
                    ledger.set_load(db, day, load)
                ledger.set_rejection(db, day, None)
                counties.drop_unused(db, day)
                # Last before the commit. After a kill in between, the day is simply still to do.
                move_into_place(file.path, self._folder.bronze_file(day))
        except Exception as error:
            return self._failed(day, sha256, error)
        self._folder.held_file(sha256).unlink(missing_ok=True)
        return Outcome(day, "loaded" if store else "parsed", "", load.receipt, verdict.problems)

    def _withdraw(self, known: Ledger, receipt: Receipt, verdict: Verdict) -> Outcome:
        day, in_bronze = receipt.day, self._folder.bronze_file(receipt.day)
        with self._database.transaction() as db:
            # Its files may be pruned, and history is about to lose the last copy of its rows.
            if not raw.kept_version(self._folder, day, receipt.sha256):
                rows = map(cleaning.restore, history.rows_on(db, day))
                bronze.write(rows, receipt, self._staging / "withdrawn.parquet")
                move_into_place(
                    self._staging / "withdrawn.parquet", self._folder.held_file(receipt.sha256)
                )
            history.remove(db, day, known.loads)
            ledger.set_load(db, day, None)
            if day not in known.rejections:
                ledger.set_rejection(db, day, _refusal(receipt, verdict))
            counties.drop_unused(db, day)
            in_bronze.unlink(missing_ok=True)
        return Outcome(day, "withdrawn", " ".join(verdict.reasons), receipt, verdict.problems)

    def _not_parsed(self, arrival: Arrival) -> Outcome:
        day, error = arrival.day, arrival.error
        if arrival.file is None:
            return arrival.outcome
        if not isinstance(error, BadFileError):
            return self._failed(day, arrival.file.sha256, error)
        self._reject(
            day, Rejection(status="refused", sha256=arrival.file.sha256, reason=str(error))
        )
        return Outcome(day, "refused", str(error), problems={MATCHES_SCHEMA: [str(error)]})

    def _failed(self, day: date, sha256: str, error: Exception | None) -> Outcome:
        if error and (isinstance(error, BusyError) or INTERRUPTED in str(error)):
            raise error
        detail = str(error) if isinstance(error, PlainError) else f"{type(error).__name__}: {error}"
        detail = detail.strip().splitlines()[0]
        _log.debug(f"Loading {day} failed.", exc_info=error)
        # DuckDB refuses all further work after some errors, until the file is opened again.
        self._database.close()
        self._reject(
            day, Rejection(status="failed", sha256=sha256, reason=_cause(error), detail=detail)
        )
        return Outcome(day, "failed", detail)

    def _reject(self, day: date, rejection: Rejection) -> None:
        with self._database.transaction() as db:
            ledger.set_rejection(db, day, rejection)
            counties.drop_unused(db, day)


def _audit(db: duckdb.DuckDBPyConnection, receipt: Receipt) -> None:
    """Before the commit."""
    stored = history.figures_on(db, receipt.day)
    if stored != (expected := receipt.figures.model_dump(include=set(stored))):
        raise PlainError(f"Silver would hold {stored}, and bronze holds {expected}.")
    new_rows = f"FROM silver.history WHERE valid_from = {literal(receipt.day)}"
    for violation in tables.violations_in(db, History, new_rows):
        raise PlainError(f"Silver would break its model: {violation}.")


def _refusal(receipt: Receipt, verdict: Verdict) -> Rejection:
    reason = " ".join(verdict.reasons)
    return Rejection(status="refused", sha256=receipt.sha256, reason=reason, receipt=receipt)


def _cause(error: Exception | None) -> str:
    """For the public, so without the error's own words."""
    if isinstance(error, MemoryError | duckdb.OutOfMemoryException):
        return "Loading it ran out of memory."
    if isinstance(error, OSError | duckdb.IOException | duckdb.TransactionException):
        return "Reading or writing failed while it was loaded."
    return "It could not be loaded."
