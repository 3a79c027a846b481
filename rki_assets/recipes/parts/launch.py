"""Runs a recipe's assets quietly in this process, for the command line and for notebooks."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypedDict, Unpack

import dagster as dg
import pandas as pd

from rki_assets.checks import failure_message
from rki_assets.errors import PlainError
from rki_assets.recipes.parts.audit import NOTES
from rki_assets.recipes.parts.folder import RecipeFolder
from rki_assets.recipes.parts.rejections import FEW_REJECTED
from rki_assets.recipes.wording import read_in

PathLike = str | os.PathLike[str]
Inputs = PathLike | Iterable[PathLike]


class FileOptions(TypedDict, total=False):
    """The keywords that every recipe takes. `RecipeFolder` describes them."""

    columns: Mapping[str, str]
    sheet: str | Sequence[str]
    german_excel: bool


class MuchRejected(str):
    """The warning that qualifies every figure of a result."""


@dataclass(frozen=True)
class Run:
    recipe: str
    result: dg.ExecuteInProcessResult

    def table(self, name: str) -> pd.DataFrame:
        return self.result.asset_value([self.recipe, name])

    def facts(self) -> list[dict[str, Any]]:
        """The metadata of each asset, in the order in which they were written."""
        return [
            {key: entry.value for key, entry in event.materialization.metadata.items()}
            for event in self.result.get_asset_materialization_events()
        ]

    def warnings(self) -> list[str]:
        failed = [check for check in self.result.get_asset_check_evaluations() if not check.passed]
        failed.sort(key=lambda check: check.check_name != FEW_REJECTED.name)
        notes = [note for facts in self.facts() for note in facts.get(NOTES, [])]
        # Tables that come from the same rows fail a check in the same words.
        problems = dict.fromkeys(
            (MuchRejected if check.check_name == FEW_REJECTED.name else str)(check.description)
            for check in failed
        )
        return [*problems, *notes]


def launch(
    recipe: str,
    assets: Sequence[dg.AssetsDefinition],
    inputs: Inputs,
    out: PathLike | None,
    options: Mapping[dg.AssetsDefinition, dg.Config],
    **file_options: Unpack[FileOptions],
) -> Run:
    """Without `out` nothing is left on disk. Raises `PlainError` if the run fails."""
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    for unknown in file_options.keys() - FileOptions.__optional_keys__:
        raise TypeError(f"The {recipe} recipe has no option {unknown!r}.")
    sheet = file_options.get("sheet") or []
    with ExitStack() as stack, read_in("python"):
        folder = stack.enter_context(TemporaryDirectory()) if out is None else out
        resource = RecipeFolder(
            inputs=[str(Path(path)) for path in paths],
            out=str(Path(folder)),
            columns=dict(file_options.get("columns") or {}),
            sheet=[sheet] if isinstance(sheet, str) else list(sheet),
            german_excel=file_options.get("german_excel", False),
        )
        result = dg.materialize(
            assets,
            resources={recipe: resource},
            run_config=dg.RunConfig(
                ops={asset.op.name: config for asset, config in options.items()},
                loggers={"console": {"config": {"log_level": "CRITICAL"}}},
            ),
            instance=_instance(stack),
            raise_on_error=False,
        )
    if not result.success:
        raise PlainError(failure_message(result))
    return Run(recipe, result)


def _instance(stack: ExitStack) -> dg.DagsterInstance:
    home = os.environ.get("DAGSTER_HOME")
    if not home:
        scratch = stack.enter_context(TemporaryDirectory())
        return stack.enter_context(dg.DagsterInstance.ephemeral(scratch))
    if not (Path(home).expanduser().is_absolute() and Path(home).expanduser().is_dir()):
        raise PlainError(f"DAGSTER_HOME must be the absolute path of a folder, not {home}.")
    return stack.enter_context(dg.DagsterInstance.get())
