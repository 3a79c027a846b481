"""The cluster's three commands. They import late, as the extra may not be installed."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path

import click

from rki_assets import days
from rki_assets.cluster.queues import BROKER_VARIABLE, PARSE, WAREHOUSE
from rki_assets.errors import PlainError
from rki_assets.settings import Settings

_DAY = click.DateTime(["%Y-%m-%d"])


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
def cluster() -> None:
    """Load publications on several machines. Set these on each of them:

    \b
    RKI_DATA_DIR      the shared data folder, under the same path everywhere
    RKI_BROKER_URL    redis://:PASSWORD@HOST:6379/0
    RKI_POSTGRES_URL  postgresql://USER:PASSWORD@HOST/DATABASE
    """


@cluster.command()
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
def coordinator(port: int) -> None:
    """Start the run queue, schedule and sensors, and the UI on loopback."""
    with _connected() as settings:
        from rki_assets.cli.ui import serve
        from rki_assets.cluster.instance import WORKSPACE, open_instance

        open_instance(_home(settings)).dispose()
        serve(settings, port, WORKSPACE)


@cluster.command()
@click.argument("queues", type=click.Choice([PARSE, WAREHOUSE]), nargs=-1, required=True)
@click.option("--processes", type=click.IntRange(min=1), default=1, show_default=True)
def worker(queues: tuple[str, ...], processes: int) -> None:
    """Work on a queue, or on both: any number of workers on parse, one on warehouse."""
    with _connected():
        from rki_assets.cluster.worker import work

        work(os.environ[BROKER_VARIABLE], queues, processes)


@cluster.command()
@click.argument("first_day", type=_DAY)
@click.argument("last_day", type=_DAY)
def backfill(first_day: datetime, last_day: datetime) -> None:
    """Queue the days from FIRST_DAY to LAST_DAY that are not loaded yet."""
    first, last = first_day.date(), last_day.date()
    if not days.FIRST_PUBLICATION <= first <= last <= days.today():
        raise click.UsageError(f"Give two days in order, from {days.FIRST_PUBLICATION} to today.")
    with _connected() as settings:
        from rki_assets.cluster.backfill import queue_days
        from rki_assets.cluster.instance import open_instance

        with open_instance(_home(settings)) as instance:
            queued = queue_days(settings.folder, instance, days.between(first, last))
    click.echo(
        f"Queued: {len(queued)} ({days.day_ranges(queued)}). Follow them in the coordinator's UI."
        if queued
        else "These days are loaded already."
    )


@contextmanager
def _connected() -> Iterator[Settings]:
    try:
        if not all(map(find_spec, ("dagster_celery", "dagster_postgres", "redis"))):
            raise PlainError("This needs the extra `cluster`: pip install '.[cluster]'")
        # The default data folder would be a different one on every machine.
        needed = ("RKI_DATA_DIR", BROKER_VARIABLE, "RKI_POSTGRES_URL")
        if unset := [name for name in needed if not os.environ.get(name)]:
            raise PlainError(f"Set {', '.join(unset)}, alike on every machine.")
        from rki_assets.cluster.instance import checked_postgres

        settings = Settings.from_environment()
        wanted = {
            "RKI_POSTGRES_URL": checked_postgres(os.environ["RKI_POSTGRES_URL"]),
            "DAGSTER_HOME": str(_home(settings)),
        }
        if not wanted.items() <= os.environ.items():
            # Dagster takes both from the environment, in every process that it starts.
            os.execve(sys.executable, sys.orig_argv, os.environ | wanted)
        yield settings
    except (PlainError, OSError) as error:
        raise click.ClickException(str(error)) from None


def _home(settings: Settings) -> Path:
    return settings.folder.root / "cluster"
