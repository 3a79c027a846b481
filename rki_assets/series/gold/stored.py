"""Reads versions together with the estimates that are stored for them, as paths take both."""

from collections.abc import Iterator
from datetime import date

import pandas as pd
from duckdb import DuckDBPyConnection

from rki_assets.models.snapshot import Snapshot
from rki_assets.models.stored import Forecasts, Nowcasts
from rki_assets.series.gold import forecasts, missing_reports, nowcasts
from rki_assets.series.gold.reading import archive, rows_of

KEY = ["region_id", "age_group", "publication_date"]


def forecast_snapshots(
    db: DuckDBPyConnection, indicator: str, first: date, last: date = date.max
) -> tuple[Iterator[Snapshot], Forecasts]:
    """The snapshots of these days with their nowcasts, and the forecasts made from them."""
    versions = archive(db, indicator, first, last, gaps=missing_reports.of(db, indicator))
    now, ahead = (rows_of(db, one.NAME, indicator, first, last) for one in (nowcasts, forecasts))
    return map(Nowcasts(now).added_to, versions), Forecasts(ahead)


def per_case(
    db: DuckDBPyConnection, rate: str, cases: str, first: date, last: date = date.max
) -> pd.DataFrame:
    """What one case adds to the rate, for each `KEY`, just as in their forecasts."""
    query = f"""SELECT {", ".join(KEY)}, sum(rates.q975) / nullif(sum(cases.q975), 0) AS per_case
        FROM {forecasts.NAME} AS rates JOIN {forecasts.NAME} AS cases USING ({", ".join(KEY)}, date)
        WHERE rates.indicator = ? AND cases.indicator = ? AND publication_date BETWEEN ? AND ?
        GROUP BY ALL"""
    rows = db.execute(query, [rate, cases, first, last]).df()
    return rows.astype({"publication_date": "M8[ns]", "region_id": object, "age_group": object})
