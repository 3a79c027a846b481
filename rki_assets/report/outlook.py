"""What lies ahead for each indicator and region: forecasts, their record, waves and the peak."""

from collections.abc import Mapping
from datetime import date

from duckdb import DuckDBPyConnection

from rki_assets.models.seasons import LONGEST_WAVE
from rki_assets.report.queries import Row, rows
from rki_assets.series.gold import issued
from rki_assets.storage.sql import literal, one_of

PROBABLY = 0.75
"""The chance from which the page calls something probable."""


def of_versions(days: Mapping[str, date]) -> str:
    """A condition for the rows of one version of each indicator."""
    pairs = ", ".join(f"({literal(name)}, {literal(day)})" for name, day in days.items())
    # Naming the days lets DuckDB skip the millions of earlier estimates, which a join would not.
    named = one_of("publication_date", set(days.values()))
    return f"{named} AND (indicator, publication_date) IN (FROM (VALUES {pairs}))"


def _last_live(record: issued.Record, versions: str) -> str:
    """A query of each indicator's last issue that was live, or is about to be."""
    return f"""
        SELECT {record.figures}, is_live FROM {record.table.name} WHERE is_live AND {versions}
        QUALIFY rank() OVER (PARTITION BY indicator ORDER BY issued_at DESC NULLS FIRST) = 1"""


def forecasts(db: DuckDBPyConnection, versions: str, strata: str = "true") -> list[Row]:
    """The last one that was issued live. Without one, that of today's code."""
    return rows(
        db,
        f"""
        WITH live AS ({_last_live(issued.FORECASTS, versions)})
        SELECT indicator, region_id, age_group, is_live,
            list((date, q025, q25, q50, q75, q975) ORDER BY date) AS forecast
        FROM (
            FROM live UNION ALL
            SELECT {issued.FIGURES}, false FROM gold.indicator_forecasts
            WHERE {versions} AND indicator NOT IN (
                SELECT indicator FROM live WHERE q50 IS NOT NULL)
        ) WHERE {strata} AND q50 IS NOT NULL GROUP BY ALL ORDER BY 1, 2, 3
        """,
    )


def track_records(db: DuckDBPyConnection) -> list[Row]:
    """Sums by horizon. They are added up in order, so that the same tables give the same page.

    `scored_now` and `held_now` count the forecasts made at the time of year of the newest one:
    December to February, March to May, and so on. Ranges hold far more often in quiet months.
    """
    return rows(
        db,
        """
        SELECT indicator, region_id, age_group,
            list(record ORDER BY record.is_live, record.horizon) AS record
        FROM (
            SELECT indicator, region_id, age_group, {
                is_live: is_live, horizon: horizon,
                scored: count(*), held: count(*) FILTER (within_95),
                scored_now: count(*) FILTER (is_now),
                held_now: count(*) FILTER (is_now AND within_95),
                outcome: list_sum(list(outcome ORDER BY publication_date)),
                error: list_sum(list(abs(q50 - outcome) ORDER BY publication_date)),
                unchanged_error: list_sum(list(reported_wis ORDER BY publication_date))
            } AS record
            FROM (
                SELECT *, month(publication_date) % 12 // 3 = month(newest) % 12 // 3 AS is_now
                FROM gold.indicator_forecast_scores JOIN (
                    SELECT indicator, max(publication_date) AS newest FROM gold.season GROUP BY 1
                ) USING (indicator)
            ) GROUP BY 1, 2, 3, is_live, horizon
        ) GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
        """,
    )


def waves(db: DuckDBPyConnection, day: str) -> list[Row]:
    """Those that had started and not ended on a day, which is given in SQL."""
    return rows(
        db,
        f"""
        SELECT indicator, region_id, max(publication_date) AS wave_since FROM gold.signals
        WHERE kind IN ('wave_started', 'wave_ended')
            AND publication_date > {day} - {LONGEST_WAVE} AND publication_date <= {day}
        GROUP BY 1, 2 HAVING arg_max(kind, publication_date) = 'wave_started'
        """,
    )


def peaks(db: DuckDBPyConnection, versions: str, strata: str = "true") -> list[Row]:
    """The last outlook that was issued live. Without one, that of today's code, or its reason."""
    return rows(
        db,
        f"""
        WITH live AS (FROM ({_last_live(issued.OUTLOOKS, versions)}) WHERE reason IS NULL)
        SELECT indicator, region_id, age_group, {{
            season: season, is_live: is_live, reason: reason,
            chance_peak_passed: chance_peak_passed,
            chance_above_last_season: chance_above_last_season, last_season_peak: last_season_peak,
            heights: [peak_q10, peak_q50, peak_q90],
            dates: [peak_date_q10, peak_date_q50, peak_date_q90]
        }} AS outlook
        FROM (
            FROM live UNION ALL
            SELECT {issued.OUTLOOKS.figures}, false
            FROM gold.season_outlook ANTI JOIN live USING (indicator, region_id, age_group)
            WHERE {versions}
        ) WHERE {strata} ORDER BY 1, 2, 3
        """,
    )


def chance_records(db: DuckDBPyConnection) -> dict[str, list[Row]]:
    """By indicator, how often the peak had passed in each band of stated chances."""
    query = """
        SELECT indicator, list({
            is_live: is_live, low: stated_from, high: stated_to, seasons: seasons,
            came_true: came_true
        } ORDER BY is_live DESC, stated_from)
        FROM gold.chance_record WHERE question = 'peak passed' GROUP BY 1"""
    return dict(db.execute(query).fetchall())


def seasons(db: DuckDBPyConnection, most: int) -> list[Row]:
    """Newest first."""
    return rows(
        db,
        f"""
        SELECT indicator, region_id, age_group, list({{
            season: season, onset_date: onset_date, peak_date: peak_date, peak: peak,
            total: total, is_complete: is_complete
        }} ORDER BY season DESC)[:{most}] AS seasons
        FROM gold.season_summary GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
        """,
    )
