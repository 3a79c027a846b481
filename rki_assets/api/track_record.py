"""How the stored nowcasts of the series have done, alone or beside other people's."""

import pandas as pd

from rki_assets.api.choice import ALL, Day, day_of
from rki_assets.api.data import Data
from rki_assets.errors import PlainError
from rki_assets.models.scores import score
from rki_assets.models.versions import DAYS, QUANTILES, WEEK, WHOLE, checked, strata_of
from rki_assets.report.places import GERMANY
from rki_assets.series.gold.nowcasts import FINAL_AFTER


def by_level(
    data: Data, indicator: str | None, since: Day, until: Day, max_age: int | None
) -> pd.DataFrame:
    """Mean scores of the nowcasts that were made from `since` to `until`."""
    query = f"""
        SELECT indicator, if(region_id = '{GERMANY}', 'Germany', 'states') AS regions,
            if(age_group = '{ALL}', '{ALL}', 'groups') AS ages, count(*) AS nowcasts,
            avg(wis) AS wis, avg(reported_wis) AS as_published,
            avg(within_50::INTEGER) AS within_50, avg(within_95::INTEGER) AS within_95
        FROM gold.indicator_nowcast_scores
        WHERE indicator = coalesce(?, indicator) AND age_group <> 'unknown'
            AND publication_date >= coalesce(?, publication_date)
            AND publication_date <= coalesce(?, publication_date)
            AND coalesce(publication_date - date <= ?, true)
        GROUP BY ALL ORDER BY indicator, ages, regions"""
    if indicator:
        # Lists the candidates for a name that is not loaded.
        data.indicator(indicator, region=[], age_group=[])
    return data.sql(query, [indicator, day_of(since), day_of(until), max_age])


def beside(data: Data, indicator: str, theirs: pd.DataFrame) -> pd.DataFrame:
    """For each `model` in `theirs`, its mean score and ours, on the rows that both have."""
    theirs = checked(theirs, "nowcasts", list(QUANTILES))
    absent = {name: whole for name, whole in WHOLE.items() if name not in strata_of(theirs)}
    theirs = theirs.assign(**absent, model=theirs.get("model", "theirs"))
    if theirs.empty:
        raise PlainError("The file holds no nowcasts.")
    chosen = {
        "region": theirs["region_id"].unique(),
        "age_group": theirs["age_group"].unique(),
        "since": theirs["date"].min(),
    }
    ours = data.table("gold.indicator_nowcasts", indicator=indicator, **chosen)
    final_after = FINAL_AFTER[data.table("gold.indicators", indicator=indicator)["period"].item()]
    # With a margin, so that a version after a long gap still tells that a date is final.
    versions = data.versions(indicator, max_age=final_after + 52 * WEEK, **chosen)
    both = score(theirs, versions, final_after).merge(
        score(ours, versions, final_after), on=[*WHOLE, *DAYS], suffixes=("", "_ours")
    )
    return both.groupby("model", as_index=False).agg(
        nowcasts=("wis", "size"),
        their_wis=("wis", "mean"),
        our_wis=("wis_ours", "mean"),
        as_published=("reported_wis", "mean"),
    )
