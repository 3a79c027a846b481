"""The one scorer, of nowcasts, forecasts and outlooks alike. It is SQL, for views too."""

from collections.abc import Iterable, Mapping

import duckdb
import numpy as np
import pandas as pd

from rki_assets.errors import PlainError
from rki_assets.models.seasons import is_winter_sql, season_name_sql, season_sql
from rki_assets.models.versions import (
    DAYS,
    OUTLOOK,
    PEAK_DATES,
    PEAK_LEVELS,
    PEAKS,
    QUANTILES,
    WEEK,
    WHOLE,
    checked,
    checked_versions,
    refuse_changes_alone,
    strata_of,
)

_SCORES = ["outcome_from", "outcome", "wis", "reported_wis", "within_50", "within_95"]


def _wis(levels: Mapping[str, float], outcome: str) -> str:
    losses = [
        f"(({outcome} < {name})::INTEGER - {level}) * ({name} - {outcome})"
        for name, level in levels.items()
    ]
    return f"2 * ({' + '.join(losses)}) / {len(losses)}"


def _measures(quantiles: Iterable[str]) -> str:
    """The SQL of every score, for rows with these quantiles, `reported` and `outcome`."""
    return f"""{_wis({name: QUANTILES[name] for name in quantiles}, "outcome")} AS wis,
        abs(reported - outcome) AS reported_wis,
        outcome BETWEEN q25 AND q75 AS within_50, outcome BETWEEN q025 AND q975 AS within_95"""


def measured(rows: pd.DataFrame) -> pd.DataFrame:
    """Scores rows that bring their `outcome` and `reported`, on the quantiles that they have."""
    with duckdb.connect() as db:
        scores = db.from_df(rows).select(_measures(filter(rows.__contains__, QUANTILES))).df()
    return scores.set_axis(rows.index)


