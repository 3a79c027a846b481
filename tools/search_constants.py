"""Searches the constants of the forecast model, one at a time, and prints every trial.

The aim is the mean logarithm of the WIS over three groups, which count alike: the hubs' contests,
those of the last season with only one year of history, and RKI's series. Intervals that cover
too little or too much add a penalty. No version after September 2025 is used.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from contests import FINAL_AFTER, HUBS, Hub

import rki_assets
from rki_assets.models.archive import Archive
from rki_assets.models.forecasting.ensemble import Ensemble
from rki_assets.models.forecasts import forecasts, on_one_thread
from rki_assets.models.nowcasts import nowcasts

LAST_DAY = "2025-09-30"
TRIED = {
    "tails": (0.6, 1.0, 1.2),
    "width": (0.8, 0.9, 1.0),
    "disagreement": (0.8, 1.0, 1.6),
    "recent_weeks": (26, 52, 104),
    "share_added": (0.003, 0.01, 0.03),
    "level_power": (0.4, 0.7, 1.0),
    "to_no_season": (0.15, 0.3, 1.0),
    "damping": (0.7, 0.8, 0.88),
    "own_growth": (0.4, 0.7),
    "to_damped_growth": (0.25, 0.5, 1.5),
    "trees": (50, 80),
    "share_of_trees": (0.4, 0.5, 0.6),
    "share_of_damping": (0.5, 0.7),
    "least_season": (0.1, 0.3, 0.5),
    "young_season": (0.7, 0.8),
    "enough_skill": (0.25, 0.4),
    "above_the_record": (0.3, 0.5, 1.0),
    "slowed_to": (0.3, 0.4, 1.0),
}
GERMAN = ["influenza_cases", "rsv_cases", "are_incidence", "sari_incidence", "sari_covid_incidence"]
GERMAN += ["sari_influenza_incidence", "sari_rsv_incidence", "grippeweb_ili_incidence"]
# A smaller gain is taken for chance.
LEAST_GAIN = 0.002
Trial = Callable[[Ensemble], pd.DataFrame]


def trial(
    versions: pd.DataFrame, judge: Callable[[pd.DataFrame], pd.DataFrame], days: slice
) -> Trial:
    """The nowcasts do not depend on the constants, and are made once."""
    archive = Archive.of(versions, FINAL_AFTER)
    estimates = nowcasts(archive, FINAL_AFTER)[0]
    archive.days = archive.days[days]
    return lambda model: judge(forecasts(archive, estimates, model))


def german(data: rki_assets.Data, name: str) -> Trial:
    versions = data.versions(name, region=None, age_group=None, as_of=LAST_DAY)
    recent = versions[versions["publication_date"] - versions["date"] < pd.Timedelta("70D")]

    def judge(rows: pd.DataFrame) -> pd.DataFrame:
        scores = rki_assets.score(rows, recent, FINAL_AFTER)
        wis = scores["wis"].sum() / scores["reported_wis"].sum()
        return pd.DataFrame({"wis": [wis], "within_95": scores["within_95"].mean()})

    return trial(versions, judge, slice(None, None, 3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hubs", type=Path, help="the folder of the contests")
    parser.add_argument("data", type=Path, help="a data folder with RKI's weekly series")
    parser.add_argument("names", nargs="*", default=[*TRIED], help="the constants to try")
    options = parser.parse_args()
    hubs = [Hub(options.hubs, name) for name in HUBS]
    one_year = "date >= '2023-10-01' and '2024-10-01' <= publication_date < '2025-05-01'"
    groups = [
        [trial(hub.versions, hub.league, slice(None)) for hub in hubs],
        [trial(hub.versions.query(one_year), hub.league, slice(None)) for hub in hubs],
        [german(rki_assets.open(options.data), name) for name in GERMAN],
    ]

    def aim(model: Ensemble, label: str) -> float:
        tables = [pd.concat(run(model) for run in group) for group in groups]
        means = [np.log(table["wis"]).mean() for table in tables]
        covered = pd.concat(tables)["within_95"]
        found = float(np.mean(means) + (covered - covered.clip(0.91, 0.98)).abs().mean())
        each = " ".join(f"{row.wis:.2f}/{row.within_95:.0%}" for row in tables[0].itertuples())
        print(f"{label:26}{found:.4f}", np.exp(means).round(3), each, flush=True)
        return found

    best = Ensemble()
    lowest = aim(best, "as it is")
    for name in options.names:
        for value in sorted(set(TRIED[name]) - {getattr(best, name)}):
            model = replace(best, **{name: value})
            if (found := aim(model, f"{name}={value}")) < lowest - LEAST_GAIN:
                best, lowest = model, found
    print(best)


if __name__ == "__main__":
    with on_one_thread():
        main()
