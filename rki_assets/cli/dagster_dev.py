"""Dagster's command line, without two warnings that do not apply to `rki-assets ui`."""

import logging
import runpy
import warnings
from contextlib import suppress
from pathlib import Path

from rki_assets.defs.home import PACKAGE


def _applies(record: logging.LogRecord) -> bool:
    """The checkout's dagster.yaml is for a bare `dagster dev`, and the home has a copy of it."""
    if "dagster.yaml file will not be used" in record.getMessage():
        with suppress(OSError):
            return Path("dagster.yaml").read_bytes() != (PACKAGE / "dagster.yaml").read_bytes()
    return True


if __name__ == "__main__":
    # Dagster recommends `dg dev`, which users of this command neither have nor need.
    warnings.filterwarnings("ignore", "Function `dev_command` is superseded")
    logging.getLogger("dagster").addFilter(_applies)
    runpy.run_module("dagster", run_name="__main__")
