"""`rki-assets export`."""

import warnings
from pathlib import Path
from typing import Any

import click

from rki_assets.settings import Settings


@click.command()
@click.argument("table")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--as-of", metavar="DAY", help="The table as it stood on this publication day.")
@click.option("--region", multiple=True, help="An id or name, `states` or `counties`. Repeatable.")
@click.option("--age", multiple=True, help="An age group such as 80+ or 0-4. Repeatable.")
@click.option("--since", metavar="DAY", help="The first date to keep.")
@click.option("--until", metavar="DAY", help="The last date to keep.")
@click.option(
    "--indicator",
    multiple=True,
    help="Of gold.indicators. Repeatable. A shape's default is `cases`.",
)
@click.option("--by", type=click.Choice(["day", "week"]), help="A shape's period.")
@click.option("--max-delay", type=click.IntRange(min=0), help="A triangle's, in its periods.")
@click.option("--names/--no-names", default=None, help="Add region names. For Excel, the default.")
@click.option("--german-excel", is_flag=True, help="CSV with semicolons and decimal commas.")
def export(
    table: str, file: Path, region: tuple[str, ...], age: tuple[str, ...], **options: Any
) -> None:
    """Write TABLE to FILE, which ends in .parquet, .csv, .xlsx or .sqlite.

    TABLE may also be a shape for other tools: baselinenowcast, epinowcast, epiprocess, respinow,
    respinow-submission or hubverse.
    """
    from rki_assets.api.data import Data
    from rki_assets.api.errata import ErratumWarning
    from rki_assets.storage.realness import NOTICE

    data = Data(Settings.from_environment().folder.root)
    with warnings.catch_warnings(action="ignore", category=ErratumWarning):
        done = data.export(table, file, region=region or None, age_group=age or None, **options)
    click.echo(f"Wrote {done.rows:,} rows to {file}.")
    if done.publication_date:
        click.echo(f"They are as of the publication of {done.publication_date}.")
    for erratum in done.errata:
        click.echo(erratum, err=True)
    if done.simulated:
        click.echo(NOTICE, err=True)
