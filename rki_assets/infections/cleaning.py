"""What turns bronze into silver. No row is dropped or merged."""

from pathlib import Path

from rki_assets.infections.schemas import UNBEKANNT, UNKNOWN
from rki_assets.reference.regions import MERGED_COUNTIES
from rki_assets.storage.sql import literal, without_wildcards

ENGLISH = {
    "IdLandkreis": "county_id",
    "Altersgruppe": "age_group",
    "Geschlecht": "gender",
    "Meldedatum": "reporting_date",
    "Refdatum": "ref_date",
    "IstErkrankungsbeginn": "disease_onset",
    "NeuerFall": "new_case",
    "NeuerTodesfall": "new_death",
    "NeuGenesen": "new_recovered",
    "AnzahlFall": "number_of_cases",
    "AnzahlTodesfall": "number_of_deaths",
    "AnzahlGenesen": "number_of_recovered",
}
RELABELLED = {
    "IdLandkreis": MERGED_COUNTIES,
    "Altersgruppe": {UNBEKANNT: UNKNOWN},
    "Geschlecht": {UNBEKANNT: UNKNOWN},
}
COMPLETE = f"age_group <> '{UNKNOWN}' AND gender <> '{UNKNOWN}'"


def cleaned(bronze: Path) -> str:
    """A query for the silver rows of a bronze file."""
    columns = ", ".join(f"{_value(german)} AS {english}" for german, english in ENGLISH.items())
    file = literal(without_wildcards(bronze))
    return f"SELECT {columns} FROM read_parquet({file}, hive_partitioning = false)"


def _value(column: str) -> str:
    if column in RELABELLED:
        cases = " ".join(f"WHEN '{old}' THEN '{new}'" for old, new in RELABELLED[column].items())
        return f"CASE {column} {cases} ELSE {column} END"
    return f"{column} = 1" if column == "IstErkrankungsbeginn" else column
