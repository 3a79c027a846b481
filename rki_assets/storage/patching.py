"""Makes a table hold the rows of a query by writing only what differs.

Rewriting a large table takes long, and needs room for both copies, which DuckDB keeps.
"""

from duckdb import DuckDBPyConnection

from rki_assets.storage.sql import first_row, identifier, row_hash

_BUCKETS = 1 << 16
LARGE_ROWS = 100_000


def patch(db: DuckDBPyConnection, table: str, wanted: str) -> None:
    """`wanted` is a table or view with the same columns. Repeated rows count."""
    names = [identifier(row[0]) for row in db.execute(f"DESCRIBE {table}").fetchall()]
    is_large = first_row(db, f"SELECT count(*) FROM {table}")[0] > LARGE_ROWS
    if not (is_large and _patch_few(db, table, wanted, row_hash(names))):
        db.execute(f"DELETE FROM {table}")
        db.execute(f"INSERT INTO {table} BY NAME FROM {wanted}")


def _patch_few(db: DuckDBPyConnection, table: str, wanted: str, digest: str) -> bool:
    """Returns False, having changed nothing, if so much differs that rewriting is quicker."""
    both = f"""(
        SELECT {digest} AS digest, -1 AS side FROM {table}
        UNION ALL SELECT {digest}, 1 FROM {wanted})"""
    # Sums over a few buckets find where to look, at a fraction of the cost of grouping all rows.
    db.execute(f"""
        CREATE OR REPLACE TEMP TABLE uneven_buckets AS
        SELECT (digest & {_BUCKETS - 1})::USMALLINT AS bucket FROM {both}
        GROUP BY ALL HAVING sum(side * ((digest >> 16)::BIGINT + 1)) <> 0""")
    if not first_row(db, "SELECT count(*) FROM uneven_buckets")[0]:
        return True
    db.execute(f"""
        CREATE OR REPLACE TEMP TABLE uneven_rows AS
        SELECT digest FROM {both}
        WHERE (digest & {_BUCKETS - 1})::USMALLINT IN (FROM uneven_buckets)
        GROUP BY ALL HAVING sum(side) <> 0""")
    counts = f"SELECT (SELECT count(*) FROM uneven_rows), (SELECT count(*) FROM {table})"
    uneven, stored = first_row(db, counts)
    if is_few := bool(uneven < stored / 2):
        db.execute(f"DELETE FROM {table} WHERE {digest} IN (FROM uneven_rows)")
        db.execute(
            f"INSERT INTO {table} BY NAME FROM {wanted} WHERE {digest} IN (FROM uneven_rows)"
        )
    db.execute("DROP TABLE temp.uneven_rows")
    return is_few
