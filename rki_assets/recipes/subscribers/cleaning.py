"""The rules: from the input's text to typed tables, and from those to one joined table."""

from datetime import date
from statistics import median

import pandas as pd

from rki_assets.recipes.parts.nested import fields_of
from rki_assets.recipes.parts.rows import InputRows, has_more_decimals
from rki_assets.recipes.subscribers.models import FinalOutput, Students
from rki_assets.storage import tables

UNKNOWN = "Unknown"
NO_CAREER_PATH = 0
CONTACT = ("mailing_address", "email")


def clean_students(rows: InputRows, day_first: bool | None) -> pd.DataFrame:
    rows.reject_missing(uuid=rows["uuid"])
    values = {name: rows[name] for name in ("uuid", "name", "sex", "contact_info")}
    values |= {name: _id(rows, name) for name in ("job_id", "current_career_path_id")}
    values |= {name: _amount(rows, name) for name in ("num_course_taken", "time_spent_hrs")}
    values["dob"] = rows.dates("dob", day_first)
    rows.reject(rows["dob"].notna() & values["dob"].isna(), "dob is not a date")
    rows.reject(values["dob"] > date.today(), "dob is in the future")
    rows.reject_duplicates(*values.values())

    for name in ("num_course_taken", "time_spent_hrs"):
        known = values[name][rows.is_kept].dropna()
        _impute(values, name, median(known) if len(known) else None)
    _impute(values, "current_career_path_id", NO_CAREER_PATH)
    contacts, values["contact_info_invalid"] = fields_of(rows["contact_info"], CONTACT)
    values |= contacts.items()
    return rows.kept(Students, **values)


def join(students: pd.DataFrame, courses: pd.DataFrame, jobs: pd.DataFrame) -> pd.DataFrame:
    """An id that its table lacks leaves nulls, for the checks to find."""
    # A missing path must not pick up a real path that happens to have the id 0.
    path = students.current_career_path_id.mask(students.current_career_path_id_imputed)
    joined = (
        students.assign(career_path_id=path)
        .merge(jobs, how="left", on="job_id")
        .merge(courses, how="left", on="career_path_id")
    )
    joined["career_path_id"] = joined.current_career_path_id
    no_path = (joined.career_path_id == NO_CAREER_PATH) & joined.career_path_name.isna()
    joined.loc[no_path, "career_path_name"] = UNKNOWN
    joined.loc[no_path, "hours_to_complete"] = 0
    joined.loc[joined.job_id.isna(), "job_category"] = UNKNOWN
    frame = tables.to_frame(FinalOutput, joined)
    return frame.join(joined.drop(columns=list(frame)))


def clean_lookup(rows: InputRows, model: tables.Model) -> pd.DataFrame:
    """Cleans the courses or the jobs, whose columns are an id, a name and an amount."""
    id_, name, amount = tables.arrow_schema(model).names
    values = {id_: _id(rows, id_), name: rows[name], amount: _amount(rows, amount)}
    rows.reject_missing(**{id_: values[id_]})
    rows.reject_duplicates(*values.values())
    return rows.kept(model, **values)


def _amount(rows: InputRows, name: str) -> pd.Series:
    (numbers,) = rows.numbers(name, decimal_mark=".")
    rows.reject(numbers < 0, f"{name} is negative")
    return numbers


def _id(rows: InputRows, name: str) -> pd.Series:
    (numbers,) = rows.numbers(name, decimal_mark=".")
    rows.reject(has_more_decimals(numbers, 0), f"{name} is not a whole number")
    return numbers


def _impute(values: dict[str, pd.Series], name: str, stand_in: object) -> None:
    missing = values[name].isna()
    values[name] = values[name].mask(missing, stand_in)
    values[f"{name}_imputed"] = missing
