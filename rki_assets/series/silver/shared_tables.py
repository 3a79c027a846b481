"""The tables that all series share, and reading which versions were tried."""

from dataclasses import dataclass, fields
from datetime import date
from typing import Literal, NamedTuple, Self

from duckdb import DuckDBPyConnection

from rki_assets.series.declaration import Indicator, Series
from rki_assets.series.schemas import (
    IndicatorHistory,
    Indicators,
    SeriesPublications,
    SeriesRegions,
    Values,
)
from rki_assets.storage.edition import Edition, VersionCounts
from rki_assets.storage.sql import has_table
from rki_assets.storage.tables import Table

HISTORY = Table("silver.indicator_history", IndicatorHistory)
VALUES = Table(
    "silver.indicators",
    Values,
    """
CREATE OR REPLACE VIEW silver.indicators AS
    SELECT indicator, region_id, age_group, date, value, is_partial, is_estimate
    FROM silver.indicator_history WHERE valid_to IS NULL;

CREATE OR REPLACE MACRO silver.indicators_as_of(day) AS TABLE
    SELECT indicator, region_id, age_group, date, value, is_partial, is_estimate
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
REGIONS = Table("gold.series_regions", SeriesRegions, files=("parquet", "csv"), order="ALL")
TABLES = [HISTORY, VALUES, INDICATORS, VERDICTS, REGIONS]
"""Each series' silver asset writes its own rows of them, in one transaction."""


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
class TriedVersion:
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
    is_new_normal: bool = False
    withdrawn_sha256: str | None = None

    @property
    def is_loaded(self) -> bool:
        return self.status == "loaded"

    @property
    def is_withdrawn(self) -> bool:
        """On request, and no other file has come for its day since."""
        return bool(self.withdrawn_sha256) and self.withdrawn_sha256 == self.tried_sha256

    @property
    def is_decided(self) -> bool:
        return self.override_asked or self.accepted_implausible or bool(self.withdrawn_sha256)

    @property
    def took_newest_file(self) -> bool:
        return self.is_loaded and self.sha256 == self.tried_sha256 and not self.failed_check

    @property
    def is_refused(self) -> bool:
        """Whether the day's newest file is out, and not at a user's request."""
        return not (self.took_newest_file or self.is_withdrawn)

    @property
    def as_newest(self) -> str | None:
        """What is wrong with a series that has this for its newest version."""
        if not self.is_refused:
            return None
        is_doubted = self.failed_check == "is_plausible"
        advice = f" If it is right, run `series {self.series} --accept-implausible`." * is_doubted
        return f"The newest file, of {self.publication_date}, is not loaded. {self.reason}{advice}"


def verdicts(db: DuckDBPyConnection, series: str) -> dict[date, TriedVersion]:
    query = "FROM gold.series_publications WHERE series = ? ORDER BY publication_date"
    rows = db.sql(query, params=[series]).to_arrow_table().to_pylist()
    return {row["publication_date"]: TriedVersion(**row) for row in rows}


def loaded_files(db: DuckDBPyConnection) -> dict[str, list[tuple[date, str]]]:
    """For each series that was tried, the day and sha256 of its loaded versions."""
    query = """SELECT series,
        coalesce(list((publication_date, sha256) ORDER BY publication_date)
            FILTER (status = 'loaded'), [])
        FROM gold.series_publications GROUP BY ALL"""
    return dict(db.execute(query).fetchall())


def version_counts(db: DuckDBPyConnection) -> dict[str, VersionCounts]:
    """What an edition notes of each series. `covid` is left to the case file's own notes."""
    query = f"""SELECT series, count(*), count(*) FILTER (status = 'loaded'),
            max(publication_date) FILTER (status = 'loaded')::VARCHAR,
            md5(string_agg(publication_date || output_digest ORDER BY publication_date)
                FILTER (status = 'loaded'))
        FROM gold.series_publications LEFT JOIN (
            SELECT source AS series, * FROM meta.builds WHERE table_name = '{HISTORY.name}'
        ) USING (series, publication_date)
        WHERE series != 'covid' GROUP BY ALL ORDER BY 1"""
    return {
        name: VersionCounts(tried=tried, loaded=loaded, newest=newest, digest=digest)
        for name, tried, loaded, newest, digest in db.execute(query).fetchall()
    }


def shrunk(db: DuckDBPyConnection, published: Edition | None) -> list[str]:
    """The series of which fewer versions are known than were published."""
    query = f"SELECT series, count(*) FROM {VERDICTS.name} GROUP BY ALL"
    tried = dict(db.execute(query).fetchall() if has_table(db, VERDICTS.name) else [])
    before = published.series if published else {}
    return [name for name, counts in before.items() if tried.get(name, 0) < counts["tried"]]


def indicators(db: DuckDBPyConnection, series: str) -> dict[str, Indicator]:
    names = [field.name for field in fields(Indicator)]
    query = f"""SELECT indicator AS {", ".join(names)} FROM gold.indicators
        WHERE series = ? ORDER BY 1"""
    rows = db.execute(query, [series]).fetchall()
    return {row[0]: Indicator(**dict(zip(names, row, strict=True))) for row in rows}


def credits(db: DuckDBPyConnection) -> list[Credit]:
    query = (
        f"SELECT DISTINCT {', '.join(Credit._fields)} FROM gold.indicators WHERE series != 'covid'"
    )
    return [Credit(*row) for row in db.execute(f"{query} ORDER BY ALL").fetchall()]
