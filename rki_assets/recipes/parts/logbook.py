"""`RECIPE.log` in the output folder: what each run read, and how it ended."""

from contextlib import suppress
from datetime import UTC, datetime

import dagster as dg

from rki_assets.errors import PlainError
from rki_assets.recipes.parts.folder import RecipeFolder


class Logbook:
    def __init__(self, recipe: str) -> None:
        self.name = f"{recipe}.log"

        @dg.failure_hook(required_resource_keys={recipe})
        def log_failure(context: dg.HookContext) -> None:
            # The failure may be that the folder cannot be written.
            with suppress(OSError, PlainError):
                self.write(getattr(context.resources, recipe), f"ERROR {context.op_exception}")

        self.hooks = {log_failure}
        """For each asset whose failure is to be logged."""

    def write(self, folder: RecipeFolder, message: str) -> None:
        path = folder.output_file(self.name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} {message}\n")
