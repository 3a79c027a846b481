"""The regions that a series has of its own, such as treatment plants."""

from typing import NamedTuple

from duckdb import DuckDBPyConnection

from rki_assets.api import places
from rki_assets.api.choice import among, is_foreign
from rki_assets.errors import PlainError
from rki_assets.reference.iso_codes import ISO_CODES
from rki_assets.storage.sql import has_table


class OwnRegion(NamedTuple):
    region_id: str
    name: str
    state_id: str | None
    population: float | None


def own_regions(db: DuckDBPyConnection, indicators: list[str] | None = None) -> list[OwnRegion]:
    """Those of the indicators' series, or of all."""
    if not has_table(db, "gold.series_regions"):
        return []
    query = f"""SELECT {", ".join(OwnRegion._fields)} FROM gold.series_regions WHERE series IN (
        SELECT series FROM gold.indicators WHERE {among("indicator", indicators or None)})"""
    return [OwnRegion(*row) for row in db.execute(query).fetchall()]


class RegionNames:
    """Reads a region as it is typed in a question about a series' table or indicator."""

    def __init__(self, db: DuckDBPyConnection, indicators: list[str]) -> None:
        self._db, self._indicators, self._own = db, indicators, own_regions(db, indicators)

    def __call__(self, typed: str) -> list[str]:
        key = places.plain(typed)
        own = [one.region_id for one in self._own if key in map(places.plain, one[:2])]
        # An indicator's own Bremen comes before the state. Across all series it does not.
        if own and self._indicators:
            return own
        if is_foreign(self._db, self._indicators):
            return [typed.strip()]
        try:
            ours = places.region_ids(typed)
        except PlainError:
            if own or not self._own:
                return own or places.region_ids(typed)
            names = sorted((key not in places.plain(one.name), one.name) for one in self._own)
            listed = ", ".join(name for _, name in names[:10])
            raise PlainError(
                f"There is no region {typed}. gold.series_regions has {listed} and so on."
            ) from None
        if own and not set(ours) <= ISO_CODES.keys():
            return own
        within = [one.region_id for one in self._own if one.state_id in ours]
        return within if within and self._indicators and not self._has_rows(ours) else ours

    def _has_rows(self, regions: list[str]) -> bool:
        query = """FROM silver.indicator_history
            WHERE list_contains(?, indicator) AND list_contains(?, region_id) LIMIT 1"""
        return bool(self._db.execute(query, [self._indicators, regions]).fetchall())
