"""The graph: clean, join, build in dev/, promote to prod/."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import dagster as dg
import pandas as pd
from pydantic import Field

from rki_assets.checks import Events, check_specs, plain_failures, table_asset
from rki_assets.errors import PlainError
from rki_assets.recipes.parts import sqlite_files
from rki_assets.recipes.parts.audit import all_or_none, audited_rows, one_table, table_assets
from rki_assets.recipes.parts.folder import Folder
from rki_assets.recipes.parts.launch import Inputs, PathLike, launch
from rki_assets.recipes.parts.rows import Rejected, stacked
from rki_assets.recipes.subscribers import claims, cleaning, versions
from rki_assets.recipes.subscribers.models import Courses, FinalOutput, Jobs, Students
from rki_assets.recipes.subscribers.source import COURSES, JOBS, STUDENTS, read_source
from rki_assets.storage.swap import finish_interrupted_swap

CSV, DATABASE = "final_output.csv", "clean_cademycode.db"
CHANGELOG, LOG = "changelog.txt", "subscribers.log"
OUTPUTS = (
    *(f"{stage}/{name}" for stage in ("dev", "prod") for name in (CSV, DATABASE)),
    *(CHANGELOG, LOG, "rejected.csv"),
)


class ReadOptions(dg.Config):
    day_first: bool | None = Field(None, description="Whether 01/02/1990 is in February.")


class PromoteOptions(dg.Config):
    accept_schema_change: bool = Field(False, description="Promote though the columns changed.")


def log(folder: Folder, message: str) -> None:
    path = folder.output_file(LOG)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
        file.write(f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} {message}\n")


@dg.failure_hook(required_resource_keys={"subscribers"})
def log_failure(context: dg.HookContext) -> None:
    # The failure may be that the folder cannot be written.
    with suppress(OSError, PlainError):
        log(context.resources.subscribers, f"ERROR {context.op_exception}")


@dg.multi_asset(
    **table_assets(
        table_asset(
            ["subscribers", "students"],
            Students,
            *(claims.MOSTLY_READABLE, claims.ONE_ROW_PER_STUDENT),
            *(claims.NO_UNEXPECTED_NULL, claims.VALID_CONTACTS),
        ),
        table_asset(["subscribers", "courses"], Courses),
        table_asset(["subscribers", "jobs"], Jobs),
        table_asset(["subscribers", "rejected"], Rejected),
    ),
    hooks={log_failure},
)
def clean_subscribers(config: ReadOptions, subscribers: Folder) -> Events:
    with plain_failures():
        path, *others = subscribers.input_files(OUTPUTS)
        if others:
            raise PlainError(f"The recipe takes one SQLite file, not {len(others) + 1}.")
        source = read_source(path)
        students = cleaning.clean_students(source[STUDENTS], config.day_first)
        courses, jobs = cleaning.clean_courses(source[COURSES]), cleaning.clean_jobs(source[JOBS])
        rejected = stacked(*(rows.rejected() for rows in source.values()))
        log(
            subscribers,
            f"INFO Read {path}: {len(students)} students, {len(rejected)} rows rejected, "
            f"{students.contact_info_invalid.sum()} with bad JSON.",
        )
    findings = claims.before_join(students, source[STUDENTS].rejected())
    yield from all_or_none(
        "subscribers",
        students=audited_rows(Students, students, *findings),
        courses=audited_rows(Courses, courses),
        jobs=audited_rows(Jobs, jobs),
        rejected=audited_rows(Rejected, rejected),
    )


@one_table(
    ["subscribers", "final_output"],
    FinalOutput,
    *(claims.ONE_ROW_PER_STUDENT, claims.KEEPS_COLUMNS, claims.NO_UNEXPECTED_NULL),
    ins={name: dg.AssetIn(["subscribers", name]) for name in ("students", "courses", "jobs")},
    hooks={log_failure},
)
def final_output(students: pd.DataFrame, courses: pd.DataFrame, jobs: pd.DataFrame) -> Events:
    final = cleaning.join(students, courses, jobs)
    findings = claims.after_join(final, students, [*students, *courses, *jobs])
    yield from audited_rows(FinalOutput, final, *findings)


@dg.asset(
    key=["subscribers", "dev"],
    deps=[clean_subscribers, final_output],
    group_name="subscribers",
    kinds={"csv", "sqlite"},
    hooks={log_failure},
)
def dev(subscribers: Folder) -> dg.MaterializeResult[None]:
    """The candidate for the next version, in dev/, and rejected.csv."""
    with plain_failures():
        staged = {
            f"dev/{CSV}": subscribers.staged_csv(f"dev/{CSV}", "subscribers.final_output"),
            f"dev/{DATABASE}": _write_database(subscribers, subscribers.staged(f"dev/{DATABASE}")),
            "rejected.csv": subscribers.staged_csv("rejected.csv", "subscribers.rejected"),
        }
        publisher = subscribers.publisher("subscribers")
        publisher.replace_files(staged)
    return subscribers.published(publisher.notes)


def _write_database(folder: Folder, path: Path) -> Path:
    rows = {name: folder.db.table(f"subscribers.{name}") for name in versions.TABLES}
    # An id such as 007 has to stay text.
    if not len(
        rows["final_output"].filter("try_cast(uuid AS BIGINT)::VARCHAR IS DISTINCT FROM uuid")
    ):
        rows["final_output"] = rows["final_output"].select("* REPLACE (uuid::BIGINT AS uuid)")
    with sqlite_files.writing(path) as db:
        for name, relation in rows.items():
            sqlite_files.replace_table(db, name, relation)
    versions.store_changelog(path, {})
    return path


@dg.asset(
    key=["subscribers", "prod"],
    deps=[dev],
    group_name="subscribers",
    kinds={"csv", "sqlite"},
    check_specs=check_specs(["subscribers", "prod"], claims.SAME_SCHEMA),
    hooks={log_failure},
    output_required=False,
)
def prod(
    config: PromoteOptions, subscribers: Folder
) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
    """The current version, in prod/, and changelog.txt. It changes only if the data does."""
    with plain_failures():
        publisher, root = subscribers.publisher("subscribers"), subscribers.root
        finish_interrupted_swap(root / "prod")
        old = versions.read_build(root / "prod" / DATABASE)
        new = versions.read_build(root / "dev" / DATABASE)
        if new is None:
            raise PlainError(f"{root / 'dev'} holds no build to promote.")
        schema = claims.same_schema((old or new).schema, new.schema, config.accept_schema_change)
        if schema.blocks:
            yield schema.result()
            raise PlainError(f"Nothing was promoted. {schema.problems[0]}")

        changelog = dict(old.changelog) if old else {}
        changed = old is None or not changelog or old.rows != new.rows
        if changed:
            version = max([0, *changelog, *versions.versions_in(root / CHANGELOG)]) + 1
            changelog[version] = versions.changelog_entry(version, old, new)
        if changed or not (root / "prod" / CSV).exists():
            staged = {name: subscribers.staged(f"prod/{name}") for name in (CSV, DATABASE)}
            for name, path in staged.items():
                shutil.copyfile(root / "dev" / name, path)
            versions.store_changelog(staged[DATABASE], changelog)
            publisher.replace_folder("prod", staged)
        versions.complete_changelog(root / CHANGELOG, changelog, subscribers.staged(CHANGELOG))
        outcome = "Promoted" if changed else "The data is unchanged since"
        log(subscribers, f"INFO {outcome} version {max(changelog)}.")
    yield subscribers.published(
        publisher.notes, version=max(changelog), promoted=changed, new_rows=new.added_since(old)
    )
    yield schema.result()


ASSETS = (clean_subscribers, final_output, dev, prod)


class SubscribersResult(NamedTuple):
    final_output: pd.DataFrame
    rejected: pd.DataFrame
    version: int
    promoted: bool
    new_rows: int
    warnings: list[str]


def run_subscribers(
    inputs: Inputs,
    out: PathLike | None = None,
    *,
    day_first: bool | None = None,
    accept_schema_change: bool = False,
) -> SubscribersResult:
    """Cleans one SQLite file, and promotes it if it changed. Without `out`, nothing is saved."""
    options = {
        clean_subscribers: ReadOptions(day_first=day_first),
        prod: PromoteOptions(accept_schema_change=accept_schema_change),
    }
    run = launch("subscribers", ASSETS, inputs, out, options)
    facts = run.facts()[-1]
    return SubscribersResult(
        final_output=run.table("final_output"),
        rejected=run.table("rejected"),
        version=facts["version"],
        promoted=facts["promoted"],
        new_rows=facts["new_rows"],
        warnings=run.warnings(),
    )
