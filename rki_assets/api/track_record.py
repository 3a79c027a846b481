"""How the stored nowcasts and forecasts of the series have done."""

from typing import TYPE_CHECKING, Literal

from duckdb import DuckDBPyConnection

from rki_assets.api.choice import ALL, Choice, Day, among, day_of, foreign_countries
from rki_assets.api.data import Data
from rki_assets.api.measures import CASE_MEASURES, Measure, measure
from rki_assets.api.reading import reading
from rki_assets.errors import PlainError
from rki_assets.report.places import GERMANY
from rki_assets.storage.sql import has_table

if TYPE_CHECKING:
    from pandas import DataFrame

Kind = Literal["nowcast", "forecast"]
BASELINES = {"nowcast": "as_published", "forecast": "carried_on"}
"""What `reported_wis` is the score of."""


def by_level(
    data: Data, indicator: str | None, since: Day, until: Day, max_age: int | None, kind: Kind
) -> "DataFrame":
    """Mean scores of those that were made from `since` to `until`, live and backtest apart."""
    with reading(data.path) as db:
        abroad, scores = among("indicator", [*foreign_countries(db)]), scores_of(db, kind)
        indicator = indicator and scored_indicator(db, indicator).name
    query = f"""
        SELECT indicator, if(region_id = '{GERMANY}', if({abroad}, 'total', 'Germany'),
                if({abroad}, 'regions', 'states')) AS regions,
            if(age_group = '{ALL}', '{ALL}', 'groups') AS ages, count(*) AS {kind}s,
            avg(wis) AS wis, avg(reported_wis) AS {BASELINES[kind]},
            avg(within_50::INTEGER) AS within_50, avg(within_95::INTEGER) AS within_95,
            record
        FROM {scores}
        WHERE {among("indicator", [indicator] if indicator else None)} AND age_group <> 'unknown'
            AND publication_date >= coalesce(?, publication_date)
            AND publication_date <= coalesce(?, publication_date)
            AND coalesce(publication_date - date <= ?, true)
        GROUP BY ALL ORDER BY record DESC, indicator, ages, regions"""
    return data.sql(query, [day_of(since), day_of(until), max_age])


def scored_indicator(db: DuckDBPyConnection, name: str) -> Measure:
    """Lists the candidates for a name that is not loaded."""
    found = measure(db, name, Choice(None, None, None, None, None))
    if found.name in CASE_MEASURES:
        raise PlainError("This scores the series. The case file's are in gold.nowcast_scores.")
    return found


def scores_of(db: DuckDBPyConnection, kind: Kind) -> str:
    """A subquery whose `record` is live or backtest.

    Nowcasts are not kept as issued, and nor were forecasts in a folder of an earlier release.
    """
    is_kept = kind == "forecast" and has_table(db, "gold.issued_forecasts")
    record = "if(is_live, 'live', 'backtest')" if is_kept else "'backtest'"
    return f"(SELECT *, {record} AS record FROM gold.indicator_{kind}_scores)"
