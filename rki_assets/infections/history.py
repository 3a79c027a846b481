"""Silver as differences: what loading or replacing one publication changes."""

from dataclasses import dataclass
from datetime import date

from duckdb import DuckDBPyConnection

from rki_assets.infections import builds
from rki_assets.infections.bronze import BronzeFile
from rki_assets.infections.cleaning import ENGLISH, cleaned
from rki_assets.infections.records import Receipt
from rki_assets.storage.sql import first_row, literal, one_of, without_wildcards

COLUMNS = ", ".join(ENGLISH.values())
CARRIED_FIGURES = {
    "row_count": "1",
    "cases_total": "if(new_case >= 0, number_of_cases, 0)",
    "deaths_total": "if(new_death >= 0, number_of_deaths, 0)",
    "recovered_total": "if(new_recovered >= 0, number_of_recovered, 0)",
}


@dataclass(frozen=True)
class Update:
    rows: str
    """A query for the new rows of `silver.changes`."""
    expected: dict[date, dict[str, int]]
    """For each publication that they renew, by how much they must move its figures."""
    statements: list[str]


def plan(db: DuckDBPyConnection, bronze: BronzeFile) -> Update:
    """Works out the update in temporary tables. The caller holds the writer's lock throughout."""
    day, loaded = bronze.receipt.day, builds.loaded(db)
    note_load = (
        f"DELETE FROM meta.loads WHERE publication_date = {literal(day)};"
        f"INSERT INTO meta.loads VALUES ({literal(day)}, {literal(bronze.receipt.sha256)},"
        f" {literal(bronze.receipt.model_dump_json())})"
    )
    if day in loaded and not _differing_days(db, bronze, day):
        return Update("FROM silver.changes WHERE false", {}, [note_load])

    earlier = max((other for other in loaded if other < day), default=None)
    later = min((other for other in loaded if other > day), default=None)
    if earlier:
        rows = _difference(db, "own_changes", bronze, earlier)
    else:
        rows = f"SELECT *, {literal(day)} publication_date, 1 change FROM ({cleaned(bronze.path)})"
    expected = {day: _growth(receipt(db, earlier) if earlier else None, bronze.receipt)}
    if later:
        rows += f" UNION ALL BY NAME {_difference(db, 'next_changes', bronze, later)}"
        expected[later] = _growth(bronze.receipt, receipt(db, later))

    fingerprints = bronze.fingerprints
    return Update(
        rows,
        expected,
        [
            f"DELETE FROM silver.changes WHERE {one_of('publication_date', expected)}",
            f"INSERT INTO silver.changes BY NAME ({rows})",
            f"DELETE FROM meta.fingerprints WHERE publication_date = {literal(day)}",
            f"""INSERT INTO meta.fingerprints SELECT {literal(day)},
                unnest(string_split('{",".join(map(str, fingerprints))}', ',')),
                unnest(string_split('{",".join(map(str, fingerprints.values()))}', ','))""",
            note_load,
            _fail_if_replaced(bronze),
            "DROP TABLE IF EXISTS temp.own_changes; DROP TABLE IF EXISTS temp.next_changes",
        ],
    )


def growth_by_publication(db: DuckDBPyConnection, update: Update) -> dict[date, dict[str, int]]:
    """By how much the update's rows really move each publication's figures."""
    sums = ", ".join(f"sum(change::BIGINT * {value})" for value in CARRIED_FIGURES.values())
    found = db.execute(f"SELECT publication_date, {sums} FROM ({update.rows}) GROUP BY ALL")
    unmoved = {day: dict.fromkeys(CARRIED_FIGURES, 0) for day in update.expected}
    return unmoved | {
        day: dict(zip(CARRIED_FIGURES, values, strict=True)) for day, *values in found.fetchall()
    }


def holds_exactly(db: DuckDBPyConnection, bronze: BronzeFile) -> bool:
    """Whether history gives back this file's cleaned rows, judged without the fingerprints."""
    # DuckDB's own hash will do, as both sides are hashed now and nothing is stored.
    digest = f"SELECT sum(change), sum(change * hash(hash({COLUMNS}))::HUGEINT)"
    kept = f"FROM silver.changes WHERE publication_date <= {literal(bronze.receipt.day)}"
    file = f"FROM (SELECT *, 1 AS change FROM ({cleaned(bronze.path)}))"
    return first_row(db, f"{digest} {kept}") == first_row(db, f"{digest} {file}")


def receipt(db: DuckDBPyConnection, day: date) -> Receipt:
    query = f"SELECT receipt FROM meta.loads WHERE publication_date = {literal(day)}"
    return Receipt.model_validate_json(first_row(db, query)[0])


def receipts(db: DuckDBPyConnection) -> dict[date, Receipt]:
    rows = db.execute("SELECT publication_date, receipt FROM meta.loads ORDER BY 1").fetchall()
    return {day: Receipt.model_validate_json(text) for day, text in rows}


def _fail_if_replaced(bronze: BronzeFile) -> str:
    """Bronze is swapped without the writer's lock, and the update has read it more than once."""
    file, day = literal(without_wildcards(bronze.path)), bronze.receipt.day
    return f"""
        SELECT error('Another run replaced {day} while this one loaded it, and will finish it.')
        FROM parquet_kv_metadata({file})
        HAVING NOT bool_or(contains(value::VARCHAR, '{bronze.receipt.sha256}'))"""


def _growth(before: Receipt | None, after: Receipt) -> dict[str, int]:
    return {
        name: getattr(after.figures, name) - (getattr(before.figures, name) if before else 0)
        for name in CARRIED_FIGURES
    }


def _differing_days(db: DuckDBPyConnection, bronze: BronzeFile, other: date) -> list[date]:
    """The reporting days whose rows differ between the file and a loaded publication."""
    stored = db.execute(
        "SELECT reporting_date, fingerprint FROM meta.fingerprints WHERE publication_date = ?",
        [other],
    ).fetchall()
    return sorted({day for day, _ in set(map(tuple, stored)) ^ set(bronze.fingerprints.items())})


def _difference(db: DuckDBPyConnection, table: str, bronze: BronzeFile, other: date) -> str:
    """The changes from the earlier to the later of the file and a loaded publication."""
    day = bronze.receipt.day
    forward = 1 if other < day else -1
    differing = one_of("reporting_date", _differing_days(db, bronze, other))
    db.execute(
        f"""CREATE OR REPLACE TEMP TABLE {table} AS
        WITH both_sides AS (
            SELECT *, 1::TINYINT AS change FROM ({cleaned(bronze.path)}) WHERE {differing}
            UNION ALL
            SELECT {COLUMNS}, -change FROM silver.changes
            WHERE publication_date <= {literal(other)} AND {differing}
        ), net AS (
            SELECT {COLUMNS}, {forward} * sum(change)::INTEGER AS copies
            FROM both_sides GROUP BY ALL HAVING copies <> 0
        ), repeated AS (
            SELECT *, unnest(range(abs(copies))) FROM net
        )
        SELECT {COLUMNS}, {literal(max(day, other))} AS publication_date,
            sign(copies)::TINYINT AS change
        FROM repeated ORDER BY county_id, reporting_date, ref_date, {COLUMNS}"""
    )
    return f"FROM temp.{table}"
