"""The tables that all series share, and COVID-19 from the case history as one more series."""

from collections.abc import Sequence

import dagster as dg

from rki_assets import checks
from rki_assets.checks import MATCHES_SCHEMA
from rki_assets.defs.gold import view_asset
from rki_assets.defs.resources import WarehouseParam
from rki_assets.infections import ledger
from rki_assets.infections.gold import reference, revisions
from rki_assets.series import Series
from rki_assets.series.schemas import Values
from rki_assets.series.silver import covid, merging
from rki_assets.series.silver.shared_tables import HISTORY, TABLES
from rki_assets.storage.builds import CASE_FILE
from rki_assets.storage.derived import Renewal
from rki_assets.warehouse.freshness import refuse_stale

_ALL_SERIES, _COVID = ["silver", "all_series"], ["silver", CASE_FILE]


def all_series(known: Sequence[Series]) -> dg.AssetSpec:
    """Dagster skips every step after a failed one. With no step here, that ends at this asset.

    The series' steps have a higher priority, so a run still takes them before gold.
    """
    return dg.AssetSpec(
        _ALL_SERIES,
        deps=[["silver", series.name] for series in known],
        group_name="silver",
        description="Every series, as far as it has loaded. Gold builds on this, so a series that "
        "fails holds no other back. There is nothing to materialize here.",
    )


_ARGUMENTS = checks.table_asset(_COVID, Values)
_ARGUMENTS["description"] = "The case file by week, state and age: its part of silver.indicators."


@dg.asset(**_ARGUMENTS, deps=[revisions.TABLE.key, reference.POPULATION.key])
def covid_by_week(database: WarehouseParam) -> checks.Events:
    with checks.plain_failures():
        db = database.connection
        refuse_stale(database, [revisions.TABLE.name, reference.POPULATION.name])
        loaded = [load.stats for load in ledger.read(db).loads.values()]
        files = {stats.day: stats.sha256 for stats in loaded}
        change = covid.derive(db, files, any(stats.simulated for stats in loaded))
        audit = MATCHES_SCHEMA.with_problems(*(merging.problems(db, change) if change else ()))
        yield from checks.audited(change or Renewal(), [audit], {})


ASSETS = [
    covid_by_week,
    view_asset(HISTORY, _ALL_SERIES, _COVID),
    *(view_asset(table, HISTORY.key) for table in TABLES if table is not HISTORY),
]
