"""The environment variables. They are read when used, and never enter Dagster's run records."""

import os
from pathlib import Path

RKI_TOTALS_URL = (
    "https://raw.githubusercontent.com/robert-koch-institut/COVID-19-Todesfaelle_in_Deutschland"
    "/main/COVID-19-Todesfaelle_Deutschland.csv"
)


def data_dir() -> Path:
    return Path(os.environ.get("RKI_DATA_DIR") or "data").expanduser().resolve()


def source() -> str | None:
    return os.environ.get("RKI_SOURCE") or None


def totals() -> str | None:
    """Whoever names their own source expects no request to go anywhere else."""
    return os.environ.get("RKI_TOTALS") or (None if source() else RKI_TOTALS_URL)


def report_url() -> str | None:
    return os.environ.get("RKI_REPORT_URL") or None


def webhook_url() -> str | None:
    """A secret: whoever has it can post to the channel."""
    return os.environ.get("RKI_WEBHOOK_URL", "").strip() or None
