"""gold.incidence_as_published: each day's headlines, from the figures counted in its file."""

from collections.abc import Iterator
from typing import ClassVar

from duckdb import DuckDBPyConnection
from pandera.pandas import DataFrameModel

from rki_assets.infections import ledger, silver
from rki_assets.infections.gold import reference
from rki_assets.infections.gold.columns import (
    INCIDENCE,
    PUBLISHED,
    REGION,
)
from rki_assets.infections.gold.kinds import replacing_days
from rki_assets.reference.regions import GERMANY, MERGED_COUNTIES, MERGED_POPULATION
from rki_assets.storage.derived import Changes, Derived, Update
from rki_assets.storage.sql import one_of as among
from rki_assets.storage.tables import (
    BigCount,
    Count,
    Day,
    Real,
    Table,
    Text,
    described,
)


class IncidenceAsPublished(DataFrameModel):
    """One row is a region on a publication day, with the figures that made that day's news.

    Legal thresholds used these. Late reports later raise the same week in `gold.incidence`.
    Eisenach (16056) has rows of its own on the days on which RKI published it apart.
    """

    publication_date: Day = described(PUBLISHED)
    region_id: Text = described(REGION)
    cases_total: BigCount = described("Cases since the pandemic began.")
    deaths_total: BigCount = described("Deaths since the pandemic began.")
    cases_7d: BigCount = described("Cases reported on the seven days before the publication.")
    population: Count = described("The population in force on the publication day.", gt=0)
    incidence_7d: Real = described(INCIDENCE)

    class Config:
        unique: ClassVar = ["publication_date", "region_id"]


TABLE = Table("gold.incidence_as_published", IncidenceAsPublished)
_MERGERS = ", ".join(
    f"('{old}', '{MERGED_COUNTIES[old]}', DATE '{year}-12-31', {people})"
    for (old, year), people in MERGED_POPULATION.items()
)


def _update(db: DuckDBPyConnection, changes: Changes) -> Update:
    rows = db.sql(f"""
        WITH figures AS (
            FROM meta.counties SEMI JOIN meta.loads USING (publication_date, sha256)
            WHERE {among("publication_date", changes.stale_days)}
        ), people AS (
            SELECT publication_date, region_id, population_date, population
            FROM (SELECT DISTINCT publication_date FROM figures)
            ASOF JOIN (SELECT DISTINCT used_from FROM gold.population) AS switch
                ON publication_date >= switch.used_from
            JOIN gold.population USING (used_from) WHERE age_group = 'all'
        ), mergers (county_id, region_id, population_date, own) AS (VALUES {_MERGERS}),
        apart AS (
            SELECT publication_date, county_id, region_id, own
            FROM people JOIN mergers USING (region_id, population_date)
            SEMI JOIN figures USING (publication_date, county_id)
        ), regions AS (
            SELECT publication_date, region_id, population - coalesce(own, 0) AS population
            FROM people LEFT JOIN apart USING (publication_date, region_id)
            UNION ALL SELECT publication_date, county_id, own FROM apart
        ), by_region AS (
            SELECT publication_date, cases, deaths, cases_7d AS recent, unnest([
                '{GERMANY}', meta.state_of(county_id),
                coalesce(apart.county_id, merged_id, county_id)
            ]) AS region_id
            FROM figures LEFT JOIN apart USING (publication_date, county_id)
            LEFT JOIN (SELECT DISTINCT county_id, region_id AS merged_id FROM mergers)
                USING (county_id)
        )
        SELECT publication_date, region_id, population,
            coalesce(sum(cases), 0)::BIGINT AS cases_total,
            coalesce(sum(deaths), 0)::BIGINT AS deaths_total,
            coalesce(sum(recent), 0)::BIGINT AS cases_7d,
            meta.per_100k(cases_7d, population) AS incidence_7d
        FROM regions LEFT JOIN by_region USING (publication_date, region_id)
        GROUP BY publication_date, region_id, population ORDER BY publication_date, region_id
    """).to_arrow_table()
    return replacing_days(changes, [], [rows])


def _wrong_totals(db: DuckDBPyConnection, rows: str) -> Iterator[str]:
    query = f"""SELECT publication_date, cases_total, deaths_total FROM {rows}
        WHERE region_id = '{GERMANY}'"""
    found = {day: (cases, deaths) for day, cases, deaths in db.execute(query).fetchall()}
    for day, load in ledger.read(db).loads.items():
        if found.get(day) != (expected := tuple(load.stats.figures.totals)):
            yield f"Cases and deaths of {day} are {found.get(day)}, and in bronze {expected}."


AS_PUBLISHED = Derived(
    TABLE, [silver.HISTORY, reference.REGIONS, reference.POPULATION], _update, _wrong_totals
)
