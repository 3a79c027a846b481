"""The recipes' code location. Each recipe runs on its made-up sample unless told otherwise."""

import os
from pathlib import Path
from types import ModuleType

import dagster as dg

from rki_assets.recipes import countries, sales, subscribers, users
from rki_assets.recipes.parts.folder import RecipeFolder
from rki_assets.recipes.parts.watching import input_sensor

SAMPLES = Path(__file__).resolve().parent / "samples"
RECIPES: dict[str, tuple[ModuleType, list[str]]] = {
    "sales": (sales, ["sales.csv"]),
    "countries": (countries, ["Countries.csv", "Countries_metadata.csv"]),
    "subscribers": (subscribers, ["subscribers.db"]),
    "users": (users, ["users.csv"]),
}
_OWN_FILES = "For your own files, set `inputs` and `out` in the Launchpad."


class FolderWithSample(RecipeFolder):
    """Where a recipe reads and writes. The sample's results go beside `out`, to `OUT-sample`."""

    @property
    def is_sample(self) -> bool:
        # Decided for each run: one click on "Materialize all" brings the sample back as input.
        return any(Path(name).resolve().is_relative_to(SAMPLES) for name in self.inputs)

    @property
    def root(self) -> Path:
        out = super().root.resolve()
        return out.with_name(f"{out.name}-sample") if self.is_sample else out


@dg.definitions
def defs() -> dg.Definitions:
    data = Path(os.environ.get("RKI_DATA_DIR") or "data").expanduser().absolute()
    inputs = {name: [str(SAMPLES / file) for file in files] for name, (_, files) in RECIPES.items()}
    if watched := os.environ.get("RKI_SUBSCRIBERS_INPUT"):
        inputs["subscribers"] = [watched]
    folders = {
        name: FolderWithSample(inputs=inputs[name], out=str(data / "recipes" / name))
        for name in RECIPES
    }
    return dg.Definitions(
        assets=[asset for recipe, _ in RECIPES.values() for asset in recipe.ASSETS],
        jobs=[
            dg.define_asset_job(
                f"{name}_recipe", recipe.ASSETS, description=f"{recipe.__doc__} {_OWN_FILES}"
            )
            for name, (recipe, _) in RECIPES.items()
        ],
        sensors=[input_sensor("subscribers", running=bool(watched))],
        resources=folders,
        executor=dg.in_process_executor,
    )
