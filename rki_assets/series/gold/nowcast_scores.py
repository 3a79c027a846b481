"""gold.indicator_nowcast_scores: the track record. As a view, it costs a run nothing."""

from pandera.pandas import Field

from rki_assets.models.versions import QUANTILES
from rki_assets.series.gold.nowcasts import FINAL_AFTER, Estimate
from rki_assets.storage.tables import Day, Real, Table, Truth

NAME = "gold.indicator_nowcast_scores"


class IndicatorNowcastScores(Estimate):
    """One row is a past estimate, against the final value in a later version."""

    outcome_from: Day = Field(description="The last version before the date was final.")
    outcome: Real = Field(description="The value in that version.")
    wis: Real = Field(description="The weighted interval score. Lower is better.")
    reported_wis: Real = Field(description="That of `reported`: its absolute error.")
    within_50: Truth = Field(description="Whether the outcome lies from q25 to q75.")
    within_95: Truth = Field(description="Whether the outcome lies from q025 to q975.")


_FINAL_AFTER = " ".join(f"WHEN '{period}' THEN {days}" for period, days in FINAL_AFTER.items())
_LOSSES = " + ".join(
    f"((outcome < {name})::INTEGER - {level}) * ({name} - outcome)"
    for name, level in QUANTILES.items()
)

_STORED_SQL = f"""
CREATE OR REPLACE MACRO meta.outcomes(day) AS TABLE
    SELECT indicator, region_id, age_group, date, outcome_from, value AS outcome
    FROM silver.indicator_history JOIN (
        SELECT indicator, date,
            max(publication_date) FILTER (publication_date <= due) AS outcome_from
        FROM (
            SELECT DISTINCT indicator, series, date, date + CASE period {_FINAL_AFTER} END AS due
            FROM gold.indicator_nowcasts JOIN gold.indicators USING (indicator)
        ) JOIN gold.series_publications USING (series)
        WHERE status = 'loaded' AND publication_date <= day::DATE
        GROUP BY indicator, date, due HAVING max(publication_date) >= due
    ) USING (indicator, date)
    WHERE valid_from <= outcome_from AND coalesce(valid_to > outcome_from, true);

CREATE OR REPLACE MACRO {NAME}_as_of(day) AS TABLE
    SELECT * EXCLUDE (reason), 2 * ({_LOSSES}) / {len(QUANTILES)} AS wis,
        abs(reported - outcome) AS reported_wis,
        outcome BETWEEN q25 AND q75 AS within_50, outcome BETWEEN q025 AND q975 AS within_95
    FROM gold.indicator_nowcasts
    JOIN meta.outcomes(day) USING (indicator, region_id, age_group, date)
    WHERE q50 IS NOT NULL AND publication_date < outcome_from;

CREATE OR REPLACE VIEW {NAME} AS FROM {NAME}_as_of(DATE '9999-12-31');
"""
TABLE = Table(NAME, IndicatorNowcastScores, _STORED_SQL, is_view=True, files=())
