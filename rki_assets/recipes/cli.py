"""`rki-assets recipe`. Each command imports its recipe itself, so that `--help` is quick."""

from collections.abc import Sized
from pathlib import Path
from typing import Any

import click

from rki_assets.recipes import defaults

_inputs = click.argument(
    "inputs", metavar="INPUT...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
_out = click.option(
    "--out",
    metavar="DIR",
    required=True,
    type=click.Path(path_type=Path),
    help="The folder for the results.",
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
@_inputs
@_out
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
@_decimal_mark
@_day_first
def sales(inputs: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Clean point-of-sale CSV files and sum them by day.

    Columns: transaction_id, date, customer_id, store_id, product_id, quantity, price.
    """
    from rki_assets.recipes.sales import run_sales

    result = run_sales(inputs, out, **options)
    kept = f"Transactions: {len(result.transactions):,}. Daily sums: {len(result.daily_sales):,}."
    _summarise(kept, result.rejected, result.warnings, out)


@recipe.command()
@_inputs
@_out
@click.option("--save-countries/--no-save-countries", default=True, help="Write Countries.csv.")
@click.option(
    "--save-metadata/--no-save-metadata", default=True, help="Write Countries_metadata.csv."
)
@_decimal_mark
def countries(inputs: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Convert population and land area to thousands, and join them.

    Takes Countries.csv (Countries, Population) and Countries_metadata.csv (country_names,
    Land_Area), in either order.
    """
    from rki_assets.recipes.countries import run_countries

    result = run_countries(inputs, out, **options)
    matched = (result.joined["Found_In"] == "both").sum()
    kept = f"Countries: {len(result.joined):,}. In both files: {matched:,}."
    _summarise(kept, result.rejected, result.warnings, out)


@recipe.command()
@_inputs
@_out
@click.option("--accept-schema-change", is_flag=True, help="Promote though the columns changed.")
@_day_first
def subscribers(inputs: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Clean a SQLite file of students, and promote it if it changed.

    Tables: cademycode_students, cademycode_courses, cademycode_student_jobs.
    """
    from rki_assets.recipes.subscribers import run_subscribers

    result = run_subscribers(inputs, out, **options)
    if result.promoted:
        outcome = f"Promoted version {result.version}. New rows: {result.new_rows:,}."
    else:
        outcome = f"Unchanged since version {result.version}."
    kept = f"{outcome} Students: {len(result.final_output):,}."
    _summarise(kept, result.rejected, result.warnings, out)


@recipe.command()
@_inputs
@_out
@click.option(
    "--older-than",
    type=int,
    default=defaults.OLDER_THAN,
    show_default=True,
    help="Keep only users over this age.",
)
@_decimal_mark
def users(inputs: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Load the adults of CSV files into a SQLite table.

    Columns: name, age, email.
    """
    from rki_assets.recipes.users import run_users

    result = run_users(inputs, out, **options)
    _summarise(f"Users: {len(result.users):,}.", result.rejected, result.warnings, out)


def _summarise(kept: str, rejected: Sized, warnings: list[str], out: Path) -> None:
    reasons = ", each with its reason in rejected.csv" if len(rejected) else ""
    click.echo(f"{kept} Rejected rows: {len(rejected):,}{reasons}.")
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)
    click.echo(f"The results are in {out}.")
