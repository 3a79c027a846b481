"""Quoting, for the places where DuckDB takes no parameter."""

import re
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection


def literal(value: str | date | Path | None) -> str:
    if value is None:
        return "NULL"
    prefix = "DATE " if isinstance(value, date) else ""
    return prefix + "'" + str(value).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def without_wildcards(path: Path) -> str:
    """DuckDB reads every path as a pattern, so a folder named `[old]` needs escaping."""
    return re.sub(r"[*?[]", r"[\g<0>]", str(path))


def one_of(column: str, days: Iterable[date]) -> str:
    listed = ", ".join(map(literal, days))
    return f"{column} IN ({listed})" if listed else "false"


def first_row(db: DuckDBPyConnection, query: str) -> tuple[Any, ...]:
    return tuple(db.execute(query).fetchall()[0])


def row_hash(columns: Iterable[str]) -> str:
    """For comparing rows within one process: DuckDB's hash may change between versions."""
    return f"hash(hash({', '.join(columns)}))"


def has_table(db: DuckDBPyConnection, table: str) -> bool:
    schema, name = table.split(".")
    query = """SELECT count(*) FROM duckdb_tables()
        WHERE database_name = current_database()
        AND lower(schema_name) = lower(?) AND lower(table_name) = lower(?)"""
    return bool(db.execute(query, [schema, name]).fetchall()[0][0])
