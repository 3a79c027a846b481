"""Hospital admissions with a severe acute respiratory infection (SARI), for Germany alone."""

import pandas as pd
from pandera.pandas import DataFrameModel, Field

from rki_assets.errors import BadFileError
from rki_assets.reasons import Reason
from rki_assets.series import (
    BY_RKI,
    Category,
    Indicator,
    Real,
    Rows,
    Series,
    age_groups,
    keys,
    slug,
    split_by,
    week_ends,
)

_UNIT = "per 100,000 a week"
_TITLE = "Hospital admissions with a severe acute respiratory infection"
TOTAL = Indicator("sari_incidence", _TITLE, _UNIT)
_DIAGNOSES = {
    "covid_19": ("covid", "COVID-19"),
    "influenza": ("influenza", "influenza"),
    "rsv": ("rsv", "RSV"),
}
# COVID-19 has none: its confirmed cases follow how much is tested.
_SISTERS = {"influenza": "influenza_incidence", "rsv": "rsv_incidence"}


class Sari(DataFrameModel):
    """One row is a week, age group and diagnosis of a version, under RKI's names."""

    Saison: Category | None = Field(nullable=True, description="The season, from week 40.")
    Kalenderwoche: Category = Field(description="The ISO week of admission.")
    Altersgruppe: Category = Field(nullable=True, description="The age band; 00+ is all ages.")
    SARI: Category | None = Field(description="Gesamt or a diagnosis. From 2024-10-10.")
    Hospitalisierungsinzidenz: Real | None = Field(
        ge=0, nullable=True, description="Admissions per 100,000 people. From 2024-10-10."
    )
    SARI_Hospitalisierungsinzidenz: Real | None = Field(
        ge=0, nullable=True, description="The same for all diagnoses. Before 2024-10-10."
    )


def to_rows(file: pd.DataFrame) -> Rows:
    rows = keys("00", age_groups(file.Altersgruppe), week_ends(file.Kalenderwoche))
    if "SARI" not in file and "SARI_Hospitalisierungsinzidenz" in file:
        return {TOTAL: rows.assign(value=file.SARI_Hospitalisierungsinzidenz)}
    for column in ("Hospitalisierungsinzidenz", "SARI"):
        if column not in file:
            raise BadFileError(Reason.COLUMN_IS_LACKING(column=column))
    parts = split_by(rows.assign(value=file.Hospitalisierungsinzidenz), file.SARI)
    return {_indicator(diagnosis): part for diagnosis, part in parts.items()}


def _indicator(diagnosis: str) -> Indicator:
    if slug(diagnosis) == "gesamt":
        return TOTAL
    name, title = _DIAGNOSES.get(slug(diagnosis), (slug(diagnosis), diagnosis))
    sister = _SISTERS.get(name)
    return Indicator(
        f"sari_{name}_incidence",
        f"{_TITLE} and {title}",
        _UNIT,
        has_seasons=bool(sister),
        sister=sister,
    )


SARI = Series(
    name="sari",
    title="SARI-Hospitalisierungsinzidenz",
    repository="SARI-Hospitalisierungsinzidenz",
    file="SARI-Hospitalisierungsinzidenz.tsv",
    doi="10.5281/zenodo.8382330",
    model=Sari,
    to_rows=to_rows,
    may_rescale=1.25,
    may_lag=3,
    pauses_at_christmas=True,
    **BY_RKI,
)
