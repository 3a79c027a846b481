"""Runs a recipe when the content of its input changes."""

from pathlib import Path

import dagster as dg

from rki_assets.recipes.parts.publishing import checksum
from rki_assets.recipes.parts.sqlite_files import write_ahead_log


def input_sensor(recipe: str, running: bool) -> dg.SensorDefinition:
    """Launches the job `RECIPE_recipe`."""

    @dg.sensor(
        name=f"{recipe}_input_changed",
        description=f"Runs the {recipe} recipe when the content of its input changes.",
        job_name=f"{recipe}_recipe",
        required_resource_keys={recipe},
        minimum_interval_seconds=30,
        default_status=dg.DefaultSensorStatus["RUNNING" if running else "STOPPED"],
    )
    def input_changed(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        path = Path(getattr(context.resources, recipe).inputs[0]).expanduser()
        log = write_ahead_log(path)
        try:
            # In WAL mode a commit reaches SQLite's log long before it reaches the file.
            pending = checksum(log) if log.exists() and log.stat().st_size else ""
            content = checksum(path) + pending
        except OSError as error:
            return dg.SkipReason(f"The input cannot be read: {error}")
        if content == context.cursor:
            return dg.SkipReason(f"{path} has not changed.")
        context.update_cursor(content)
        # No run key: a file that goes back to earlier content must run again.
        return dg.RunRequest()

    return input_changed
