"""`rki-assets run`: one day, or a backfill that can be interrupted and resumed."""

import sys
from dataclasses import dataclass, field
from datetime import date

import click
from tqdm import tqdm

from rki_assets import days, settings
from rki_assets.cli.headline import headline
from rki_assets.cli.launch import Launcher
from rki_assets.cli.prune import prune_files
from rki_assets.cli.status import day_ranges
from rki_assets.defs.attempts import REFUSED
from rki_assets.defs.raw import MAY_BE_MISSING_TAG
from rki_assets.errors import PlainError
from rki_assets.infections import builds, records, warehouse
from rki_assets.infections.builds import Snapshot
from rki_assets.infections.gold_schemas import TABLES_BY_PUBLICATION
from rki_assets.infections.official import official_totals
from rki_assets.infections.source import Source
from rki_assets.publishing.build import is_published
from rki_assets.sources.progress import progress_bar
from rki_assets.storage.folder import DataFolder

# With this many failures in a row, it is the source or the machine that is at fault.
_GIVE_UP_AFTER = 10


@dataclass(frozen=True)
class Options:
    force: bool = False
    accept_implausible: bool = False
    prune_keep: int | None = None


@dataclass
class _Summary:
    skipped: list[date]
    loaded: list[date] = field(default_factory=list)
    missing: list[date] = field(default_factory=list)
    refused: list[date] = field(default_factory=list)
    failed: list[date] = field(default_factory=list)
    not_tried: list[date] = field(default_factory=list)

    def __str__(self) -> str:
        groups = {
            "Loaded": self.loaded,
            "Loaded already": self.skipped,
            "Not published": self.missing,
            "Refused": self.refused,
            "Unreachable or failed": self.failed,
            "Not tried, after too many failures in a row": self.not_tried,
        }
        return "\n".join(
            f"{name}: {len(found)} ({day_ranges(found)})" for name, found in groups.items() if found
        )


def run(folder: DataFolder, first: date | None, last: date | None, options: Options) -> None:
    source = Source(settings.source())
    first = first or source.newest_day(
        lambda: max(official_totals(settings.totals()).totals, default=None)
    )
    if source.is_single_file and last not in (None, first):
        raise PlainError(f"{source} is a single file, and so serves a single day, not a range.")
    loaded, _ = _state(folder)
    with Launcher(folder) as launcher:
        loaded = _finish_interrupted_loads(folder, launcher, loaded)
        if last is None:
            _run_day(folder, launcher, first, loaded, options)
        else:
            _backfill(folder, launcher, days.between(first, last), loaded, options)
    if options.prune_keep is not None:
        prune_files(folder, options.prune_keep)
    click.echo(headline(folder, first if last is None else None))


def _run_day(
    folder: DataFolder, launcher: Launcher, day: date, loaded: Snapshot, options: Options
) -> None:
    if day in loaded and not _is_wanted_again(folder, day, options):
        click.echo(f"{day} is loaded already. Use --force to fetch and load it again.")
        _catch_up(folder, launcher)
    else:
        launcher.run("daily", day, accept_implausible=options.accept_implausible).require()


def _backfill(
    folder: DataFolder, launcher: Launcher, wanted: list[date], loaded: Snapshot, options: Options
) -> None:
    summary = _Summary(
        [day for day in wanted if day in loaded and not _is_wanted_again(folder, day, options)]
    )
    todo = sorted(set(wanted) - set(summary.skipped))
    failures_in_a_row = 0
    for position, day in enumerate(progress := progress_bar(iterable=todo, unit="day")):
        progress.set_description(str(day))
        _load(folder, launcher, day, options, summary)
        failures_in_a_row = failures_in_a_row + 1 if day in summary.failed[-1:] else 0
        if failures_in_a_row == _GIVE_UP_AFTER:
            summary.not_tried = todo[position + 1 :]
            break
    progress.close()
    click.echo(summary)

    troubled = summary.refused + summary.failed
    if troubled or summary.missing == wanted:
        # A run that loaded nothing leaves published/ alone, unless an earlier one fell short.
        now, _ = _state(folder)
        if now and not is_published(folder, now):
            _catch_up(folder, launcher)
            click.echo(headline(folder, None))
        if troubled:
            raise PlainError(f"Not loaded: {day_ranges(troubled + summary.not_tried)}.")
        raise PlainError(f"{Source(settings.source())} has none of these days.")
    _catch_up(folder, launcher)


def _load(
    folder: DataFolder, launcher: Launcher, day: date, options: Options, summary: _Summary
) -> None:
    outcome = launcher.run(
        "load_day",
        day,
        accept_implausible=options.accept_implausible,
        tags={MAY_BE_MISSING_TAG: "true"},
    )
    if outcome.failure:
        tqdm.write(outcome.failure, file=sys.stderr)
        is_refusal = outcome.failure.startswith(REFUSED)
        (summary.refused if is_refusal else summary.failed).append(day)
    elif outcome.materialized:
        summary.loaded.append(day)
        if options.prune_keep is not None:
            prune_files(folder, options.prune_keep)
    else:
        summary.missing.append(day)


def _is_wanted_again(folder: DataFolder, day: date, options: Options) -> bool:
    """Accepting a replacement that was just refused should not also need --force."""
    return options.force or (options.accept_implausible and bool(records.read(folder, day).problem))


def _finish_interrupted_loads(folder: DataFolder, launcher: Launcher, loaded: Snapshot) -> Snapshot:
    """Loads the days that an earlier run accepted into bronze before it was killed."""
    pending = [
        record.day
        for record in records.each(folder)
        if record.accepted
        and record.accepted.sha256 != loaded.get(record.day)
        and folder.bronze_file(record.day).exists()
    ]
    for day in pending:
        click.echo(f"Finishing the interrupted load of {day}.")
        launcher.run("load_day", day, only=["silver.infections", *TABLES_BY_PUBLICATION]).require()
    return _state(folder)[0] if pending else loaded


def _catch_up(folder: DataFolder, launcher: Launcher) -> None:
    loaded, behind = _state(folder)
    if behind:
        launcher.run("load_day", max(loaded), only=list(TABLES_BY_PUBLICATION)).require()
    launcher.run("refresh").require()


def _state(folder: DataFolder) -> tuple[Snapshot, list[str]]:
    """The loaded publications, and the tables keyed by publication that lack some of them."""
    if not folder.warehouse.exists():
        return {}, []
    with warehouse.database(folder) as database:
        db = database.connection
        return builds.loaded(db), builds.outdated(db, TABLES_BY_PUBLICATION)
