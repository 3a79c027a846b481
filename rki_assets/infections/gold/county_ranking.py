"""gold.county_ranking: the counties by incidence, as published against as published."""

from pandera.pandas import DataFrameModel

from rki_assets.infections.gold import as_published, nowcasts, reference
from rki_assets.infections.gold.columns import INCIDENCE
from rki_assets.infections.gold.kinds import BOTH_FORMATS, newest_only
from rki_assets.models.trends import NO_COMPARISON, TOO_LOW, TOO_UNCERTAIN, TRENDS, trend_sql
from rki_assets.storage.tables import BigCount, Count, Real, Table, Text, described, optional

# How often half an 80% interval goes into a whole 95% one.
_HALF_80_IN_95 = 3.06


class CountyRanking(DataFrameModel):
    """One row is a county in the newest publication, against the publication of a week before.

    Both weeks lack their late reports alike. Against the earlier week as it is known now, many
    counties would seem to fall that do not. Berlin counts as its twelve boroughs, and Eisenach
    apart while RKI published it so.
    """

    region_id: Text = described("The county.", unique=True)
    name: Text = described("RKI's name for it.")
    rank: Count = described("1 for the highest incidence. Equal ones share a rank.", ge=1)
    cases_7d: BigCount = described("Cases reported on the seven days before the publication.")
    incidence_7d: Real = described(INCIDENCE)
    incidence_7d_week_before: Real = optional(
        "As published seven days earlier; empty if that publication is not loaded."
    )
    change: Real = optional("Between the two, as a fraction; empty from a base near zero.")
    trend: Text = optional("By the rule of gold.season.", isin=TRENDS)
    reason: Text = optional("Why there is no trend.", isin=[NO_COMPARISON, TOO_LOW, TOO_UNCERTAIN])


class WithBerlinAsOne(CountyRanking):
    """One row is as in `gold.county_ranking`, but Berlin is one county, with the id 11."""


_TREND = trend_sql("now", "before", "error", "(1 / population)", "peak")
# Both weeks are per head, as the population may have changed between them.
_AGAINST_A_WEEK_BEFORE = f"""
CREATE OR REPLACE MACRO meta.case_trends(day) AS TABLE
    SELECT region_id, cases_7d, incidence_7d, incidence_7d_week_before,
        {_TREND["change"]} AS change, {_TREND["trend"]} AS trend,
        CASE WHEN before IS NULL THEN '{NO_COMPARISON}' ELSE {_TREND["reason"]} END AS reason
    FROM (
        SELECT *, cases_7d / population AS now FROM gold.incidence_as_published
        WHERE publication_date = meta.loaded_on(day)
    ) LEFT JOIN (
        SELECT region_id, incidence_7d AS incidence_7d_week_before, cases_7d / population AS before
        FROM gold.incidence_as_published WHERE publication_date = meta.loaded_on(day) - 7
    ) USING (region_id) JOIN (
        SELECT region_id, max(cases_7d / population) AS peak FROM gold.incidence_as_published
        WHERE publication_date BETWEEN meta.loaded_on(day) - 364 AND meta.loaded_on(day)
        GROUP BY region_id
    ) USING (region_id) LEFT JOIN (
        SELECT region_id, (q975 - q025) / {_HALF_80_IN_95} / population AS error
        FROM gold.nowcast JOIN gold.incidence_as_published USING (publication_date, region_id)
        WHERE publication_date = meta.loaded_on(day)
    ) USING (region_id);
"""


def _table(name: str, model: type[CountyRanking], counties: str, shared_sql: str = "") -> Table:
    stored_sql = f"""{shared_sql}
CREATE OR REPLACE MACRO {name}_as_of(day) AS TABLE
    SELECT region_id, coalesce(name, 'SK Eisenach') AS name,
        rank() OVER (ORDER BY incidence_7d DESC)::INTEGER AS rank,
        cases_7d, incidence_7d, incidence_7d_week_before, change, trend, reason
    FROM meta.case_trends(day) LEFT JOIN gold.regions USING (region_id) WHERE {counties};
"""
    return Table(name, model, stored_sql, files=BOTH_FORMATS, order="rank, region_id")


_TABLES = [
    _table("gold.county_ranking", CountyRanking, "length(region_id) = 5", _AGAINST_A_WEEK_BEFORE),
    _table(
        "gold.county_ranking_berlin_as_one",
        WithBerlinAsOne,
        "region_id = '11' OR length(region_id) = 5 AND region_id[:2] <> '11'",
    ),
]
RANKINGS = [
    newest_only(table, [as_published.TABLE, nowcasts.TABLE, reference.REGIONS]) for table in _TABLES
]
