"""How the stored nowcasts and forecasts of the series have done, alone or beside other people's."""

from typing import Literal

import pandas as pd

from rki_assets.api.choice import ALL, Day, among, day_of, foreign_countries
from rki_assets.api.data import Data
from rki_assets.api.reading import reading
from rki_assets.errors import PlainError
from rki_assets.models.scores import score
from rki_assets.models.versions import DAYS, QUANTILES, WEEK, WHOLE, checked, strata_of
from rki_assets.report.places import GERMANY
from rki_assets.series.gold import issued
from rki_assets.series.gold.nowcasts import FINAL_AFTER

Kind = Literal["nowcast", "forecast"]
# What `reported_wis` is the score of.
_PLAIN = {"nowcast": "as_published", "forecast": "carried_on"}


def by_level(
    data: Data, indicator: str | None, since: Day, until: Day, max_age: int | None, kind: Kind
) -> pd.DataFrame:
    """Mean scores of those that were made from `since` to `until`, live and backtest apart."""
    with reading(data.path) as db:
        abroad = among("indicator", [*foreign_countries(db)])
    query = f"""
        SELECT indicator, if(region_id = '{GERMANY}', if({abroad}, 'total', 'Germany'),
                if({abroad}, 'regions', 'states')) AS regions,
            if(age_group = '{ALL}', '{ALL}', 'groups') AS ages, count(*) AS {kind}s,
            avg(wis) AS wis, avg(reported_wis) AS {_PLAIN[kind]},
            avg(within_50::INTEGER) AS within_50, avg(within_95::INTEGER) AS within_95,
            record
        FROM {_scores(data, kind)}
        WHERE indicator = coalesce(?, indicator) AND age_group <> 'unknown'
            AND publication_date >= coalesce(?, publication_date)
            AND publication_date <= coalesce(?, publication_date)
            AND coalesce(publication_date - date <= ?, true)
        GROUP BY ALL ORDER BY record DESC, indicator, ages, regions"""
    if indicator:
        # Lists the candidates for a name that is not loaded.
        data.indicator(indicator, region=[], age_group=[])
    return data.sql(query, [indicator, day_of(since), day_of(until), max_age])


def beside(data: Data, indicator: str, theirs: pd.DataFrame, asked: Kind) -> pd.DataFrame:
    """For each `model` in `theirs`, its mean score and ours, on the rows that both have.

    Our live record and our backtest get rows of their own. A file that has only dates to come is
    one of forecasts.
    """
    theirs = checked(theirs, "estimates", list(QUANTILES))
    theirs = theirs[theirs.get("indicator", pd.Series(indicator, theirs.index)) == indicator]
    is_ahead = theirs["date"] > theirs["publication_date"]
    kind = "forecast" if is_ahead.all() else asked
    absent = {name: whole for name, whole in WHOLE.items() if name not in strata_of(theirs)}
    theirs = theirs.assign(**absent, model=theirs.get("model", "theirs"))
    if theirs.empty:
        raise PlainError(f"The file holds no estimates of {indicator}.")
    chosen = {
        "region": theirs["region_id"].unique(),
        "age_group": theirs["age_group"].unique(),
        "since": theirs["date"].min(),
    }
    final_after = FINAL_AFTER[data.table("gold.indicators", indicator=indicator)["period"].item()]
    # With a margin, so that a version after a long gap still tells that a date is final.
    versions = data.versions(indicator, max_age=final_after + 52 * WEEK, **chosen)
    keys = [*WHOLE, *DAYS]
    ours = f"""SELECT {", ".join(keys)}, wis AS our_wis, record
        FROM {_scores(data, kind)} WHERE indicator = ? AND date >= ?"""
    both = score(theirs, versions, final_after).merge(
        data.sql(ours, [indicator, chosen["since"]]), on=keys, suffixes=("_theirs", "")
    )
    # Figures for all ages and for single groups are of different sizes.
    both["ages"] = both["age_group"].where(both["age_group"] == ALL, "groups")
    levels = ["ages", "model"] if both["ages"].nunique() > 1 else ["model"]
    return both.groupby(["record", *levels], as_index=False).agg(
        **{f"{kind}s": ("wis", "size")},
        their_wis=("wis", "mean"),
        our_wis=("our_wis", "mean"),
        **{_PLAIN[kind]: ("reported_wis", "mean")},
    )


def _scores(data: Data, kind: Kind) -> str:
    """A subquery whose `record` is live or backtest.

    Nowcasts are not kept as issued, and nor were forecasts in a folder of an earlier release.
    """
    is_kept = kind == "forecast" and issued.NAME in data.tables()
    record = "if(is_live, 'live', 'backtest')" if is_kept else "'backtest'"
    return f"(SELECT *, {record} AS record FROM gold.indicator_{kind}_scores)"
