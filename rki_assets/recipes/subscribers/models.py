"""The tables of the subscribers recipe."""

import pandera.pandas as pandera

from rki_assets.storage.tables import BigCount, Day, Real, Text, Truth


class Students(pandera.DataFrameModel):
    """One row is a student."""

    uuid: Text = pandera.Field(unique=True, description="The student's id.")
    name: Text = pandera.Field(description="As in the input.")
    dob: Day = pandera.Field(description="Date of birth.")
    sex: Text = pandera.Field(description="As in the input.")
    contact_info: Text = pandera.Field(nullable=True, description="As in the input.")
    mailing_address: Text = pandera.Field(nullable=True, description="From contact_info.")
    email: Text = pandera.Field(nullable=True, description="From contact_info.")
    contact_info_invalid: Truth = pandera.Field(description="It could not be read.")
    job_id: BigCount = pandera.Field(nullable=True, description="Empty if missing: 0 is a job.")
    num_course_taken: Real = pandera.Field(ge=0, description="The median if missing.")
    num_course_taken_imputed: Truth = pandera.Field(description="The value is the median.")
    current_career_path_id: BigCount = pandera.Field(description="0 if missing.")
    current_career_path_id_imputed: Truth = pandera.Field(description="The path was missing.")
    time_spent_hrs: Real = pandera.Field(ge=0, description="The median if missing.")
    time_spent_hrs_imputed: Truth = pandera.Field(description="The value is the median.")


class Courses(pandera.DataFrameModel):
    """One row is a career path."""

    career_path_id: BigCount = pandera.Field(description="Its id.")
    career_path_name: Text = pandera.Field(nullable=True, description="As in the input.")
    hours_to_complete: Real = pandera.Field(ge=0, nullable=True, description="As in the input.")


class Jobs(pandera.DataFrameModel):
    """One row is a kind of job."""

    job_id: BigCount = pandera.Field(description="Its id.")
    job_category: Text = pandera.Field(nullable=True, description="As in the input.")
    avg_salary: Real = pandera.Field(ge=0, nullable=True, description="As in the input.")


class FinalOutput(Students):
    """One row is a student with job and career path."""

    job_category: Text = pandera.Field(description="Unknown if the job is missing.")
    avg_salary: Real = pandera.Field(
        ge=0, nullable=True, description="Empty if the job is missing."
    )
    career_path_id: BigCount = pandera.Field(description="0 if the path is missing.")
    career_path_name: Text = pandera.Field(description="Unknown if the path is missing.")
    hours_to_complete: Real = pandera.Field(ge=0, description="0 if the path is missing.")
