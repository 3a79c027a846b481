"""gold.issued_forecasts: each forecast that was published as the newest of its indicator.

Unlike the rest of gold it cannot be computed again, so a published row is never changed. A new
row is a draft, without `issued_at`. Publishing gives it that time in published/, and the warehouse
takes it over once the folder is in place. So a run that fails or is killed has issued nothing.
"""

from datetime import UTC, datetime

import pyarrow as pa
from duckdb import DuckDBPyConnection

from rki_assets.series.gold import forecasts
from rki_assets.series.gold.forecasts import IndicatorForecasts
from rki_assets.storage.builds import WHOLE
from rki_assets.storage.sql import first_row, literal
from rki_assets.storage.tables import Category, Moment, Table, Truth, described, optional

NAME = "gold.issued_forecasts"
IS_DRAFT = "issued_at IS NULL"
LIVE_DAYS = 7


class IssuedForecasts(IndicatorForecasts):
    """One row is a week of a forecast that was the newest of its indicator when a run published it.

    Rows are only ever added. If other code or a corrected file gives another forecast for the
    newest version, that is added too, with a later `issued_at`.
    """

    series: Category = described("The indicator's series.")
    issued_at: Moment = optional(
        "When it was published, in UTC. Empty only in the warehouse, until it is.",
        dtype_kwargs={"unit": "us"},
    )
    model_version: Category = described("A digest of the code that made it.")
    is_live: Truth = described(
        f"Whether it was issued within {LIVE_DAYS} days of its version, from real data."
    )


TABLE = Table(NAME, IssuedForecasts, order="issued_at, indicator, region_id, age_group, date")
FIGURES = ", ".join(IndicatorForecasts.to_schema().columns)
"""The columns that it shares with gold.indicator_forecasts."""

# The name of an indicator that is gone may since have been taken by another series.
_WITH_FIGURES = f"""(FROM {NAME} SEMI JOIN gold.indicators USING (indicator, series)
    WHERE NOT {IS_DRAFT} AND q50 IS NOT NULL)"""
_KEY = "indicator, region_id, age_group, publication_date, date"
AS_SCORED = f"""(
    SELECT {FIGURES}, is_live FROM {_WITH_FIGURES}
    QUALIFY row_number() OVER (PARTITION BY {_KEY} ORDER BY issued_at) = 1
    UNION ALL
    SELECT {FIGURES}, false AS is_live
    FROM {forecasts.NAME} ANTI JOIN {_WITH_FIGURES} USING ({_KEY}))"""
"""Each forecast as it was first issued, and the backtest where none was."""


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def is_live(issued_at: str) -> str:
    """An SQL condition on a row's `indicator` and `publication_date`."""
    return f"""({issued_at}::DATE - publication_date <= {LIVE_DAYS}
        AND indicator IN (SELECT indicator FROM gold.indicators WHERE NOT simulated))"""


def drafts_due(db: DuckDBPyConnection) -> pa.Table:
    """The newest forecast of each indicator, whole, unless it was last issued just so."""
    return db.sql(_drafts_due()).to_arrow_table()


def is_stale(db: DuckDBPyConnection) -> bool:
    compared = f"SELECT {FIGURES}, model_version FROM"
    differing = f"""
        WITH due AS MATERIALIZED ({compared} ({_drafts_due()})),
            drafts AS ({compared} {NAME} WHERE {IS_DRAFT})
        SELECT count(*) FROM ((FROM due EXCEPT FROM drafts) UNION (FROM drafts EXCEPT FROM due))"""
    return bool(first_row(db, differing)[0])


def as_published(at: datetime) -> str:
    """A subquery of all rows, with the drafts issued at that time."""
    moment = f"{literal(str(at))}::TIMESTAMP"
    return f"""(SELECT * REPLACE (coalesce(issued_at, {moment}) AS issued_at,
        if({IS_DRAFT}, {is_live(moment)}, is_live) AS is_live) FROM {NAME})"""


def digest(db: DuckDBPyConnection) -> object:
    """It stays the same when the drafts are issued."""
    return first_row(db, f"SELECT count(*), sum(hash({FIGURES}, model_version)) FROM {NAME}")


def _drafts_due() -> str:
    """A series' own region without a figure is left out: it may be a stray cell of the file."""
    return f"""
        WITH newest AS MATERIALIZED (
            FROM {forecasts.NAME} SEMI JOIN (
                SELECT indicator, max(publication_date) AS publication_date
                FROM {forecasts.NAME} GROUP BY 1
            ) USING (indicator, publication_date)
            WHERE q50 IS NOT NULL OR (indicator, region_id) NOT IN (
                SELECT indicator, region_id
                FROM gold.series_regions JOIN gold.indicators USING (series))
        ), last_issued AS (
            FROM {NAME} SEMI JOIN newest USING (indicator, publication_date) WHERE NOT {IS_DRAFT}
            QUALIFY issued_at = max(issued_at) OVER (PARTITION BY indicator)
        )
        SELECT {FIGURES}, series, NULL::TIMESTAMP AS issued_at, (
            SELECT code_version FROM meta.builds
            WHERE table_name = '{forecasts.NAME}' AND source = {literal(WHOLE.source)}
        ) AS model_version, {is_live(literal(str(now())))} AS is_live
        FROM newest JOIN gold.indicators USING (indicator)
        WHERE indicator IN (SELECT indicator FROM (
            SELECT {FIGURES} FROM newest EXCEPT SELECT {FIGURES} FROM last_issued))"""
