"""`rki-assets run`."""

import sys
from contextlib import suppress
from datetime import date

import click
from tqdm import tqdm

from rki_assets import days
from rki_assets.cli import series
from rki_assets.cli.headline import headline
from rki_assets.cli.prune import prune_files, prune_series
from rki_assets.days import day_ranges
from rki_assets.errors import PlainError
from rki_assets.infections.raw.source import Source
from rki_assets.runs.case_file import DayOptions, Outcome, Summary, load
from rki_assets.runs.launcher import Launcher
from rki_assets.runs.series import SeriesOptions, update_series
from rki_assets.series.own import known_series
from rki_assets.series.raw.origins import ChosenOrigin
from rki_assets.settings import Settings
from rki_assets.sources.progress import progress_bar


def run(settings: Settings, first: date | None, last: date | None, options: DayOptions) -> None:
    folder, source = settings.folder, Source(settings.source)
    with progress_bar(unit="day", delay=0 if last else float("inf")) as progress:

        def show(summary: Summary, outcome: Outcome) -> None:
            progress.total, progress.desc = len(summary.wanted), str(outcome.day)
            progress.update(progress.total - len(summary.not_tried) - progress.n)
            # The one day asked for ends the command with its reason.
            if outcome.reason and summary.asked != [outcome.day]:
                tqdm.write(outcome.reason, file=sys.stderr)

        summary = load(settings, first, last, options, show)
    if last or summary.outcomes.keys() - {*summary.asked}:
        click.echo(_groups(summary))
        if summary.days("missing"):
            click.echo(f"Looked in {source}.")
    elif not (summary.wanted or summary.failure):
        click.echo(f"{summary.asked[0]} is loaded already. Use --force to fetch and load it again.")
    if first is None and days.has_ended(summary.asked[0]):
        click.echo(
            f"The last publication in {source} is that of {summary.asked[0]}: none has come since."
        )
    if summary.failure:
        if last and summary.days("loaded") and folder.published_database.exists():
            click.echo(headline(folder, None))
        raise PlainError(summary.failure)
    if options.prune_keep is not None:
        prune_files(settings, options.prune_keep)
    click.echo(headline(folder, None if last else summary.asked[0]))


def run_with_series(
    settings: Settings, first: date | None, last: date | None, options: DayOptions
) -> None:
    """The series go first and are published with the case file, or without it if that fails.

    A first run publishes the weekly series at once, as the daily files take far longer to fetch.
    """
    failures, report = [], settings.folder.report
    is_first = first is None and not report.exists()
    weekly, daily = _weekly_and_daily(settings) if is_first else ([], [])
    if weekly:
        failures += _load_series(settings, weekly, publish=True)
        if report.exists():
            click.echo(f"The report on the weekly series is ready: {report}")
            click.echo("The large daily files come next, and are added to it.")
    if daily or not weekly:
        failures += _load_series(settings, daily, publish=False)
    try:
        run(settings, first, last, options)
    except PlainError as error:
        failures.insert(0, str(error))
        with Launcher(settings) as launcher:
            failures += filter(None, [launcher.finish()])
    if options.prune_keep is not None:
        try:
            prune_series(settings, options.prune_keep)
        except PlainError as error:
            failures.append(str(error))
    if failures:
        raise PlainError("\n".join(dict.fromkeys(failures)))


def _weekly_and_daily(settings: Settings) -> tuple[list[str], list[str]]:
    """The series that the source has. A mistake in the settings is told when they are loaded."""
    with suppress(PlainError, OSError):
        if origin := ChosenOrigin(settings).get():
            had = [one for one in known_series(settings.own_series) if one.fault or origin.has(one)]
            weekly = [one.name for one in had if one.period == "week"]
            return weekly, [one.name for one in had if one.name not in weekly]
    return [], []


def _load_series(settings: Settings, names: list[str], publish: bool) -> list[str]:
    """Those named, or else all. Returns what failed."""
    try:
        summary = update_series(settings, names, SeriesOptions(), publish)
    except (PlainError, OSError) as error:
        return [str(error)]
    series.show(summary)
    return [series.explained(summary)] if summary.failures else []


def _groups(summary: Summary) -> str:
    groups = {
        "Loaded": summary.days("loaded"),
        "Loaded already": sorted({*summary.asked} - {*summary.wanted, *summary.outcomes}),
        "Not published": summary.days("missing"),
        "Refused": summary.days("refused"),
        "Withdrawn": summary.days("withdrawn"),
        "Unreachable or failed": summary.days("unreachable", "failed"),
        "Not tried, after too many failures in a row": summary.not_tried,
    }
    return "\n".join(
        f"{name}: {len(found)} ({day_ranges(found)})" for name, found in groups.items() if found
    )
