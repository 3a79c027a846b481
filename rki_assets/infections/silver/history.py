"""Silver as intervals: putting one publication between its neighbours, or taking it out.

No row ends in the publication in which an equal one begins. That makes `silver.changes` the net
change, the same in whatever order the days came.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection

from rki_assets.infections.bronze.parquet import BronzeFile
from rki_assets.infections.silver import cleaning
from rki_assets.storage.sql import first_row, literal, one_of, row_hash

TABLES = {"meta.fingerprints": "publication_date DATE, reporting_date DATE, fingerprint UBIGINT"}
COLUMNS = ", ".join(cleaning.SCHEMA.names)
DIGEST = row_hash(cleaning.SCHEMA.names)

_NUMBERED = cleaning.SCHEMA.append(pa.field("id", pa.int64()))
# The size of DuckDB's row groups. It stores batches of another size in part-filled groups,
# and later rewrites them all.
_ROW_GROUP = 122_880
# Where a row is, while a day goes between two others.
_IN_FILE, _IN_EARLIER, _IN_BOTH, _IN_LATER = range(4)


def visible_on(day: date) -> str:
    return f"valid_from <= {literal(day)} AND (valid_to IS NULL OR valid_to > {literal(day)})"


class CleanDay(NamedTuple):
    """A publication's cleaned rows, as far as history does not show them on its day yet."""

    day: date
    fingerprints: dict[date, int]
    changed: set[date]
    """The reporting days that the rows are of."""
    path: Path
    """An Arrow stream in staging."""

    def rows(self, reported_on: set[date] | None = None) -> Iterator[pa.Table]:
        is_all = reported_on is None or reported_on >= self.changed
        with self.path.open("rb") as file:
            for rows in map(pa.table, pa.ipc.open_stream(file)):
                yield (
                    rows if is_all else cleaning.of_days(rows, "reporting_date", reported_on or ())
                )


def clean_day(
    db: DuckDBPyConnection, file: BronzeFile, loaded: Collection[date], target: Path
) -> CleanDay:
    """Only the reporting days whose fingerprints differ from those shown now are cleaned."""
    day, fingerprints = file.footer.stats.day, file.footer.fingerprints
    shown = max((other for other in loaded if other <= day), default=None)
    changed = _differing(db, fingerprints, shown)
    with target.open("wb") as sink, pa.ipc.new_stream(sink, cleaning.SCHEMA) as writer:
        for rows in cleaning.cleaned(file.path, changed) if changed else ():
            writer.write_table(rows)
    return CleanDay(day, fingerprints, changed, target)


def store(db: DuckDBPyConnection, new: CleanDay, loaded: Collection[date]) -> None:
    """Adds or replaces a day."""
    day, fingerprints = new.day, new.fingerprints
    earlier, later = _neighbours(day, loaded)
    to_write = _differing(db, fingerprints, earlier) & new.changed
    if day in loaded:
        _take_out(db, day, later, new.changed)
    if earlier is None and later is None:
        _insert(db, new.rows(to_write), day, None)
    else:
        unlike_later = _differing(db, fingerprints, later) if later else to_write
        _move_bounds(db, later, day, to_write - unlike_later)
        _put_between(db, new, later, to_write & unlike_later)
    db.execute("DELETE FROM meta.fingerprints WHERE publication_date = ?", [day])
    db.register(
        "new_fingerprints",
        pa.table({"day": list(fingerprints), "sum": pa.array(fingerprints.values(), pa.uint64())}),
    )
    db.execute(f"INSERT INTO meta.fingerprints SELECT {literal(day)}, * FROM new_fingerprints")
    db.unregister("new_fingerprints")


def remove(db: DuckDBPyConnection, day: date, loaded: Collection[date]) -> None:
    earlier, later = _neighbours(day, loaded)
    _take_out(db, day, later, _differing(db, _fingerprints(db, day), earlier))
    db.execute("DELETE FROM meta.fingerprints WHERE publication_date = ?", [day])


