"""The Pandera models of bronze and silver."""

from pandera.pandas import DataFrameModel, Field

from rki_assets.storage.tables import Category, Count, Day, Flag, Truth, one_of

AGE_GROUPS = ["A00-A04", "A05-A14", "A15-A34", "A35-A59", "A60-A79", "A80+"]
GENDERS = ["M", "W"]
UNBEKANNT, UNKNOWN, ALL = "unbekannt", "unknown", "all"
# RKI's dashboard wrote this where it knew no county.
NO_COUNTY = "0-1"

_FLAG = "0: in yesterday's and today's file, 1: only in today's, -1: only in yesterday's"
_CASE_FLAG = f"Whether the cases are {_FLAG}."
_DEATH_FLAG = "As the case flag, for deaths; -9: no death in either file."
_RECOVERY_FLAG = "As the case flag, for recoveries; -9: none in either file."
_REPORTED = "The day on which the local health office learned of the cases."
_REFERENCE = "The onset of illness if it is known, else the reporting date."
_CASES = "Cases in the group; negative where the case flag is -1."
_DEATHS = "Deaths in the group; negative where the death flag is -1."
_RECOVERED = "Recoveries, as RKI estimates them; negative where the recovery flag is -1."


class Bronze(DataFrameModel):
    """One row is a source row of a kept publication, typed and under RKI's German names."""

    IdLandkreis: Category = Field(description="RKI's county id, padded to five characters.")
    Altersgruppe: Category = one_of([*AGE_GROUPS, UNBEKANNT], "The age group.")
    Geschlecht: Category = one_of([*GENDERS, UNBEKANNT], "The gender: M male, W female.")
    Meldedatum: Day = Field(description=_REPORTED)
    Refdatum: Day = Field(description=_REFERENCE)
    IstErkrankungsbeginn: Flag = one_of([0, 1], "1 if Refdatum is the onset of illness.")
    NeuerFall: Flag = one_of([-1, 0, 1], _CASE_FLAG)
    NeuerTodesfall: Flag = one_of([-9, -1, 0, 1], _DEATH_FLAG)
    NeuGenesen: Flag = one_of([-9, -1, 0, 1], _RECOVERY_FLAG)
    AnzahlFall: Count = Field(description=_CASES)
    AnzahlTodesfall: Count = Field(description=_DEATHS)
    AnzahlGenesen: Count = Field(description=_RECOVERED)


class Silver(DataFrameModel):
    """One row is a case group of the newest publication. Identical rows occur, and all count.

    A total is the sum where the measure's own flag is 0 or 1. `silver.infections_as_of(day)`
    gives the same for the last publication on or before that day.
    """

    county_id: Category = Field(
        description="Five characters, the first two being the state. Eisenach counts as 16063."
    )
    age_group: Category = one_of([*AGE_GROUPS, UNKNOWN], "The age group.")
    gender: Category = one_of([*GENDERS, UNKNOWN], "The gender: M male, W female.")
    reporting_date: Day = Field(description=_REPORTED)
    ref_date: Day = Field(description=_REFERENCE)
    disease_onset: Truth = Field(description="Whether ref_date is the onset of illness.")
    new_case: Flag = one_of([-1, 0, 1], _CASE_FLAG)
    new_death: Flag = one_of([-9, -1, 0, 1], _DEATH_FLAG)
    new_recovered: Flag = one_of([-9, -1, 0, 1], _RECOVERY_FLAG)
    number_of_cases: Count = Field(description=_CASES)
    number_of_deaths: Count = Field(description=_DEATHS)
    number_of_recovered: Count = Field(description=_RECOVERED)


class SilverComplete(Silver):
    """One row is a case group of the newest publication whose age and gender are both known.

    Its sums fall short of RKI's totals: take those from `silver.infections`.
    """

    age_group: Category = one_of(AGE_GROUPS, "The age group.")
    gender: Category = one_of(GENDERS, "The gender: M male, W female.")


class History(Silver):
    """One row is a case group, with the publications that hold it. This is how silver is stored."""

    valid_from: Day = Field(description="The loaded publication in which the row appeared.")
    valid_to: Day = Field(
        nullable=True, description="The first loaded one in which it is gone, if any."
    )


class CaseChanges(Silver):
    """One row is a case group that appeared or disappeared since the loaded publication before.

    A publication is the sum of the changes up to its day.
    """

    publication_date: Day = Field(description="The publication that made the change.")
    change: Flag = one_of([-1, 1], "1 if the row appeared, -1 if it disappeared.")
