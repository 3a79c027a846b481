"""Columns that several gold tables share."""

from typing import Any

from rki_assets.infections.schemas import AGE_GROUPS, ALL, UNKNOWN
from rki_assets.storage.tables import one_of

REGION = "00 for Germany, two characters for a state, five for a county."
STATE_OR_COUNTRY = "00 for Germany, two characters for a state."
PUBLISHED = "The publication day."
REPORTED = "The day on which the local health office learned of the cases."
IN_FORCE = "The population in force on the publication day; empty for unknown age."
INCIDENCE = "cases_7d per 100,000 people, to one decimal."


def level() -> Any:
    return one_of(["country", "state", "county"], "The kind of region.")


def age_group() -> Any:
    return one_of([ALL, *AGE_GROUPS, UNKNOWN], "The age group; `all` includes unknown age.")
