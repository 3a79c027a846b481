"""`rki-assets series`."""

from collections.abc import Sequence

import click

from rki_assets.errors import PlainError
from rki_assets.runs.series import SeriesOptions, SeriesSummary, update_series
from rki_assets.series.status import status_table
from rki_assets.settings import Settings

_MOST_NOTES = 10


def series(settings: Settings, names: Sequence[str], options: SeriesOptions) -> None:
    summary = update_series(settings, names, options)
    show(summary)
    if (folder := settings.folder).published_database.exists():
        click.echo(f"Report    {folder.report}\nDatabase  {folder.published_database}")
    if summary.failures:
        raise PlainError(explained(summary))


def show(summary: SeriesSummary) -> None:
    new = {
        name: sum(one.took_newest_file for one in some) for name, some in summary.changed.items()
    }
    click.echo(status_table(summary.standings, new))
    for versions in summary.changed.values():
        noted = [one for one in versions if one.reason]
        for one in noted[-_MOST_NOTES:]:
            click.echo(
                f"{one.status.capitalize()}: {one.series} {one.publication_date}. {one.reason}"
            )
        if noted[:-_MOST_NOTES]:
            click.echo(f"gold.series_publications has {len(noted) - _MOST_NOTES} more such notes.")


def explained(summary: SeriesSummary) -> str:
    causes = (f"\n  {name}: {cause}" for name, cause in summary.failures.items())
    return f"Failed: {', '.join(summary.failures)}.{''.join(causes)}"
