"""`rki-assets score`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from rki_assets.errors import PlainError
from rki_assets.settings import Settings

if TYPE_CHECKING:
    from pandas import DataFrame

    from rki_assets.api.comparing import Group
    from rki_assets.hubs.league import League


@click.command()
@click.argument("indicator", required=False)
@click.option("--since", metavar="DAY", help="The first publication day to score.")
@click.option("--until", metavar="DAY", help="The last publication day to score.")
@click.option("--max-age", type=click.IntRange(min=0), help="Only dates up to so many days old.")
@click.option("--forecasts", is_flag=True, help="Score the forecasts, and not the nowcasts.")
@click.option(
    "--against",
    type=click.Path(exists=True, path_type=Path),
    help="A file or folder of other teams' estimates, to rank with ours.",
)
@click.option("--target", help="The target to take from those, if they have several.")
def score(
    indicator: str | None,
    since: str | None,
    until: str | None,
    max_age: int | None,
    forecasts: bool,
    against: Path | None,
    target: str | None,
) -> None:
    """Show how the estimates of INDICATOR, or of all, compare with what was published later.

    Forecasts that were issued live get a table of their own. All else is a backtest.
    """
    from rki_assets.api import track_record
    from rki_assets.api.data import Data
    from rki_assets.api.reading import reading
    from rki_assets.storage.realness import NOTICE, is_simulated

    data = Data(Settings.from_environment().folder.root)
    if against and indicator:
        from rki_assets.api.comparing import leagues

        found = leagues(data.path, indicator, against, target, since, until, max_age, forecasts)
        tables = [_league(group, league) for group, league in found.items()]
    elif against or target:
        raise PlainError("--against needs an INDICATOR, and --target needs --against.")
    else:
        kind: track_record.Kind = "forecast" if forecasts else "nowcast"
        means = track_record.by_level(data, indicator, since, until, max_age, kind)
        if means.empty:
            raise PlainError(f"No such {kind} has a known outcome yet.")
        tables = [
            _table(rows.drop(columns="record").rename(columns={f"{kind}s": f"{record}_{kind}s"}))
            for record, rows in means.groupby("record", sort=False)
        ]
    with reading(data.path) as db:
        if is_simulated(db):
            click.echo(NOTICE, err=True)
    click.echo("\n\n".join(tables))


def _league(group: "Group", league: "League") -> str:
    ages = "all ages" if group.ages == "all" else "by age"
    ours = "as issued live" if group.record == "live" else "a backtest"
    parts = [
        f"{group.kind.capitalize()}s, {group.regions}, {ages}: {league.rows:,} common rows. "
        f"Ours are {ours}.",
        _table(league.ranking),
    ]
    if league.unranked:
        parts.append(f"Too few of these rows to be ranked: {', '.join(league.unranked)}.")
    if len(league.pairs):
        parts += ["Each model on all its rows:", _table(league.pairs)]
    return "\n".join(parts)


def _table(rows: "DataFrame") -> str:
    from tabulate import tabulate

    formats = [".1%" if name.startswith("within") else ".3f" for name in rows]
    cells = rows.astype(object).where(rows.notna(), None)
    return str(tabulate(cells.to_dict("list"), "keys", floatfmt=formats))
