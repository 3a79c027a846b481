"""The tables that all series share, and reading which versions were tried."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from datetime import date
from typing import Any, Literal, NamedTuple, Self

from duckdb import DuckDBPyConnection

from rki_assets.days import DAY
from rki_assets.reasons import Reason, from_columns, joined, to_json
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
REGION_VERSIONS, PRIVATE_REASONS = "meta.region_versions", "meta.private_reasons"
REMOVED = "meta.removed_series"
BOOKKEEPING = {
    REGION_VERSIONS: """series VARCHAR, region_id VARCHAR, name VARCHAR, state_id VARCHAR,
        population DOUBLE, publication_date DATE"""
}
"""A series' own regions, as each loaded version has them."""
PRIVATE = {
    # These can quote a user's file or code.
    PRIVATE_REASONS: "series VARCHAR, publication_date DATE, reason VARCHAR, reason_parts VARCHAR",
    # The series that a user has removed, each with the last version of published/ that had it.
    REMOVED: "series VARCHAR, version INTEGER",
}
"""Tables whose rows never leave the warehouse."""
INDICATOR_VERSIONS = """(
    SELECT indicator, publication_date
    FROM gold.indicators JOIN gold.series_publications USING (series)
    WHERE status = 'loaded'
        AND NOT list_contains(string_split(coalesce(ended_indicators, ''), ' '), indicator))"""
"""A subquery of each indicator's loaded versions, without those in which it had ended."""


class Traits(NamedTuple):
    """What gold needs of a series' declaration. Each of its indicators' rows has it."""

    name: str
    period: str = "week"
    ended_after_days: int = Series.ended_after_days
    country: str = Series.country
    pauses_at_christmas: bool = False

    @classmethod
    def of(cls, series: Series) -> Self:
        return cls._make(getattr(series, name) for name in cls._fields)


class Credit(NamedTuple):
    credit: str
    licence: str | None
    doi: str | None = None
    url: str | None = None
    simulated: bool = False

    @classmethod
    def of(cls, series: Series) -> Self:
        credit = ", ".join(filter(None, [series.credit, series.title]))
        return cls(credit, series.licence, series.doi, series.url)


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
    ended_indicators: str | None = None
    repeats_running_week: bool = False

    @classmethod
    def of_row(cls, row: Mapping[str, Any]) -> Self:
        given = dict(row)
        given["reason"] = from_columns(given["reason"], given.pop("reason_parts", None))
        return cls(**given)

    @property
    def row(self) -> dict[str, Any]:
        return vars(self) | {"reason_parts": to_json(self.reason)}

    @property
    def is_loaded(self) -> bool:
        return self.status == "loaded"

    @property
    def ended(self) -> frozenset[str]:
        return frozenset((self.ended_indicators or "").split())

    @property
    def newest_whole_date(self) -> date:
        """Of a loaded version: its newest date, or the week before if that one was running."""
        assert self.newest_date
        is_running = self.repeats_running_week or self.newest_date > self.publication_date
        return self.newest_date - 7 * is_running * DAY

    @property
    def is_unreadable(self) -> bool:
        """Whether its file was loaded, and today's declaration cannot read it."""
        return self.is_loaded and self.sha256 == self.tried_sha256 and bool(self.failed_check)

    @property
    def for_the_public(self) -> Self:
        """With a reason that quotes nothing of a file, and nothing that a declaration said."""
        if self.is_unreadable:
            return replace(self, reason=joined([Reason.UNREADABLE(), Reason.VALUES_STAND()]))
        if self.failed_check:
            why = Reason.IMPLAUSIBLE if self.failed_check == "is_plausible" else Reason.UNREADABLE
            first = Reason.REPLACEMENT_REFUSED() if self.is_loaded else None
            return replace(self, reason=joined([first, why()]))
        return replace(self, reason=Reason.IMPLAUSIBLE()) if self.accepted_implausible else self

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
    """With their full reasons."""
    query = f"""SELECT v.* REPLACE (coalesce(private.reason, v.reason) AS reason,
            coalesce(private.reason_parts, v.reason_parts) AS reason_parts)
        FROM {VERDICTS.name} AS v LEFT JOIN {PRIVATE_REASONS} AS private
            USING (series, publication_date)
        WHERE series = ? ORDER BY publication_date"""
    rows = db.sql(query, params=[series]).to_arrow_table().to_pylist()
    return {row["publication_date"]: TriedVersion.of_row(row) for row in rows}


def was_tried(db: DuckDBPyConnection, series: str) -> bool:
    query = f"SELECT 1 FROM {VERDICTS.name} WHERE series = ? LIMIT 1"
    return bool(db.execute(query, [series]).fetchall())


def keep_private(db: DuckDBPyConnection, version: TriedVersion) -> None:
    """Stores the full reason of a user's version, if the public one says less."""
    if version.reason != version.for_the_public.reason:
        row = [version.series, version.publication_date, version.reason, to_json(version.reason)]
        db.execute(f"INSERT INTO {PRIVATE_REASONS} VALUES (?, ?, ?, ?)", row)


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
    """The series of which fewer versions are known than were published, and not on request."""
    query = f"SELECT series, count(*) FROM {VERDICTS.name} GROUP BY ALL"
    tried = dict(db.execute(query).fetchall() if has_table(db, VERDICTS.name) else [])
    before = dict(published.series) if published else {}
    if published and has_table(db, REMOVED):
        removed = db.execute(
            f"SELECT series FROM {REMOVED} WHERE version >= ?", [published.version]
        )
        for (name,) in removed.fetchall():
            before.pop(name, None)
    return [name for name, counts in before.items() if tried.get(name, 0) < counts["tried"]]


def indicators(db: DuckDBPyConnection, series: str) -> dict[str, Indicator]:
    names = [field.name for field in fields(Indicator)]
    query = f"""SELECT indicator AS {", ".join(names)} FROM gold.indicators
        WHERE series = ? ORDER BY 1"""
    rows = db.execute(query, [series]).fetchall()
    return {row[0]: Indicator(**dict(zip(names, row, strict=True))) for row in rows}


def traits(db: DuckDBPyConnection) -> dict[str, Traits]:
    """Of each series that has a loaded version."""
    query = f"SELECT DISTINCT series, {', '.join(Traits._fields[1:])} FROM gold.indicators"
    return {row[0]: Traits(*row) for row in db.execute(query).fetchall()}


def credits(db: DuckDBPyConnection) -> list[Credit]:
    query = (
        f"SELECT DISTINCT {', '.join(Credit._fields)} FROM gold.indicators WHERE series != 'covid'"
    )
    return [Credit(*row) for row in db.execute(f"{query} ORDER BY ALL").fetchall()]
