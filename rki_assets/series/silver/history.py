"""Works out `silver.indicator_history` from a day on, given the versions in their order."""

from collections.abc import Collection, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection
from numpy.typing import NDArray

from rki_assets.series.grid import Integers, day_number
from rki_assets.series.schemas import IndicatorHistory
from rki_assets.series.silver.shared_tables import HISTORY
from rki_assets.series.silver.version import DAY_BITS, KeyedValues, Stratum, StratumNumbers, days_of
from rki_assets.storage import tables

_TABLE = HISTORY.name
_NEVER = 1 << DAY_BITS
_INTERVAL = np.dtype(
    [
        ("key", "i8"),
        ("value", "f8"),
        ("valid_from", "i4"),
        ("valid_to", "i4"),
        ("row_id", "i8"),
        ("is_estimate", "?"),
        ("is_partial", "?"),
    ]
)
_NOT_STORED = -1


class Intervals(NamedTuple):
    """What changes in the history of some indicators, from a day on."""

    indicators: Sequence[str]
    since: date
    ends: pa.Table
    """A new `valid_to` for stored rows that began earlier, by their `row_id`."""
    rows: pd.DataFrame
    """All rows that begin on that day or later."""

    def store(self, db: DuckDBPyConnection) -> None:
        db.execute(
            f"DELETE FROM {_TABLE} WHERE list_contains(?, indicator) AND valid_from >= ?",
            [self.indicators, self.since],
        )
        db.register("ends", self.ends)
        db.execute(
            f"UPDATE {_TABLE} AS h SET valid_to = ends.valid_to FROM ends WHERE h.rowid = row_id"
        )
        db.unregister("ends")
        tables.insert_frame(db, _TABLE, self.rows)


class Rewrite:
    """Starts from what was known before `since`. Its caller holds the writer's lock.

    It reads only the rows still valid then, so that the next version costs the same however
    long the history is.
    """

    def __init__(
        self, db: DuckDBPyConnection, indicators: Sequence[str], since: date, weekly: bool
    ) -> None:
        self.strata = StratumNumbers()
        self._db, self._indicators, self._since, self._weekly = db, indicators, since, weekly
        self._stored = self._read()
        self._open = self._stored[self._stored["valid_from"] < day_number(since)]
        self._open["valid_to"] = _NEVER
        self._closed: list[NDArray[np.void]] = []

    @property
    def current(self) -> KeyedValues:
        return _version(self._open)

    def stored(self, day: date) -> KeyedValues:
        """A version that was loaded before this rewrite."""
        rows, number = self._stored, day_number(day)
        return _version(rows[(rows["valid_from"] <= number) & (rows["valid_to"] > number)])

    def repeated_running_week(self, version: KeyedValues) -> int | None:
        """The version's newest date, if its values are all as they were while that week ran."""
        dates = days_of(version.keys)
        week, running = version.only(dates == dates.max()), self._open[self._open["is_partial"]]
        before = _version(running[days_of(running["key"]) == dates.max()])
        return int(dates.max()) if all(map(np.array_equal, week, before)) else None

    def add(
        self, day: date, version: KeyedValues, running_from: int, ended: Collection[str] = ()
    ) -> None:
        """Weeks from `running_from` on are partial. An `ended` indicator's stay as they were."""
        old, number = self._open, day_number(day)
        places, stays = version.find(old["key"])
        is_partial = (days_of(version.keys) >= running_from) & self._weekly
        if ended:
            stands = self.strata.are_of(ended, old["key"])
            is_partial[places[stands]] = old["is_partial"][stands]
        stays &= version.values[places] == old["value"]
        stays &= version.is_estimate[places] == old["is_estimate"]
        stays &= is_partial[places] == old["is_partial"]
        self._closed.append(old[~stays])
        self._closed[-1]["valid_to"] = number
        new = np.empty(len(version.keys), _INTERVAL)
        new["key"], new["value"], new["valid_to"] = version.keys, version.values, _NEVER
        new["is_estimate"], new["is_partial"] = version.is_estimate, is_partial
        for column, fresh in (("valid_from", number), ("row_id", _NOT_STORED)):
            new[column] = fresh
            new[column][places[stays]] = old[column][stays]
        self._open = new

    def intervals(self) -> Intervals:
        rows = np.concatenate([*self._closed, self._open])
        self._closed.clear()
        is_new = rows["row_id"] == _NOT_STORED
        ends, rows = self._ends(rows[~is_new]), rows[is_new]
        # In the order of their days, so that an as-of query skips the later ones unread.
        rows = rows[np.lexsort((rows["key"], rows["valid_from"]))]
        return Intervals(self._indicators, self._since, ends, self._frame(rows))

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
                value, is_estimate, is_partial, valid_from - DATE '1970-01-01' AS valid_from,
                coalesce(valid_to - DATE '1970-01-01', {_NEVER}) AS valid_to, rowid AS row_id
            {wanted} ORDER BY key""",
            arguments,
        ).fetchnumpy()
        rows = np.empty(len(columns["key"]), _INTERVAL)
        for name, column in columns.items():
            rows[name] = column
        return rows

    def _ends(self, carried: NDArray[np.void]) -> pa.Table:
        before = self._stored[self._stored["valid_from"] < day_number(self._since)]
        carried = carried[np.argsort(carried["key"])]
        changed = carried[carried["valid_to"] != before["valid_to"]]
        return pa.table({"row_id": changed["row_id"], "valid_to": _dates(changed["valid_to"])})

    def _frame(self, rows: NDArray[np.void]) -> pd.DataFrame:
        strata = pa.array(rows["key"] >> DAY_BITS)
        columns = {
            name: pa.array([one[at] for one in self.strata.listed], tables.CATEGORY).take(strata)
            for at, name in enumerate(Stratum._fields)
        }
        columns |= {
            "date": _dates(days_of(rows["key"])),
            "value": rows["value"],
            "is_partial": rows["is_partial"],
            "valid_from": _dates(rows["valid_from"]),
            "valid_to": _dates(rows["valid_to"]),
            "is_estimate": rows["is_estimate"],
        }
        return tables.to_frame(IndicatorHistory, pa.table(columns))


def _version(rows: NDArray[np.void]) -> KeyedValues:
    return KeyedValues(*(np.ascontiguousarray(rows[n]) for n in ("key", "value", "is_estimate")))


def _dates(numbers: Integers) -> pa.Array:
    return pa.array(numbers.astype(np.int32), mask=numbers == _NEVER).cast(pa.date32())
