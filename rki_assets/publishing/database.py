"""`rki.duckdb`. Only listed tables' rows ever enter it, so it holds no stray byte of the warehouse.

Writing it anew would take as long as loading a day, so the one before is patched.
"""

from collections.abc import Collection, Mapping
from pathlib import Path

from duckdb import DuckDBPyConnection

from rki_assets.infections import silver
from rki_assets.infections.gold import revisions
from rki_assets.infections.silver import history
from rki_assets.publishing.editions import shared_tables
from rki_assets.series.gold import nowcasts
from rki_assets.series.gold.reading import first_stale_days, stale_rows
from rki_assets.series.rki import RKI_NAMES
from rki_assets.series.silver.shared_tables import HISTORY
from rki_assets.storage import builds
from rki_assets.storage.builds import CASE_FILE, WHOLE, Slice
from rki_assets.storage.database import (
    FORMAT_VERSION,
    create,
    format_of,
    open_for_writing,
    transaction,
)
from rki_assets.storage.edition import copy_if_as_listed, listed_files
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.patching import patch
from rki_assets.storage.realness import NOTICE, NOTICE_VIEW, is_simulated
from rki_assets.storage.sql import identifier, literal, one_of
from rki_assets.warehouse import catalog

_PRIVATE_COLUMNS = {"meta.rejections": "detail"}


def write(
    folder: DataFolder,
    db: DuckDBPyConnection,
    target: Path,
    scratch: Path,
    rows: Mapping[str, str],
    unchanged: Collection[str],
) -> None:
    """`rows` has a subquery for each table that is not published just as it is stored.

    The `unchanged` tables were built from the same input as those in the database before.
    """
    if not _copy_last(folder, db, target, scratch):
        unchanged = ()
        target.unlink(missing_ok=True)
        create(target, scratch)
        with open_for_writing(target, scratch) as fresh, transaction(fresh):
            catalog.complete(fresh)
    db.execute(f"ATTACH {literal(target)} AS public_copy")
    try:
        # Each statement would otherwise wait for the disk.
        with transaction(db):
            _fill(db, rows, unchanged)
        db.execute("CHECKPOINT public_copy")
    finally:
        db.execute("DETACH public_copy")


def _fill(db: DuckDBPyConnection, rows: Mapping[str, str], unchanged: Collection[str]) -> None:
    stored = [table.name for table in catalog.TABLES if not table.is_view]
    scopes = _scopes(db)
    for name in (name for name in [*catalog.BOOKKEEPING, *stored] if name not in unchanged):
        hidden = f"REPLACE (NULL AS {column})" if (column := _PRIVATE_COLUMNS.get(name)) else ""
        wanted = f"(SELECT * {hidden} FROM {rows.get(name, name)})"
        patch(db, f"public_copy.{name}", wanted, scopes.get(name, "true"))
    for name in shared_tables(db):
        schema, table = map(identifier, name.split("."))
        db.execute(f"""
            CREATE SCHEMA IF NOT EXISTS public_copy.{schema};
            CREATE OR REPLACE TABLE public_copy.{schema}.{table} AS FROM {schema}.{table}""")
    if is_simulated(db):
        notice = f"SELECT {literal(NOTICE)} AS notice"
        db.execute(f"CREATE OR REPLACE VIEW public_copy.{NOTICE_VIEW} AS {notice}")


def _scopes(db: DuckDBPyConnection) -> dict[str, str]:
    """Where the largest tables can differ, which spares hashing all their rows twice."""

    def differing(table: str) -> set[Slice]:
        theirs = builds.read(db, table, database="public_copy.")
        return builds.stale(theirs, builds.read(db, table)) - {WHOLE}

    days = {at.day for at in differing(revisions.TABLE.name)}
    loaded = [at.day for at in builds.read(db, silver.HISTORY.name)]
    renewed = {*days, *revisions.affected(loaded, days)}
    bounded = f"{one_of('valid_from', renewed)} OR {one_of('valid_to', renewed)}"
    # A row whose bounds have moved is still of the same day, county and age group.
    cell = "reporting_date, county_id, age_group"
    db.execute(f"""CREATE OR REPLACE TEMP TABLE touched AS
        SELECT {cell} FROM silver.history WHERE {bounded}
        UNION SELECT {cell} FROM public_copy.silver.history WHERE {bounded}""")
    by_day = one_of("publication_date", renewed)
    return {
        silver.HISTORY.name: f"({cell}) IN (FROM touched)",
        revisions.TABLE.name: by_day,
        nowcasts.NAME: stale_rows(first_stale_days(differing(nowcasts.NAME))),
        **dict.fromkeys(history.TABLES, by_day),
    }


def _copy_last(folder: DataFolder, db: DuckDBPyConnection, target: Path, scratch: Path) -> bool:
    """False unless it is as we left it, has today's shape, and holds nothing since taken back."""
    listed = listed_files(folder.published).get(target.name)
    if not copy_if_as_listed(folder.published_database, listed, target):
        return False
    with open_for_writing(target, scratch) as last:
        return (
            format_of(last) == FORMAT_VERSION
            and catalog.is_complete(last)
            and set(shared_tables(last)) <= set(shared_tables(db))
            and _of_users_series(last) <= _of_users_series(db)
        )


def _of_users_series(db: DuckDBPyConnection) -> set[object]:
    """Their indicators, and what each of their versions holds."""
    named = db.execute("SELECT series, indicator FROM gold.indicators").fetchall()
    built = [(*at, *build[1:]) for at, build in builds.read(db, HISTORY.name).items()]
    return {row for row in [*named, *built] if row[0] not in (*RKI_NAMES, CASE_FILE)}