def figures_on(db: DuckDBPyConnection, day: date, new: CleanDay | None = None) -> dict[str, int]:
    """The day's national figures as history has them, or will have them once `new` is stored."""
    sums = {
        "row_count": "count(*)",
        "cases_total": "sum(number_of_cases) FILTER (new_case >= 0)",
        "deaths_total": "sum(number_of_deaths) FILTER (new_death >= 0)",
        "recovered_total": "sum(number_of_recovered) FILTER (new_recovered >= 0)",
    }
    # DuckDB runs NOT IN several times faster on a subquery than on a list.
    replaced = f"SELECT unnest([{', '.join(map(literal, new.changed if new else ()))}]::DATE[])"
    query = f"""SELECT {", ".join(sums.values())} FROM (
        SELECT {COLUMNS} FROM silver.history
        WHERE {visible_on(day)} AND reporting_date NOT IN ({replaced})
        UNION ALL SELECT {COLUMNS} FROM file_rows)"""
    with _file_rows(db, new.rows() if new else ()):
        return {name: value or 0 for name, value in zip(sums, first_row(db, query), strict=True)}


def rows_on(db: DuckDBPyConnection, day: date) -> Iterator[pa.Table]:
    query = f"SELECT {COLUMNS} FROM silver.history WHERE {visible_on(day)}"
    for batch in db.sql(query).to_arrow_reader(1 << 19):
        yield pa.table(batch).cast(cleaning.SCHEMA)


def holds_exactly(db: DuckDBPyConnection, day: date, bronze: Path) -> bool:
    """Whether history gives back this file's cleaned rows, judged without the fingerprints."""
    digest = f"SELECT count(*), sum({DIGEST})"
    with _file_rows(db, cleaning.cleaned(bronze)):
        in_file = first_row(db, f"{digest} FROM file_rows")
    return in_file == first_row(db, f"{digest} FROM silver.history WHERE {visible_on(day)}")


def _put_between(
    db: DuckDBPyConnection, new: CleanDay, later: date | None, reported_on: set[date]
) -> None:
    """Until now the day shows the rows of the publication before it."""
    if not reported_on:
        return
    day, on, following = new.day, literal(new.day), literal(later)
    with _file_rows(db, new.rows(reported_on)):
        db.execute(f"""
            CREATE OR REPLACE TEMP TABLE places AS
            SELECT {DIGEST} AS digest, id, {_IN_FILE}::TINYINT AS place FROM file_rows""")
    db.execute(f"""
        INSERT INTO places
        SELECT {DIGEST}, rowid, CASE
            WHEN valid_from = {following} THEN {_IN_LATER}
            WHEN valid_to IS NOT DISTINCT FROM {following} THEN {_IN_EARLIER}
            ELSE {_IN_BOTH} END
        FROM silver.history
        WHERE {one_of("reporting_date", reported_on)}
            AND ({visible_on(day)} OR valid_from = {following})""")
    # Of equal rows, those that end anyway go first, and those that begin anyway come first.
    db.execute(f"""
        CREATE OR REPLACE TEMP TABLE picked AS
        SELECT id, place FROM places JOIN (
            SELECT digest,
                sum([1, -1, -1, 0][place + 1])::INTEGER AS gained,
                count_if(place = {_IN_EARLIER})::INTEGER AS ending,
                count_if(place = {_IN_LATER})::INTEGER AS beginning
            FROM places WHERE digest IN (
                SELECT digest FROM places WHERE place <> {_IN_LATER} GROUP BY digest
                HAVING sum(CASE place WHEN {_IN_FILE} THEN 1 ELSE -1 END) <> 0
            ) GROUP BY digest
        ) USING (digest)
        QUALIFY row_number() OVER (PARTITION BY digest, place)
            <= [gained - beginning, -gained, -gained - ending, gained][place + 1];
        DROP TABLE temp.places""")

    def picked(*places: int) -> str:
        return f"(SELECT id FROM picked WHERE place IN ({', '.join(map(str, places))}))"

    db.execute(f"""
        INSERT INTO silver.history
        SELECT * REPLACE ({following} AS valid_from) FROM silver.history
        WHERE rowid IN {picked(_IN_BOTH)};
        UPDATE silver.history SET valid_to = {on} WHERE rowid IN {picked(_IN_EARLIER, _IN_BOTH)};
        UPDATE silver.history SET valid_from = {on} WHERE rowid IN {picked(_IN_LATER)}""")
    new_ids = db.sql(f"FROM {picked(_IN_FILE)} ORDER BY id").fetchnumpy()["id"]
    db.execute("DROP TABLE temp.picked")
    _insert(db, new.rows(reported_on), day, later, np.asarray(new_ids))


