"""Query results in the shapes that the page takes."""

from typing import Any

from duckdb import DuckDBPyConnection

Row = dict[str, Any]


def rows(db: DuckDBPyConnection, query: str) -> list[Row]:
    result = db.execute(query)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def row(db: DuckDBPyConnection, query: str) -> Row:
    """Empty if there is none."""
    return next(iter(rows(db, query)), {})


def grouped(db: DuckDBPyConnection, query: str) -> dict[str, list[Row]]:
    """The rows of each `region_id`, in the query's order."""
    groups: dict[str, list[Row]] = {}
    for found in rows(db, query):
        groups.setdefault(found.pop("region_id"), []).append(found)
    return groups
