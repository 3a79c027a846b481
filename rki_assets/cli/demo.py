"""`rki-assets demo`."""

import shlex

import click

from rki_assets.cli.run import run
from rki_assets.days import DAY
from rki_assets.infections.simulate import FIRST_DAY, simulate
from rki_assets.infections.steps import Options
from rki_assets.settings import Settings
from rki_assets.storage.folder import DataFolder


def demo(real: DataFolder, count: int) -> None:
    folder = real if real.root.name == "demo" else DataFolder(real.root / "demo")
    source = folder.root / "source"
    click.echo(f"Simulating {count} publications in {folder.root}. None of this is real data.")
    simulate(source, count)
    # Neither RKI's totals nor the real run history have any business here.
    settings = Settings(folder.root, str(source))
    run(settings, FIRST_DAY, FIRST_DAY + (count - 1) * DAY, Options())
    click.echo(
        f"Try       RKI_DATA_DIR={shlex.quote(str(folder.root))} "
        "rki-assets query 'FROM gold.nowcast_scores'"
    )