def scores_sql(estimates: str, history: str, publications: str) -> str:
    """A query of the estimates that have an outcome, with their scores. It takes three relations.

    All have `indicator`. `estimates` has the strata, both days, `reported` and the quantiles.
    `history` is like silver.indicator_history. `publications` has `publication_date` and
    `final_after`. An estimate is never scored against the version that it was made from.
    """
    return f"""
    SELECT *, {_measures(QUANTILES)}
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


def score(nowcasts: pd.DataFrame, versions: pd.DataFrame, final_after: int) -> pd.DataFrame:
    """Returns the nowcasts or forecasts that have quantiles and an outcome, with their scores.

    The `outcome` of a date is its value in the last publication up to `final_after` days later,
    whose day is `outcome_from`. It is known once a publication of that age or more is there, and
    counts only for estimates from before `outcome_from`. `wis` is the weighted interval score.
    `reported_wis` is that of the value as published on the estimate's day, or for a date still to
    come of the newest value then. `within_50` and `within_95` say whether the intervals held.

    Rows of `outlook` get the scores of gold.season_outlook_scores, once their winter is final.
    """
    if "chance_peak_passed" in getattr(nowcasts, "columns", ()):
        return _score_outlooks(nowcasts, checked_versions(versions, final_after), final_after)
    rows = checked(nowcasts, "estimates", list(QUANTILES)).dropna(subset=list(QUANTILES))
    rows = rows.drop(columns=_SCORES, errors="ignore").reset_index(drop=True)
    _refuse_crossed(rows)
    values = checked_versions(versions, final_after)
    refuse_changes_alone(values, final_after)
    values = _of_the_same_strata(values, rows)
    shared = [column for column in strata_of(rows) if column in values]
    unshared = {name: whole for name, whole in WHOLE.items() if name not in shared}
    # A version counts even if all its values are missing.
    days = checked(versions[DAYS], "versions", [])[["publication_date"]].drop_duplicates()
    estimates = rows[[*shared, *DAYS, *QUANTILES]].assign(
        **unshared, row=rows.index, reported=_reported(rows, values, shared)
    )
    with _with_views(rows=estimates, versions=values.assign(**unshared), days=days) as db:
        query = scores_sql(
            "rows",
            "(SELECT *, publication_date valid_from, publication_date + 1 valid_to FROM versions)",
            f"(SELECT *, {int(final_after)} AS final_after FROM days)",
        )
        scores = db.sql(f"SELECT row, {', '.join(_SCORES)} FROM ({query}) ORDER BY row").df()
    scores["outcome_from"] = scores["outcome_from"].astype(rows["date"].dtype)
    return rows.iloc[scores.pop("row")].reset_index(drop=True).join(scores)


def _score_outlooks(rows: pd.DataFrame, values: pd.DataFrame, final_after: int) -> pd.DataFrame:
    if strata_of(rows) != strata_of(values) or {*OUTLOOK} - {*rows}:
        raise PlainError("Give outlooks with all the columns that `outlook` returned for them.")
    rows = rows[[*strata_of(rows), *OUTLOOK]]
    unshared = {name: whole for name, whole in WHOLE.items() if name not in rows}
    rows = rows.reset_index(drop=True)
    given = {"rows": rows.assign(**unshared, row=rows.index), "versions": values.assign(**unshared)}
    query = outlook_scores_sql(
        "rows",
        f"""(SELECT *, false AS is_partial FROM versions QUALIFY publication_date
            = max(publication_date) OVER (PARTITION BY {", ".join(WHOLE)}, date))""",
        f"(SELECT *, {int(final_after)} AS final_after FROM versions)",
    )
    with _with_views(**given) as db:
        scores = db.sql(f"FROM ({query}) ORDER BY row").df()
    scores = scores.drop(columns=["indicator", *unshared, *rows])
    scores["peak_date"] = scores["peak_date"].astype("M8[ns]")
    return rows.iloc[scores.pop("row")].reset_index(drop=True).join(scores)


def _with_views(**frames: pd.DataFrame) -> duckdb.DuckDBPyConnection:
    """Each frame in the types of gold's tables, as the rows of one indicator."""
    db = duckdb.connect()
    for name, frame in frames.items():
        types = dict.fromkeys(frame.select_dtypes("datetime"), "DATE")
        types |= dict.fromkeys(filter(frame.__contains__, [*WHOLE, "season", "reason"]), "VARCHAR")
        typed = ", ".join(f'"{column}"::{kind} AS "{column}"' for column, kind in types.items())
        db.from_df(frame).select(f"* REPLACE ({typed}), '' AS indicator").to_view(name)
    return db


def _refuse_crossed(rows: pd.DataFrame) -> None:
    is_crossed = (np.diff(rows[list(QUANTILES)].to_numpy()) < 0).any(axis=1)
    if is_crossed.any():
        first = rows[is_crossed].iloc[0]
        raise PlainError(
            f"The quantiles cross in {is_crossed.sum()} of {len(rows)} rows, such as that of "
            f"{first.publication_date:%Y-%m-%d} for {first.date:%Y-%m-%d}. They must not fall from "
            "q025 to q975."
        )


def _of_the_same_strata(values: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    for column in set(strata_of(rows)) - set(strata_of(values)):
        _one_stratum(rows, column, "estimates", "versions")
    for column in set(strata_of(values)) - set(strata_of(rows)):
        is_whole = values[column] == WHOLE[column]
        values = values[is_whole] if is_whole.any() else values
        _one_stratum(values, column, "versions", "estimates")
    return values


def _one_stratum(frame: pd.DataFrame, column: str, name: str, other: str) -> None:
    if frame[column].nunique() > 1:
        raise PlainError(f"The {name} have several values of {column}, which the {other} lack.")


def _reported(rows: pd.DataFrame, values: pd.DataFrame, strata: list[str]) -> pd.Series:
    """A forecast is told from the nowcast of a running week by its `horizon`."""
    version = [*strata, "publication_date"]
    past = values[values["date"] <= values["publication_date"]].sort_values("date")
    newest = rows[version].merge(past.drop_duplicates(version, keep="last"), "left")["value"]
    own = rows[[*version, "date"]].merge(values, "left")["value"]
    is_ahead = rows["date"] > rows["publication_date"]
    return own.mask(is_ahead & (own.isna() | ("horizon" in rows)), newest)
