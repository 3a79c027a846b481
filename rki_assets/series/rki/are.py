"""Visits to the doctor for an acute respiratory illness (ARE)."""

import pandas as pd
from pandera.pandas import DataFrameModel, Field

from rki_assets.series import (
    BY_RKI,
    Category,
    Indicator,
    Real,
    Rows,
    Series,
    age_groups,
    keys,
    newest_period_is_whole,
    region_ids,
    week_ends,
)

INCIDENCE = Indicator(
    "are_incidence", "Visits to the doctor for an acute respiratory illness", "per 100,000 a week"
)


class Are(DataFrameModel):
    """One row is a week, region and age group of a version, under RKI's names."""

    Saison: Category | None = Field(nullable=True, description="The season, from week 40.")
    Kalenderwoche: Category = Field(description="The ISO week of the visit.")
    Bundesland: Category = Field(nullable=True, description="Bundesweit or a state.")
    Bundesland_ID: Category | None = Field(
        nullable=True, description="0 or the state's number. From 2023-10-19."
    )
    Altersgruppe: Category = Field(nullable=True, description="The age band; 00+ is all ages.")
    ARE_Konsultationsinzidenz: Real = Field(
        ge=0, nullable=True, description="Visits per 100,000 people."
    )


def to_rows(file: pd.DataFrame) -> Rows:
    regions = region_ids(file.Bundesland, file.get("Bundesland_ID"))
    rows = keys(regions, age_groups(file.Altersgruppe), week_ends(file.Kalenderwoche))
    return {INCIDENCE: rows.assign(value=file.ARE_Konsultationsinzidenz)}


ARE = Series(
    name="are",
    title="ARE-Konsultationsinzidenz",
    repository="ARE-Konsultationsinzidenz",
    file="ARE-Konsultationsinzidenz.tsv",
    doi="10.5281/zenodo.8340315",
    model=Are,
    to_rows=to_rows,
    checks=[newest_period_is_whole],
    may_rescale=1.25,
    may_lag=3,
    pauses_at_christmas=True,
    **BY_RKI,
)
