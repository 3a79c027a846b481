"""The graph: clean, join, build in dev/, promote to prod/."""

from sqlite3 import Connection
from typing import NamedTuple, Unpack

import dagster as dg
import pandas as pd

from rki_assets.checks import Events, plain_failures, table_asset
from rki_assets.recipes import columns
from rki_assets.recipes.parts.audit import all_or_none, audited_rows, one_table, table_assets
from rki_assets.recipes.parts.folder import Folder
from rki_assets.recipes.parts.inputs import check_choices, read_database
from rki_assets.recipes.parts.launch import FileOptions, Inputs, PathLike, launch
from rki_assets.recipes.parts.logbook import Logbook
from rki_assets.recipes.parts.options import AUTO, DayFirst
from rki_assets.recipes.parts.promotion import PromoteOptions, Promotion
from rki_assets.recipes.parts.rejections import audited_rejections, much_rejected, rejected_asset
from rki_assets.recipes.subscribers import claims, cleaning
from rki_assets.recipes.subscribers.models import Courses, FinalOutput, Jobs, Students

GAPS = {
    "job_id": "job_id IS NULL",
    "num_course_taken": "num_course_taken_imputed",
    "current_career_path_id": "current_career_path_id_imputed",
    "time_spent_hrs": "time_spent_hrs_imputed",
    "mailing_address": "mailing_address IS NULL",
    "email": "email IS NULL",
}


def count_gaps(build: Connection) -> dict[str, object]:
    conditions = [" OR ".join(GAPS.values()), "contact_info_invalid", *GAPS.values()]
    sums = ", ".join(f"sum({condition})" for condition in conditions)
    incomplete, bad_json, *counts = build.execute(f"SELECT {sums} FROM final_output").fetchone()
    return {
        "Missing-data count": f"{incomplete} rows",
        "Missing by column": ", ".join(map("{} {}".format, GAPS, counts)),
        "Bad contact JSON": bad_json,
    }


LOG = Logbook("subscribers")
PROMOTION = Promotion(
    "subscribers", ("final_output", "courses", "jobs"), "clean_cademycode.db", count_gaps, LOG
)


class SubscribersOptions(dg.Config):
    day_first: DayFirst = AUTO


@dg.multi_asset(
    **table_assets(
        table_asset(["subscribers", "students"], Students, *claims.BEFORE_JOIN),
        table_asset(["subscribers", "courses"], Courses),
        table_asset(["subscribers", "jobs"], Jobs),
        rejected_asset("subscribers"),
    ),
    hooks=LOG.hooks,
)
def clean_subscribers(config: SubscribersOptions, subscribers: Folder) -> Events:
    with plain_failures():
        files = subscribers.input_files(PROMOTION.outputs)
        people, paths, work = source = read_database(files, columns.SUBSCRIBERS, FinalOutput)
        check_choices(subscribers.columns, *source)
        students = cleaning.clean_students(people, config.day_first)
        courses, jobs = cleaning.clean_lookup(paths, Courses), cleaning.clean_lookup(work, Jobs)
        LOG.write(
            subscribers,
            f"INFO Read {files[0].path}: {len(students)} students, "
            f"{sum(len(rows.faults()) for rows in source)} rows rejected, "
            f"{students.contact_info_invalid.sum()} with bad JSON.",
        )
    yield from all_or_none(
        "subscribers",
        students=audited_rows(Students, students, *claims.before_join(students, people.faults())),
        courses=audited_rows(Courses, courses),
        jobs=audited_rows(Jobs, jobs),
        rejected=audited_rejections(*source, much=much_rejected(people)),
    )


@one_table(
    ["subscribers", "final_output"],
    FinalOutput,
    *claims.AFTER_JOIN,
    ins={name: dg.AssetIn(["subscribers", name]) for name in ("students", "courses", "jobs")},
    hooks=LOG.hooks,
)
def final_output(students: pd.DataFrame, courses: pd.DataFrame, jobs: pd.DataFrame) -> Events:
    final = cleaning.join(students, courses, jobs)
    findings = claims.after_join(final, students, [*students, *courses, *jobs])
    yield from audited_rows(FinalOutput, final, *findings)


dev, prod = PROMOTION.assets(clean_subscribers, final_output)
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
    **file_options: Unpack[FileOptions],
) -> SubscribersResult:
    """Cleans one SQLite file, and promotes it if it changed. Without `out`, nothing is saved."""
    options = {
        clean_subscribers: SubscribersOptions(day_first=day_first),
        prod: PromoteOptions(accept_schema_change=accept_schema_change),
    }
    run = launch("subscribers", ASSETS, inputs, out, options, **file_options)
    outcome = {name: run.facts()[-1][name] for name in ("version", "promoted", "new_rows")}
    return SubscribersResult(
        run.table("final_output"), run.table("rejected"), **outcome, warnings=run.warnings()
    )
