"""`rki-assets series NAME --remove`."""

import shutil
from collections.abc import Sequence

import click

from rki_assets.errors import PlainError
from rki_assets.runs.launcher import Launcher
from rki_assets.series.own import known_series
from rki_assets.series.raw.shelf import Shelf
from rki_assets.series.rki import RKI_NAMES
from rki_assets.series.silver import removal
from rki_assets.series.silver.shared_tables import loaded_files
from rki_assets.settings import Settings
from rki_assets.storage.builds import CASE_FILE
from rki_assets.storage.edition import standing_edition
from rki_assets.storage.staging import set_aside
from rki_assets.warehouse.opening import Warehouse


def remove(settings: Settings, names: Sequence[str]) -> None:
    """Needs no declaration. The raw files are set aside, as they may be the only copy."""
    if len(names) != 1:
        raise PlainError("Name one series of your own, as in `rki-assets series clinic --remove`.")
    name, folder = names[0].lower(), settings.folder
    is_declared = name in (series.name for series in known_series(settings.own_series))
    with Warehouse(folder) as warehouse:
        fetched = {path.parent.name for path in folder.root.glob("raw/*/last-look.json")}
        own = {*loaded_files(warehouse.connection), *fetched} - {*RKI_NAMES, CASE_FILE}
        if name not in own:
            others = f"Yours are: {', '.join(sorted(own))}." if own else "It has none of yours."
            raise PlainError(f"{name} is no series of your own in {folder.root}. {others}")
        with warehouse.transaction() as db:
            removal.remove(db, name, standing_edition(folder))
        click.echo(f"Removed {name}.")
        shutil.rmtree(folder.root / "bronze" / name, ignore_errors=True)
        Shelf(folder, name).note_load(None)
        if (raw := Shelf(folder, name).path).exists():
            click.echo(f"Its raw files are now in {set_aside(raw, folder.kept)}.")
    if is_declared:
        click.echo("RKI_OWN_SERIES still declares it, so the next run would load it again.")
    with Launcher(settings) as launcher:
        if failure := launcher.finish():
            raise PlainError(f"{name} is still in published/, as publishing failed. {failure}")
