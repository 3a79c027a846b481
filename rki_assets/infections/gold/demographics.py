"""gold.demographics: the whole pandemic by age and gender."""

from typing import ClassVar

from pandera.pandas import DataFrameModel

from rki_assets.infections import silver
from rki_assets.infections.gold import reference
from rki_assets.infections.gold.columns import STATE_OR_COUNTRY, age_group
from rki_assets.infections.gold.kinds import BOTH_FORMATS, newest_only
from rki_assets.infections.schemas import ALL, GENDERS, UNKNOWN
from rki_assets.storage.tables import BigCount, Real, Table, Text, described, one_of, optional


class Demographics(DataFrameModel):
    """One row is Germany or a state, an age group and a gender, over the whole pandemic."""

    region_id: Text = described(STATE_OR_COUNTRY)
    age_group: Text = age_group()
    gender: Text = one_of([ALL, *GENDERS, UNKNOWN], "M male, W female; `all` includes unknown.")
    cases: BigCount = described("Cases.")
    deaths: BigCount = described("Deaths.")
    case_fatality: Real = optional("Deaths per reported case, as a fraction.")

    class Config:
        unique: ClassVar = ["region_id", "age_group", "gender"]


TABLE = Table(
    "gold.demographics",
    Demographics,
    """
CREATE OR REPLACE MACRO gold.demographics_as_of(day) AS TABLE
    SELECT region_id, coalesce(age_group, 'all') AS age_group, coalesce(gender, 'all') AS gender,
        sum(cases)::BIGINT AS cases, sum(deaths)::BIGINT AS deaths,
        round(sum(deaths) / nullif(sum(cases), 0), 6) AS case_fatality
    FROM (
        SELECT unnest(['00', meta.state_of(county_id)]) AS region_id, * FROM (
            SELECT county_id, age_group, gender,
                sum((new_case >= 0)::INTEGER * number_of_cases) AS cases,
                sum((new_death >= 0)::INTEGER * number_of_deaths) AS deaths
            FROM silver.infections_as_of(day) GROUP BY ALL
        )
    ) AS counts
    SEMI JOIN gold.regions USING (region_id)
    GROUP BY region_id, CUBE (counts.age_group, counts.gender)
    HAVING sum(counts.cases) <> 0 OR sum(counts.deaths) <> 0;
""",
    files=BOTH_FORMATS,
    order="region_id, age_group, gender",
)
DEMOGRAPHICS = newest_only(TABLE, [silver.HISTORY, reference.REGIONS])
