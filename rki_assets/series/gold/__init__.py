"""The gold tables that derive from the series, each with its model and its SQL."""

from rki_assets.series.gold import (
    errata,
    forecasts,
    issued,
    missing_reports,
    nowcasts,
    outlook,
    outlook_scores,
    revisions,
    scores,
    season,
    signals,
    summary,
)

DERIVED = [
    missing_reports.MISSING_REPORTS,
    nowcasts.NOWCASTS,
    forecasts.FORECASTS,
    season.SEASON_HISTORY,
    season.SEASON,
    season.BY_AGE,
    summary.SUMMARY,
    outlook.OUTLOOK,
    signals.SIGNALS,
]
TABLES = [
    *(derived.table for derived in DERIVED),
    *(record.table for record in issued.RECORDS),
    *scores.TABLES,
    outlook_scores.SCORES,
    outlook_scores.RECORD,
    revisions.TABLE,
    errata.TABLE,
]
