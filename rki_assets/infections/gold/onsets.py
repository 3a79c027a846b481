"""gold.cases_by_onset: the epidemic curve by the day on which people fell ill."""

from pandera.pandas import DataFrameModel

from rki_assets.infections import silver
from rki_assets.infections.gold.columns import STATE_OR_COUNTRY, age_group
from rki_assets.infections.gold.curves import added_up, curve, lacking
from rki_assets.infections.gold.reporting_delay import HAS_ONSET
from rki_assets.storage.tables import BigCount, Day, Table, Text, described


class CasesByOnset(DataFrameModel):
    """One row is Germany or a state, an age group and a day on which cases fell ill.

    Only cases with a known onset count, from 60 days before their report to 14 days after it;
    other onsets are typos. That share changes over time, and the newest weeks are far from
    complete. There are no gaps from 2020-01-01 to the day before the publication.
    """

    region_id: Text = described(STATE_OR_COUNTRY)
    age_group: Text = age_group()
    onset_date: Day = described("The day on which the illness began.")
    cases: BigCount = described("Cases with this onset.")
    deaths: BigCount = described("Deaths among those cases, whenever they died.")


def _counts(rows: str, sign: str) -> str:
    return f"""
        SELECT region_id, coalesce(age_group, 'all') AS age_group, onset_date,
            sum(cases)::BIGINT AS cases, sum(deaths)::BIGINT AS deaths
        FROM (
            SELECT unnest(['00', state_id]) AS region_id, * FROM (
                SELECT meta.state_of(county_id) AS state_id, age_group, ref_date AS onset_date,
                    sum({sign} * (new_case >= 0)::INTEGER * number_of_cases) AS cases,
                    sum({sign} * (new_death >= 0)::INTEGER * number_of_deaths) AS deaths
                FROM {rows} WHERE {HAS_ONSET} GROUP BY ALL
            )
        ) AS counts GROUP BY region_id, onset_date, ROLLUP (counts.age_group)"""


TABLE = Table(
    "gold.cases_by_onset",
    CasesByOnset,
    f"""
CREATE OR REPLACE MACRO gold.cases_by_onset_as_of(day) AS TABLE
    SELECT region_id, age_group, onset_date, coalesce(cases, 0) AS cases,
        coalesce(deaths, 0) AS deaths
    FROM meta.groups_on(meta.loaded_on(day))
    CROSS JOIN (SELECT reporting_date AS onset_date FROM meta.days_before(meta.loaded_on(day)))
    LEFT JOIN ({_counts("silver.infections_as_of(day)", "1")})
        USING (region_id, age_group, onset_date)
    WHERE level <> 'county';
""",
    order="region_id, age_group, onset_date",
)


def _changed_rows(shown: str, newest: str) -> str:
    unseen = lacking("silver.changes", "ref_date", shown, newest)
    return f"""
        WITH gains AS (
            FROM ({_counts(unseen, "change")})
            SEMI JOIN gold.regions USING (region_id)
            UNION ALL
            SELECT region_id, age_group, {shown} + range::INTEGER, 0, 0
            FROM gold.cases_by_onset, range({newest} - {shown}) WHERE onset_date = {shown} - 1
        )
        {added_up(TABLE, "gains", "cases, deaths")}"""


CASES_BY_ONSET = curve(TABLE, silver.HISTORY, _changed_rows)
