"""`rki-assets query`."""

import csv
import json
import math
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from decimal import Decimal
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from rki_assets.errors import PlainError
from rki_assets.storage.database import open_for_reading
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.staging import lock

_TABLE_ROWS = 500


@contextmanager
def reading(folder: DataFolder, warehouse: bool = False) -> Iterator[DuckDBPyConnection]:
    """The published database, which no run ever waits for; or, in turn, the warehouse."""
    path = folder.warehouse if warehouse else folder.published_database
    if not path.exists():
        raise PlainError(
            f"There is no {path} yet. Load a day with `rki-assets run`, or set RKI_DATA_DIR."
        )
    with ExitStack() as stack:
        if warehouse:
            stack.enter_context(lock(folder.root, "writer"))
        try:
            yield stack.enter_context(open_for_reading(path))
        except duckdb.Error as error:
            raise PlainError(str(error)) from None


def query(folder: DataFolder, sql: str, style: str, warehouse: bool) -> None:
    if not sql.strip(" \n\t;"):
        raise PlainError("The query is empty.")
    with reading(folder, warehouse or "bronze." in sql.lower()) as db:
        result = db.execute(sql)
        names = [column[0] for column in result.description or ()]
        if style == "table":
            _print_table(names, result.fetchmany(_TABLE_ROWS + 1))
            return
        # Fetched first, so that a query that fails prints no header.
        rows = _rows(result.fetchmany(10_000), result)
        if style == "csv":
            writer = csv.writer(sys.stdout, lineterminator="\n")
            writer.writerow(names)
            writer.writerows(map(_spelled, row) for row in rows)
        else:
            _print_json(names, rows)


def _rows(batch: list[Any], result: DuckDBPyConnection) -> Iterator[Any]:
    while batch:
        yield from batch
        batch = result.fetchmany(10_000)


def _spelled(value: object) -> object:
    return str(value).lower() if isinstance(value, bool) else value


def _print_table(names: list[str], rows: list[Any]) -> None:
    from tabulate import tabulate

    shown = rows[:_TABLE_ROWS]
    is_number = [
        any(type(row[at]) in (int, float, Decimal) for row in shown) for at in range(len(names))
    ]
    cells = [["" if value is None else str(_spelled(value)) for value in row] for row in shown]
    align = ["right" if number else "left" for number in is_number] if shown else None
    # Parsing numbers would turn the county 01001 into 1001.
    print(tabulate(cells, names, disable_numparse=True, colalign=align))
    if len(rows) > _TABLE_ROWS:
        print(f"Only the first {_TABLE_ROWS} rows are shown. --format csv gives all.")


def _print_json(names: list[str], rows: Iterator[Any]) -> None:
    if len(set(names)) < len(names):
        raise PlainError("Two columns have the same name, and JSON would keep only one.")
    print("[", end="")
    for number, row in enumerate(rows):
        record = {name: _json_value(value) for name, value in zip(names, row, strict=True)}
        print(",\n" if number else "", json.dumps(record, default=str), sep="", end="")
    print("]")


def _json_value(value: object) -> object:
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    return value
