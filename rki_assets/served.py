"""What the UI serves: our definitions, with the user's own or else the recipes.

They form one code location, as Dagster's dialog cannot load a selection that spans two.
"""

import importlib
import sys
import warnings
from pathlib import Path
from types import ModuleType

import dagster as dg

from rki_assets import definitions
from rki_assets.defs import published
from rki_assets.errors import PlainError
from rki_assets.recipes import definitions as recipes
from rki_assets.settings import Settings


@dg.definitions
def defs() -> dg.Definitions:
    settings = Settings.from_environment()
    if settings.definitions:
        further = _definitions_in(_imported(settings.definitions))
        # A user's asset may build on a recipe's table.
        if _inputs(further) & _keys(recipes.defs()) - _keys(further):
            further = dg.Definitions.merge(recipes.defs(), further)
    else:
        further = recipes.defs()
    if published.published_folder.key not in _keys(further):
        further = dg.Definitions.merge(definitions.for_settings(settings), further)
    return published.with_report_link(further, settings)


def _imported(name: str) -> ModuleType:
    """As Python would run it: a module from the working folder, a file beside its neighbours."""
    if not name.endswith(".py"):
        sys.path.insert(0, str(Path.cwd()))
        return importlib.import_module(name)
    file = Path(name).expanduser().resolve()
    sys.path.insert(0, str(file.parent))
    module = importlib.import_module(file.stem)
    if module.__file__ != str(file):
        raise PlainError(f"{file} has the name of another module, {file.stem}. Rename it.")
    return module


def _definitions_in(module: ModuleType) -> dg.Definitions:
    found = getattr(module, "defs", None)
    found = found() if callable(found) else found
    # `defs` can be ours, imported.
    if isinstance(found, dg.Definitions) and found is not definitions.defs:
        return found
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return dg.load_definitions_from_module(module)


def _keys(found: dg.Definitions) -> set[dg.AssetKey]:
    return {key for asset in _assets(found) for key in asset.keys}


def _inputs(found: dg.Definitions) -> set[dg.AssetKey]:
    return {key for asset in _assets(found) for key in asset.dependency_keys}


def _assets(found: dg.Definitions) -> list[dg.AssetsDefinition]:
    return [asset for asset in found.assets or () if isinstance(asset, dg.AssetsDefinition)]
