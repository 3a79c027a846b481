"""Loads days of the case file and publishes them. Repeating a call resumes it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any

from rki_assets import days
from rki_assets.errors import PlainError
from rki_assets.importing import without_collecting
from rki_assets.infections import arrivals, ledger, outcomes, records, watch
from rki_assets.infections.loader import Loader
from rki_assets.infections.newest import newest_day
from rki_assets.infections.official import official_totals
from rki_assets.infections.outcomes import Outcome, Status
from rki_assets.infections.source import Source
from rki_assets.infections.steps import Options
from rki_assets.publishing import files
from rki_assets.publishing.state import what_is_left
from rki_assets.settings import Settings
from rki_assets.sources.background import started
from rki_assets.storage.staging import staging_folder
from rki_assets.warehouse.opening import Warehouse

if TYPE_CHECKING:
    from rki_assets.launching import Launcher

# Dagster writes three events for each day before a run starts, so the whole archive takes several.
_DAYS_PER_RUN = 100


@dataclass
class Summary:
    asked: list[date]
    wanted: list[date] = field(default_factory=list)
    """Those that were not loaded already."""
    outcomes: dict[date, Outcome] = field(default_factory=dict)
    """Also of other days that were finished, withdrawn or let in on the way."""
    failure: str | None = None
    """Why the job is not done."""

    def days(self, *statuses: Status) -> list[date]:
        return sorted(day for day, found in self.outcomes.items() if found.status in statuses)

    @property
    def not_tried(self) -> list[date]:
        return [day for day in self.wanted if day not in self.outcomes]


Listener = Callable[[Summary, Outcome], None]


def load(
    settings: Settings,
    first: date | None = None,
    last: date | None = None,
    options: Options | None = None,
    listener: Listener = lambda *_: None,
) -> Summary:
    """The newest publication, that of `first`, or all from `first` to `last`."""
    options, source = options or Options(), Source(settings.source)
    summary = Summary(_asked(settings, source, first, last))

    known = _ledger(settings)
    summary.wanted, failure = options.wanted(summary.asked, known), None
    if summary.wanted:
        failure = _launch(
            settings, source, summary, options, max(known.loads, default=date.min), listener
        )
    else:
        _take_totals(settings)
    # One day's job does all, unless a series has kept files that are still to load.
    is_done = summary.wanted and not (
        summary.asked[1:] or failure or any(settings.folder.root.glob("raw/*/log.jsonl"))
    )
    unfinished = (
        None if is_done else finish(settings, partial(_hear, summary, listener), bool(failure))
    )
    summary.failure = _shortfall(settings, source, summary, failure) or unfinished
    return summary


def finish(
    settings: Settings,
    listener: Callable[[Any], None] = lambda _: None,
    after_failure: bool = False,
) -> str | None:
    """Does whatever is left, also after a failure. Returns why it could not."""
    with Warehouse(settings.folder) as warehouse:
        if not what_is_left(settings, warehouse.connection):
            return None
    with _launcher(settings, listener) as launcher:
        return launcher.finish(after_failure)


def _asked(settings: Settings, source: Source, first: date | None, last: date | None) -> list[date]:
    for day in filter(None, (first, last)):
        if not days.FIRST_PUBLICATION <= day <= days.today():
            raise PlainError(
                f"{day} is no publication day: they run from {days.FIRST_PUBLICATION} to today."
            )
    if first is None:
        logs = {record.day: record for record in records.each(settings.folder)}
        first = newest_day(source, watch.newest_file(logs))
    if last and last < first:
        raise PlainError(f"The last day, {last}, lies before the first, {first}.")
    if source.is_single_file and last not in (None, first):
        raise PlainError(f"{source} is a single file, and so serves a single day, not a range.")
    return days.between(first, last or first)


def _launch(
    settings: Settings,
    source: Source,
    summary: Summary,
    options: Options,
    newest: date,
    listener: Listener,
) -> str | None:
    """Returns why it broke off, if it did. Two cores are kept busy by giving work a head start."""
    folder, is_one_day = settings.folder, not summary.asked[1:]
    runs = [
        [*some]
        for _, some in groupby(
            summary.wanted, lambda day: (day - summary.wanted[0]).days // _DAYS_PER_RUN
        )
    ]
    with staging_folder(folder.root) as staging:
        # While Dagster is imported and plans the run.
        first = arrivals.parsed(folder, staging, arrivals.fetched(folder, source, runs[0]))
        head_start: dict[object, object] = {tuple(runs[0]): first}

        def hear(outcome: Any) -> None:
            _hear(summary, listener, outcome)
            if is_one_day and outcome.status == "loaded" and outcome.day >= newest:
                # While Dagster does its bookkeeping for gold.
                write = partial(files.silver_from_bronze, folder, outcome.receipt, staging)
                head_start[outcome.receipt.sha256] = started(write)

        with _launcher(settings, hear, head_start=head_start) as launcher:
            for some in runs:
                failure = launcher.load("daily" if is_one_day else "load_day", some, options)
                if untried := set(some) - summary.outcomes.keys():
                    # Unless the run broke off, another has loaded them meanwhile.
                    untried -= (by_others := untried & _ledger(settings).loads.keys())
                    summary.wanted = [day for day in summary.wanted if day not in by_others]
                if is_one_day or untried:
                    return failure
    return None


def _launcher(
    settings: Settings, listener: Callable[[Any], None], **resources: object
) -> "Launcher":
    with without_collecting():
        from rki_assets.launching import Launcher

    return Launcher(settings, listener, **resources)


def _hear(summary: Summary, listener: Listener, outcome: Any) -> None:
    if isinstance(outcome, Outcome):
        summary.outcomes[outcome.day] = outcome
        listener(summary, outcome)


def _shortfall(
    settings: Settings, source: Source, summary: Summary, failure: str | None
) -> str | None:
    """Judged at the end, as a later day can let in or withdraw an earlier one."""
    asked = [summary.outcomes[day] for day in summary.asked if day in summary.outcomes]
    troubled = [outcome for outcome in asked if outcome.is_trouble]
    if not summary.asked[1:]:
        return outcomes.explained(troubled[0], settings.folder, source) if troubled else failure
    if lacking := [outcome.day for outcome in troubled] + summary.not_tried:
        return f"Not loaded: {days.day_ranges(lacking)}.{f' {failure}' if not troubled else ''}"
    return f"{source} has none of these days." if summary.days("missing") == summary.asked else None


def _ledger(settings: Settings) -> ledger.Ledger:
    with Warehouse(settings.folder) as warehouse:
        return ledger.read(warehouse.connection)


def _take_totals(settings: Settings) -> None:
    totals = official_totals(settings.totals_location)
    with Warehouse(settings.folder) as warehouse:
        Loader(settings.folder, warehouse, warehouse.locked_staging()).take_totals(totals)
