"""Builds a recipe's result in dev/, and promotes it to prod/ as a new version if it changed."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection
from typing import Any

import dagster as dg
from pydantic import Field

from rki_assets.checks import Claim, Finding, check_specs, plain_failures
from rki_assets.errors import PlainError
from rki_assets.recipes.parts import builds, sqlite_files
from rki_assets.recipes.parts.csv_files import is_for_german_excel
from rki_assets.recipes.parts.folder import RecipeFolder
from rki_assets.recipes.parts.logbook import Logbook
from rki_assets.recipes.wording import setting
from rki_assets.storage.sql import identifier
from rki_assets.storage.swap import finish_interrupted_swap
from rki_assets.writing import sqlite

CHANGELOG = "changelog.txt"
SAME_SCHEMA = Claim("same_schema", "The columns and types are those of the previous version.")
_Results = Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]


class PromoteOptions(dg.Config):
    accept_schema_change: bool = Field(False, description="Promote though the columns changed.")


@dataclass(frozen=True)
class Promotion:
    recipe: str
    tables: Sequence[str]
    """Each starts with its id. The first is the result, which is also written as CSV."""
    database: str
    describe: Callable[[Connection], Mapping[str, object]]
    """Further lines for the changelog's entry on a new version."""
    logbook: Logbook

    @property
    def outputs(self) -> list[str]:
        versioned = [f"{stage}/{name}" for stage in ("dev", "prod") for name in self._files]
        return [*versioned, CHANGELOG, self.logbook.name, "rejected.csv"]

    @property
    def _files(self) -> tuple[str, str]:
        return f"{self.tables[0]}.csv", self.database

    def assets(self, *deps: dg.AssetsDefinition) -> tuple[dg.AssetsDefinition, dg.AssetsDefinition]:
        common: dict[str, Any] = {
            "key_prefix": self.recipe,
            "group_name": self.recipe,
            "kinds": {"csv", "sqlite"},
            "required_resource_keys": {self.recipe},
            "hooks": self.logbook.hooks,
        }

        def dev(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
            """The candidate for the next version, in dev/, and rejected.csv."""
            with plain_failures():
                return self._build(getattr(context.resources, self.recipe))

        def prod(context: dg.AssetExecutionContext, config: PromoteOptions) -> _Results:
            """The current version, in prod/, and changelog.txt. It changes only with the data."""
            with plain_failures():
                yield from self._promote(getattr(context.resources, self.recipe), config)

        built = dg.asset(dev, deps=deps, **common)
        checks = check_specs([self.recipe, "prod"], SAME_SCHEMA)
        return built, dg.asset(
            prod, deps=[built], check_specs=checks, output_required=False, **common
        )

    def _build(self, folder: RecipeFolder) -> dg.MaterializeResult[None]:
        csv, database = (f"dev/{name}" for name in self._files)
        staged = {
            csv: folder.staged_csv(csv, f"{self.recipe}.{self.tables[0]}"),
            database: folder.staged(database),
            "rejected.csv": folder.staged_csv("rejected.csv", f"{self.recipe}.rejected"),
        }
        with sqlite.writing(staged[database]) as db:
            for name in self.tables:
                rows = folder.db.table(f"{self.recipe}.{name}")
                key = identifier(rows.columns[0])
                # An id such as 007 has to stay text.
                as_number = f"try_cast({key} AS BIGINT)::VARCHAR"
                if not len(rows.filter(f"{as_number} IS DISTINCT FROM {key}::VARCHAR")):
                    rows = rows.select(f"* REPLACE ({key}::BIGINT AS {key})")
                sqlite.replace_table(db, name, rows, sqlite_files.DECLARED_TYPES)
        builds.store_changelog(staged[database], {})
        publisher = folder.publisher(self.recipe)
        publisher.replace_files(staged)
        return folder.published(publisher.notes)

    def _promote(self, folder: RecipeFolder, options: PromoteOptions) -> _Results:
        publisher = folder.publisher(self.recipe)
        dev, prod = folder.root / "dev", folder.root / "prod"
        finish_interrupted_swap(prod)
        old, new = (builds.read_build(stage / self.database, self.tables) for stage in (prod, dev))
        if new is None:
            raise PlainError(f"{dev} holds no build to promote.")
        schema = _same_schema((old or new).schema, new.schema, options.accept_schema_change)
        if schema.blocks:
            yield schema.result()
            raise PlainError(f"Nothing was promoted. {schema.problems[0]}")

        changelog, text_file = dict(old.changelog) if old else {}, folder.root / CHANGELOG
        changed = old is None or not changelog or old.rows != new.rows
        if changed:
            version = max([0, *changelog, *builds.versions_in(text_file)]) + 1
            with sqlite_files.reading(dev / self.database) as db:
                changelog[version] = builds.changelog_entry(version, old, new, self.describe(db))
        if changed or not _same_form(dev / self._files[0], prod / self._files[0]):
            staged = {name: folder.staged(f"prod/{name}") for name in self._files}
            for name, path in staged.items():
                shutil.copyfile(dev / name, path)
            builds.store_changelog(staged[self.database], changelog)
            publisher.replace_folder("prod", staged)
        builds.complete_changelog(text_file, changelog, folder.staged(CHANGELOG))
        outcome = "Promoted" if changed else "The data is unchanged since"
        self.logbook.write(folder, f"INFO {outcome} version {max(changelog)}.")
        yield folder.published(
            publisher.notes, version=max(changelog), promoted=changed, new_rows=new.added_since(old)
        )
        yield schema.result()


def _same_form(built: Path, promoted: Path) -> bool:
    return promoted.exists() and is_for_german_excel(built) == is_for_german_excel(promoted)


def _same_schema(old: Mapping[str, str], new: Mapping[str, str], accept_change: bool) -> Finding:
    changes = [
        f"{name} was {old.get(name, 'absent')} and is {new.get(name, 'absent')}"
        for name in {**old, **new}
        if old.get(name) != new.get(name)
    ]
    if not changes:
        return SAME_SCHEMA.with_problems()
    problem = f"The schema differs from the previous version's: {'; '.join(changes)}."
    if not accept_change:
        problem += f" To promote it anyway, use {setting('accept_schema_change', True)}."
    return Finding(SAME_SCHEMA, (problem,), waived=accept_change)
