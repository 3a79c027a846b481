"""Respiratory illness as the participants of GrippeWeb report it themselves."""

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
    keys,
    newest_period_is_whole,
    region_ids,
    slug,
    split_by,
    week_ends,
)

REGIONS = {"Norden (West)": "north", "Mitte (West)": "middle", "Sueden": "south", "Osten": "east"}
_ILLNESSES = {"are": "acute respiratory illness", "ili": "influenza-like illness"}


class GrippeWeb(DataFrameModel):
    """One row is a week, illness, region and age group of a version, under RKI's names."""

    Meldungen: Count | None = Field(ge=0, nullable=True, description="Answers behind the value.")
    Saison: Category | None = Field(nullable=True, description="The season, from week 40.")
    Erkrankung: Category = Field(description="ARE, acute respiratory, or ILI, influenza-like.")
    Altersgruppe: Category = Field(nullable=True, description="The age band. Bands overlap.")
    Region: Category = Field(nullable=True, description="Bundesweit or one of four parts.")
    Kalenderwoche: Category = Field(description="The ISO week in which the illness began.")
    Inzidenz: Real = Field(ge=0, nullable=True, description="New illnesses per 100,000 people.")


def to_rows(file: pd.DataFrame) -> Rows:
    regions = region_ids(file.Region, others=REGIONS)
    rows = keys(regions, age_groups(file.Altersgruppe), week_ends(file.Kalenderwoche))
    parts = split_by(rows.assign(value=file.Inzidenz), file.Erkrankung)
    return {_indicator(illness): part for illness, part in parts.items()}


def _indicator(illness: str) -> Indicator:
    title = f"Self-reported {_ILLNESSES.get(slug(illness), illness)}"
    return Indicator(f"grippeweb_{slug(illness)}_incidence", title, "per 100,000 a week")


GRIPPEWEB = Series(
    name="grippeweb",
    title="GrippeWeb - Daten des Wochenberichts",
    repository="GrippeWeb_Daten_des_Wochenberichts",
    file="GrippeWeb_Daten_des_Wochenberichts.tsv",
    doi="10.5281/zenodo.8340322",
    model=GrippeWeb,
    to_rows=to_rows,
    checks=[newest_period_is_whole],
    may_rescale=1.25,
    may_lag=3,
    pauses_at_christmas=True,
    **BY_RKI,
)
