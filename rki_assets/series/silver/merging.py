"""A series' silver output, and how it is merged into the tables that all series share."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from datetime import date
from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection

from rki_assets.series.declaration import Indicator
from rki_assets.series.rki import RKI_INDICATORS, RKI_NAMES
from rki_assets.series.silver import removal
from rki_assets.series.silver.history import Intervals
from rki_assets.series.silver.shared_tables import (
    HISTORY,
    INDICATOR_VERSIONS,
    INDICATORS,
    PRIVATE_REASONS,
    REGION_VERSIONS,
    REGIONS,
    VERDICTS,
    Credit,
    Traits,
    TriedVersion,
    keep_private,
)
from rki_assets.storage import builds, tables, views
from rki_assets.storage.builds import CASE_FILE, Build, Slice
from rki_assets.storage.sql import literal, one_of
from rki_assets.storage.tables import Table


@dataclass(frozen=True)
class SeriesMerge:
    traits: Traits
    credit: Credit
    indicators: Collection[Indicator]
    intervals: Intervals
    versions: list[TriedVersion]
    """All from the day on which the intervals start."""
    builds: Mapping[Slice, Build | None]
    regions: Mapping[date, pd.DataFrame] = field(default_factory=dict)
    """The series' own, for each loaded version whose file was read."""
    forced: Collection[Slice] = ()
    """All that was built from these is built again, even if their values are the same."""
    is_users: bool = False
    """Whether a user declared it. Its files and its code may then hold what is not public."""

    @property
    def series(self) -> str:
        return self.traits.name

    @cached_property
    def frames(self) -> dict[Table, pd.DataFrame]:
        shared = {"series": self.series} | self.traits._asdict() | self.credit._asdict()
        described = [shared | asdict(one) | {"indicator": one.name} for one in self.indicators]
        versions = [one.for_the_public if self.is_users else one for one in self.versions]
        return {
            HISTORY: self.intervals.rows,
            VERDICTS: _frame(VERDICTS, [one.row for one in versions]),
            INDICATORS: _frame(INDICATORS, described),
        }

    @cached_property
    def region_versions(self) -> pd.DataFrame:
        parts = [
            tables.to_frame(REGIONS.model, one.assign(series=self.series, publication_date=day))
            for day, one in self.regions.items()
            if len(one)
        ]
        return pd.concat(parts, ignore_index=True) if parts else _frame(REGIONS, [])


def problems(db: DuckDBPyConnection, change: SeriesMerge) -> Iterator[str]:
    """Where the merge would break a table's model, or take a name that is another's."""
    newest = change.region_versions.drop_duplicates("region_id", keep="last")
    for table, frame in (change.frames | {REGIONS: newest}).items():
        yield from (f"{table.name}: {found}." for found in tables.violations(table.model, frame))
    owners = _other_owners(db, change)
    for name in sorted(indicator.name for indicator in change.indicators):
        if _is_rkis(change.series):
            owner = owners[name] if _is_rkis(owners.get(name, "")) else None
        else:
            owner = owners.get(name, "one of RKI's series" * bool(RKI_INDICATORS.fullmatch(name)))
        if owner:
            yield f"The indicator {name} belongs to {owner}. Choose another name."


def merge(db: DuckDBPyConnection, change: SeriesMerge) -> None:
    """Belongs in a transaction."""
    series, since = literal(change.series), literal(change.intervals.since)
    # Only one of RKI's series gets here with a name that is taken, and only from a user's.
    for name, owner in _other_owners(db, change).items():
        removal.give_way(db, owner, name)
    change.intervals.store(db)
    for table in (VERDICTS.name, PRIVATE_REASONS):
        db.execute(f"DELETE FROM {table} WHERE series = {series} AND publication_date >= {since}")
    db.execute(f"DELETE FROM gold.indicators WHERE series = {series}")
    for shared in (VERDICTS, INDICATORS):
        tables.insert_frame(db, shared.name, change.frames[shared])
    for one in change.versions if change.is_users else ():
        keep_private(db, one)
    db.execute(f"""DELETE FROM gold.indicators WHERE series = {series}
        AND indicator NOT IN (SELECT indicator FROM {HISTORY.name})""")
    _note_ends(db, change.series)
    _merge_regions(db, change)
    views.renew(db, view_of(change.series))
    if change.forced:
        builds.make_stale(db, change.forced)
    builds.note(db, HISTORY.name, change.builds)


def view_of(series: str) -> dict[str, str]:
    """The query of its view in silver, by that view's name."""
    own = f"SELECT indicator FROM gold.indicators WHERE series = {literal(series)}"
    return {f"silver.{series}": f"FROM silver.indicators WHERE indicator IN ({own})"}


def _is_rkis(series: str) -> bool:
    return series in RKI_NAMES or series == CASE_FILE


def _other_owners(db: DuckDBPyConnection, change: SeriesMerge) -> dict[str, str]:
    """The series that have an indicator of the same name as one of these, by that name."""
    query = """SELECT indicator, series FROM gold.indicators
        WHERE series != ? AND list_contains(?::VARCHAR[], indicator)"""
    return dict(db.execute(query, [change.series, [i.name for i in change.indicators]]).fetchall())


def _note_ends(db: DuckDBPyConnection, series: str) -> None:
    db.execute(f"""UPDATE gold.indicators AS i SET ended_on = (
        SELECT min(publication_date) FROM {VERDICTS.name} AS later
        WHERE later.series = i.series AND status = 'loaded' AND publication_date > (
            SELECT max(publication_date) FROM {INDICATOR_VERSIONS} AS had
            WHERE had.indicator = i.indicator)
    ) WHERE series = {literal(series)}""")


def _merge_regions(db: DuckDBPyConnection, change: SeriesMerge) -> None:
    """A region is as the newest loaded version that lists it has it."""
    outdated = [*change.regions, *(v.publication_date for v in change.versions if not v.is_loaded)]
    own = f"series = {literal(change.series)}"
    db.execute(
        f"DELETE FROM {REGION_VERSIONS} WHERE {own} AND {one_of('publication_date', outdated)}"
    )
    tables.insert_frame(db, REGION_VERSIONS, change.region_versions)
    db.execute(f"""DELETE FROM {REGIONS.name} WHERE {own};
        INSERT INTO {REGIONS.name} BY NAME FROM {REGION_VERSIONS} WHERE {own}
        QUALIFY publication_date = max(publication_date) OVER (PARTITION BY region_id)""")


def _frame(table: Table, rows: list[dict[str, Any]]) -> pd.DataFrame:
    schema = tables.arrow_schema(table.model)
    return tables.to_frame(table.model, pa.Table.from_pylist(rows, schema))
