"""The regions that a series has of its own, such as treatment plants."""

from typing import NamedTuple

from duckdb import DuckDBPyConnection

from rki_assets.api import places
from rki_assets.errors import PlainError
from rki_assets.storage.sql import has_table


class OwnRegion(NamedTuple):
    region_id: str
    name: str
    state_id: str | None
    population: float | None


def own_regions(db: DuckDBPyConnection, indicator: str | None = None) -> list[OwnRegion]:
    """Those of the indicator's series, or of all."""
    if not has_table(db, "gold.series_regions"):
        return []
    query = f"""SELECT {", ".join(OwnRegion._fields)} FROM gold.series_regions
        WHERE $1 IS NULL OR series IN (SELECT series FROM gold.indicators WHERE indicator = $1)"""
    return [OwnRegion(*row) for row in db.execute(query, [indicator]).fetchall()]


class RegionNames:
    """Reads a region as it is typed in a question about a series' table or indicator."""

    def __init__(self, db: DuckDBPyConnection, indicator: str | None) -> None:
        self._db, self._indicator, self._own = db, indicator, own_regions(db, indicator)

    def __call__(self, typed: str) -> list[str]:
        key = places.plain(typed)
        own = [one.region_id for one in self._own if key in map(places.plain, one[:2])]
        # An indicator's own Bremen comes before the state. Across all series it does not.
        if own and self._indicator:
            return own
        try:
            ours = places.region_ids(typed)
        except PlainError:
            if own or not self._own:
                return own or places.region_ids(typed)
            listed = ", ".join(sorted(one.name for one in self._own)[:10])
            raise PlainError(
                f"There is no region {typed}. gold.series_regions has {listed} and so on."
            ) from None
        if own and not set(ours) <= places.ISO_CODES.keys():
            return own
        within = [one.region_id for one in self._own if one.state_id in ours]
        return within if within and self._indicator and not self._has_rows(ours) else ours

    def _has_rows(self, regions: list[str]) -> bool:
        query = """FROM silver.indicator_history
            WHERE indicator = ? AND list_contains(?, region_id) LIMIT 1"""
        return bool(self._db.execute(query, [self._indicator, regions]).fetchall())
