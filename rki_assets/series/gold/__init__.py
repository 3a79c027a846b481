"""The gold tables that derive from the series, each with its model and its SQL."""

from rki_assets.series.gold import forecasts, nowcasts, scores, season

DERIVED = [nowcasts.NOWCASTS, forecasts.FORECASTS, season.SEASON]
TABLES = [*(derived.table for derived in DERIVED), *scores.TABLES]
