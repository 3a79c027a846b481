"""Rewrites `silver.indicator_history` from a day on, given the versions in their order."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection
from numpy.typing import NDArray

from rki_assets.errors import PlainError
from rki_assets.series.grid import Integers, day_number
from rki_assets.series.models import History
from rki_assets.series.version import DAY_BITS, Strata, Stratum, Version, days_of
from rki_assets.series.warehouse import HISTORY
from rki_assets.storage import tables

_TABLE = HISTORY.name
_NEVER = 1 << DAY_BITS
_INTERVAL = np.dtype(
    [("key", "i8"), ("value", "f8"), ("valid_from", "i4"), ("valid_to", "i4"), ("row_id", "i8")]
)
_NOT_STORED = -1
_ROWS_PER_INSERT = 1 << 20


class Rewrite:
    """Starts from what was known before `since`. Use it within one transaction.

    It reads only the rows still valid then, so that the next version costs the same however
    long the history is.
    """

    def __init__(
        self, db: DuckDBPyConnection, indicators: Sequence[str], since: date, weekly: bool
    ) -> None:
        self.strata = Strata()
        self._db, self._indicators, self._since, self._weekly = db, indicators, since, weekly
        self._stored = self._read()
        self._open = self._stored[self._stored["valid_from"] < day_number(since)]
        self._open["valid_to"] = _NEVER
        self._closed: list[NDArray[np.void]] = []

    @property
    def current(self) -> Version:
        return _version(self._open)

    def stored(self, day: date) -> Version:
        """A version that was loaded before this rewrite."""
        rows, number = self._stored, day_number(day)
        return _version(rows[(rows["valid_from"] <= number) & (rows["valid_to"] > number)])

    def add(self, day: date, version: Version) -> None:
        old, number = self._open, day_number(day)
        places, stays = self.current.places_in(version)
        stays &= version.values[places] == old["value"]
        stays &= self._is_partial(old["key"], old["valid_from"]) == self._is_partial(
            old["key"], number
        )
        self._closed.append(old[~stays])
        self._closed[-1]["valid_to"] = number
        new = np.empty(len(version.keys), _INTERVAL)
        new["key"], new["value"], new["valid_to"] = version.keys, version.values, _NEVER
        for column, fresh in (("valid_from", number), ("row_id", _NOT_STORED)):
            new[column] = fresh
            new[column][places[stays]] = old[column][stays]
        self._open = new

    def write(self) -> None:
        rows = np.concatenate([*self._closed, self._open])
        self._closed.clear()
        is_new = rows["row_id"] == _NOT_STORED
        self._db.execute(
            f"DELETE FROM {_TABLE} WHERE list_contains(?, indicator) AND valid_from >= ?",
            [self._indicators, self._since],
        )
        self._end(rows[~is_new])
        rows = rows[is_new]
        # In the order of their days, so that an as-of query skips the later ones unread.
        order = np.lexsort((rows["key"], rows["valid_from"]))
        for start in range(0, len(order), _ROWS_PER_INSERT):
            self._insert(rows[order[start : start + _ROWS_PER_INSERT]])

    def _is_partial(self, keys: Integers, published: Integers | int) -> NDArray[np.bool_]:
        return (days_of(keys) >= published) & self._weekly

    def _read(self) -> NDArray[np.void]:
        wanted = f"""FROM {_TABLE} WHERE list_contains($indicators::VARCHAR[], indicator)
            AND (valid_to IS NULL OR valid_to >= $since)"""
        arguments = {"indicators": self._indicators, "since": self._since}
        strata = f"SELECT DISTINCT indicator, region_id, age_group {wanted} ORDER BY ALL"
        for stratum in self._db.execute(strata, arguments).fetchall():
            self.strata.number(*stratum)
        columns = self._db.execute(
            f"""SELECT (dense_rank() OVER (ORDER BY indicator, region_id, age_group) - 1
                    << {DAY_BITS}) + (date - DATE '1970-01-01') AS key,
                value, valid_from - DATE '1970-01-01' AS valid_from,
                coalesce(valid_to - DATE '1970-01-01', {_NEVER}) AS valid_to, rowid AS row_id
            {wanted} ORDER BY key""",
            arguments,
        ).fetchnumpy()
        rows = np.empty(len(columns["key"]), _INTERVAL)
        for name, column in columns.items():
            rows[name] = column
        return rows

    def _end(self, carried: NDArray[np.void]) -> None:
        """Corrects `valid_to` of the rows that began before the rewrite, where it changed."""
        before = self._stored[self._stored["valid_from"] < day_number(self._since)]
        carried = carried[np.argsort(carried["key"])]
        changed = carried[carried["valid_to"] != before["valid_to"]]
        ends = pa.table({"row_id": changed["row_id"], "valid_to": _dates(changed["valid_to"])})
        self._db.register("ends", ends)
        self._db.execute(
            f"UPDATE {_TABLE} AS h SET valid_to = ends.valid_to FROM ends WHERE h.rowid = row_id"
        )
        self._db.unregister("ends")

    def _insert(self, rows: NDArray[np.void]) -> None:
        strata = pa.array(rows["key"] >> DAY_BITS)
        names = zip(Stratum._fields, zip(*self.strata.listed, strict=True), strict=True)
        columns = {name: pa.array(texts).dictionary_encode().take(strata) for name, texts in names}
        columns |= {
            "date": _dates(days_of(rows["key"])),
            "value": rows["value"],
            "is_partial": self._is_partial(rows["key"], rows["valid_from"]),
            "valid_from": _dates(rows["valid_from"]),
            "valid_to": _dates(rows["valid_to"]),
        }
        frame = tables.to_frame(History, pa.table(columns))
        if found := tables.violations(History, frame):
            raise PlainError(f"Nothing was written to {_TABLE}: {found[0]}.")
        tables.insert_frame(self._db, _TABLE, frame)


def _version(rows: NDArray[np.void]) -> Version:
    return Version(np.ascontiguousarray(rows["key"]), np.ascontiguousarray(rows["value"]))


def _dates(numbers: Integers) -> pa.Array:
    return pa.array(numbers.astype(np.int32), mask=numbers == _NEVER).cast(pa.date32())
