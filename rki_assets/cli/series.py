"""`rki-assets series`."""

from collections.abc import Sequence

import click

from rki_assets.errors import PlainError
from rki_assets.series.standing import standings_table
from rki_assets.series.updating import Options
from rki_assets.settings import Settings
from rki_assets.updating import SeriesSummary, update_series

_MOST_NOTES = 10


def series(settings: Settings, names: Sequence[str], options: Options) -> None:
    summary = update_series(settings, names, options)
    show(summary)
    if (folder := settings.folder).published_database.exists():
        click.echo(f"Report    {folder.report}\nDatabase  {folder.published_database}")
    if summary.failures:
        raise PlainError(explained(summary))


def show(summary: SeriesSummary) -> None:
    new = {
        name: sum(verdict.took_newest_file for verdict in outcome.verdicts)
        for name, outcome in summary.outcomes.items()
    }
    click.echo(standings_table(summary.standings, new))
    for outcome in summary.outcomes.values():
        noted = [verdict for verdict in outcome.verdicts if verdict.reason]
        for one in noted[-_MOST_NOTES:]:
            click.echo(
                f"{one.status.capitalize()}: {one.series} {one.publication_date}. {one.reason}"
            )
        if noted[:-_MOST_NOTES]:
            click.echo(f"gold.series_publications has {len(noted) - _MOST_NOTES} more such notes.")


def explained(summary: SeriesSummary) -> str:
    causes = (f"\n  {name}: {cause}" for name, cause in summary.failures.items())
    return f"Failed: {', '.join(summary.failures)}.{''.join(causes)}"
