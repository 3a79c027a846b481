"""Runs the recipe when the content of its input changes."""

import os
from pathlib import Path

import dagster as dg

from rki_assets.recipes.parts.folder import Folder
from rki_assets.recipes.parts.publishing import checksum
from rki_assets.recipes.parts.sqlite_files import write_ahead_log
from rki_assets.recipes.subscribers.assets import ASSETS

WATCHED = os.environ.get("RKI_SUBSCRIBERS_INPUT")

job = dg.define_asset_job("subscribers_recipe", ASSETS)


@dg.sensor(
    job=job,
    minimum_interval_seconds=30,
    default_status=dg.DefaultSensorStatus.RUNNING if WATCHED else dg.DefaultSensorStatus.STOPPED,
)
def subscribers_input_changed(
    context: dg.SensorEvaluationContext, subscribers: Folder
) -> dg.RunRequest | dg.SkipReason:
    """Runs the subscribers recipe when the content of its SQLite file changes."""
    path = Path(subscribers.inputs[0]).expanduser()
    log = write_ahead_log(path)
    try:
        # In WAL mode a commit reaches the log long before it reaches the file.
        content = checksum(path) + (checksum(log) if log.exists() and log.stat().st_size else "")
    except OSError as error:
        return dg.SkipReason(f"The input cannot be read: {error}")
    if content == context.cursor:
        return dg.SkipReason(f"{path} has not changed.")
    context.update_cursor(content)
    # No run key: a file that goes back to earlier content must run again.
    return dg.RunRequest()
