"""Hospitalised COVID-19 cases, daily. RKI has announced the end of this file."""

import pandas as pd
from pandera.pandas import DataFrameModel, Field

from rki_assets.series import (
    BY_RKI,
    Category,
    Count,
    Day,
    Indicator,
    Real,
    Rows,
    Series,
    age_groups,
    keys,
    region_ids,
    states_add_up,
)

_TITLE = "Hospitalised COVID-19 cases"
CASES = Indicator("covid_hospitalisations_7d", _TITLE, "cases in seven days")
INCIDENCE = Indicator(
    "covid_hospitalisation_incidence_7d", _TITLE, "per 100,000 in seven days", cases=CASES.name
)


class Hospitalisations(DataFrameModel):
    """One row is a day, region and age group of a version, under RKI's names."""

    Datum: Day = Field(description="The day after the seven days that are counted.")
    Bundesland: Category = Field(nullable=True, description="Bundesgebiet or a state.")
    Bundesland_Id: Category = Field(
        nullable=True, description="00 or the state's number. Wrong for two on 2021-09-21."
    )
    Altersgruppe: Category = Field(nullable=True, description="The age band; 00+ is all ages.")
    cases: Count = Field(
        alias="7T_Hospitalisierung_Faelle",
        ge=0,
        nullable=True,
        description="Hospitalised cases that were reported in the seven days.",
    )
    incidence: Real = Field(
        alias="7T_Hospitalisierung_Inzidenz",
        ge=0,
        nullable=True,
        description="Those cases per 100,000 people.",
    )


def to_rows(file: pd.DataFrame) -> Rows:
    regions = region_ids(file.Bundesland, file.Bundesland_Id)
    rows = keys(regions, age_groups(file.Altersgruppe), file.Datum)
    return {
        CASES: rows.assign(value=file["7T_Hospitalisierung_Faelle"]),
        INCIDENCE: rows.assign(value=file["7T_Hospitalisierung_Inzidenz"]),
    }


HOSPITALISATIONS = Series(
    name="hospitalisations",
    title="COVID-19-Hospitalisierungen in Deutschland",
    repository="COVID-19-Hospitalisierungen_in_Deutschland",
    file="Aktuell_Deutschland_COVID-19-Hospitalisierungen.csv",
    doi="10.5281/zenodo.5519056",
    model=Hospitalisations,
    to_rows=to_rows,
    checks=[states_add_up(CASES)],
    period="day",
    # In 2021 the oldest rows came and went.
    may_lose=0.01,
    # A version has 11 MB. The nowcast needs those of 40 days.
    first_load_days=60,
    ended_after_days=14,
    may_rescale=1.25,
    may_lag=3,
    **BY_RKI,
)
