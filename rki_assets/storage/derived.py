"""A table that is worked out from others, and what it takes to renew its stale slices."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import TypeAlias

import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection

from rki_assets.storage import builds, code, tables
from rki_assets.storage.builds import WHOLE, Build, Builds, Slice
from rki_assets.storage.sql import first_row
from rki_assets.storage.tables import Table

TABLES = {"meta.model_states": "table_name VARCHAR, name VARCHAR, state BLOB"}
# Any table's SQL may join gold.regions and gold.population, which takes no import.
_REFERENCE_TABLES = "rki_assets.infections.gold.reference"

Rows: TypeAlias = pa.Table | pd.DataFrame


@dataclass(frozen=True)
class Changes:
    """How the slices that a table should hold differ from those that it holds."""

    wanted: Builds
    built: Builds
    """Empty if the table is built from scratch."""

    @cached_property
    def stale(self) -> set[Slice]:
        return builds.stale(self.built, self.wanted)

    @property
    def days(self) -> list[date]:
        return [at.day for at in self.wanted]

    @property
    def stale_days(self) -> set[date]:
        return {at.day for at in self.stale}

    def appended_to(self, source: str) -> date | None:
        """The source's newest day that is built, if only later days are stale."""
        newest = max((at.day for at in self.built if at.source == source), default=None)
        stale = (at.day for at in self.stale if at.source == source)
        return newest if newest and all(day > newest for day in stale) else None


@dataclass(frozen=True)
class Update:
    """New rows for a part of a table."""

    pieces: Iterable[Rows]
    outdated: str = "true"
    """An SQL condition for the rows that they replace. It can read the new ones as `{new}`."""
    states: dict[str, bytes | None] = field(default_factory=dict)
    """What models have learned on the way, so that the next update can go on from there."""
    outputs: Mapping[Slice, str] = field(default_factory=dict)
    """Digests of the rows, for slices whose readers should be renewed only if those change."""


@dataclass(frozen=True)
class Renewal:
    """A derived asset's output: audited rows, and the builds to note with them."""

    builds: Mapping[Slice, Build | None] = field(default_factory=dict)
    frame: pd.DataFrame | None = None
    """Replaces the whole table."""
    staged: str | None = None
    """A temporary table, whose rows replace those that are `outdated`."""
    outdated: str = "true"
    states: Mapping[str, bytes | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Derived:
    table: Table
    inputs: Sequence[Table]
    compute: Callable[[DuckDBPyConnection, Changes], Rows | Update]
    """Gives all rows of the table, or an update for its stale slices."""
    wrong_totals: Callable[[DuckDBPyConnection, str], Iterable[str]] | None = None
    """Audits a subquery of all rows that the table is about to hold."""

    @property
    def modules(self) -> list[str]:
        """Those that declare and compute the table. Its code is all that they import."""
        compute = getattr(self.compute, "func", self.compute)
        return [self.table.model.__module__, compute.__module__, _REFERENCE_TABLES]

    @property
    def code_version(self) -> str:
        return code.code_version(*self.modules)

    def wanted(self, db: DuckDBPyConnection) -> Builds:
        inputs: dict[Slice, list[str]] = {}
        for table in self.inputs:
            for at, build in builds.read(db, table.name).items():
                inputs.setdefault(at, []).append(build.output_digest)
        inputs.pop(WHOLE, None)
        return {at: Build.of(read, self.code_version) for at, read in inputs.items()}

    def whole(self, row_count: int) -> Build:
        """The row count is noted too, so that a table which has lost rows is built again."""
        return Build.of(row_count, self.code_version)

    def changes(self, db: DuckDBPyConnection) -> Changes | None:
        """None if the table is up to date."""
        built = builds.read(db, self.table.name)
        count = first_row(db, f"SELECT count(*) FROM {self.table.name}")[0]
        is_intact = built.pop(WHOLE, None) == self.whole(count)
        changes = Changes(self.wanted(db), built if is_intact else {})
        return changes if changes.stale or not is_intact else None


def stage(db: DuckDBPyConnection, table: Table, pieces: Iterable[Rows]) -> tuple[str, list[str]]:
    """Audits each piece into a temporary table. Returns that table's name, and any violations."""
    staged = f"new_{table.key[1]}"
    db.execute(f"CREATE OR REPLACE TEMP TABLE {staged} AS FROM {table.name} LIMIT 0")
    for rows in pieces:
        frame = tables.to_frame(table.model, rows)
        if found := tables.violations(table.model, frame):
            return staged, [f"{violation}." for violation in found]
        tables.insert_frame(db, staged, frame)
    return staged, []


def apply(db: DuckDBPyConnection, table: str, renewal: Renewal) -> None:
    """Writes all of a renewal but its frame. Belongs in a transaction."""
    if renewal.staged:
        db.execute(f"""DELETE FROM {table} WHERE {renewal.outdated};
            INSERT INTO {table} FROM {renewal.staged}; DROP TABLE temp.{renewal.staged}""")
    if states := renewal.states:
        replaced = "DELETE FROM meta.model_states WHERE table_name = ? AND list_contains(?, name)"
        db.execute(replaced, [table, [*states]])
        rows = "INSERT INTO meta.model_states SELECT ?, unnest(?::VARCHAR[]), unnest(?::BLOB[])"
        db.execute(rows, [table, [*states], [*states.values()]])
    builds.note(db, table, renewal.builds)


def model_states(db: DuckDBPyConnection, table: str) -> dict[str, bytes | None]:
    query = "SELECT name, state FROM meta.model_states WHERE table_name = ?"
    return dict(db.execute(query, [table]).fetchall())
