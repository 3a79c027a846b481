"""Scores quantiles against the values that were published later."""

import numpy as np
import pandas as pd

from rki_assets.errors import PlainError
from rki_assets.models.versions import QUANTILES, WHOLE, checked, checked_versions, strata_of


def score(nowcasts: pd.DataFrame, versions: pd.DataFrame, final_after: int) -> pd.DataFrame:
    """Returns the nowcasts that have quantiles and a known outcome, with their scores added.

    The `outcome` of a date is its value in the last publication up to `final_after` days later,
    whose day is `outcome_from`. It is known once a publication of that age or more is there.
    `wis` is the weighted interval score, and `reported_wis` that of the value as it was published
    on the nowcast's day. `within_50` and `within_95` say whether the intervals held the outcome.
    """
    rows = checked(nowcasts, "nowcasts", list(QUANTILES)).dropna(subset=list(QUANTILES))
    values = checked_versions(versions, final_after)
    for column in set(strata_of(rows)) - set(strata_of(values)):
        _one_stratum(rows, column, "nowcasts", "versions")
    for column in set(strata_of(values)) - set(strata_of(rows)):
        is_whole = values[column] == WHOLE[column]
        values = values[is_whole] if is_whole.any() else values
        _one_stratum(values, column, "versions", "nowcasts")
    strata = [column for column in strata_of(rows) if column in values]

    # A version counts even if all its values are missing.
    days = np.unique(
        checked(versions[["publication_date", "date"]], "versions", [])["publication_date"]
    )
    due = (rows["date"] + pd.Timedelta(days=final_after)).to_numpy()
    last = np.searchsorted(days, due, side="right") - 1
    is_known = (last >= 0) & (np.searchsorted(days, due) < len(days))
    rows = rows[is_known].assign(outcome_from=days[last[is_known]])

    def published(day: str) -> np.ndarray:
        keys = rows[[*strata, day, "date"]].rename(columns={day: "publication_date"})
        return np.asarray(keys.merge(values, how="left", on=list(keys))["value"])

    outcome = published("outcome_from")
    over = rows[list(QUANTILES)].to_numpy() - outcome[:, None]
    levels = np.array(list(QUANTILES.values()))
    scored = rows.assign(
        outcome=outcome,
        wis=(2 * ((over > 0) - levels) * over).mean(axis=1),
        reported_wis=np.abs(published("publication_date") - outcome),
        within_50=(rows["q25"] <= outcome) & (outcome <= rows["q75"]),
        within_95=(rows["q025"] <= outcome) & (outcome <= rows["q975"]),
    )
    return scored[~np.isnan(outcome)].reset_index(drop=True)


def _one_stratum(frame: pd.DataFrame, column: str, name: str, other: str) -> None:
    if frame[column].nunique() > 1:
        raise PlainError(f"The {name} have several values of {column}, which the {other} lack.")
