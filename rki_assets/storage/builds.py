"""Which publications each derived table was built from, so that any run can catch it up.

A table's entry is written in the same transaction as its rows. After a kill, or after a day was
inserted, replaced or withdrawn, comparing entries shows exactly what is out of date.
"""

from datetime import date

from duckdb import DuckDBPyConnection

from rki_assets.storage.sql import literal, one_of

TABLES = {"meta.builds": "table_name VARCHAR, publication_date DATE, sha256 VARCHAR"}

Snapshot = dict[date, str]
"""The sha256 of each publication, in order."""


def loaded(db: DuckDBPyConnection) -> Snapshot:
    return dict(db.execute("SELECT publication_date, sha256 FROM meta.loads ORDER BY 1").fetchall())


def built_from(db: DuckDBPyConnection, table: str) -> Snapshot:
    query = "SELECT publication_date, sha256 FROM meta.builds WHERE table_name = ? ORDER BY 1"
    return dict(db.execute(query, [table]).fetchall())


def changed_days(db: DuckDBPyConnection, table: str, upstream: Snapshot) -> set[date]:
    return {day for day, _ in built_from(db, table).items() ^ upstream.items()}


def note_build(db: DuckDBPyConnection, table: str, upstream: Snapshot) -> None:
    days = changed_days(db, table, upstream)
    db.execute(
        f"DELETE FROM meta.builds WHERE table_name = ? AND {one_of('publication_date', days)}",
        [table],
    )
    rows = [f"({literal(table)}, '{day}', '{upstream[day]}')" for day in days & upstream.keys()]
    if rows:
        db.execute(f"INSERT INTO meta.builds VALUES {', '.join(rows)}")
