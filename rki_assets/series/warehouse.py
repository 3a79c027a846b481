"""The series' tables in the warehouse, and the record of which versions are loaded."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any, Literal, NamedTuple, Self

import pyarrow as pa
from duckdb import DuckDBPyConnection

from rki_assets.errors import PlainError
from rki_assets.series.declaration import Indicator, Series
from rki_assets.series.models import History, Indicators, SeriesPublications, Values
from rki_assets.storage import tables
from rki_assets.storage.edition import Edition, Tally
from rki_assets.storage.sql import has_table
from rki_assets.storage.tables import Table

HISTORY = Table("silver.indicator_history", History)
VALUES = Table(
    "silver.indicators",
    Values,
    """
CREATE OR REPLACE VIEW silver.indicators AS
    SELECT indicator, region_id, age_group, date, value, is_partial
    FROM silver.indicator_history WHERE valid_to IS NULL;

CREATE OR REPLACE MACRO silver.indicators_as_of(day) AS TABLE
    SELECT indicator, region_id, age_group, date, value, is_partial
    FROM silver.indicator_history
    WHERE valid_from <= day::DATE AND (valid_to IS NULL OR valid_to > day::DATE);
""",
    is_view=True,
    files=("parquet", "csv"),
    order="ALL",
)
INDICATORS = Table("gold.indicators", Indicators, files=("parquet", "csv"), order="ALL")
VERDICTS = Table(
    "gold.series_publications", SeriesPublications, files=("parquet", "csv"), order="ALL"
)
TABLES = [HISTORY, VALUES, INDICATORS, VERDICTS]
"""Loading writes them, together and in one transaction."""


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
    failed_check: str | None = None

    @property
    def is_loaded(self) -> bool:
        return self.status == "loaded"

    @property
    def took_newest_file(self) -> bool:
        return self.is_loaded and self.sha256 == self.tried_sha256

    @property
    def is_doubted(self) -> bool:
        return self.failed_check == "is_plausible"

    @property
    def as_newest(self) -> str | None:
        """What is wrong with a series that has this for its newest version."""
        if self.took_newest_file:
            return None
        advice = " If it is right, load it with --accept-implausible." * self.is_doubted
        return f"The newest file, of {self.publication_date}, is not loaded. {self.reason}{advice}"


def verdicts(db: DuckDBPyConnection, series: str) -> dict[date, Verdict]:
    query = "FROM gold.series_publications WHERE series = ? ORDER BY publication_date"
    rows = db.sql(query, params=[series]).to_arrow_table().to_pylist()
    return {row["publication_date"]: Verdict(**row) for row in rows}


def names(db: DuckDBPyConnection) -> list[str]:
    query = "SELECT DISTINCT series FROM gold.series_publications ORDER BY 1"
    return [name for (name,) in db.execute(query).fetchall()]


def tallies(db: DuckDBPyConnection) -> dict[str, Tally]:
    """What an edition notes of each series. `covid` is left to the case file's own notes."""
    query = """SELECT series, count(*), count(*) FILTER (status = 'loaded'),
            max(publication_date) FILTER (status = 'loaded')::VARCHAR,
            md5(string_agg(publication_date || sha256 ORDER BY publication_date)
                FILTER (status = 'loaded'))
        FROM gold.series_publications WHERE series != 'covid' GROUP BY ALL ORDER BY 1"""
    found = db.execute(query).fetchall() if has_table(db, VERDICTS.name) else []
    return {
        name: Tally(tried=tried, loaded=loaded, newest=newest, digest=digest)
        for name, tried, loaded, newest, digest in found
    }


def shrunk(db: DuckDBPyConnection, published: Edition | None) -> list[str]:
    """The series of which fewer versions are known than were published."""
    tried = {name: tally["tried"] for name, tally in tallies(db).items()}
    before = published.series if published else {}
    return [name for name, tally in before.items() if tried.get(name, 0) < tally["tried"]]


def replace_verdicts(
    db: DuckDBPyConnection, series: str, since: date, new: Iterable[Verdict]
) -> None:
    db.execute(
        "DELETE FROM gold.series_publications WHERE series = ? AND publication_date >= ?",
        [series, since],
    )
    _insert(db, VERDICTS, [asdict(verdict) for verdict in new])


def indicator_names(db: DuckDBPyConnection, series: str) -> list[str]:
    query = "SELECT indicator FROM gold.indicators WHERE series = ?"
    return [name for (name,) in db.execute(query, [series]).fetchall()]


def credits(db: DuckDBPyConnection) -> list[Credit]:
    query = (
        f"SELECT DISTINCT {', '.join(Credit._fields)} FROM gold.indicators WHERE series != 'covid'"
    )
    return [Credit(*row) for row in db.execute(f"{query} ORDER BY ALL").fetchall()]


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
    listed = [row["indicator"] for row in rows]
    taken = db.execute(
        """SELECT indicator, series FROM gold.indicators
        WHERE series != ? AND list_contains(?::VARCHAR[], indicator)""",
        [series, listed],
    ).fetchall()
    for name, owner in taken:
        raise PlainError(f"The indicator {name} belongs to {owner}. Choose another name.")
    db.execute("DELETE FROM gold.indicators WHERE list_contains(?::VARCHAR[], indicator)", [listed])
    _insert(db, INDICATORS, rows)
    db.execute(
        """DELETE FROM gold.indicators
        WHERE series = ? AND indicator NOT IN (SELECT indicator FROM silver.indicator_history)""",
        [series],
    )


def _insert(db: DuckDBPyConnection, table: Table, rows: list[dict[str, Any]]) -> None:
    model = table.model
    frame = tables.to_frame(model, pa.Table.from_pylist(rows, tables.arrow_schema(model)))
    if found := tables.violations(model, frame):
        raise PlainError(f"Nothing was written to {table.name}: {found[0]}.")
    tables.insert_frame(db, table.name, frame)
