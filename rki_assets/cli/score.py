"""`rki-assets score`."""

from pathlib import Path

import click

from rki_assets.errors import PlainError
from rki_assets.settings import Settings


@click.command()
@click.argument("indicator", required=False)
@click.option("--since", metavar="DAY", help="The first publication day to score.")
@click.option("--until", metavar="DAY", help="The last publication day to score.")
@click.option("--max-age", type=click.IntRange(min=0), help="Only dates up to so many days old.")
@click.option("--forecasts", is_flag=True, help="Score the forecasts, and not the nowcasts.")
@click.option(
    "--against",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A CSV file of other people's estimates, to compare with on its rows.",
)
def score(
    indicator: str | None,
    since: str | None,
    until: str | None,
    max_age: int | None,
    forecasts: bool,
    against: Path | None,
) -> None:
    """Show how the estimates of INDICATOR, or of all, compare with what was published later.

    Forecasts that were issued live get a table of their own. All else is a backtest.
    """
    import pandas as pd
    from tabulate import tabulate

    from rki_assets.api import track_record
    from rki_assets.api.data import Data
    from rki_assets.api.reading import reading
    from rki_assets.storage.realness import NOTICE, is_simulated

    data = Data(Settings.from_environment().folder.root)
    kind: track_record.Kind = "forecast" if forecasts else "nowcast"
    if not against:
        means = track_record.by_level(data, indicator, since, until, max_age, kind)
    elif not indicator or since or until or max_age is not None:
        raise PlainError("--against needs an INDICATOR, and takes its days from the file.")
    else:
        try:
            theirs = pd.read_csv(against)
        except ValueError as error:
            raise PlainError(f"{against} is not a CSV file in UTF-8: {error}") from None
        means = track_record.beside(data, indicator, theirs, kind)
    if means.empty:
        raise PlainError(f"No such {kind} has a known outcome yet.")
    with reading(data.path) as db:
        if is_simulated(db):
            click.echo(NOTICE, err=True)
    tables = []
    for record in sorted(set(means["record"]), reverse=True):
        rows = means[means["record"] == record].drop(columns="record")
        headers = [
            f"{record}_{name}" if name in ("nowcasts", "forecasts") else name for name in rows
        ]
        formats = [".1%" if name.startswith("within") else ".3f" for name in rows]
        tables.append(tabulate(rows.to_dict("list"), headers, floatfmt=formats))
    click.echo("\n\n".join(tables))
