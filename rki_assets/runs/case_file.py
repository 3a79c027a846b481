"""Loads days of the case file, with a run for each, and publishes. Repeating a call resumes it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from rki_assets import days
from rki_assets.errors import PlainError
from rki_assets.infections import ledger
from rki_assets.infections.bronze import judging
from rki_assets.infections.raw import fetch_log, fetching, watch
from rki_assets.infections.raw.newest import newest_day
from rki_assets.infections.raw.source import Source
from rki_assets.runs import planner
from rki_assets.runs.launcher import Launcher
from rki_assets.runs.planner import BACKFILL_TAG, PlannedRun
from rki_assets.settings import Settings
from rki_assets.warehouse.opening import Warehouse

if TYPE_CHECKING:
    from rki_assets.runs.execution import RunResult

# With this many failures in a row, it is the source or the machine that is at fault.
_GIVE_UP_AFTER = 10


class DayOptions(NamedTuple):
    force: bool = False
    accept_implausible: bool = False
    prune_keep: int | None = None


class Outcome(NamedTuple):
    day: date
    status: str
    """One of loaded, missing, unreachable, refused, withdrawn and failed."""
    reason: str = ""
    """Why its run failed. It is for the operator, and can name a path."""

    @property
    def is_trouble(self) -> bool:
        return self.status not in ("loaded", "missing")


@dataclass
class Summary:
    asked: list[date]
    wanted: list[date] = field(default_factory=list)
    """Those that were not loaded already."""
    outcomes: dict[date, Outcome] = field(default_factory=dict)
    """Also of other days that were finished, withdrawn or let in on the way."""
    failure: str | None = None
    """Why the job is not done."""

    def days(self, *statuses: str) -> list[date]:
        return sorted(day for day, found in self.outcomes.items() if found.status in statuses)

    @property
    def not_tried(self) -> list[date]:
        return [day for day in self.wanted if day not in self.outcomes]


def load(
    settings: Settings,
    first: date | None,
    last: date | None,
    options: DayOptions,
    show: Callable[[Summary, Outcome], None] = lambda *_: None,
) -> Summary:
    """The newest publication, that of `first`, or all from `first` to `last`."""
    source = Source(settings.source)

    def note(outcome: Outcome) -> None:
        summary.outcomes[outcome.day] = outcome
        show(summary, outcome)

    with Launcher(settings) as launcher:
        summary = Summary(_asked(settings, source, first, last))
        summary.wanted, failures = _wanted(launcher, summary.asked, options), 0
        for day in summary.wanted:
            note(outcome := _load_day(launcher, source, day, options, bool(summary.asked[1:])))
            failures = failures + 1 if outcome.status in ("unreachable", "failed") else 0
            if failures == _GIVE_UP_AFTER:
                break
        unpublished = launcher.finish(lambda run, result: note(_outcome(run, result)))
    summary.failure = _shortfall(source, summary) or unpublished
    return summary


def _asked(settings: Settings, source: Source, first: date | None, last: date | None) -> list[date]:
    for day in filter(None, (first, last)):
        if not days.FIRST_PUBLICATION <= day <= days.today():
            raise PlainError(
                f"{day} is no publication day: they run from {days.FIRST_PUBLICATION} to today."
            )
    if first is None:
        logs = {record.day: record for record in fetch_log.each(settings.folder)}
        first = newest_day(source, watch.newest_file(logs))
    if last and last < first:
        raise PlainError(f"The last day, {last}, lies before the first, {first}.")
    if last not in (None, first):
        source.check_serves_many_days()
    return days.between(first, last or first)


def _wanted(launcher: Launcher, asked: list[date], options: DayOptions) -> list[date]:
    """It takes RKI's totals on the way, which can be news for days that are loaded already."""
    totals = launcher.totals.by_day
    with Warehouse(launcher.settings.folder) as warehouse, warehouse.transaction() as db:
        judging.take_totals(db, totals)
        known = ledger.read(db)
    return (
        asked if options.force else planner.days_to_load(asked, known, options.accept_implausible)
    )


def _load_day(
    launcher: Launcher, source: Source, day: date, options: DayOptions, is_backfill: bool
) -> Outcome:
    # A folder's listing shows its gaps, which spares each of them a run of a third of a second.
    with suppress(PlainError):
        if is_backfill and day not in (source.listed_days() or [day]):
            fetching.log_absence(launcher.settings.folder, day, source.not_published(day))
            return Outcome(day, "missing")
    config = {"accept_implausible": options.accept_implausible, "prune_keep": options.prune_keep}
    run = planner.day_run(day, "was asked for", (), **config)
    return _outcome(run, launcher.launch(run, {BACKFILL_TAG: "true"} if is_backfill else None))


def _outcome(run: PlannedRun, result: "RunResult") -> Outcome:
    assert run.day
    if result.failure and not result.status:
        reason = f"Loading {run.day} failed, and no figure has changed. {result.failure}"
        return Outcome(run.day, "failed", reason)
    return Outcome(run.day, result.status or "missing", result.failure or "")


def _shortfall(source: Source, summary: Summary) -> str | None:
    """Judged at the end, as a later day can let in or withdraw an earlier one."""
    asked = [summary.outcomes[day] for day in summary.asked if day in summary.outcomes]
    if not summary.asked[1:]:
        return next((outcome.reason for outcome in asked if outcome.reason), None)
    if lacking := [outcome.day for outcome in asked if outcome.is_trouble] + summary.not_tried:
        return f"Not loaded: {days.day_ranges(lacking)}."
    return f"{source} has none of these days." if summary.days("missing") == summary.asked else None
