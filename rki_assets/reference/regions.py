"""Germany's regions and their population, from the figures that the package carries."""

from datetime import date
from functools import cache
from pathlib import Path

import pandas as pd

from rki_assets.days import FIRST_REPORTING_DAY

GERMANY = "00"
# Eisenach joined the Wartburgkreis in July 2021, and RKI rewrote all history to match.
MERGED_COUNTIES = {"16056": "16063"}
# Its people at the end of the years that RKI used while it still published it apart.
MERGED_POPULATION = {("16056", 2018): 42_370, ("16056", 2019): 42_250}
# The publication day on which RKI switched to each year-end's figures.
_USED_FROM = {
    2018: FIRST_REPORTING_DAY,
    2019: date(2020, 10, 8),
    2020: date(2021, 8, 26),
    2021: date(2022, 9, 23),
    2022: date(2024, 12, 9),
}
_REFERENCE = Path(__file__).parent


def regions() -> pd.DataFrame:
    frame = pd.read_csv(_REFERENCE / "regions.csv", dtype={"region_id": str})
    return frame.assign(state_id=frame.region_id.str[:2].where(frame.level != "country"))


@cache
def county_ids() -> frozenset[str]:
    frame = regions()
    return frozenset(frame.region_id[frame.level == "county"])


def population() -> pd.DataFrame:
    figures = pd.read_csv(_REFERENCE / "population.csv", dtype={"region_id": str})
    in_force = []
    for year, used_from in _USED_FROM.items():
        # Age groups start with 2020, and the years before borrow them.
        borrowed = figures[str(year)].isna()
        in_force.append(
            figures[["region_id", "age_group"]].assign(
                used_from=used_from,
                population_date=borrowed.map({True: date(2020, 12, 31), False: date(year, 12, 31)}),
                population=figures[str(year)].mask(borrowed, figures["2020"]),
            )
        )
    return pd.concat(in_force, ignore_index=True)
