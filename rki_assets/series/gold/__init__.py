"""The gold tables that derive from the series, each with its model and its SQL."""

from rki_assets.series.gold import (
    errata,
    forecasts,
    issued,
    missing_reports,
    nowcasts,
    revisions,
    scores,
    season,
    signals,
)

DERIVED = [
    missing_reports.MISSING_REPORTS,
    nowcasts.NOWCASTS,
    forecasts.FORECASTS,
    season.SEASON_HISTORY,
    season.SEASON,
    signals.SIGNALS,
]
TABLES = [
    *(derived.table for derived in DERIVED),
    issued.TABLE,
    *scores.TABLES,
    revisions.TABLE,
    errata.TABLE,
]
