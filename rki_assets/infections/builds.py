"""Which publications each derived table was built from, so that any run can catch it up.

A table's entry is written in the same transaction as its rows. After a kill, or after a day was
inserted or replaced, comparing entries shows exactly what is out of date.
"""

import hashlib
from collections.abc import Iterable
from datetime import date

from duckdb import DuckDBPyConnection

from rki_assets.errors import PlainError
from rki_assets.storage.sql import literal, one_of

Snapshot = dict[date, str]
"""The sha256 of each publication."""


def loaded(db: DuckDBPyConnection) -> Snapshot:
    return dict(db.execute("SELECT publication_date, sha256 FROM meta.loads ORDER BY 1").fetchall())


def built_from(db: DuckDBPyConnection, table: str) -> Snapshot:
    query = "SELECT publication_date, sha256 FROM meta.builds WHERE table_name = ? ORDER BY 1"
    return dict(db.execute(query, [table]).fetchall())


def changed_days(db: DuckDBPyConnection, table: str, upstream: Snapshot) -> list[date]:
    own = built_from(db, table)
    return [day for day, sha256 in upstream.items() if own.get(day) != sha256]


def outdated(db: DuckDBPyConnection, tables: Iterable[str]) -> list[str]:
    snapshot = loaded(db)
    return [table for table in tables if changed_days(db, table, snapshot)]


def note_build(db: DuckDBPyConnection, table: str, upstream: Snapshot) -> list[str]:
    """The statements that record `table` as built from `upstream`."""
    days = changed_days(db, table, upstream)
    if not days:
        return []
    rows = ", ".join(f"({literal(table)}, {literal(day)}, '{upstream[day]}')" for day in days)
    return [
        f"DELETE FROM meta.builds WHERE table_name = {literal(table)}"
        f" AND {one_of('publication_date', days)}",
        f"INSERT INTO meta.builds VALUES {rows}",
    ]


def digest(snapshot: Snapshot) -> str:
    lines = "".join(f"{day} {value}\n" for day, value in sorted(snapshot.items()))
    return hashlib.sha256(lines.encode()).hexdigest()


def newest(snapshot: Snapshot) -> date:
    if not snapshot:
        raise PlainError("No publication is loaded yet. Materialize one day first.")
    return max(snapshot)
