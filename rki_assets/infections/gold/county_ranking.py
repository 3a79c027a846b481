"""gold.county_ranking: the counties by incidence, as published against as published."""

from pandera.pandas import DataFrameModel

from rki_assets.infections.gold import as_published, reference
from rki_assets.infections.gold.columns import INCIDENCE
from rki_assets.infections.gold.kinds import BOTH_FORMATS, newest_only
from rki_assets.storage.tables import BigCount, Count, Real, Table, Text, described, optional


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
    change: Real = optional("Between the two, as a fraction; empty from zero.")


class WithBerlinAsOne(CountyRanking):
    """One row is as in `gold.county_ranking`, but Berlin is one county, with the id 11."""


def _table(name: str, model: type[CountyRanking], counties: str) -> Table:
    stored_sql = f"""
CREATE OR REPLACE MACRO {name}_as_of(day) AS TABLE
    SELECT region_id, coalesce(name, 'SK Eisenach') AS name,
        rank() OVER (ORDER BY now.incidence_7d DESC)::INTEGER AS rank,
        now.cases_7d, now.incidence_7d, before.incidence_7d AS incidence_7d_week_before,
        round(
            now.cases_7d / now.population / nullif(before.cases_7d / before.population, 0) - 1, 4
        ) AS change
    FROM (FROM gold.incidence_as_published WHERE publication_date = meta.loaded_on(day)) AS now
    LEFT JOIN (
        FROM gold.incidence_as_published WHERE publication_date = meta.loaded_on(day) - 7
    ) AS before USING (region_id)
    LEFT JOIN gold.regions USING (region_id)
    WHERE {counties};
"""
    return Table(name, model, stored_sql, files=BOTH_FORMATS, order="rank, region_id")


_TABLES = [
    _table("gold.county_ranking", CountyRanking, "length(region_id) = 5"),
    _table(
        "gold.county_ranking_berlin_as_one",
        WithBerlinAsOne,
        "region_id = '11' OR length(region_id) = 5 AND region_id[:2] <> '11'",
    ),
]
RANKINGS = [newest_only(table, [as_published.TABLE, reference.REGIONS]) for table in _TABLES]
