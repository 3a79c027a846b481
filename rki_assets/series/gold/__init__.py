"""The gold tables that derive from the series, each with its model and its SQL."""

from rki_assets.series.gold import nowcast_scores, nowcasts, season

DERIVED = [nowcasts.NOWCASTS, season.SEASON]
TABLES = [*(derived.table for derived in DERIVED), nowcast_scores.TABLE]
