"""Brings the warehouse's issued rows up to those in published/, which says what was issued.

That is how a run's drafts become issued, also if it was killed just after publishing. It equally
mends a warehouse that was restored from an older copy, or whose rows were edited.
"""

import pyarrow as pa
import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection

from rki_assets.series.gold import issued
from rki_assets.series.gold.issued import IS_DRAFT, Record
from rki_assets.storage.database import open_for_reading
from rki_assets.storage.edition import is_as_listed, listed_files, standing_folder
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.sql import first_row, row_hash
from rki_assets.storage.tables import Table

_ISSUE = "indicator, publication_date, issued_at"


def lacking(folder: DataFolder, db: DuckDBPyConnection, record: Record) -> pa.Table | None:
    """The published issues that the warehouse does not hold just so, with all their rows.

    A series that the warehouse does not know is left out, as its user may have removed it. So is an
    indicator whose name another series has now, as the warehouse has its rows under a new one.
    """
    if (published := _published_rows(folder, record.table)) is None:
        return None
    name = record.table.name
    digest = row_hash([record.figures, "issued_at", "model_version", "is_live"])
    query = f"""FROM published SEMI JOIN gold.series_publications USING (series)
        ANTI JOIN gold.indicators AS now
            ON now.indicator = published.indicator AND now.series <> published.series
        WHERE ({_ISSUE}) IN (
            SELECT {_ISSUE} FROM published WHERE {digest} NOT IN (SELECT {digest} FROM {name}))"""
    db.register("published", published)
    rows = db.sql(query).to_arrow_table()
    db.unregister("published")
    return rows if len(rows) else None


def catch_up(folder: DataFolder, db: DuckDBPyConnection, is_unedited: bool = False) -> None:
    """Belongs in a transaction. We only add rows, so in an unedited warehouse a count suffices."""
    for record in issued.RECORDS:
        if is_unedited and _has_as_many(folder, db, record.table):
            continue
        if (rows := lacking(folder, db, record)) is None:
            continue
        name = record.table.name
        db.register("lacking", rows)
        db.execute(f"""
            DELETE FROM {name} WHERE {IS_DRAFT} AND indicator IN (SELECT indicator FROM lacking);
            DELETE FROM {name} WHERE NOT {IS_DRAFT}
                AND ({_ISSUE}) IN (SELECT {_ISSUE} FROM lacking);
            INSERT INTO {name} BY NAME FROM lacking""")
        db.unregister("lacking")


def _has_as_many(folder: DataFolder, db: DuckDBPyConnection, table: Table) -> bool:
    place, file = standing_folder(folder), table.file()
    (held,) = first_row(db, f"SELECT count(issued_at) FROM {table.name}")
    return is_as_listed(place, file) and held == pq.read_metadata(place / file).num_rows


def _published_rows(folder: DataFolder, table: Table) -> pa.Table | None:
    """From either of the two files that hold them, if it is as we wrote it."""
    place, file = standing_folder(folder), table.file()
    if is_as_listed(place, file):
        return pq.ParquetFile(place / file).read()
    if file in listed_files(place) and is_as_listed(place, folder.published_database.name):
        with open_for_reading(place / folder.published_database.name) as copy:
            return copy.sql(f"FROM {table.name}").to_arrow_table()
    return None
