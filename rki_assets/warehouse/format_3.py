"""The forecasts that a folder of format 3 can show it published. That format kept no record.

The newest forecasts in published/ and published.previous/ were issued when those were written.
For an older version the folder must show that its forecast was published, on time, and that
nothing has since happened that would have rewritten it.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from itertools import accumulate
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection

from rki_assets.errors import PlainError
from rki_assets.series.gold import forecasts, issued
from rki_assets.series.raw.shelf import Shelf
from rki_assets.series.silver.shared_tables import loaded_files
from rki_assets.storage.database import format_of, open_for_reading
from rki_assets.storage.edition import read_edition, standing_folder
from rki_assets.storage.folder import DataFolder

# The code version of the forecasts in the one release that wrote this format.
_RELEASED_CODE = "da8f40a7a2baf0ea"
# A changelog's line for a series: its name, its number of versions, and the newest one's day.
_LOGGED = re.compile(r"^\| (\S+) +\| +(\d+) \| (\d{4}-\d\d-\d\d) +\|$", re.MULTILINE)


def keep_issued(folder: DataFolder, db: DuckDBPyConnection) -> None:
    """Fills the new gold.issued_forecasts."""
    standing, previous = standing_folder(folder), folder.previously_published
    now, before = read_edition(standing), read_edition(previous)
    # A kill can leave a later version in published.previous/, which was never published.
    places = [previous] * bool(now and before and before.version < now.version) + [standing]
    shown = []
    for place in places:
        database = place / folder.published_database.name
        with suppress(OSError, PlainError, duckdb.Error), open_for_reading(database) as old:
            # Then the warehouse is an old copy, and published/ has the record already.
            if (format_of(old) or 0) > 3:
                return
            shown.append(_shown_by(folder, database, old))
    for rows in shown:
        db.register("shown", rows)
        db.execute(f"""INSERT INTO {issued.NAME} BY NAME
            SELECT *, {issued.is_live("issued_at")} AS is_live
            FROM shown ANTI JOIN {issued.NAME} USING (indicator, publication_date)""")
        db.unregister("shown")


def _shown_by(folder: DataFolder, database: Path, old: DuckDBPyConnection) -> pa.Table:
    """Raises for a database without forecasts, as those of formats 1 and 2 are."""
    noted = "SELECT min(code_version) FROM meta.builds WHERE table_name = ? AND source = ''"
    (code,) = old.execute(noted, [forecasts.NAME]).fetchall()[0]
    on_time = [*_published_on_time(folder, database.parent, old)] if code == _RELEASED_CODE else []
    old.register("on_time", pd.DataFrame(on_time, columns=["name", "day", "fetched_at"]))
    written = datetime.fromtimestamp(database.stat().st_mtime, UTC).replace(tzinfo=None)
    query = f"""
        SELECT {issued.FIGURES}, series, coalesce(fetched_at::TIMESTAMP, $1) AS issued_at,
            $2 AS model_version
        FROM {forecasts.NAME} JOIN gold.indicators USING (indicator)
        LEFT JOIN on_time ON (series, publication_date) = (name::VARCHAR, day::VARCHAR::DATE)
        QUALIFY fetched_at IS NOT NULL
            OR publication_date = max(publication_date) OVER (PARTITION BY indicator)"""
    return old.sql(query, params=[written, code]).to_arrow_table()


def _published_on_time(
    folder: DataFolder, place: Path, old: DuckDBPyConnection
) -> Iterator[tuple[str, date, datetime]]:
    """A series, a version, and when the run fetched it that went on to publish it."""
    logged = set()
    with suppress(FileNotFoundError):
        logged = set(_LOGGED.findall((place / "CHANGELOG.md").read_text(encoding="utf-8")))
    for series, files in loaded_files(old).items():
        log = Shelf(folder, series).entries()
        entries = [
            entry
            for day, sha256 in files
            for entry in [one for one in log.get(day, []) if one.sha256 == sha256][:1]
        ]
        if len(entries) < len(files):
            continue
        # A forecast rests on all earlier versions, and is made anew if one of them comes later.
        complete = accumulate((entry.fetched_at for entry in entries), max)
        for count, (entry, complete_at) in enumerate(zip(entries, complete, strict=True), 1):
            day = entry.publication_date
            if (
                (series, str(count), str(day)) in logged
                and (complete_at.date() - day).days <= issued.LIVE_DAYS
                and all(complete_at < later.fetched_at for later in entries[count:])
                # Format 2, which made no forecasts, did not log this.
                and "gzip_sha256" in entry.model_fields_set
            ):
                yield series, day, complete_at.astimezone(UTC).replace(tzinfo=None)
