"""`rki-assets prune`."""

import click

from rki_assets.cli.status import megabytes
from rki_assets.days import day_ranges
from rki_assets.errors import PlainError
from rki_assets.infections.raw.source import Source
from rki_assets.infections.silver.prune import Pruned, prune
from rki_assets.settings import Settings
from rki_assets.warehouse.opening import Warehouse


def prune_files(settings: Settings, keep: int) -> list[Pruned]:
    """Prunes every day that it can, and then raises if there was one that it could not."""
    folder = settings.folder
    if not folder.warehouse.exists():
        raise PlainError(f"There is no {folder.warehouse}, so nothing can be verified or pruned.")
    with Warehouse(folder) as warehouse:
        results = list(prune(folder, warehouse, keep, Source(settings.source)))
    if kept := [result.day for result in results if not result.verified]:
        raise PlainError(
            f"The files of {day_ranges(kept)} were kept, because their rows are not those "
            "in silver. Load those days again with --force."
        )
    return results


def prune_and_report(settings: Settings, keep: int) -> None:
    if results := prune_files(settings, keep):
        freed = megabytes(sum(result.freed_bytes for result in results))
        click.echo(f"Verified and pruned {day_ranges(r.day for r in results)}, freeing {freed}.")
    else:
        click.echo("There is nothing to prune.")
