"""`rki-assets prune`."""

import click

from rki_assets.cli.status import megabytes
from rki_assets.days import day_ranges
from rki_assets.errors import PlainError
from rki_assets.infections.raw.source import Source
from rki_assets.infections.silver.prune import Pruned, prune
from rki_assets.series import pruning
from rki_assets.series.own import known_series
from rki_assets.series.raw.origins import ChosenOrigin
from rki_assets.series.raw.shelf import Shelf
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


def prune_series(settings: Settings, keep: int) -> bool:
    """Returns whether it pruned any. A series whose source cannot be asked keeps its files."""
    origin, has_pruned = ChosenOrigin(settings).get(), False
    if not (origin and settings.folder.warehouse.exists()):
        return False
    with Warehouse(settings.folder) as warehouse:
        for series in known_series(settings.own_series):
            if series.fault or not origin.has(series):
                continue
            shelf = Shelf(settings.folder, series.name)
            try:
                pruned = pruning.prune(series, shelf, warehouse, origin, keep)
            except PlainError as error:
                click.echo(f"The files of {series.name} were kept. {error}", err=True)
                continue
            if pruned:
                has_pruned, freed = True, megabytes(sum(one.freed_bytes for one in pruned))
                click.echo(
                    f"Verified and pruned {len(pruned):,} of the versions of {series.name}, "
                    f"up to {pruned[-1].day}, freeing {freed}."
                )
    return has_pruned


def prune_and_report(settings: Settings, keep: int) -> None:
    has_pruned_series = prune_series(settings, keep)
    if results := prune_files(settings, keep):
        freed = megabytes(sum(result.freed_bytes for result in results))
        click.echo(f"Verified and pruned {day_ranges(r.day for r in results)}, freeing {freed}.")
    elif not has_pruned_series:
        click.echo("There is nothing to prune.")
