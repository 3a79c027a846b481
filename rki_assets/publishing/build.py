"""Decides whether there is anything to publish, and builds the folder in staging."""

import hashlib
import shutil
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from rki_assets.errors import PlainError
from rki_assets.infections import bronze, builds, history
from rki_assets.infections.gold_schemas import GOLD
from rki_assets.infections.records import Receipt
from rki_assets.publishing import changelog, datapackage, files
from rki_assets.publishing.edition import Edition, fingerprint_of, is_whole, read_edition
from rki_assets.publishing.silver_file import SilverFile
from rki_assets.report.page import render
from rki_assets.storage.database import Database, open_for_writing
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.swap import finish_interrupted_swap, swap_in

_CHANGELOG = "CHANGELOG.md"


@dataclass(frozen=True)
class Staged:
    edition: Edition
    path: Path | None
    """None if the folder in place is up to date."""
    is_new_version: bool


def stage(folder: DataFolder, database: Database, silver: SilverFile) -> Staged:
    db = database.connection
    receipts = history.receipts(db)
    newest = receipts[builds.newest(builds.loaded(db))]
    attempts = db.sql("FROM gold.publications ORDER BY 1").to_arrow_table().to_pylist()
    finish_interrupted_swap(folder.published)
    # Version numbers go on even if someone has deleted the folder.
    standing = folder.published if read_edition(folder.published) else folder.previously_published
    before = read_edition(standing)

    rows = {str(day): fingerprint_of(receipt) for day, receipt in receipts.items()}
    is_new_version = before is None or before.rows != rows
    edition = Edition(
        version=(before.version if before else 0) + is_new_version,
        rows=rows,
        files=builds.digest(builds.loaded(db)),
        contents=hashlib.sha256(f"{version('rki-assets')} {attempts}".encode()).hexdigest(),
    )
    if edition == read_edition(folder.published) and is_whole(folder.published):
        return Staged(edition, None, False)

    staged = database.locked_staging() / "published"
    staged.mkdir()
    log = ""
    with suppress(FileNotFoundError):
        log = (standing / _CHANGELOG).read_text(encoding="utf-8")
    if is_new_version:
        changed = [day for day in rows if not before or before.rows.get(day) != rows[day]]
        loaded = [row for row in attempts if row["status"] == "loaded"]
        log = changelog.with_version(log, edition.version, loaded, changed)
    (staged / _CHANGELOG).write_text(log, encoding="utf-8")
    _write_data(folder, database, silver, staged, newest)
    licences = {receipt.licence for receipt in receipts.values()}
    datapackage.write(staged, edition, newest, licences, files.MODELS)
    return Staged(edition, staged, is_new_version)


def is_published(folder: DataFolder, loaded: builds.Snapshot) -> bool:
    edition = read_edition(folder.published)
    return edition is not None and edition.files == builds.digest(loaded)


def put_in_place(folder: DataFolder, staged: Staged) -> None:
    if staged.path:
        previous = folder.previously_published if staged.is_new_version else None
        swap_in(staged.path, folder.published, previous)


def _write_data(
    folder: DataFolder, database: Database, silver: SilverFile, staged: Path, newest: Receipt
) -> None:
    if source := _bronze_of(folder, newest):
        silver.start(source)
    database.disconnect()
    copy = Path(shutil.copyfile(folder.warehouse, staged / folder.published_database.name))
    with open_for_writing(copy, database.locked_staging()) as db:
        # Its view points at files that do not travel with the folder.
        db.execute("DROP SCHEMA bronze CASCADE")
        (staged / folder.report.name).write_text(render(db), encoding="utf-8")
        for table in GOLD if source else files.MODELS:
            files.write_table(db, table, staged)
        db.execute("CHECKPOINT")
    if source:
        silver.finish(source, files.path_of(staged, "silver.infections", "parquet"))


def _bronze_of(folder: DataFolder, receipt: Receipt) -> bronze.BronzeFile | None:
    """None if the file was pruned, or replaced by one that is not loaded yet."""
    with suppress(PlainError):
        file = bronze.read(folder, receipt.day)
        return file if file.receipt.sha256 == receipt.sha256 else None
    return None
