"""The track records of the nowcasts and the forecasts. As views, they cost a run nothing."""

from pandera.pandas import Field

from rki_assets.models.score_sql import scores_sql
from rki_assets.series.gold import issued, nowcasts
from rki_assets.series.gold.nowcasts import FINAL_AFTER, Estimate
from rki_assets.storage.tables import Count, Day, Model, Real, Table, Truth, columns


class IndicatorNowcastScores(Estimate):
    """One row is a past estimate, against the final value in a later version: a backtest."""

    outcome_from: Day = Field(description="The last version before the date was final.")
    outcome: Real = Field(description="The value in that version.")
    wis: Real = Field(description="The weighted interval score. Lower is better.")
    reported_wis: Real = Field(description="That of `reported`: its absolute error.")
    within_50: Truth = Field(description="Whether the outcome lies from q25 to q75.")
    within_95: Truth = Field(description="Whether the outcome lies from q025 to q975.")


class IndicatorForecastScores(IndicatorNowcastScores):
    """One row is a past forecast, against the final value in a later version.

    It is the forecast as first issued, if it is in gold.issued_forecasts.
    """

    reported: Real = Field(description="The newest whole week's value in that version.")
    horizon: Count = Field(description="As in gold.indicator_forecasts.")
    is_live: Truth = Field(description="As in gold.issued_forecasts. Other rows are a backtest.")


_FINAL_AFTER = " ".join(f"WHEN '{period}' THEN {days}" for period, days in FINAL_AFTER.items())
PUBLICATIONS = f"""(
    SELECT indicator, publication_date, CASE period {_FINAL_AFTER} END AS final_after
    FROM gold.indicators JOIN gold.series_publications USING (series)
    WHERE status = 'loaded' AND publication_date <= day::DATE)"""


def view(name: str, model: Model, query: str) -> Table:
    """With its macro `_as_of`. The query knows that one's `day`."""
    stored_sql = f"""
CREATE OR REPLACE MACRO {name}_as_of(day) AS TABLE
    SELECT {", ".join(column.name for column in columns(model))} FROM ({query});

CREATE OR REPLACE VIEW {name} AS FROM {name}_as_of(DATE '9999-12-31');
"""
    return Table(name, model, stored_sql, is_view=True, files=())


TABLES = [
    view(name, model, scores_sql(estimates, "silver.indicator_history", PUBLICATIONS))
    for name, model, estimates in [
        ("gold.indicator_nowcast_scores", IndicatorNowcastScores, nowcasts.NAME),
        ("gold.indicator_forecast_scores", IndicatorForecastScores, issued.FORECASTS.as_scored),
    ]
]
