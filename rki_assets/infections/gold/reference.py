"""The gold tables that come from the package and not from a publication."""

from collections.abc import Callable
from typing import ClassVar

import pandas as pd
from pandera.pandas import DataFrameModel

from rki_assets.infections.gold.columns import REGION, level
from rki_assets.infections.gold.kinds import BOTH_FORMATS
from rki_assets.infections.schemas import AGE_GROUPS, ALL
from rki_assets.reference import regions
from rki_assets.storage.derived import Derived
from rki_assets.storage.tables import Count, Day, Real, Table, Text, described, one_of, optional


class Regions(DataFrameModel):
    """One row is a region: Germany, a state, or one of RKI's 411 reporting counties."""

    region_id: Text = described(REGION, unique=True, str_matches=r"^\d\d(\d\d\d)?$")
    level: Text = level()
    name: Text = described("RKI's name for it. Berlin's twelve boroughs count as counties.")
    state_id: Text = optional("The state that it is, or lies in.")
    latitude: Real = optional("Of a county's centre point.", ge=47, le=56)
    longitude: Real = optional("Of a county's centre point.", ge=5, le=16)


class Population(DataFrameModel):
    """One row is the population of a region and age group, from the day it came into force."""

    region_id: Text = described(REGION)
    age_group: Text = one_of([ALL, *AGE_GROUPS], "The age group.")
    used_from: Day = described("The first publication day that uses this figure.")
    population_date: Day = described("The day on which the people were counted.")
    population: Count = described("The number of people.", gt=0)

    class Config:
        unique: ClassVar = ["region_id", "age_group", "used_from"]


REGIONS = Table(
    "gold.regions",
    Regions,
    """
-- NULL for an id that names no state; its cases count for Germany alone.
CREATE OR REPLACE MACRO meta.state_of(county_id) AS
    CASE WHEN strlen(county_id) = 5 AND county_id >= '01' THEN county_id[:2] END;

CREATE OR REPLACE MACRO meta.per_100k(cases, population) AS
    round(cases * 100000::DOUBLE / population, 1);
""",
    files=BOTH_FORMATS,
    order="ALL",
)
POPULATION = Table(
    "gold.population",
    Population,
    """
-- Every region and age group, with the population in force on a publication day.
CREATE OR REPLACE MACRO meta.groups_on(day) AS TABLE
    SELECT region_id, level, age_group, population
    FROM gold.regions
    CROSS JOIN (SELECT DISTINCT age_group FROM gold.population UNION ALL SELECT 'unknown')
    LEFT JOIN (
        FROM gold.population
        WHERE used_from = (SELECT max(used_from) FROM gold.population WHERE used_from <= day)
    ) USING (region_id, age_group);
""",
    files=BOTH_FORMATS,
    order="ALL",
)
ROWS: dict[Table, Callable[[], pd.DataFrame]] = {
    REGIONS: regions.regions,
    POPULATION: regions.population,
}
DERIVED = [
    Derived(REGIONS, [], lambda *_: regions.regions()),
    Derived(POPULATION, [], lambda *_: regions.population()),
]
