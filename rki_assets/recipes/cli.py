"""`rki-assets recipe`. Each command imports its recipe itself, so that `--help` is quick."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from rki_assets.recipes import defaults
from rki_assets.recipes.wording import read_in

Result = TypeVar("Result")


def _pairs(_context: object, _option: object, given: Sequence[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for pair in given:
        ours, _, theirs = (part.strip() for part in pair.partition("="))
        if not (ours and theirs):
            raise click.BadParameter(f"{pair!r} is not OURS=THEIRS, as in 'price=Unit Price'.")
        if pairs.setdefault(ours, theirs) != theirs:
            raise click.BadParameter(f"{ours} is given twice.")
    return pairs


def _files(command: Callable[..., None]) -> Callable[..., None]:
    """The argument and the options of every recipe."""
    path = click.Path(path_type=Path)
    for add in (
        click.option(
            "--german-excel", is_flag=True, help="Write CSV with semicolons and decimal commas."
        ),
        click.option(
            "--column",
            "columns",
            metavar="OURS=THEIRS",
            multiple=True,
            callback=_pairs,
            help="Your name for one of the columns. Can be repeated.",
        ),
        click.option(
            "--out", metavar="DIR", required=True, type=path, help="The folder for the results."
        ),
        click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=path),
    ):
        command = add(command)
    return command


_sheet = click.option(
    "--sheet",
    metavar="NAME",
    multiple=True,
    help="The sheet to read, where a workbook has several. Can be repeated.",
)
_decimal_mark = click.option(
    "--decimal-mark",
    type=click.Choice([".", ","]),
    help="Needed only if a file leaves it open, as with 1,234 alone.",
)
_day_first = click.option(
    "--day-first/--month-first",
    default=None,
    help="Needed only if a file leaves it open, as with 01/02/2024 alone.",
)


@click.group()
def recipe() -> None:
    """Clean your own files: sales, countries, subscribers or users."""


@recipe.command()
@_files
@_sheet
@click.option(
    "--max-quantity",
    type=click.IntRange(min=1),
    default=defaults.MAX_QUANTITY,
    show_default=True,
    help="Reject larger quantities.",
)
@click.option(
    "--customer-pattern",
    metavar="REGEX",
    default=defaults.CUSTOMER_PATTERN,
    show_default=True,
    help="Warn of customer ids that do not match this as a whole.",
)
@click.option(
    "--one-row-per-id", is_flag=True, help="Keep only the first row of each transaction id."
)
@click.option(
    "--keep-repeats",
    is_flag=True,
    help="Never compare the rows of one id: for tills that reuse ids, or print a line per scan.",
)
@_decimal_mark
@_day_first
def sales(inputs: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Clean point-of-sale files, CSV or Excel, and sum them by day.

    Columns: transaction_id, date, product_id, quantity, price and, if there are any,
    customer_id and store_id.
    """
    from rki_assets.recipes.sales import run_sales

    result = _run(run_sales, inputs, out, options)
    lines = result.transactions
    kept = (
        f"Transactions: {lines.transaction_id.nunique():,}. Lines: {len(lines):,}. "
        f"Revenue: {lines.revenue.sum():,.2f}. Daily sums: {len(result.daily_sales):,}."
    )
    _summarise(kept, result, out)


@recipe.command()
@_files
@_sheet
@click.option("--save-countries/--no-save-countries", default=True, help="Write Countries.csv.")
@click.option(
    "--save-metadata/--no-save-metadata", default=True, help="Write Countries_metadata.csv."
)
@click.option(
    "--year", type=int, help="The year to take, where a file has several. [default: newest]"
)
@_decimal_mark
def countries(inputs: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Convert population and land area to thousands, and join them.

    Takes Countries.csv (Countries, Population) and Countries_metadata.csv (country_names,
    Land_Area), in either order, or one file with Countries, Population and Land_Area. Each may
    have a column Year.
    """
    from rki_assets.recipes.countries import run_countries

    result = _run(run_countries, inputs, out, options)
    if len(inputs) > 1 or len(options["sheet"]) > 1:
        complete = f"In both files: {(result.joined.Found_In == 'both').sum():,}"
    else:
        complete = f"With a density: {result.joined.Density.count():,}"
    _summarise(f"Countries: {len(result.joined):,}. {complete}.", result, out)


@recipe.command()
@_files
@click.option("--accept-schema-change", is_flag=True, help="Promote though the columns changed.")
@_day_first
def subscribers(inputs: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Clean a SQLite file of students, and promote it if it changed.

    Tables: cademycode_students, cademycode_courses, cademycode_student_jobs.
    """
    from rki_assets.recipes.subscribers import run_subscribers

    result = _run(run_subscribers, inputs, out, options)
    if result.promoted:
        outcome = f"Promoted version {result.version}. New rows: {result.new_rows:,}."
    else:
        outcome = f"Unchanged since version {result.version}."
    kept = f"{outcome} Students: {len(result.final_output):,}."
    _summarise(kept, result, out)


@recipe.command()
@_files
@_sheet
@click.option(
    "--older-than",
    type=int,
    default=defaults.OLDER_THAN,
    show_default=True,
    help="Keep only users over this age.",
)
@_decimal_mark
def users(inputs: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Load the adults of CSV or Excel files into a SQLite table.

    Columns: name, age, email. In place of name: first_name, last_name and, if there is one,
    middle_name.
    """
    from rki_assets.recipes.users import run_users

    result = _run(run_users, inputs, out, options)
    _summarise(f"Users: {len(result.users):,}.", result, out)


def _run(
    run: Callable[..., Result], inputs: Sequence[Path], out: Path, options: dict[str, Any]
) -> Result:
    with read_in("shell"):
        return run(inputs, out, **options)


def _summarise(kept: str, result: Any, out: Path) -> None:
    from rki_assets.recipes.parts.launch import MuchRejected

    warnings = list(result.warnings)
    # This warning qualifies every figure below, so it goes first, and to standard output.
    if warnings and isinstance(warnings[0], MuchRejected):
        click.echo(warnings.pop(0))
    reasons = ", each with its reason in rejected.csv" if len(result.rejected) else ""
    click.echo(f"{kept} Rejected rows: {len(result.rejected):,}{reasons}.")
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)
    click.echo(f"The results are in {out}.")
