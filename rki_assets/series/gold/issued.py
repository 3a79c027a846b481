"""What was published as the newest forecast and the newest outlook of each indicator.

Unlike the rest of gold it cannot be computed again, so a published row is never changed. A new
row is a draft, without `issued_at`. Publishing gives it that time in published/, and the warehouse
takes it over once the folder is in place. So a run that fails or is killed has issued nothing.
"""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import version

import pyarrow as pa
from duckdb import DuckDBPyConnection
from pandera.pandas import DataFrameModel

from rki_assets.series.gold import forecasts, outlook
from rki_assets.storage.builds import WHOLE
from rki_assets.storage.sql import first_row, literal
from rki_assets.storage.tables import Category, Moment, Table, Truth, described, optional

IS_DRAFT = "issued_at IS NULL"
LIVE_DAYS = 7
_RELEASE = version("rki-assets")


class Issue(DataFrameModel):
    series: Category = described("The indicator's series.")
    issued_at: Moment = optional(
        "When it was published, in UTC. Empty only in the warehouse, until it is.",
        dtype_kwargs={"unit": "us"},
    )
    model_version: Category = described(
        "The release that made it, then `+` and a digest of the code. Early rows have the digest."
    )
    is_live: Truth = described(
        f"Whether it was issued within {LIVE_DAYS} days of its version, from real data."
    )


class IssuedForecasts(Issue, forecasts.IndicatorForecasts):
    """One row is a week of a forecast that was the newest of its indicator when a run published it.

    Rows are only ever added. If other code or a corrected file gives another forecast for the
    newest version, that is added too, with a later `issued_at`.
    """


class IssuedOutlooks(Issue, outlook.SeasonOutlook):
    """One row is an outlook that was the newest of its indicator when a run published it.

    Rows are only ever added, as in `gold.issued_forecasts`.
    """


@dataclass(frozen=True)
class Record:
    """A table of what was issued."""

    table: Table
    backtest: Table
    """Where the rows come from."""
    key: str
    """The columns that name a row there."""

    @cached_property
    def figures(self) -> str:
        """The columns that both tables have."""
        return ", ".join(self.backtest.model.to_schema().columns)

    @property
    def as_scored(self) -> str:
        """A subquery of each row as it was first issued, and of the backtest where none was."""
        # The name of an indicator that is gone may since have been taken by another series.
        with_figures = f"""(FROM {self.table.name}
            SEMI JOIN gold.indicators USING (indicator, series)
            WHERE NOT {IS_DRAFT} AND reason IS NULL)"""
        return f"""(
            SELECT {self.figures}, is_live FROM {with_figures}
            QUALIFY row_number() OVER (PARTITION BY {self.key} ORDER BY issued_at) = 1
            UNION ALL
            SELECT {self.figures}, false AS is_live
            FROM {self.backtest.name} ANTI JOIN {with_figures} USING ({self.key}))"""

    def drafts_due(self, db: DuckDBPyConnection) -> pa.Table:
        """The newest rows of each indicator, whole, unless they were last issued just so."""
        return db.sql(self._drafts_due()).to_arrow_table()

    def is_stale(self, db: DuckDBPyConnection) -> bool:
        compared = f"SELECT {self.figures}, model_version FROM"
        differing = f"""
            WITH due AS MATERIALIZED ({compared} ({self._drafts_due()})),
                drafts AS ({compared} {self.table.name} WHERE {IS_DRAFT})
            SELECT count(*)
            FROM ((FROM due EXCEPT FROM drafts) UNION (FROM drafts EXCEPT FROM due))"""
        return bool(first_row(db, differing)[0])

    def _drafts_due(self) -> str:
        """A series' own region without a figure is left out: it may be a stray cell of the file."""
        figures, backtest = self.figures, self.backtest.name
        return f"""
            WITH newest AS MATERIALIZED (
                FROM {backtest} SEMI JOIN (
                    SELECT indicator, max(publication_date) AS publication_date
                    FROM {backtest} GROUP BY 1
                ) USING (indicator, publication_date)
                WHERE reason IS NULL OR (indicator, region_id) NOT IN (
                    SELECT indicator, region_id
                    FROM gold.series_regions JOIN gold.indicators USING (series))
            ), last_issued AS (
                FROM {self.table.name} SEMI JOIN newest USING (indicator, publication_date)
                WHERE NOT {IS_DRAFT}
                QUALIFY issued_at = max(issued_at) OVER (PARTITION BY indicator)
            )
            SELECT {figures}, series, NULL::TIMESTAMP AS issued_at, (
                SELECT {literal(f"{_RELEASE}+")} || code_version FROM meta.builds
                WHERE table_name = '{backtest}' AND source = {literal(WHOLE.source)}
            ) AS model_version, {is_live(literal(str(now())))} AS is_live
            FROM newest JOIN gold.indicators USING (indicator)
            WHERE indicator IN (SELECT indicator FROM (
                SELECT {figures} FROM newest EXCEPT SELECT {figures} FROM last_issued))"""


_ORDER = "issued_at, indicator, region_id, age_group"
_KEY = "indicator, region_id, age_group, publication_date"
FORECASTS = Record(
    Table("gold.issued_forecasts", IssuedForecasts, order=f"{_ORDER}, date"),
    forecasts.TABLE,
    f"{_KEY}, date",
)
OUTLOOKS = Record(Table("gold.issued_outlooks", IssuedOutlooks, order=_ORDER), outlook.TABLE, _KEY)
RECORDS = [FORECASTS, OUTLOOKS]
NAME, FIGURES = FORECASTS.table.name, FORECASTS.figures


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def is_live(issued_at: str) -> str:
    """An SQL condition on a row's `indicator` and `publication_date`."""
    return f"""({issued_at}::DATE - publication_date <= {LIVE_DAYS}
        AND indicator IN (SELECT indicator FROM gold.indicators WHERE NOT simulated))"""


def as_published(at: datetime) -> dict[str, str]:
    """For each table a subquery of all rows, with the drafts issued at that time."""
    moment = f"{literal(str(at))}::TIMESTAMP"
    replaced = f"""coalesce(issued_at, {moment}) AS issued_at,
        if({IS_DRAFT}, {is_live(moment)}, is_live) AS is_live"""
    names = (one.table.name for one in RECORDS)
    return {name: f"(SELECT * REPLACE ({replaced}) FROM {name})" for name in names}


def digest(db: DuckDBPyConnection) -> object:
    """It stays the same when the drafts are issued."""
    query = "SELECT count(*), sum(hash({0.figures}, model_version)) FROM {0.table.name}"
    return [first_row(db, query.format(one)) for one in RECORDS]
