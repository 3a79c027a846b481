"""What lies ahead for each indicator and region: forecasts, their track record, and waves."""

from duckdb import DuckDBPyConnection

from rki_assets.models.seasons import LONGEST_WAVE
from rki_assets.report.queries import Row, rows
from rki_assets.series.gold import issued


def forecasts(db: DuckDBPyConnection, newest_versions: str) -> list[Row]:
    """The last one that was issued live, or is about to be. Without one, that of today's code."""
    return rows(
        db,
        f"""
        WITH live AS (
            SELECT {issued.FIGURES}, is_live FROM {issued.NAME} WHERE is_live AND {newest_versions}
            QUALIFY rank() OVER (PARTITION BY indicator ORDER BY issued_at DESC NULLS FIRST) = 1
        )
        SELECT indicator, region_id, is_live,
            list((date, q025, q25, q50, q75, q975) ORDER BY date) AS forecast
        FROM (
            FROM live UNION ALL
            SELECT {issued.FIGURES}, false FROM gold.indicator_forecasts
            WHERE {newest_versions} AND indicator NOT IN (
                SELECT indicator FROM live WHERE q50 IS NOT NULL)
        ) WHERE age_group = 'all' AND q50 IS NOT NULL GROUP BY ALL
        """,
    )


def track_records(db: DuckDBPyConnection) -> list[Row]:
    """Sums by horizon. They are added up in order, so that the same tables give the same page."""
    return rows(
        db,
        """
        SELECT indicator, region_id, list(record ORDER BY record.is_live, record.horizon) AS record
        FROM (
            SELECT indicator, region_id, {
                is_live: is_live, horizon: horizon,
                scored: count(*), held: count(*) FILTER (within_95),
                outcome: list_sum(list(outcome ORDER BY publication_date)),
                error: list_sum(list(abs(q50 - outcome) ORDER BY publication_date)),
                unchanged_error: list_sum(list(reported_wis ORDER BY publication_date))
            } AS record
            FROM gold.indicator_forecast_scores WHERE age_group = 'all'
            GROUP BY 1, 2, is_live, horizon
        ) GROUP BY 1, 2
        """,
    )


def waves(db: DuckDBPyConnection) -> list[Row]:
    """Those that have started and not ended."""
    return rows(
        db,
        f"""
        SELECT indicator, region_id, max(s.publication_date) AS wave_since
        FROM gold.signals AS s JOIN gold.season AS now USING (indicator, region_id)
        WHERE kind IN ('wave_started', 'wave_ended')
            AND s.publication_date > now.publication_date - {LONGEST_WAVE}
        GROUP BY 1, 2 HAVING arg_max(kind, s.publication_date) = 'wave_started'
        """,
    )
