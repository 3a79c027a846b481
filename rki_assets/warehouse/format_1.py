"""Reads a warehouse of format 1 into today's tables.

Format 1 stored silver as changes, and kept verdicts and RKI's totals in raw's `record.json`.
The caller's transaction makes this all or nothing, and no raw or bronze file is needed.
"""

import json
from contextlib import suppress
from datetime import date
from typing import Any

import pandas as pd
from duckdb import DuckDBPyConnection

from rki_assets.errors import PlainError
from rki_assets.infections import ledger
from rki_assets.infections.bronze import counties, parquet
from rki_assets.infections.bronze.file_stats import FileStats, Totals
from rki_assets.infections.ledger import Load, Rejection
from rki_assets.infections.raw import fetch_log
from rki_assets.infections.silver import history
from rki_assets.infections.silver.history import COLUMNS, DIGEST
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.sql import first_row, literal
from rki_assets.storage.staging import write_whole
from rki_assets.warehouse import catalog

_ROWS_AT_ONCE = 4_000_000
_LAST_DAY_WITH_EISENACH = date(2021, 8, 25)


def upgrade(folder: DataFolder, db: DuckDBPyConnection) -> None:
    all_stats = db.execute("SELECT receipt FROM meta.loads ORDER BY publication_date").fetchall()
    db.execute("""
        DROP TABLE meta.loads; DROP VIEW meta.counted_changes;
        DROP MACRO TABLE meta.changes_until; DROP MACRO TABLE meta.days_with_removals""")
    catalog.create_tables(db)
    _changes_to_intervals(db)
    for (text,) in all_stats:
        stats = FileStats.model_validate_json(text)
        overridden = json.loads(text)["implausible"]
        ledger.set_load(db, stats.day, Load(stats=stats, overridden=overridden))
        counties.store(db, stats, _county_figures(folder, db, stats))
    _take_verdicts(folder, db)


def _changes_to_intervals(db: DuckDBPyConnection) -> None:
    """Of equal rows, the n-th to disappear ends the n-th that appeared."""
    parts = first_row(db, "SELECT count(*) FROM silver.changes")[0] // _ROWS_AT_ONCE + 1
    db.execute("CREATE TEMP TABLE ends (id BIGINT, valid_to DATE)")
    for part in range(parts):
        db.execute(f"""
            INSERT INTO ends WITH hashed AS MATERIALIZED (
                SELECT rowid AS id, {DIGEST} AS digest, publication_date, change
                FROM silver.changes WHERE digest % {parts} = {part}
            ), numbered AS MATERIALIZED (
                SELECT *,
                    row_number() OVER (PARTITION BY digest, change ORDER BY publication_date) AS n
                FROM hashed WHERE digest IN (SELECT digest FROM hashed WHERE change = -1)
            )
            SELECT came.id, went.publication_date
            FROM numbered AS came JOIN numbered AS went USING (digest, n)
            WHERE came.change = 1 AND went.change = -1""")
    last = first_row(db, "SELECT coalesce(max(rowid), 0) FROM silver.changes")[0]
    for first in range(0, last + 1, _ROWS_AT_ONCE // 4):
        some = f"BETWEEN {first} AND {first + _ROWS_AT_ONCE // 4 - 1}"
        db.execute(f"""
            INSERT INTO silver.history SELECT {COLUMNS}, publication_date, valid_to
            FROM silver.changes AS old LEFT JOIN (FROM ends WHERE id {some}) ON old.rowid = id
            WHERE old.rowid {some} AND change = 1 ORDER BY old.rowid""")
    digest = f"SELECT count(*), sum(hash({DIGEST}, publication_date, change)) FROM silver.changes"
    before = first_row(db, digest)
    db.execute("DROP TABLE temp.ends; DROP TABLE silver.changes")
    catalog.complete(db)
    if first_row(db, digest) != before:
        raise PlainError("The upgrade would change history, so the warehouse is left as it was.")


def _county_figures(folder: DataFolder, db: DuckDBPyConnection, stats: FileStats) -> pd.DataFrame:
    # Only bronze still tells Eisenach from the Wartburgkreis.
    is_early = stats.day <= _LAST_DAY_WITH_EISENACH
    if is_early and (file := parquet.read(folder.bronze_file(stats.day), stats.sha256)):
        return file.footer.counties
    age, cases = (
        f"{literal(stats.day)} - reporting_date",
        "(new_case >= 0)::INTEGER * number_of_cases",
    )
    sums = [
        f"sum({cases})",
        "sum((new_death >= 0)::INTEGER * number_of_deaths)",
        f"sum(({age} BETWEEN 1 AND 7)::INTEGER * {cases})",
        *(f"sum(({age} > {days})::INTEGER * {cases})" for days in counties.AGES),
    ]
    columns = (
        f"{sum_}::BIGINT AS {name}" for sum_, name in zip(sums, counties.COLUMNS, strict=True)
    )
    figures: pd.DataFrame = db.sql(f"""
        SELECT county_id, {", ".join(columns)} FROM silver.history
        WHERE {history.visible_on(stats.day)} GROUP BY ALL""").df()
    return figures.set_index("county_id")


def _take_verdicts(folder: DataFolder, db: DuckDBPyConnection) -> None:
    """From the records, and from gold.publications where those are gone."""
    published = """SELECT publication_date, status, sha256, reason, agrees_with_rki,
        cases_total, deaths_total FROM gold.publications"""
    official = {}
    for day, status, sha256, reason, agrees, *totals in db.execute(published).fetchall():
        if agrees:
            official[day] = Totals(*totals)
        if status == "refused" and sha256:
            ledger.set_rejection(db, day, _refusal(sha256, reason))
    for record in fetch_log.each(folder):
        old: dict[str, Any] = {}
        with suppress(ValueError):
            old = json.loads(fetch_log.path_of(folder, record.day).read_bytes())
        if old.get("official"):
            official[record.day] = Totals(**old["official"])
        problem = old.get("problem")
        if problem and problem["kind"] == "refused" and record.latest:
            rejection = _refusal(record.latest.sha256, problem["reason"])
            ledger.set_rejection(db, record.day, rejection)
        elif problem and problem["kind"] != "refused":
            # Only added to, so the record suits both formats should the transaction not finish.
            text = json.dumps(old | {"absence": problem}, indent=2)
            write_whole(folder.root, fetch_log.path_of(folder, record.day), text)
    if official:
        ledger.add_official(db, official)


def _refusal(sha256: str, reason: str) -> Rejection:
    """Less the advice to the operator, as the reason is public."""
    cause = reason.partition(" If the file is right all the same")[0]
    return Rejection(status="refused", sha256=sha256, reason=cause)
