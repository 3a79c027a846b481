"""`rki-assets demo`."""

import shlex
from datetime import date

import click

from rki_assets.cli.run import run_with_series
from rki_assets.days import DAY
from rki_assets.infections.simulate import simulate
from rki_assets.runs.case_file import DayOptions
from rki_assets.series.simulate import simulate as simulate_series
from rki_assets.settings import Settings
from rki_assets.storage.folder import DataFolder

# A Thursday at the height of the simulated winter.
LAST_DAY = date(2021, 2, 4)


def demo(real: DataFolder, count: int) -> None:
    folder = real if real.root.name == "demo" else DataFolder(real.root / "demo")
    source = folder.root / "source"
    click.echo(f"Simulating a winter in {folder.root}. None of this is real data.")
    # A folder from an earlier demo keeps its days, which other ones would contradict.
    earlier = (date.fromisoformat(file.name[:10]) for file in source.glob("????-??-??_*.csv"))
    first = min(earlier, default=LAST_DAY - (count - 1) * DAY)
    simulate(source, count, first=first)
    simulate_series(source / "series", LAST_DAY)
    # Neither RKI's totals nor the real run history have any business here.
    settings = Settings(folder.root, str(source), series_source=str(source / "series"))
    run_with_series(settings, first, first + (count - 1) * DAY, DayOptions())
    click.echo(
        f"Try       RKI_DATA_DIR={shlex.quote(str(folder.root))} "
        "rki-assets query 'FROM gold.indicators'"
    )
