"""Builds the published folder in staging, and swaps it in."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from duckdb import DuckDBPyConnection

from rki_assets.infections import ledger, silver
from rki_assets.infections.bronze.file_stats import FileStats
from rki_assets.publishing import (
    changelog,
    database,
    datapackage,
    editions,
    feed,
    files,
    latest,
    recomputed,
    users_files,
)
from rki_assets.report.headlines import headlines
from rki_assets.report.page import render
from rki_assets.report.places import GERMANY
from rki_assets.series.gold import issued
from rki_assets.series.silver import shared_tables as series
from rki_assets.storage.database import transaction
from rki_assets.storage.edition import Edition, standing_edition, standing_folder
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.realness import is_simulated
from rki_assets.storage.swap import finish_interrupted_swap, swap_in
from rki_assets.warehouse import catalog, issued_copy, source_states

_CHANGELOG = "CHANGELOG.md"


@dataclass(frozen=True)
class Staged:
    edition: Edition
    path: Path | None
    """None if the folder in place is up to date."""
    is_new_version: bool
    warehouse: DuckDBPyConnection
    """Where its forecasts are noted as issued, once it is in place."""


def lost_days(folder: DataFolder, db: DuckDBPyConnection) -> set[date]:
    """Published before, and now neither loaded nor withdrawn."""
    before, known = standing_edition(folder), ledger.read(db)
    refused = {day for day, found in known.rejections.items() if found.status != "failed"}
    return set(map(date.fromisoformat, before.rows if before else ())) - {*known.loads, *refused}


def stage(folder: DataFolder, db: DuckDBPyConnection, scratch: Path) -> Staged:
    finish_interrupted_swap(folder.published)
    known, before = ledger.read(db), standing_edition(folder)
    states = source_states.current(folder, db)
    edition = editions.next_edition(folder, db, states)
    if editions.is_published(folder, edition):
        return Staged(edition, None, False, db)

    recomputed_rows = {}
    if before:
        standing = standing_folder(folder)
        if edition.series_changed_since(before) and recomputed.has_same_series(db, standing):
            before = replace(before, series=edition.series)
        recomputed_rows = recomputed.changed_rows(db, standing, before, edition)
        is_new = edition.has_other_data_than(before) or bool(recomputed_rows)
        edition = replace(edition, version=before.version + is_new)

    source_states.write(db, states)
    staged = scratch / "published"
    staged.mkdir()
    all_stats = [load.stats for load in known.loads.values()]
    newest = all_stats[-1] if all_stats else None
    log = _changelog(folder, db, before, edition, recomputed_rows)
    (staged / _CHANGELOG).write_text(log, encoding="utf-8")
    same = edition.same_tables_as(before)
    unchanged = (table for table in catalog.TABLES if table.name in same)
    copied = files.copy_tables(standing_folder(folder), unchanged, staged)
    _write_data(folder, db, staged, scratch, newest, copied)
    models = {table.name: table.model for table in catalog.TABLES}
    licences = {stats.licence for stats in all_stats}
    datapackage.write(staged, edition, newest, licences, series.credits(db), models)
    return Staged(edition, staged, before is None or before.version != edition.version, db)


def put_in_place(folder: DataFolder, staged: Staged) -> None:
    if staged.path:
        users_files.carry_over(folder, staged.path)
        previous = folder.previously_published if staged.is_new_version else None
        swap_in(staged.path, folder.published, previous)
        users_files.drop_carried(folder)
        with transaction(staged.warehouse) as db:
            issued_copy.catch_up(folder, db)


def _changelog(
    folder: DataFolder,
    db: DuckDBPyConnection,
    before: Edition | None,
    edition: Edition,
    recomputed_rows: dict[str, int],
) -> str:
    log, old = "", before.rows if before else {}
    with suppress(FileNotFoundError):
        log = (standing_folder(folder) / _CHANGELOG).read_text(encoding="utf-8")
    if before and before.version == edition.version:
        return log
    loaded = db.sql("FROM gold.publications WHERE status = 'loaded' ORDER BY 1").to_arrow_table()
    changed = {day for day, _ in old.items() ^ edition.rows.items()}
    versions, removed = edition.series_changed_since(before), edition.series_removed_since(before)
    return changelog.with_version(
        log, edition.version, loaded.to_pylist(), changed, versions, removed, recomputed_rows
    )


def _write_data(
    folder: DataFolder,
    db: DuckDBPyConnection,
    staged: Path,
    scratch: Path,
    newest: FileStats | None,
    copied: set[str],
) -> None:
    simulated, rows = bool(is_simulated(db)), issued.as_published(issued.now())

    def write_silver() -> None:
        target = files.path_of(staged, silver.INFECTIONS, "parquet")
        if not (newest and files.silver_from_bronze(folder, newest, target)):
            with db.cursor() as own:
                files.write_table(own, silver.INFECTIONS, staged, simulated)

    def write_database() -> None:
        with db.cursor() as own:
            target = staged / folder.published_database.name
            database.write(folder, own, target, scratch, rows, copied)

    # Each of the three leaves a core idle much of the time.
    with ThreadPoolExecutor(2) as pool:
        running = [] if silver.INFECTIONS.name in copied else [pool.submit(write_silver)]
        running.append(pool.submit(write_database))
        told = headlines(db)
        (staged / folder.report.name).write_text(render(db, told), encoding="utf-8")
        feed.write(folder, db, staged, told[GERMANY])
        latest.write(db, staged, simulated)
        for table in catalog.TABLES:
            if table is not silver.INFECTIONS and table.name not in copied:
                files.write_table(db, table, staged, simulated, rows.get(table.name))
        for name in editions.shared_tables(db):
            files.write_shared(db, name, staged, simulated)
        for job in running:
            job.result()
