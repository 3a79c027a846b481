"""A series' silver output, and how it is merged into the tables that all series share."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection

from rki_assets.series.declaration import Indicator
from rki_assets.series.silver.history import Intervals
from rki_assets.series.silver.shared_tables import (
    HISTORY,
    INDICATORS,
    REGIONS,
    VERDICTS,
    Credit,
    TriedVersion,
)
from rki_assets.storage import builds, tables, views
from rki_assets.storage.builds import Build, Slice
from rki_assets.storage.sql import literal
from rki_assets.storage.tables import Table

OWN_REGION = ["region_id", "name", "state_id", "population"]


@dataclass(frozen=True)
class SeriesMerge:
    series: str
    period: str
    ended_after_days: int
    credit: Credit
    indicators: Collection[Indicator]
    intervals: Intervals
    versions: list[TriedVersion]
    """All from the day on which the intervals start."""
    builds: Mapping[Slice, Build | None]
    regions: Sequence[pd.DataFrame] = ()
    """The series' own, as each version that was read has them. Oldest first."""
    forced: Collection[Slice] = ()
    """All that was built from these is built again, even if their values are the same."""

    def frames(self) -> dict[Table, pd.DataFrame]:
        shared = {name: getattr(self, name) for name in ("series", "period", "ended_after_days")}
        shared |= self.credit._asdict()
        described = [shared | asdict(one) | {"indicator": one.name} for one in self.indicators]
        return {
            HISTORY: self.intervals.rows,
            VERDICTS: _frame(VERDICTS, list(map(asdict, self.versions))),
            INDICATORS: _frame(INDICATORS, described),
            REGIONS: _frame(REGIONS, [*self._newest_regions().values()]),
        }

    def _newest_regions(self) -> dict[str, dict[str, Any]]:
        plain = (one.astype(object).where(one.notna(), None) for one in self.regions)
        rows = (row for one in plain for row in one.assign(series=self.series).to_dict("records"))
        return {row["region_id"]: row for row in rows}


def problems(db: DuckDBPyConnection, change: SeriesMerge) -> Iterator[str]:
    """Where the merge would break a table's model."""
    for table, frame in change.frames().items():
        yield from (f"{table.name}: {found}." for found in tables.violations(table.model, frame))
    others = "SELECT indicator, series FROM gold.indicators WHERE series != ?"
    owners = dict(db.execute(others, [change.series]).fetchall())
    for name in owners.keys() & {indicator.name for indicator in change.indicators}:
        yield f"The indicator {name} belongs to {owners[name]}. Choose another name."


def merge(db: DuckDBPyConnection, change: SeriesMerge) -> None:
    """Belongs in a transaction."""
    series, frames = literal(change.series), change.frames()
    change.intervals.store(db)
    db.execute(f"""DELETE FROM {VERDICTS.name}
        WHERE series = {series} AND publication_date >= {literal(change.intervals.since)}""")
    names = [indicator.name for indicator in change.indicators]
    db.execute("DELETE FROM gold.indicators WHERE list_contains(?::VARCHAR[], indicator)", [names])
    for table in (VERDICTS, INDICATORS, REGIONS):
        tables.insert_frame(db, table.name, frames[table])
    db.execute(f"""DELETE FROM gold.indicators WHERE series = {series}
        AND indicator NOT IN (SELECT indicator FROM {HISTORY.name})""")
    # Of a region's rows the newest stays, and among equals the one just added.
    db.execute(f"""DELETE FROM {REGIONS.name} WHERE series = {series} AND rowid NOT IN (
        SELECT arg_max(rowid, (publication_date, rowid)) FROM {REGIONS.name}
        WHERE series = {series} GROUP BY region_id)""")
    create_view(db, change.series)
    if change.forced:
        builds.make_stale(db, change.forced)
    builds.note(db, HISTORY.name, change.builds)


def create_view(db: DuckDBPyConnection, series: str) -> None:
    own = f"SELECT indicator FROM gold.indicators WHERE series = {literal(series)}"
    views.renew(db, "silver", series, f"FROM silver.indicators WHERE indicator IN ({own})")


def _frame(table: Table, rows: list[dict[str, Any]]) -> pd.DataFrame:
    schema = tables.arrow_schema(table.model)
    return tables.to_frame(table.model, pa.Table.from_pylist(rows, schema))
