"""The gold tables that derive from the series, each with its model and its SQL."""

from duckdb import DuckDBPyConnection

from rki_assets.series.gold import nowcast_scores, nowcasts, season

BUILT = [nowcasts.TABLE, season.TABLE]
TABLES = [*BUILT, nowcast_scores.TABLE]


def lagging(db: DuckDBPyConnection) -> list[str]:
    """The tables that were not built from the loaded versions."""
    return [nowcasts.NAME] * bool(nowcasts.lagging(db)) + [season.NAME] * season.lags(db)
