"""Each version's figures by county, under RKI's own ids: for judging it, and for its headlines."""

from datetime import date
from functools import cache

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection
from numpy.typing import NDArray

from rki_assets.days import DAY
from rki_assets.infections.bronze.file_stats import FileStats
from rki_assets.reference.regions import MERGED_COUNTIES, county_ids
from rki_assets.storage import tables

# `older_14` are the cases reported over 14 days before the publication.
AGES = (7, 14, 28, 56, 112, 224)
COLUMNS = ["cases", "deaths", "cases_7d", *(f"older_{age}" for age in AGES)]
TABLES = {
    "meta.counties": "publication_date DATE, sha256 VARCHAR, county_id VARCHAR, "
    + ", ".join(f"{name} BIGINT" for name in COLUMNS)
}
_READ_AROUND = 45 * DAY

Matrix = NDArray[np.int64]
"""A row for each state and each of today's counties, as in `ids`, and a column for each figure."""


@cache
def ids() -> pd.Index:
    return pd.Index(sorted({*county_ids(), *(county[:2] for county in county_ids())}))


def store(db: DuckDBPyConnection, stats: FileStats, figures: pd.DataFrame) -> None:
    """`figures` has `COLUMNS`, and the county ids as its index."""
    key = {"publication_date": stats.day, "sha256": stats.sha256}
    db.execute(
        "DELETE FROM meta.counties WHERE publication_date = ? AND sha256 = ?", [*key.values()]
    )
    tables.insert_frame(
        db, "meta.counties", figures.rename_axis("county_id").reset_index().assign(**key)
    )


def drop_unused(db: DuckDBPyConnection, day: date) -> None:
    db.execute(
        """DELETE FROM meta.counties WHERE publication_date = $day AND sha256 NOT IN (
            SELECT sha256 FROM meta.loads WHERE publication_date = $day
            UNION SELECT sha256 FROM meta.rejections WHERE publication_date = $day)""",
        {"day": day},
    )


def matrix(figures: pd.DataFrame) -> Matrix:
    merged = [MERGED_COUNTIES.get(id_, id_) for id_ in figures.index]
    sums = np.zeros((len(ids()), len(COLUMNS)), np.int64)
    for regions in (merged, [county[:2] for county in merged]):
        rows = ids().get_indexer(pd.Index(regions))
        np.add.at(sums, rows[rows >= 0], figures[COLUMNS].to_numpy(np.int64)[rows >= 0])
    return sums


def read_around(db: DuckDBPyConnection, day: date) -> dict[tuple[date, str], Matrix]:
    """A day is compared with its neighbours, so those are read with it."""
    query = "FROM meta.counties WHERE publication_date BETWEEN ? AND ?"
    rows = db.execute(query, [day - _READ_AROUND, day + _READ_AROUND]).df().set_index("county_id")
    return {
        (published.date(), sha256): matrix(figures)
        for (published, sha256), figures in rows.groupby(["publication_date", "sha256"])
    }
