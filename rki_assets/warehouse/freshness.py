"""Which of the warehouse's derived tables are stale."""

from collections.abc import Collection, Iterable

from duckdb import DuckDBPyConnection

from rki_assets.errors import PlainError
from rki_assets.infections import gold, silver
from rki_assets.infections.gold import publications, revisions
from rki_assets.series import gold as series_gold
from rki_assets.series.gold import issued
from rki_assets.series.silver import covid
from rki_assets.series.silver.shared_tables import HISTORY
from rki_assets.storage import builds
from rki_assets.storage.folder import DataFolder
from rki_assets.warehouse.opening import Warehouse

BUILDS_ON_STALE = "builds on what is stale"
_COVID = f"silver.{builds.CASE_FILE}"
_DERIVED = {one.table.name: one for one in (*gold.DERIVED, *series_gold.DERIVED)}
_RECORDS = {one.table.name: one for one in issued.RECORDS}
_INPUTS = {
    **{name: [table.name for table in one.inputs] for name, one in _DERIVED.items()},
    HISTORY.name: [_COVID],
    _COVID: [revisions.TABLE.name],
    **{name: [one.backtest.name] for name, one in _RECORDS.items()},
}


def stale_tables(
    folder: DataFolder, db: DuckDBPyConnection, found_fresh: Collection[str] = ()
) -> list[str]:
    stale = [name for name in _INPUTS if name not in found_fresh and _is_stale(db, name)]
    if builds.stale(builds.read(db, publications.TABLE.name), publications.wanted(db, folder)):
        stale.append(publications.TABLE.name)
    return stale


def fresh_case_tables(db: DuckDBPyConnection) -> list[str]:
    """The case file's views and derived tables if all of them are up to date, and else none."""
    tables = [*silver.READ_BACK, *(one.table for one in gold.DERIVED)]
    names = [*(table.name for table in tables), _COVID]
    return [] if any(_is_stale(db, name) for name in names) else names


def with_inputs(names: Iterable[str]) -> list[str]:
    """These tables and all that they are built from, each after its inputs."""
    found = (table for name in names for table in [*with_inputs(_INPUTS.get(name, [])), name])
    return list(dict.fromkeys(found))


def refuse_stale(warehouse: Warehouse, inputs: Iterable[str]) -> None:
    """For a step that is about to read these tables."""
    db = warehouse.connection
    unchecked = [name for name in with_inputs(inputs) if name not in warehouse.found_fresh]
    if stale := [name for name in unchecked if _is_stale(db, name)]:
        raise PlainError(
            f"Nothing was written, as this {BUILDS_ON_STALE}: {', '.join(stale)}. "
            "Launch the job refresh, or materialize this together with its upstream assets."
        )
    warehouse.found_fresh.update(unchecked)


def _is_stale(db: DuckDBPyConnection, name: str) -> bool:
    if name == _COVID:
        return bool(covid.stale(db))
    if name in _RECORDS:
        return _RECORDS[name].is_stale(db)
    return name in _DERIVED and _DERIVED[name].changes(db) is not None
