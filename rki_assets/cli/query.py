"""`rki-assets query`."""

import csv
import json
import math
import shutil
import sys
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from duckdb import DuckDBPyConnection

from rki_assets.api.errata import errata_of_query
from rki_assets.api.reading import reading
from rki_assets.errors import PlainError
from rki_assets.storage.realness import NOTICE, is_simulated

_TABLE_ROWS = 500


def query(path: Path, sql: str, style: str, warehouse: bool) -> None:
    if not sql.strip(" \n\t;"):
        raise PlainError("The query is empty.")
    if not (warehouse or "bronze." in sql.lower()):
        with reading(path) as db:
            _print(db, sql, style, sys.stdout)
        return
    # Runs wait for the warehouse, so it is given back before a slow reader sees the first line.
    with TemporaryFile("w+", encoding="utf-8", newline="") as spool:
        with reading(path, warehouse=True) as db:
            _print(db, sql, style, spool)
        spool.seek(0)
        shutil.copyfileobj(spool, sys.stdout)


def _print(db: DuckDBPyConnection, sql: str, style: str, out: IO[str]) -> None:
    if is_simulated(db):
        print(NOTICE, file=sys.stderr)
    for erratum in errata_of_query(db, sql):
        print(erratum, file=sys.stderr)
    result = db.execute(sql)
    names = [column[0] for column in result.description or ()]
    if style == "table":
        _print_table(names, result.fetchmany(_TABLE_ROWS + 1), out)
        return
    # Fetched first, so that a query that fails prints no header.
    rows = _rows(result.fetchmany(10_000), result)
    if style == "csv":
        writer = csv.writer(out, lineterminator="\n")
        writer.writerow(names)
        writer.writerows(map(_spelled, row) for row in rows)
    else:
        _print_json(names, rows, out)


def _rows(batch: list[Any], result: DuckDBPyConnection) -> Iterator[Any]:
    while batch:
        yield from batch
        batch = result.fetchmany(10_000)


def _spelled(value: object) -> object:
    return str(value).lower() if isinstance(value, bool) else value


def _print_table(names: list[str], rows: list[Any], out: IO[str]) -> None:
    from tabulate import tabulate

    shown = rows[:_TABLE_ROWS]
    is_number = [
        any(type(row[at]) in (int, float, Decimal) for row in shown) for at in range(len(names))
    ]
    cells = [["" if value is None else str(_spelled(value)) for value in row] for row in shown]
    align = ["right" if number else "left" for number in is_number] if shown else None
    # Parsing numbers would turn the county 01001 into 1001.
    print(tabulate(cells, names, disable_numparse=True, colalign=align), file=out)
    if len(rows) > _TABLE_ROWS:
        print(f"Only the first {_TABLE_ROWS} rows are shown. --format csv gives all.", file=out)


def _print_json(names: list[str], rows: Iterator[Any], out: IO[str]) -> None:
    if len(set(names)) < len(names):
        raise PlainError("Two columns have the same name, and JSON would keep only one.")
    print("[", end="", file=out)
    for number, row in enumerate(rows):
        record = {name: _json_value(value) for name, value in zip(names, row, strict=True)}
        print(",\n" if number else "", json.dumps(record, default=str), sep="", end="", file=out)
    print("]", file=out)


def _json_value(value: object) -> object:
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    return value
