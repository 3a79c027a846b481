"""The recipes' code location. Each recipe runs on its made-up sample unless told otherwise."""

import os
from pathlib import Path

import dagster as dg

from rki_assets.recipes import countries, sales, subscribers, users
from rki_assets.recipes.parts.folder import RecipeFolder
from rki_assets.recipes.subscribers import sensor

SAMPLES = Path(__file__).parent / "samples"


def _folder(recipe: str, *inputs: Path) -> RecipeFolder:
    data = Path(os.environ.get("RKI_DATA_DIR") or "data").expanduser().absolute()
    return RecipeFolder(inputs=[str(path) for path in inputs], out=str(data / "recipes" / recipe))


defs = dg.Definitions(
    assets=[*sales.ASSETS, *countries.ASSETS, *subscribers.ASSETS, *users.ASSETS],
    jobs=[
        dg.define_asset_job("sales_recipe", sales.ASSETS),
        dg.define_asset_job("countries_recipe", countries.ASSETS),
        sensor.job,
        dg.define_asset_job("users_recipe", users.ASSETS),
    ],
    sensors=[sensor.subscribers_input_changed],
    resources={
        "sales": _folder("sales", SAMPLES / "sales.csv"),
        "countries": _folder(
            "countries", SAMPLES / "Countries.csv", SAMPLES / "Countries_metadata.csv"
        ),
        "subscribers": _folder("subscribers", Path(sensor.WATCHED or SAMPLES / "subscribers.db")),
        "users": _folder("users", SAMPLES / "users.csv"),
    },
    executor=dg.in_process_executor,
)
