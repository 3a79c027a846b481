"""The `rki-assets` command. Each subcommand imports what it needs, so that most start at once."""

import logging
import warnings
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import Any

import click

from rki_assets.cli.export import export
from rki_assets.cli.forecast import forecast
from rki_assets.cli.score import score
from rki_assets.errors import PlainError
from rki_assets.importing import without_collecting
from rki_assets.recipes.cli import recipe
from rki_assets.settings import Settings
from rki_assets.storage.folder import DataFolder


class _Day(click.ParamType[date]):
    name = "day"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> date:
        for spelling in ("%Y-%m-%d", "%d.%m.%Y"):
            with suppress(ValueError):
                return datetime.strptime(str(value), spelling).date()
        raise click.BadParameter(f"{value!r} is not a day like 2020-11-02.", ctx, param)


class _Notices(logging.Handler):
    """What a command waits for, restores or upgrades."""

    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), err=True)


_NOTICES = _Notices(logging.WARNING)


def _message_alone(message: Warning | str, *_: object, **__: object) -> str:
    """Python would add the file and the line of code that gave a warning."""
    return f"{message}\n"


class _PlainErrors(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        logging.getLogger("rki_assets").addHandler(_NOTICES)
        warnings.formatwarning = _message_alone
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (PlainError, OSError) as error:
            raise click.ClickException(str(error)) from None


def _folder() -> DataFolder:
    return Settings.from_environment().folder


@click.group(cls=_PlainErrors, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="rki-assets")
def main() -> None:
    """Load, check and query every version of RKI's respiratory series and COVID-19 case file.

    \b
    RKI_DATA_DIR       where everything is kept (./data)
    RKI_SOURCE         a folder, file or URL of case files (RKI's archive)
    RKI_TOTALS         a file or URL of the official totals (RKI's, unless RKI_SOURCE is set)
    RKI_SERIES_SOURCE  a folder of series, or the URL of git mirrors (the same)
    RKI_OWN_SERIES     Python files that declare series of your own
    """


main.add_command(export)
main.add_command(forecast)
main.add_command(recipe)
main.add_command(score)


@main.command()
@click.argument("day", type=_Day(), required=False)
@click.argument("last_day", type=_Day(), required=False)
@click.option("--source", help="A folder, file or URL, in place of RKI_SOURCE.")
@click.option("--force", is_flag=True, help="Fetch and load again what is loaded already.")
@click.option("--accept-implausible", is_flag=True, help="Load an implausible file, and record it.")
@click.option(
    "--prune-keep",
    type=click.IntRange(min=0),
    metavar="N",
    help="Prune as it goes, keeping the raw and bronze files of the newest N days.",
)
def run(day: date | None, last_day: date | None, source: str | None, **options: Any) -> None:
    """Load the newest case file and the series, or the case file of DAY or DAY to LAST_DAY."""
    settings = Settings.from_environment()
    with without_collecting():
        from rki_assets.cli.run import run, run_with_series
        from rki_assets.runs.case_file import DayOptions

    settings = replace(settings, source=source or settings.source)
    command = run_with_series if day is None and settings.has_series_source else run
    command(settings, day, last_day, DayOptions(**options))


@main.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--since", type=_Day(), help="Leave out the versions before this day.")
@click.option("--source", help="A folder or the URL of git mirrors, in place of RKI_SERIES_SOURCE.")
@click.option("--force", is_flag=True, help="Fetch and load again what is loaded already.")
@click.option("--accept-implausible", is_flag=True, help="Load the newest refused version anyway.")
@click.option("--withdraw", is_flag=True, help="Take the newest version out of history.")
@click.option("--undo", is_flag=True, help="Undo the newest acceptance or withdrawal.")
@click.option(
    "--day", "days", type=_Day(), multiple=True, help="The version that those three are to mean."
)
@click.option("--remove", is_flag=True, help="Delete a series of your own, with all its versions.")
def series(names: tuple[str, ...], source: str | None, remove: bool, **options: Any) -> None:
    """Load the new versions of all series, or of those named, such as influenza or sari."""
    settings = Settings.from_environment()
    with without_collecting():
        from rki_assets.cli import remove as removing
        from rki_assets.cli.series import series
        from rki_assets.runs.series import SeriesOptions

    settings = replace(settings, series_source=source or settings.series_source)
    if not remove:
        series(settings, names, SeriesOptions(**options))
    elif any(options.values()):
        raise PlainError("--remove goes with no other option.")
    else:
        removing.remove(settings, names)


@main.command()
# The case file's nowcast needs 21 days before the newest.
@click.option("--days", type=click.IntRange(1, 120), default=22, show_default=True)
@click.option("--until", type=_Day(), help="The last simulated day, in place of today.")
def demo(days: int, until: date | None) -> None:
    """Run everything on simulated publications, in a data folder of their own."""
    with without_collecting():
        from rki_assets.cli.demo import demo

    demo(_folder(), days, until)


@main.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--days", type=click.IntRange(1, 120), default=3, show_default=True)
def simulate(folder: Path, days: int) -> None:
    """Write simulated publications to FOLDER, as a source for tests and CI."""
    from rki_assets.infections.simulate import simulate

    click.echo("\n".join(map(str, simulate(folder, days))))


@main.command()
@click.option("--json", "as_json", is_flag=True, help="For programs.")
@click.option("--check", is_flag=True, help="Exit with 1 if a source is failing or late.")
@click.option("--ignore", metavar="NAME", multiple=True, help="A source that --check leaves out.")
def status(as_json: bool, check: bool, ignore: tuple[str, ...]) -> None:
    """Show what is loaded, missing and refused, and the disk used."""
    from rki_assets.cli.status import check_sources, status, status_as_json

    if ignore and not check:
        raise PlainError("--ignore goes with --check.")
    settings = Settings.from_environment()
    click.echo((status_as_json if as_json else status)(settings))
    if check:
        check_sources(settings, ignore)


@main.command()
@click.option("--region", default="00", help="A state, by name or id. Without it, Germany.")
@click.option("--language", type=click.Choice(["de", "en"]), default="en", show_default=True)
@click.option("--as-of", type=_Day(), help="A past day, from the figures known then.")
def summary(region: str, language: str, as_of: date | None) -> None:
    """Say what is going around, in a few sentences for a newsletter."""
    from rki_assets.cli.summary import summary

    click.echo(summary(_folder(), region, language, as_of))


@main.command()
@click.argument("sql")
@click.option("--format", "style", type=click.Choice(["table", "csv", "json"]), default="table")
@click.option("--warehouse", is_flag=True, help="Read the warehouse, which also has bronze.")
def query(sql: str, style: str, warehouse: bool) -> None:
    """Run SQL on the published database, read-only."""
    from rki_assets.cli.query import query

    query(_folder().root, sql, style, warehouse)


@main.command()
@click.option("--keep", type=click.IntRange(min=0), required=True, metavar="N")
def prune(keep: int) -> None:
    """Remove the raw and bronze files of all but the newest N days and versions."""
    from rki_assets.cli.prune import prune_and_report

    prune_and_report(Settings.from_environment(), keep)


@main.command()
@click.argument("url")
@click.option("--may-be-new", is_flag=True, help="Succeed if the site has published nothing yet.")
def restore(url: str, may_be_new: bool) -> None:
    """Fetch published/ back from the site at URL, if that is ahead of the data folder."""
    from rki_assets.publishing.restoring import restore

    click.echo(restore(_folder(), url, may_be_new))


@main.command()
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
@click.option("--definitions", metavar="FILE|MODULE", help="Serve your own assets beside ours.")
def ui(port: int, definitions: str | None) -> None:
    """Start Dagster's UI, schedules and sensors on loopback, with the history of all runs."""
    from rki_assets.cli.ui import serve

    settings = Settings.from_environment()
    serve(replace(settings, definitions=definitions or settings.definitions), port)
