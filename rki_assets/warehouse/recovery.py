"""Notices a missing, damaged or outdated warehouse, and restores it from published/.

The days fetched since then have no verdict in the restored file, so the run loads them as usual.
"""

import logging
import shutil
from contextlib import suppress
from datetime import date
from pathlib import Path

import duckdb

from rki_assets.days import day_ranges
from rki_assets.series.silver import shared_tables as series
from rki_assets.storage.database import (
    FORMAT_VERSION,
    DamagedError,
    is_damage,
    log_of,
    open_for_reading,
    put_in_place,
)
from rki_assets.storage.edition import standing_edition
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.sql import has_table, identifier
from rki_assets.storage.staging import set_aside

_log = logging.getLogger(__name__)


def trust(folder: DataFolder) -> None:
    """Notes the file as we leave it. Only after a change by others is it read through again."""
    with suppress(OSError):
        _note(folder).write_text(_stamp(folder))


def distrust(folder: DataFolder) -> None:
    _note(folder).unlink(missing_ok=True)


def is_trusted(folder: DataFolder) -> bool:
    """Whether the file is as a release with today's format left it."""
    with suppress(OSError):
        return _note(folder).read_text() == _stamp(folder)
    return False


def ensure_whole(folder: DataFolder, scratch: Path) -> None:
    """The caller holds the writer's lock."""
    fault = _fault(folder)
    if fault is None:
        return
    copies = (
        place / folder.published_database.name
        for place in (folder.published, folder.previously_published)
    )
    copy = next((path for path in copies if path.exists() and _known_days(path) is not None), None)
    if fault.startswith("lacks") and copy != folder.published_database:
        return
    said = [f"{folder.warehouse} {fault}."]
    if copy:
        shutil.copyfile(copy, scratch / copy.name)
    if folder.warehouse.exists():
        aside = set_aside(folder.warehouse, folder.kept)
        with suppress(FileNotFoundError):
            log_of(folder.warehouse).rename(log_of(aside))
        said.append(f"It is kept as {aside}.")
    elif not copy and not _note(folder).exists():
        return
    if copy:
        put_in_place(scratch / copy.name, folder.warehouse)
        said.append(f"Restored it from {copy}.")
    _log.warning(" ".join([*said, "What else was fetched is loaded again from the kept files."]))


def _fault(folder: DataFolder) -> str | None:
    if not folder.warehouse.exists():
        return "is missing"
    known = _known_days(folder.warehouse)
    if known is None:
        return "is damaged"
    edition = standing_edition(folder)
    lacking = set(map(date.fromisoformat, edition.rows)) - known if edition else None
    if lacking:
        return f"lacks the published {day_ranges(lacking)}"
    with open_for_reading(folder.warehouse) as db:
        shrunk = series.shrunk(db, edition)
    return f"lacks published versions of {', '.join(shrunk)}" if shrunk else None


def _known_days(path: Path) -> set[date] | None:
    """Those loaded or withdrawn. None if the file is damaged: DuckDB checks each block it reads."""
    try:
        with open_for_reading(path) as db:
            listing = "SELECT schema_name, table_name FROM duckdb_tables()"
            for names in db.execute(listing).fetchall():
                table = ".".join(map(identifier, names))
                db.execute(f"SELECT bit_xor(hash(COLUMNS(*))) FROM {table}").fetchall()
            return {
                day
                for table in ("meta.loads", "meta.rejections")
                if has_table(db, table)
                for (day,) in db.execute(f"SELECT publication_date FROM {table}").fetchall()
            }
    except DamagedError:
        return None
    except duckdb.Error as error:
        if is_damage(error):
            return None
        raise


def _note(folder: DataFolder) -> Path:
    return folder.root / ".locks" / "warehouse-as-left"


def _stamp(folder: DataFolder) -> str:
    status = folder.warehouse.stat()
    has_log = log_of(folder.warehouse).exists()
    return f"{FORMAT_VERSION} {status.st_size} {status.st_mtime_ns} {has_log}"
