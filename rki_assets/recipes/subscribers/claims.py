"""What must hold before a version is promoted."""

from collections.abc import Iterable

import pandas as pd

from rki_assets.checks import Claim, Finding
from rki_assets.recipes.columns import COURSES, JOBS, STUDENTS
from rki_assets.recipes.parts.audit import offenders
from rki_assets.recipes.parts.rows import DUPLICATE, commonest_reasons, why_nothing_is_kept
from rki_assets.recipes.subscribers.models import Students
from rki_assets.storage import tables

MOSTLY_READABLE = Claim("mostly_readable", "At least half of the students, and one, can be read.")
ONE_ROW_PER_STUDENT = Claim("one_row_per_student", "No student has two rows, and none is lost.")
NO_UNEXPECTED_NULL = Claim("no_unexpected_null", "A value is missing only where a rule allows it.")
VALID_CONTACTS = Claim("valid_contacts", "Every contact_info can be read.", blocking=False)
KEEPS_COLUMNS = Claim("keeps_original_columns", "Every column of the input is in the output.")
BEFORE_JOIN = (MOSTLY_READABLE, ONE_ROW_PER_STUDENT, NO_UNEXPECTED_NULL, VALID_CONTACTS)
AFTER_JOIN = (ONE_ROW_PER_STUDENT, KEEPS_COLUMNS, NO_UNEXPECTED_NULL)


def before_join(students: pd.DataFrame, rejected: pd.DataFrame) -> list[Finding]:
    unreadable = rejected[rejected.reason != DUPLICATE]
    too_few = why_nothing_is_kept(students, unreadable, STUDENTS)
    if not too_few and len(unreadable) > len(students):
        too_few = f"Most students were rejected: {commonest_reasons(unreadable)}."
    repeated = students.uuid[students.uuid.duplicated()]
    return [
        MOSTLY_READABLE.with_problems(too_few),
        ONE_ROW_PER_STUDENT.with_problems(
            offenders("Students (uuid) with rows that differ", repeated)
        ),
        NO_UNEXPECTED_NULL.with_problems(
            *(
                offenders(f"Students (uuid) without {name}", students.uuid[students[name].isna()])
                for name, _, nullable, _ in tables.columns(Students)
                if not nullable
            )
        ),
        VALID_CONTACTS.with_problems(
            offenders(
                "Students (uuid) with bad JSON in contact_info",
                students.uuid[students.contact_info_invalid],
            )
        ),
    ]


def after_join(
    final: pd.DataFrame, students: pd.DataFrame, original_columns: Iterable[str]
) -> list[Finding]:
    repeated = final.uuid[final.uuid.duplicated()]
    lost = students.uuid[~students.uuid.isin(final.uuid)]
    no_job = final.job_id.notna() & (final.job_category.isna() | final.avg_salary.isna())
    no_path = final.career_path_name.isna() | final.hours_to_complete.isna()
    return [
        ONE_ROW_PER_STUDENT.with_problems(
            offenders(f"Students (uuid) who match two rows of {JOBS} or {COURSES}", repeated),
            offenders("Students (uuid) lost in the join", lost),
        ),
        KEEPS_COLUMNS.with_problems(
            offenders("Columns lost", [name for name in original_columns if name not in final])
        ),
        NO_UNEXPECTED_NULL.with_problems(
            offenders(f"Students whose job_id has no complete row in {JOBS}", final.job_id[no_job]),
            offenders(
                f"Students whose career_path_id has no complete row in {COURSES}",
                final.career_path_id[no_path],
            ),
        ),
    ]
