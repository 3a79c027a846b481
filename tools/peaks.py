"""Backtests of the outlook: FluSight's peaks, four-week totals, and Germany's winters.

Beside the contests' files, the folder has the FluSight ensemble's live forecasts of 2024/25 in
us_influenza_peak_heights.parquet and us_influenza_peak_weeks.parquet.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from contests import FINAL_AFTER
from stopwatch import Bench

import rki_assets
from rki_assets.models.scores import measured
from rki_assets.models.versions import LEVELS, QUANTILES

LAST_DAY = pd.Timestamp("2025-09-30")
_FLUSIGHT = "2024-11-21", "2025-05-30"
# The first winter of each that has two before it.
GERMAN = {"influenza_cases": 2022, "sari_incidence": 2016, "are_incidence": 2014}


def final_values(versions: pd.DataFrame) -> pd.Series:
    return versions.sort_values("publication_date").groupby(["region_id", "date"])["value"].last()


def as_if_published(final: pd.Series, days: pd.DatetimeIndex) -> pd.DataFrame:
    """Final values stand in for versions. Without late reports, that flatters any model."""
    rows = final.reset_index()
    return pd.concat(rows[rows["date"] < day].assign(publication_date=day) for day in days)


def thursdays(year: int, first: str = "12-01") -> pd.DatetimeIndex:
    return pd.date_range(f"{year}-{first}", f"{year + 1}-03-01", freq="W-THU", inclusive="left")


def flusight(folder: Path) -> None:
    versions = pd.read_parquet(folder / "us_influenza_versions.parquet")
    heights, weeks = (
        pd.read_parquet(folder / f"us_influenza_peak_{name}.parquet")
        for name in ("heights", "weeks")
    )
    final = final_values(versions).unstack().loc[:, _FLUSIGHT[0] : _FLUSIGHT[1]]
    ours, scores = [], []
    for day, theirs in weeks.groupby("publication_date"):
        drawn = rki_assets.paths(versions, FINAL_AFTER, as_of=day, until=_FLUSIGHT[1])
        known = final_values(versions[versions["publication_date"] <= day])
        for region, own in drawn.groupby("region_id"):
            paths = own.pivot(index="sample", columns="date", values="value")
            paths = paths.reindex(columns=final.columns).fillna(known[region])
            ours.append((region, day, *paths.max(axis=1).quantile(LEVELS)))
            chances = (
                paths.idxmax(axis=1).value_counts(),
                theirs[theirs["region_id"] == region].set_index("date")["probability"],
            )
            scores.append([_ranked(one, final.loc[region].idxmax()) for one in chances])
    rows = pd.DataFrame(ours, columns=["region_id", "publication_date", *QUANTILES])
    table = pd.DataFrame(
        measured(one.assign(outcome=one["region_id"].map(final.max(axis=1)), reported=0)).mean()
        for one in (rows, heights.merge(rows.iloc[:, :2]))
    ).assign(week=np.mean(scores, axis=0))[["wis", "within_95", "week"]]
    table.index = pd.Index(["ours", "FluSight's ensemble"])
    table.loc["as a share"] = (table.iloc[0] / table.iloc[1]).drop("within_95")
    print(f"Peaks of 2024/25, {len(rows)} of {len(heights)} rows:\n{table.round(2)}")


def _ranked(weights: pd.Series, outcome: pd.Timestamp) -> float:
    """The ranked probability score, in weeks."""
    off, chances = (weights.index - outcome).days.to_numpy() / 7, weights.to_numpy() / weights.sum()
    return float(np.abs(off) @ chances - chances @ np.abs(off[:, None] - off) @ chances / 2)


def totals_covered(versions: pd.DataFrame, year: int) -> float:
    """How often the 95% interval held the sum of four weeks, from November to February."""
    final, days = final_values(versions), versions["publication_date"].drop_duplicates()
    held = []
    for day in days[days.between(f"{year}-11-01", f"{year + 1}-03-01", inclusive="left")]:
        until = day + pd.Timedelta(weeks=4)
        drawn = rki_assets.paths(versions, FINAL_AFTER, as_of=day, until=until, samples=400)
        drawn = drawn[drawn["date"] > day].join(final.rename("outcome"), ["region_id", "date"])
        sums = drawn.groupby(["region_id", "sample"])[["value", "outcome"]].sum(min_count=4)
        by_region = sums.dropna().groupby("region_id")
        bounds = (by_region["value"].quantile(level) for level in (0.025, 0.975))
        held += [*by_region["outcome"].first().between(*bounds)]
    return float(np.mean(held))


def german_versions(data: rki_assets.Data, name: str) -> Iterator[tuple[int, bool, pd.DataFrame]]:
    """For each winter, its real versions if they begin before November, and whether they do."""
    region = "states" if name == "influenza_cases" else "00"
    versions = data.versions(name, region=region, as_of=LAST_DAY)
    final = final_values(versions)
    for year in range(GERMAN[name], LAST_DAY.year):
        if versions["publication_date"].min() < pd.Timestamp(year, 11, 1):
            yield year, True, versions
        else:
            days = thursdays(year, "11-01").append(pd.DatetimeIndex([LAST_DAY]))
            stand_in = as_if_published(final, days)
            stand_in.attrs = {key: versions.attrs[key] for key in ("holidays", "unit_kind")}
            yield year, False, stand_in


def germany(data: rki_assets.Data) -> None:
    parts = []
    for name in GERMAN:
        for year, is_real, versions in german_versions(data, name):
            rows = rki_assets.score(
                rki_assets.outlook(versions, FINAL_AFTER), versions, FINAL_AFTER
            )
            days = thursdays(year)
            rows = rows[rows["publication_date"].between(f"{year}-12-01", days[-1])]
            parts.append(rows.assign(indicator=name, has_versions=is_real))
            if name == "influenza_cases":
                print(f"{name} {year}: totals covered {totals_covered(versions, year):.1%}")
    rows = pd.concat(parts)
    brier = rows.groupby(["indicator", "season", "has_versions"])["brier_peak_passed"].mean()
    print(f"Brier score of 'the peak has passed', December to February:\n{brier.round(3)}")
    usual = rows[~rows["season"].isin(["2020/21", "2021/22"])]
    for label, some in (("All winters", rows), ("Without the pandemic's two", usual)):
        print(label, some.groupby("indicator")["brier_peak_passed"].mean().round(3).to_dict())
    bands = pd.cut(rows["chance_peak_passed"], [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.01], right=False)
    record = rows.groupby(bands, observed=True).agg(
        outlooks=("had_passed", "size"),
        stated=("chance_peak_passed", "mean"),
        came_true=("had_passed", "mean"),
    )
    print(record.round(2))


def peaks(bench: Bench) -> None:
    if folder := bench.options.hubs:
        flusight(folder)
        versions = pd.read_parquet(folder / "us_influenza_versions.parquet")
        for year in (2023, 2024):
            print(f"us_influenza {year}: totals covered {totals_covered(versions, year):.1%}")
    if bench.options.loaded:
        germany(rki_assets.open(bench.options.loaded))
    if not (folder or bench.options.loaded):
        print("Skipped, as neither --hubs nor --loaded names a folder.")
