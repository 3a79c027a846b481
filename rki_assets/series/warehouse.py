"""The series' tables in the warehouse, and the record of which versions are loaded."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any, Literal, NamedTuple, Self

import pyarrow as pa
from duckdb import DuckDBPyConnection

from rki_assets.errors import PlainError
from rki_assets.series.declaration import Indicator, Series
from rki_assets.series.models import History, Indicators, SeriesPublications
from rki_assets.storage import tables

TABLES: dict[str, tables.Model] = {
    "silver.indicator_history": History,
    "gold.indicators": Indicators,
    "gold.series_publications": SeriesPublications,
}
STORED_SQL = """
CREATE OR REPLACE VIEW silver.indicators AS
    SELECT indicator, region_id, age_group, date, value, is_partial
    FROM silver.indicator_history WHERE valid_to IS NULL;

CREATE OR REPLACE MACRO silver.indicators_as_of(day) AS TABLE
    SELECT indicator, region_id, age_group, date, value, is_partial
    FROM silver.indicator_history
    WHERE valid_from <= day::DATE AND (valid_to IS NULL OR valid_to > day::DATE);
"""


class Credit(NamedTuple):
    credit: str
    licence: str
    doi: str | None = None
    url: str | None = None
    simulated: bool = False

    @classmethod
    def of(cls, series: Series) -> Self:
        return cls(f"{series.credit}, {series.title}", series.licence, series.doi, series.url)


SIMULATED_CREDIT = Credit("Simulated by rki-assets; not real data", "CC0-1.0", simulated=True)


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """A row of `gold.series_publications`."""

    series: str
    publication_date: date
    status: Literal["loaded", "refused", "missing"]
    reason: str | None = None
    sha256: str | None = None
    row_count: int | None = None
    newest_date: date | None = None
    accepted_implausible: bool = False
    simulated: bool = False
    tried_sha256: str | None = None
    override_asked: bool = False

    @property
    def is_loaded(self) -> bool:
        return self.status == "loaded"

    @property
    def took_newest_file(self) -> bool:
        return self.is_loaded and self.sha256 == self.tried_sha256


def prepare(db: DuckDBPyConnection) -> None:
    """Creates what is missing."""
    present = db.execute("SELECT schema_name || '.' || table_name FROM duckdb_tables()").fetchall()
    for name, model in TABLES.items():
        if (name,) not in present:
            db.execute(f"CREATE SCHEMA IF NOT EXISTS {name.partition('.')[0]}")
            tables.create_table(db, name, tables.columns(model))
            if name == "silver.indicator_history":
                db.execute(STORED_SQL)


def verdicts(db: DuckDBPyConnection, series: str) -> dict[date, Verdict]:
    query = "FROM gold.series_publications WHERE series = ? ORDER BY publication_date"
    rows = db.sql(query, params=[series]).to_arrow_table().to_pylist()
    return {row["publication_date"]: Verdict(**row) for row in rows}


def replace_verdicts(
    db: DuckDBPyConnection, series: str, since: date, new: Iterable[Verdict]
) -> None:
    db.execute(
        "DELETE FROM gold.series_publications WHERE series = ? AND publication_date >= ?",
        [series, since],
    )
    _insert(db, "gold.series_publications", [asdict(verdict) for verdict in new])


def indicator_names(db: DuckDBPyConnection, series: str) -> list[str]:
    query = "SELECT indicator FROM gold.indicators WHERE series = ?"
    return [name for (name,) in db.execute(query, [series]).fetchall()]


def describe_indicators(
    db: DuckDBPyConnection,
    series: str,
    period: str,
    credit: Credit,
    indicators: Iterable[Indicator],
) -> None:
    """Adds or renews these, and drops the series' indicators that no version has any more."""
    shared = {"series": series, "period": period} | credit._asdict()
    rows = [shared | {"indicator": i.name, "title": i.title, "unit": i.unit} for i in indicators]
    names = [row["indicator"] for row in rows]
    taken = db.execute(
        """SELECT indicator, series FROM gold.indicators
        WHERE series != ? AND list_contains(?::VARCHAR[], indicator)""",
        [series, names],
    ).fetchone()
    if taken:
        raise PlainError(f"The indicator {taken[0]} belongs to {taken[1]}. Choose another name.")
    db.execute("DELETE FROM gold.indicators WHERE list_contains(?::VARCHAR[], indicator)", [names])
    _insert(db, "gold.indicators", rows)
    db.execute(
        """DELETE FROM gold.indicators
        WHERE series = ? AND indicator NOT IN (SELECT indicator FROM silver.indicator_history)""",
        [series],
    )


def _insert(db: DuckDBPyConnection, table: str, rows: list[dict[str, Any]]) -> None:
    model = TABLES[table]
    frame = tables.to_frame(model, pa.Table.from_pylist(rows, tables.arrow_schema(model)))
    if found := tables.violations(model, frame):
        raise PlainError(f"Nothing was written to {table}: {found[0]}.")
    tables.insert_frame(db, table, frame)
