"""Ranks models on the rows that all of them have."""

from typing import NamedTuple

import numpy as np
import pandas as pd

OURS = "rki-assets"
# A model with a few rounds must not shrink the league to those.
_LEAST_SHARE = 0.2
_SCORES = ["wis", "within_50", "within_95"]


class League(NamedTuple):
    rows: int
    """How many rows the ranked models have in common."""
    ranking: pd.DataFrame
    """Best first: `model`, `wis`, `relative` to the baseline, the coverages, and each horizon."""
    pairs: pd.DataFrame
    """Each model and ours on all its rows. Empty if those are the common rows."""
    unranked: list[str]
    """The models that have too few of the others' rows."""


def league(theirs: pd.DataFrame, ours: pd.DataFrame, baseline: str) -> League:
    """Both have `row`, `horizon` and the scores, and `theirs` also `model`. Each row is in `ours`.

    `baseline` names the model whose score is our `reported_wis`.
    """
    rows_of = {name: rows.to_numpy() for name, rows in theirs.groupby("model")["row"]}
    most_first = sorted(rows_of, key=lambda name: -len(rows_of[name]))
    common, unranked = rows_of[most_first[0]], []
    least = _LEAST_SHARE * len(common)
    for name in most_first:
        if len(shared := np.intersect1d(common, rows_of[name])) >= least:
            common = shared
        else:
            unranked.append(name)

    plain = ours[["row", "horizon"]].assign(model=baseline, wis=ours["reported_wis"])
    # A file of our own may bear our name.
    shown = {name: name + " (file)" * (name in (OURS, baseline)) for name in rows_of}
    others = theirs[~theirs["model"].isin(unranked)]
    others = others.assign(model=others["model"].map(shown))
    every = pd.concat([ours[["row", "horizon", *_SCORES]].assign(model=OURS), others])
    every = pd.concat([every.astype(dict.fromkeys(_SCORES, float)), plain])
    every = every[every["row"].isin(common)]
    ranking = every.groupby("model")[_SCORES].mean()
    ranking.insert(1, "relative", ranking["wis"] / ranking["wis"][baseline])
    by_horizon = every.groupby(["model", "horizon"])["wis"].mean().unstack().add_prefix("wis_h")
    ranking = ranking.join(by_horizon).sort_values("wis", kind="stable").reset_index()

    both = theirs[["model", "row", "wis"]].merge(
        ours[["row", "wis", "reported_wis"]], on="row", suffixes=("_theirs", "")
    )
    pairs = both.groupby("model", as_index=False).agg(
        rows=("row", "size"),
        their_wis=("wis_theirs", "mean"),
        our_wis=("wis", "mean"),
        **{baseline: ("reported_wis", "mean")},
    )
    tells_more = unranked or (pairs["rows"] > len(common)).any()
    return League(len(common), ranking, pairs if tells_more else pairs[:0], sorted(unranked))
