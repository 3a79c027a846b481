"""The cluster's Dagster instance: its home in the data folder, its runs in PostgreSQL."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import psycopg2

from rki_assets.defs.home import provide_settings
from rki_assets.errors import PlainError
from rki_assets.storage.staging import lock

if TYPE_CHECKING:
    import dagster as dg

WORKSPACE = Path(__file__).with_name("workspace.yaml")


def checked_postgres(url: str) -> str:
    """The address as Dagster needs it, with its driver."""
    rest = re.sub(r"^postgres(ql)?(\+psycopg2)?://", "", url)
    try:
        psycopg2.connect(f"postgresql://{rest}", connect_timeout=10).close()
    except psycopg2.Error:
        # The driver's own message can repeat the password.
        raise PlainError(
            "PostgreSQL is not reachable at RKI_POSTGRES_URL, or refuses that user or database."
        ) from None
    return f"postgresql+psycopg2://{rest}"


def open_instance(home: Path) -> "dg.DagsterInstance":
    """Own settings are kept."""
    import dagster as dg

    # Two first commands would otherwise both create Dagster's tables.
    with lock(home, "instance"):
        provide_settings(home, WORKSPACE.with_name("dagster.yaml"))
        return dg.DagsterInstance.from_config(str(home))
