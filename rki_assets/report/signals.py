"""The past year's signals, grouped by day, kind and indicator."""

from collections.abc import Collection
from datetime import date

from duckdb import DuckDBPyConnection

from rki_assets.report.queries import Row, rows
from rki_assets.storage.sql import literal

_DAYS = 365


def signals(db: DuckDBPyConnection, day: date, indicators: Collection[str]) -> list[Row]:
    """Newest first, of the sources and of `indicators`. Germany is first among the regions."""
    found = rows(
        db,
        f"""
        SELECT publication_date, kind, series, indicator,
            list({{region_id: region_id, date: date, value: value, compared_with: compared_with,
                cause: cause}} ORDER BY region_id) AS regions
        FROM gold.signals
        WHERE publication_date > {literal(day)} - {_DAYS} AND region_id IS DISTINCT FROM 'unknown'
        GROUP BY ALL ORDER BY publication_date DESC, indicator NULLS LAST, series, kind
        """,
    )
    return [one for one in found if one["indicator"] is None or one["indicator"] in indicators]