def _take_out(
    db: DuckDBPyConnection, day: date, later: date | None, reported_on: set[date]
) -> None:
    following, scope = literal(later), one_of("reporting_date", reported_on)
    db.execute(f"""
        DELETE FROM silver.history
        WHERE {scope} AND valid_from = {literal(day)}
            AND valid_to IS NOT DISTINCT FROM {following}""")
    _move_bounds(db, day, later, reported_on)
    numbered = f"""SELECT rowid AS id, valid_to, {DIGEST} AS digest,
        row_number() OVER (PARTITION BY digest) AS copy FROM silver.history WHERE {scope}"""
    db.execute(f"""
        CREATE OR REPLACE TEMP TABLE rejoined AS
        SELECT ending.id AS first_part, beginning.id AS second_part, beginning.valid_to
        FROM ({numbered} AND valid_to = {following}) AS ending
        JOIN ({numbered} AND valid_from = {following}) AS beginning USING (digest, copy);
        UPDATE silver.history AS stored SET valid_to = rejoined.valid_to
        FROM rejoined WHERE stored.rowid = first_part;
        DELETE FROM silver.history WHERE rowid IN (SELECT second_part FROM rejoined);
        DROP TABLE temp.rejoined""")


def _move_bounds(
    db: DuckDBPyConnection, old: date | None, new: date | None, reported_on: set[date]
) -> None:
    for bound in ("valid_to", "valid_from") if reported_on else ():
        db.execute(f"""
            UPDATE silver.history SET {bound} = {literal(new)}
            WHERE {bound} = {literal(old)} AND {one_of("reporting_date", reported_on)}""")


def _insert(
    db: DuckDBPyConnection,
    pieces: Iterable[pa.Table],
    day: date,
    later: date | None,
    only: np.ndarray | None = None,
) -> None:
    with _file_rows(db, pieces, only):
        db.execute(f"""INSERT INTO silver.history
            SELECT {COLUMNS}, {literal(day)}, {literal(later)} FROM file_rows""")


@contextmanager
def _file_rows(
    db: DuckDBPyConnection, pieces: Iterable[pa.Table], only: np.ndarray | None = None
) -> Iterator[None]:
    """Lets SQL read the cleaned rows once as `file_rows`, numbered by `id`, or `only` some ids."""

    def batches() -> Iterable[pa.RecordBatch]:
        start, waiting = 0, _NUMBERED.empty_table()
        for rows in pieces:
            numbered = rows.append_column("id", [np.arange(start, start + len(rows))])
            if only is not None:
                first, last = np.searchsorted(only, [start, start + len(rows)])
                numbered = numbered.take(only[first:last] - start)
            start += len(rows)
            waiting = pa.concat_tables([waiting, numbered])
            while len(waiting) >= _ROW_GROUP:
                yield from waiting[:_ROW_GROUP].combine_chunks().to_batches()
                waiting = waiting[_ROW_GROUP:]
        yield from waiting.combine_chunks().to_batches()

    db.register("file_rows", pa.RecordBatchReader.from_batches(_NUMBERED, batches()))
    yield
    db.unregister("file_rows")


def _neighbours(day: date, loaded: Collection[date]) -> tuple[date | None, date | None]:
    return (
        max((other for other in loaded if other < day), default=None),
        min((other for other in loaded if other > day), default=None),
    )


def _fingerprints(db: DuckDBPyConnection, day: date | None) -> dict[date, int]:
    query = "SELECT reporting_date, fingerprint FROM meta.fingerprints WHERE publication_date = ?"
    return dict(db.execute(query, [day]).fetchall())


def _differing(
    db: DuckDBPyConnection, fingerprints: dict[date, int], other: date | None
) -> set[date]:
    """The reporting days whose rows are not those of a loaded publication."""
    return {day for day, _ in fingerprints.items() ^ _fingerprints(db, other).items()}
