"""gold.delay_distribution: how many days each state's cases take to become known."""

from typing import ClassVar

from pandera.pandas import DataFrameModel

from rki_assets.infections.gold import reporting_delay
from rki_assets.infections.gold.columns import STATE_OR_COUNTRY
from rki_assets.infections.gold.kinds import BOTH_FORMATS, newest_only
from rki_assets.storage.tables import BigCount, Count, Real, Table, Text, described, one_of


class DelayDistribution(DataFrameModel):
    """One row is Germany or a state, a stage of reporting, and a delay that some cases had.

    The cases are those behind `gold.reporting_delay`: neither the first loaded publication nor
    one after a gap says anything about delays. While numbers rise, short delays are overcounted,
    as the newest cases' long ones are still to come.
    """

    region_id: Text = described(STATE_OR_COUNTRY)
    stage: Text = one_of(
        ["onset", "publication"], "From onset to the report, or from that to its publication."
    )
    days: Count = described("The delay.", ge=-14, le=60)
    cases: BigCount = described("Cases with this delay.", gt=0)
    share: Real = described("Their fraction of the region's cases at this stage.", ge=0, le=1)
    share_so_far: Real = described("The fraction with this delay or a shorter one.", ge=0, le=1)

    class Config:
        unique: ClassVar = ["region_id", "stage", "days"]


TABLE = Table(
    "gold.delay_distribution",
    DelayDistribution,
    """
CREATE OR REPLACE MACRO gold.delay_distribution_as_of(day) AS TABLE
    SELECT *, round(cases / sum(cases) OVER (PARTITION BY region_id, stage), 6) AS share,
        round(
            sum(cases) OVER (PARTITION BY region_id, stage ORDER BY days)
                / sum(cases) OVER (PARTITION BY region_id, stage), 6
        ) AS share_so_far
    FROM (
        SELECT region_id, stage, days::INTEGER AS days, sum(cases)::BIGINT AS cases
        FROM (SELECT unnest(['00', meta.state_of(county_id)]) AS region_id, * FROM meta.delays(day))
        SEMI JOIN gold.regions USING (region_id)
        WHERE cases > 0 GROUP BY region_id, stage, days
    );
""",
    files=BOTH_FORMATS,
    order="region_id, stage, days",
)
DELAY_DISTRIBUTION = newest_only(TABLE, reporting_delay.REPORTING_DELAY.inputs)
