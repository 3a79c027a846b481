"""`rki-assets export`."""

from pathlib import Path
from typing import Any

import click

from rki_assets.settings import Settings


@click.command()
@click.argument("table")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--as-of", metavar="DAY", help="The table as it stood on this publication day.")
@click.option("--newest", is_flag=True, help="Only the rows of the newest publication up to then.")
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
@click.option("--target", help="A submission's name for the indicator.")
@click.option("--samples", type=click.IntRange(min=1), help="Add so many paths to a submission.")
@click.option("--names/--no-names", default=None, help="Add region names. For Excel, the default.")
@click.option("--german-excel", is_flag=True, help="CSV with semicolons and decimal commas.")
def export(
    table: str, file: Path, region: tuple[str, ...], age: tuple[str, ...], **options: Any
) -> None:
    """Write TABLE to FILE, which ends in .parquet, .csv, .xlsx or .sqlite.

    TABLE may also be a shape for other tools: baselinenowcast, epinowcast, epiprocess or respinow.
    Or it is a submission to a hub: hubverse, flusight, respicast or respinow-submission.
    """
    from rki_assets.api.export import export
    from rki_assets.storage.realness import NOTICE

    folder = Settings.from_environment().folder.root
    done = export(folder, table, file, region=region or None, age_group=age or None, **options)
    click.echo(f"Wrote {done.rows:,} rows to {file}.")
    if done.publication_date:
        click.echo(f"They are as of the publication of {done.publication_date}.")
    for erratum in done.errata:
        click.echo(erratum, err=True)
    if done.simulated:
        click.echo(NOTICE, err=True)
