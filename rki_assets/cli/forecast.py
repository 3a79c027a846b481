"""`rki-assets forecast`."""

import warnings
from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rki_assets.errors import PlainError
from rki_assets.importing import without_collecting
from rki_assets.settings import Settings

if TYPE_CHECKING:
    from rki_assets.forecast_file.answer import Companion

_Command = Callable[..., None]
_SUFFIXES = (".csv", ".xlsx", ".html")


def _choice(name: str, *choices: str, help: str) -> Callable[[_Command], _Command]:
    return click.option(name, type=click.Choice(choices, case_sensitive=False), help=help)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write a .csv, .xlsx or .html file.",
)
@_choice("--language", "de", "en", help="Of the answer. Without it, a page opens in the browser's.")
@click.option("--german-excel", is_flag=True, help="CSV with semicolons and decimal commas.")
@click.option(
    "--as-of",
    type=click.DateTime(["%Y-%m-%d", "%d.%m.%Y"]),
    metavar="DAY",
    help="Forecast from what the file had on this day.",
)
@click.option(
    "--with",
    "indicator",
    metavar="INDICATOR",
    help="Let a loaded series help, such as influenza_cases.",
)
@click.option(
    "--in", "place", metavar="REGION", help="The region of that series. [default: Germany]"
)
@click.option("--date", metavar="COLUMN", help="The column of the days or weeks.")
@click.option("--value", metavar="COLUMN", multiple=True, help="A column to forecast. Repeatable.")
@click.option(
    "--region", metavar="COLUMN", multiple=True, help="A column that names the curves. Repeatable."
)
@click.option("--published", metavar="COLUMN", help="The column that dates the file's versions.")
@click.option(
    "--where", metavar="COLUMN=TEXT", multiple=True, help="Take only these rows. Repeatable."
)
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook.")
@_choice("--weeks", "iso", "mmwr", help="Monday to Sunday, or Sunday to Saturday as at the CDC.")
@_choice("--dated-by", "first-day", "last-day", help="Which day of its week a date is.")
@click.option(
    "--year",
    type=click.IntRange(1900, 2099),
    metavar="YEAR",
    help="That of the first row, where weeks have none.",
)
@_choice("--days", "sum", "mean", help="How daily values become a week's. [default: sum]")
@_choice("--rows", "sum", "count", help="Add up, or count, the rows of one date and curve.")
@_choice("--gaps", "zero", "unknown", help="What a dash, an empty cell or an absent row means.")
@click.option(
    "--cumulative/--no-cumulative", default=None, help="Whether values are running totals."
)
@_choice("--decimal-mark", ".", ",", help="Where the numbers do not show it.")
@click.option("--day-first/--month-first", default=None, help="Where the dates do not show it.")
def forecast(
    file: Path,
    out: Path | None,
    language: str | None,
    german_excel: bool,
    as_of: datetime | None,
    indicator: str | None,
    place: str | None,
    **options: Any,
) -> None:
    """Forecast the next four weeks of FILE: a CSV file, a workbook, or a download from SurvStat.

    Most files need no option, and a message names the one that is needed. Nothing leaves this
    computer. Limits: 64 MiB unpacked, 500 curves, and at least 16 weeks.
    """
    suffix = out and out.suffix.lower()
    if out and suffix not in _SUFFIXES:
        raise PlainError(f"{out.name} must end in .csv, .xlsx or .html.")
    if out and out.exists() and out.samefile(file):
        raise PlainError("--out would overwrite the file that is read. Give another name.")
    if german_excel and suffix != ".csv":
        raise PlainError("--german-excel goes with an --out that ends in .csv.")
    if place and not indicator:
        raise PlainError("--in names the region of the series that --with names. Give both.")
    if options["rows"] == "count" and options["value"]:
        raise PlainError("--rows count takes no --value. To add values up, give --rows sum.")
    with without_collecting():
        from rki_assets.forecast_file import output
        from rki_assets.forecast_file.answer import answer
        from rki_assets.forecast_file.reading.curves import read_curves
        from rki_assets.forecast_file.reading.options import Options
        from rki_assets.forecast_file.reading.weekly import as_day

        curves = read_curves(
            file,
            Options(as_of=as_of.date() if as_of else None, **options),
            has_companion=bool(indicator),
        )
    companion = _companion(indicator, place, as_day(curves.day)) if indicator else None
    found = answer(curves, companion)
    if out:
        output.write(found, click.format_filename(file.name), out, language, german_excel)
    click.echo(output.as_text(found, language or "en"))
    if out:
        click.echo(f"\nWrote {click.format_filename(out)}.")


def _companion(indicator: str, place: str | None, day: date) -> "Companion":
    from rki_assets.api.data import Data
    from rki_assets.api.errata import ErratumWarning
    from rki_assets.forecast_file.answer import Companion

    data, place = Data(Settings.from_environment().folder.root), place or "Germany"
    with warnings.catch_warnings(action="ignore", category=ErratumWarning):
        versions = data.versions(indicator, region=place, as_of=day)
    if versions["date"].drop_duplicates().sort_values().diff().dt.days.median() == 1:
        # A daily indicator is a sum over seven days or a stock, so its Sundays are its weeks.
        if indicator in ("cases", "deaths"):
            raise PlainError(f"{indicator} has a value a day. Take covid_cases, which is weekly.")
        published = versions["publication_date"]
        is_needed = (published.dt.weekday == day.weekday()) | (published == published.max())
        versions = versions[is_needed & (versions["date"].dt.weekday == 6)]
    return Companion(f"{indicator} ({place})", versions)
