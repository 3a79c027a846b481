"""The gold tables that come from the package and not from a publication."""

import dagster as dg

from rki_assets import checks
from rki_assets.infections.gold_schemas import Population, Regions
from rki_assets.reference import regions as figures
from rki_assets.storage import tables

# They need no publication. Waiting for one keeps a run from taking the writer's lock while it
# still downloads and parses, and from writing at all if the day is refused.
_AFTER = [dg.AssetKey(["silver", "infections"])]


@dg.asset(**checks.table_asset(["gold", "regions"], Regions), deps=_AFTER)
def regions() -> checks.Events:
    yield from checks.audited_table(Regions, tables.to_frame(Regions, figures.regions()))


@dg.asset(**checks.table_asset(["gold", "population"], Population), deps=_AFTER)
def population() -> checks.Events:
    yield from checks.audited_table(Population, tables.to_frame(Population, figures.population()))
