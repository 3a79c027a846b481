"""Loads days of the case file and publishes them. Repeating a call resumes it."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from datetime import date

from rki_assets import days
from rki_assets.defs import published
from rki_assets.defs.infections.loading import STEP
from rki_assets.defs.series import shared
from rki_assets.errors import PlainError
from rki_assets.infections import ledger, outcomes, records, watch
from rki_assets.infections.gold import publications
from rki_assets.infections.loader import Loader
from rki_assets.infections.newest import newest_day
from rki_assets.infections.official import official_totals
from rki_assets.infections.outcomes import Outcome, Status
from rki_assets.infections.source import Source
from rki_assets.infections.steps import Options
from rki_assets.launching import Launcher
from rki_assets.publishing.state import ToDo, what_is_left
from rki_assets.settings import Settings
from rki_assets.warehouse.opening import Warehouse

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


def load(
    settings: Settings,
    first: date | None = None,
    last: date | None = None,
    options: Options | None = None,
    listener: Callable[[Summary, Outcome], None] = lambda *_: None,
) -> Summary:
    """The newest publication, that of `first`, or all from `first` to `last`."""
    options, source = options or Options(), Source(settings.source)
    summary = Summary(_asked(settings, source, first, last))

    def hear(outcome: Outcome) -> None:
        summary.outcomes[outcome.day] = outcome
        listener(summary, outcome)

    with Launcher(settings, hear) as launcher:
        with Warehouse(settings.folder) as warehouse:
            summary.wanted = options.wanted(summary.asked, ledger.read(warehouse.connection))
        ops = {STEP: {"config": asdict(options)}}
        failure = None
        if not summary.wanted:
            _take_totals(settings)
        elif summary.asked[1:]:
            failure = _backfill(launcher, summary, ops)
        elif (failure := launcher.run("daily", summary.wanted, ops)) is None:
            # That job has done all, unless a series has kept files that are still to load.
            has_series = any(settings.folder.root.glob("raw/*/log.jsonl"))
            if not (has_series and _left(settings).series):
                return summary
        unfinished = finish(launcher)
    summary.failure = _shortfall(settings, source, summary, failure) or unfinished
    return summary


def finish(launcher: Launcher) -> str | None:
    """Does whatever is left, also after a failure. Returns why it could not."""
    failure, left = None, _left(launcher.settings)
    if left.series:
        keys = [[layer, name] for name in left.series for layer in ("bronze", "silver")]
        failure = launcher.run("load_kept_series", only=keys)
        left = _left(launcher.settings)
    if left.days:
        failure = launcher.run("catch_up", left.days[:1], {STEP: {"config": {"force": False}}})
        left = _left(launcher.settings)
    if left.publishing:
        only = None if left.tables else [publications.TABLE.key, *shared.KEYS, published.KEY]
        return launcher.run("refresh", only=only)
    return failure if left.days or left.series else None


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


def _backfill(launcher: Launcher, summary: Summary, ops: Mapping[str, object]) -> str | None:
    """Returns why it broke off, if it did."""
    remaining = summary.wanted
    while remaining:
        some = [day for day in remaining if (day - remaining[0]).days < _DAYS_PER_RUN]
        remaining = remaining[len(some) :]
        failure = launcher.run("load_day", some, ops)
        if any(day not in summary.outcomes for day in some):
            return failure
    return None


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


def _take_totals(settings: Settings) -> None:
    totals = official_totals(settings.totals_location)
    with Warehouse(settings.folder) as warehouse:
        Loader(settings.folder, warehouse, warehouse.locked_staging()).take_totals(totals)


def _left(settings: Settings) -> ToDo:
    with Warehouse(settings.folder) as warehouse:
        return what_is_left(settings, warehouse.connection)
