"""The one scorer, of nowcasts, forecasts and outlooks alike. It is SQL, for views too."""

from collections.abc import Iterable, Mapping

from rki_assets.models.seasons import is_winter_sql, season_name_sql, season_sql
from rki_assets.models.versions import (
    PEAK_DATES,
    PEAK_LEVELS,
    PEAKS,
    QUANTILES,
    WEEK,
)


def _wis(levels: Mapping[str, float], outcome: str) -> str:
    losses = [
        f"(({outcome} < {name})::INTEGER - {level}) * ({name} - {outcome})"
        for name, level in levels.items()
    ]
    return f"2 * ({' + '.join(losses)}) / {len(losses)}"


def measures_sql(quantiles: Iterable[str]) -> str:
    """The SQL of every score, for rows with these quantiles, `reported` and `outcome`."""
    return f"""{_wis({name: QUANTILES[name] for name in quantiles}, "outcome")} AS wis,
        abs(reported - outcome) AS reported_wis,
        outcome BETWEEN q25 AND q75 AS within_50, outcome BETWEEN q025 AND q975 AS within_95"""


def scores_sql(estimates: str, history: str, publications: str) -> str:
    """A query of the estimates that have an outcome, with their scores. It takes three relations.

    All have `indicator`. `estimates` has the strata, both days, `reported` and the quantiles.
    `history` is like silver.indicator_history. `publications` has `publication_date` and
    `final_after`. An estimate is never scored against the version that it was made from.
    """
    return f"""
    SELECT *, {measures_sql(QUANTILES)}
    FROM {estimates} JOIN (
        SELECT indicator, region_id, age_group, date, outcome_from, value AS outcome
        FROM {history} JOIN (
            SELECT indicator, date,
                max(publication_date) FILTER (publication_date <= date + final_after)
                    AS outcome_from
            FROM (SELECT DISTINCT indicator, date FROM {estimates})
            JOIN {publications} USING (indicator)
            GROUP BY indicator, date, final_after HAVING max(publication_date) >= date + final_after
        ) USING (indicator, date)
        WHERE valid_from <= outcome_from AND coalesce(valid_to > outcome_from, true)
    ) USING (indicator, region_id, age_group, date)
    WHERE q50 IS NOT NULL AND publication_date < outcome_from"""


def outlook_scores_sql(outlooks: str, values: str, publications: str) -> str:
    """A query of the outlooks whose winter is final, with its peak and their scores.

    `values` is like silver.indicators, and `publications` as for `scores_sql`. A Monday is its
    week's first day, as in the models.
    """
    heights, weeks = (dict(zip(names, PEAK_LEVELS, strict=True)) for names in (PEAKS, PEAK_DATES))
    return f"""
    SELECT *, peak_date + 6 * (isodow(peak_date) = 1)::INTEGER <= publication_date AS had_passed,
        peak > last_season_peak AS was_above_last_season,
        ({_wis(heights, "peak")})::DOUBLE AS peak_wis,
        ({_wis(weeks, "peak_date")} / {WEEK})::DOUBLE AS peak_date_wis,
        peak BETWEEN peak_q10 AND peak_q90 AS peak_within_80,
        peak_date BETWEEN peak_date_q10 AND peak_date_q90 AS peak_date_within_80,
        pow(chance_peak_passed - had_passed::INTEGER, 2) AS brier_peak_passed,
        pow(chance_above_last_season - was_above_last_season::INTEGER, 2) AS brier_above_last_season
    FROM {outlooks} JOIN (
        SELECT indicator, region_id, age_group, {season_name_sql("began_in")} AS season,
            max(value) AS peak, first(date ORDER BY value DESC, date) AS peak_date
        FROM (SELECT *, {season_sql("date")} AS began_in FROM {values}) JOIN (
            SELECT indicator, max(publication_date - final_after) AS final_up_to
            FROM {publications} GROUP BY indicator
        ) USING (indicator)
        WHERE {is_winter_sql("date")} AND NOT is_partial
            AND began_in + {is_winter_sql("final_up_to")}::INTEGER <= {season_sql("final_up_to")}
        GROUP BY indicator, region_id, age_group, began_in
    ) USING (indicator, region_id, age_group, season)
    WHERE reason IS NULL"""
