"""`rki-assets demo`."""

import shlex
from datetime import date
from pathlib import Path

import click

from rki_assets import days
from rki_assets.cli.run import run_with_series
from rki_assets.days import DAY
from rki_assets.errors import PlainError
from rki_assets.infections.simulate import simulate
from rki_assets.runs.case_file import DayOptions
from rki_assets.series.simulate import simulate as simulate_series
from rki_assets.settings import Settings
from rki_assets.storage.folder import DataFolder

# The simulated series of intensive care starts half a year before.
_EARLIEST = date(2021, 1, 1)


def demo(real: DataFolder, count: int, until: date | None) -> None:
    folder = real if real.root.name == "demo" else DataFolder(real.root / "demo")
    source, today = folder.root / "source", days.today()
    wanted = until or today
    if not _EARLIEST <= wanted <= today:
        raise PlainError(f"The demo can end on a day from {_EARLIEST} to today.")
    # A folder from an earlier demo keeps its days, which other ones would contradict.
    last = max(_days_in(source / "series" / "hospitalisations"), default=wanted)
    first = min(_days_in(source), default=last - (count - 1) * DAY)
    count = min(count, (today - first).days + 1)
    click.echo(f"Simulating the seasons up to {last} in {folder.root}. None of this is real data.")
    if last != wanted:
        click.echo(f"That is the day of an earlier demo. Delete the folder to go up to {wanted}.")
    simulate(source, count, first=first)
    simulate_series(source / "series", last)
    # Neither RKI's totals nor the real run history have any business here.
    settings = Settings(folder.root, str(source), series_source=str(source / "series"))
    run_with_series(settings, first, first + (count - 1) * DAY, DayOptions())
    click.echo(
        f"Try       RKI_DATA_DIR={shlex.quote(str(folder.root))} "
        "rki-assets query 'FROM gold.indicators'"
    )


def _days_in(folder: Path) -> list[date]:
    return [date.fromisoformat(file.name[:10]) for file in folder.glob("????-??-??_*.?sv")]
