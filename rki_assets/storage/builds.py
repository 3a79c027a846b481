"""The one record of freshness: what each slice of each table was built from, and by which code.

Every writer notes its builds in the transaction that writes the rows. A slice is stale when a
build made now would read other input, or run other code, than the noted one.
"""

import hashlib
from collections.abc import Iterable, Mapping
from datetime import date
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from rki_assets.storage.sql import literal

TABLES = {
    "meta.builds": """table_name VARCHAR, source VARCHAR, publication_date DATE,
        input_digest VARCHAR, code_version VARCHAR, output_digest VARCHAR"""
}
CASE_FILE = "covid"


class Slice(NamedTuple):
    """The part of a table that comes from one publication of a series or of the case file."""

    source: str
    day: date


WHOLE = Slice("", date.min)
"""Stands for what a table depends on as a whole."""


class Build(NamedTuple):
    input_digest: str
    code_version: str
    output_digest: str
    """What the tables that read this slice take as their input."""

    @classmethod
    def of(cls, inputs: object, code: str) -> "Build":
        """For rows that follow from their inputs and their code alone."""
        return cls(digest(inputs), code, digest(inputs, code))


Builds = Mapping[Slice, Build]


def digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


def read(
    db: DuckDBPyConnection, table: str, source: str | None = None, database: str = ""
) -> dict[Slice, Build]:
    """In the order of their days. `database` is the prefix of an attached file."""
    # A run asks hundreds of times, and parameters and ORDER BY would nearly double each query.
    query = f"""SELECT publication_date, source, input_digest, code_version, output_digest
        FROM {database}meta.builds WHERE table_name = {literal(table)}"""
    if source is not None:
        query += f" AND source = {literal(source)}"
    rows = sorted(map(tuple, db.execute(query).fetchall()))
    return {Slice(source, day): Build(*build) for day, source, *build in rows}


def stale(built: Builds, wanted: Builds) -> set[Slice]:
    """The slices that are new, changed or gone."""
    before, now = ({(at, *build[:2]) for at, build in side.items()} for side in (built, wanted))
    return {at for at, *_ in before ^ now}


def note(db: DuckDBPyConnection, table: str, builds: Mapping[Slice, Build | None]) -> None:
    """A build of None says that the slice is gone."""
    if builds:
        db.execute(f"DELETE FROM meta.builds WHERE table_name = ? AND {_among(builds)}", [table])
    if rows := [(table, *at, *build) for at, build in builds.items() if build]:
        db.execute(f"INSERT INTO meta.builds {_values(rows)}")


def make_stale(db: DuckDBPyConnection, slices: Iterable[Slice], table: str | None = None) -> None:
    """Has these slices built again, in one table or in all."""
    update = "UPDATE meta.builds SET input_digest = '' WHERE table_name = coalesce(?, table_name)"
    db.execute(f"{update} AND {_among(slices)}", [table])


def _among(slices: Iterable[Slice]) -> str:
    return f"(source, publication_date) IN ({_values(slices)})"


def _values(rows: Iterable[tuple[str | date, ...]]) -> str:
    return "VALUES " + ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
