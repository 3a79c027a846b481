"""Reads the three tables of the input, which is opened read-only."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from rki_assets.errors import BadFileError
from rki_assets.recipes.parts import sqlite_files
from rki_assets.recipes.parts.inputs import RowCollector
from rki_assets.recipes.parts.rows import InputRows
from rki_assets.recipes.subscribers.models import FinalOutput
from rki_assets.storage import tables
from rki_assets.tabular import Row

STUDENTS, COURSES, JOBS = "cademycode_students", "cademycode_courses", "cademycode_student_jobs"
COLUMNS = {
    STUDENTS: (
        *("uuid", "name", "dob", "sex", "contact_info", "job_id"),
        *("num_course_taken", "current_career_path_id", "time_spent_hrs"),
    ),
    COURSES: ("career_path_id", "career_path_name", "hours_to_complete"),
    JOBS: ("job_id", "job_category", "avg_salary"),
}


def read_source(path: Path) -> dict[str, InputRows]:
    reserved = tables.arrow_schema(FinalOutput).names
    source = {}
    with sqlite_files.reading(path) as db:
        present = {name for (name,) in db.execute("SELECT lower(name) FROM sqlite_master")}
        if missing := [table for table in COLUMNS if table not in present]:
            raise BadFileError(f"{path} lacks the table {' and the table '.join(missing)}.")
        for table in COLUMNS:
            # A cursor left half read by an error would keep the user's file locked.
            with closing(db.execute(f"SELECT * FROM {table}")) as records:
                source[table] = _read_table(records, table, reserved)
            # The three are joined, so their other columns must not share a name either.
            reserved = [*reserved, *source[table].extra_columns]
    return source


def _read_table(records: sqlite3.Cursor, table: str, reserved: Sequence[str]) -> InputRows:
    header = [column[0] for column in records.description]
    found = {name.strip().lower(): position for position, name in enumerate(header)}
    if missing := [name for name in COLUMNS[table] if name not in found]:
        raise BadFileError(
            f"The table {table} lacks the column {' and the column '.join(missing)}."
        )
    collector = RowCollector(COLUMNS[table], reserved)
    rows = (Row(number, list(map(_text, record))) for number, record in enumerate(records, 1))
    collector.add(table, header, {name: found[name] for name in COLUMNS[table]}, rows)
    return collector.rows()


def _text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace").strip()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).strip()
