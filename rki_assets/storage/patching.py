"""Makes a table hold the rows of another by writing only what differs."""

from duckdb import DuckDBPyConnection

from rki_assets.storage.sql import first_row, identifier, row_hash

LARGE_ROWS = 10_000
_BUCKETS = 1 << 14


def patch(db: DuckDBPyConnection, table: str, wanted: str, scope: str = "true") -> None:
    """`wanted` has the same columns. Repeated rows count, and those outside `scope` stay."""
    (stored,) = first_row(db, f"SELECT count(*) FROM {table} WHERE {scope}")
    if stored > LARGE_ROWS:
        digest = row_hash(identifier(row[0]) for row in db.execute(f"DESCRIBE {table}").fetchall())
        uneven = _find_uneven_rows(db, table, wanted, scope, digest)
        if not uneven:
            return
        if uneven < stored / 2:
            scope = f"{scope} AND {digest} IN (FROM uneven_rows)"
    if stored:
        db.execute(f"DELETE FROM {table} WHERE {scope}")
    db.execute(f"INSERT INTO {table} BY NAME FROM {wanted} WHERE {scope}")
    if stored > LARGE_ROWS:
        db.execute("DROP TABLE temp.uneven_rows")


def _find_uneven_rows(
    db: DuckDBPyConnection, table: str, wanted: str, scope: str, digest: str
) -> int:
    """Leaves the digests of the rows that one side has more often in `uneven_rows`."""
    both = f"""(
        SELECT {digest} AS digest, -1 AS side FROM {table} WHERE {scope}
        UNION ALL SELECT {digest}, 1 FROM {wanted} WHERE {scope})"""
    bucket = f"(digest & {_BUCKETS - 1})::USMALLINT"
    # Sums over a few buckets find where to look, at a fraction of the cost of grouping all rows.
    db.execute(f"""
        CREATE OR REPLACE TEMP TABLE uneven_buckets AS SELECT {bucket} AS bucket FROM {both}
        GROUP BY ALL HAVING sum(side * ((digest >> 16)::BIGINT + 1)) <> 0""")
    if not first_row(db, "SELECT count(*) FROM uneven_buckets")[0]:
        return 0
    db.execute(f"""
        CREATE OR REPLACE TEMP TABLE uneven_rows AS SELECT digest FROM {both}
        WHERE {bucket} IN (FROM uneven_buckets) GROUP BY ALL HAVING sum(side) <> 0""")
    return int(first_row(db, "SELECT count(*) FROM uneven_rows")[0])
