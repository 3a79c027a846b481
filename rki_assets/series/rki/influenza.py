"""Laboratory-confirmed influenza."""

import pandas as pd
from pandera.pandas import DataFrameModel, Field

from rki_assets.series import (
    BY_RKI,
    Category,
    Count,
    Indicator,
    Real,
    Rows,
    Series,
    age_groups,
    ages_add_up,
    keys,
    region_ids,
    states_add_up,
    week_ends,
    with_zeros,
)

CASES = Indicator("influenza_cases", "Confirmed influenza cases", "cases a week")
INCIDENCE = Indicator(
    "influenza_incidence",
    CASES.title,
    "per 100,000 a week",
    cases=CASES.name,
    sister="sari_influenza_incidence",
)


class NotifiedCases(DataFrameModel):
    """One row is a reporting week, region and age group of a version, under RKI's names."""

    Meldewoche: Category = Field(description="The ISO week of reporting, such as 2025-W06.")
    Region: Category = Field(nullable=True, description="Deutschland or a state.")
    Region_Id: Category = Field(nullable=True, description="00 or the state's number.")
    Altersgruppe: Category = Field(nullable=True, description="The age band; 00+ is all ages.")
    Fallzahl: Count = Field(ge=0, nullable=True, description="Laboratory-confirmed cases.")
    Inzidenz: Real = Field(ge=0, nullable=True, description="Those cases per 100,000 people.")


def notified_keys(file: pd.DataFrame) -> pd.DataFrame:
    regions = region_ids(file.Region, file.Region_Id)
    return keys(regions, age_groups(file.Altersgruppe), week_ends(file.Meldewoche))


def to_rows(file: pd.DataFrame) -> Rows:
    # RKI leaves out rows without a case.
    rows = notified_keys(file)
    incidence = with_zeros(rows.assign(value=file.Inzidenz))
    has_population = (incidence.age_group != "unknown") & (incidence.region_id != "unknown")
    return {
        CASES: with_zeros(rows.assign(value=file.Fallzahl)),
        INCIDENCE: incidence[has_population | (incidence.index < len(file))],
    }


INFLUENZA = Series(
    name="influenza",
    title="Laborbestätigte Influenzafälle in Deutschland",
    repository="Influenzafaelle_in_Deutschland",
    file="IfSG_Influenzafaelle.tsv",
    doi="10.5281/zenodo.10401796",
    model=NotifiedCases,
    to_rows=to_rows,
    checks=[states_add_up(CASES), ages_add_up(CASES)],
    may_rescale=1.25,
    may_lag=3,
    **BY_RKI,
)
