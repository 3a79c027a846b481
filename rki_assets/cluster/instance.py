"""The cluster's Dagster instance: its home in the data folder, its runs in PostgreSQL."""

import os
import re
from pathlib import Path

import dagster as dg
import psycopg2

from rki_assets.cli.home import provide_settings
from rki_assets.errors import PlainError
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.staging import lock

WORKSPACE = Path(__file__).with_name("workspace.yaml")


def use_postgres(url: str) -> None:
    """Checks the address, and passes it on to Dagster with the driver that it needs."""
    rest = re.sub(r"^postgres(ql)?(\+psycopg2)?://", "", url)
    try:
        psycopg2.connect(f"postgresql://{rest}", connect_timeout=10).close()
    except psycopg2.Error:
        # The driver's own message can repeat the password.
        raise PlainError(
            "PostgreSQL is not reachable at RKI_POSTGRES_URL, or refuses that user or database."
        ) from None
    os.environ["RKI_POSTGRES_URL"] = f"postgresql+psycopg2://{rest}"


def open_instance(folder: DataFolder) -> dg.DagsterInstance:
    """Also makes it the instance of the processes started from here. Own settings are kept."""
    home = folder.root / "cluster"
    os.environ["DAGSTER_HOME"] = str(home)
    # Two first commands would otherwise both create Dagster's tables.
    with lock(home, "instance"):
        provide_settings(home, WORKSPACE.with_name("dagster.yaml"))
        return dg.DagsterInstance.from_config(str(home))
