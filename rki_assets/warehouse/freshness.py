"""Which of the warehouse's derived tables are stale."""

from duckdb import DuckDBPyConnection

from rki_assets.infections import gold
from rki_assets.infections.gold import publications
from rki_assets.series import gold as series_gold
from rki_assets.series.gold import issued
from rki_assets.series.silver import covid
from rki_assets.storage import builds
from rki_assets.storage.folder import DataFolder


def stale_tables(folder: DataFolder, db: DuckDBPyConnection) -> list[str]:
    stale = [one.table.name for one in (*gold.DERIVED, *series_gold.DERIVED) if one.changes(db)]
    if builds.stale(builds.read(db, publications.TABLE.name), publications.wanted(db, folder)):
        stale.append(publications.TABLE.name)
    if issued.is_stale(db):
        stale.append(issued.NAME)
    return [*stale, "silver.covid"] if covid.stale(db) else stale
