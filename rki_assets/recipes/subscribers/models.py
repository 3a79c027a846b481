"""The tables of the subscribers recipe."""

from pandera.pandas import DataFrameModel

from rki_assets.storage.tables import BigCount, Day, Real, Text, Truth, described, optional


class Students(DataFrameModel):
    """One row is a student."""

    uuid: Text = described("The student's id.", unique=True)
    name: Text = described("As in the input.")
    dob: Day = described("Date of birth.")
    sex: Text = described("As in the input.")
    contact_info: Text = optional("As in the input.")
    mailing_address: Text = optional("From contact_info.")
    email: Text = optional("From contact_info.")
    contact_info_invalid: Truth = described("It could not be read.")
    job_id: BigCount = optional("Empty if missing: 0 is a job.")
    num_course_taken: Real = described("The median if missing.", ge=0)
    num_course_taken_imputed: Truth = described("The value is the median.")
    current_career_path_id: BigCount = described("0 if missing.")
    current_career_path_id_imputed: Truth = described("The path was missing.")
    time_spent_hrs: Real = described("The median if missing.", ge=0)
    time_spent_hrs_imputed: Truth = described("The value is the median.")


class Courses(DataFrameModel):
    """One row is a career path."""

    career_path_id: BigCount = described("Its id.")
    career_path_name: Text = optional("As in the input.")
    hours_to_complete: Real = optional("As in the input.", ge=0)


class Jobs(DataFrameModel):
    """One row is a kind of job."""

    job_id: BigCount = described("Its id.")
    job_category: Text = optional("As in the input.")
    avg_salary: Real = optional("As in the input.", ge=0)


class FinalOutput(Students):
    """One row is a student with job and career path."""

    job_category: Text = described("Unknown if the job is missing.")
    avg_salary: Real = optional("Empty if the job is missing.", ge=0)
    career_path_id: BigCount = described("0 if the path is missing.")
    career_path_name: Text = described("Unknown if the path is missing.")
    hours_to_complete: Real = described("0 if the path is missing.", ge=0)
