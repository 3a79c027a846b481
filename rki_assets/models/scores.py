"""Scores the rows of a frame."""

import duckdb
import numpy as np
import pandas as pd

from rki_assets.errors import PlainError
from rki_assets.models.score_sql import measures_sql, outlook_scores_sql, scores_sql
from rki_assets.models.versions import (
    DAYS,
    OUTLOOK,
    PEAK_DATES,
    QUANTILES,
    WHOLE,
    checked,
    checked_versions,
    refuse_changes_alone,
    strata_of,
)

_SCORES = ["outcome_from", "outcome", "wis", "reported_wis", "within_50", "within_95"]


def measured(rows: pd.DataFrame) -> pd.DataFrame:
    """Scores rows that bring their `outcome` and `reported`, on the quantiles that they have."""
    with duckdb.connect() as db:
        scores = db.from_df(rows).select(measures_sql(filter(rows.__contains__, QUANTILES))).df()
    return scores.set_axis(rows.index)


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
    days = dict.fromkeys(["publication_date", *PEAK_DATES], "M8[ns]")
    rows = rows[[*strata_of(rows), *OUTLOOK]].astype(days).reset_index(drop=True)
    unshared = {name: whole for name, whole in WHOLE.items() if name not in rows}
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
