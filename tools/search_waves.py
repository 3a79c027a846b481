"""Searches the constants of the paths, one at a time, and prints every trial.

The aim is the mean logarithm of three scores of the outlook: those of the peak's height and week,
and the Brier score of its having passed. The US winters and each German indicator count alike,
from October to March. No version after September 2025 is used.
"""

import argparse
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pandas as pd
from contests import FINAL_AFTER
from peaks import GERMAN, LAST_DAY, as_if_published, final_values, thursdays

import rki_assets
from rki_assets.models.forecasts import forecast_of_a_frame, on_one_thread
from rki_assets.models.outlook import outlooks
from rki_assets.models.sampling.waves import Waves
from rki_assets.models.stored import Forecasts

FACTORS = (0.75, 1.3)
# These two are set by how real errors of the four weeks go together, which no peak shows.
FIXED = ("lasting", "noise")
# A smaller gain is taken for chance.
LEAST_GAIN = 0.005


def trial(versions: pd.DataFrame) -> Callable[[Waves], list[float]]:
    """The forecasts do not depend on these constants, and are made once."""
    snapshots, rows = forecast_of_a_frame(versions, FINAL_AFTER, None, None, None, None, None)
    due = [one for one in snapshots if one.publication_date.month not in range(4, 10)]
    forecasts = Forecasts(rows)

    def scores(waves: Waves) -> list[float]:
        rows = rki_assets.score(outlooks(due, forecasts, waves), versions, FINAL_AFTER)
        height = (rows["peak_wis"] / rows["peak"]).mean()
        return [height, rows["peak_date_wis"].mean(), rows["brier_peak_passed"].mean()]

    return scores


def german(data: rki_assets.Data, name: str) -> pd.DataFrame:
    """Every second week of each winter but the pandemic's two, from final values."""
    region = "states" if name == "influenza_cases" else "00"
    years = sorted(set(range(GERMAN[name], LAST_DAY.year)) - {2020, 2021})
    days = pd.DatetimeIndex([*(day for y in years for day in thursdays(y, "10-15")[::2]), LAST_DAY])
    versions = as_if_published(
        final_values(data.indicator(name, region=region, as_of=LAST_DAY)), days
    )
    versions.attrs = {"holidays": "DE"}
    return versions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hubs", type=Path, help="the folder of the contests")
    parser.add_argument("data", type=Path, help="a data folder with RKI's weekly series")
    every = [one.name for one in fields(Waves) if one.name not in FIXED]
    parser.add_argument("names", nargs="*", default=every, help="the constants to try")
    options = parser.parse_args()
    trials = [trial(german(rki_assets.open(options.data), name)) for name in GERMAN]
    trials.append(trial(pd.read_parquet(options.hubs / "us_influenza_versions.parquet")))

    def aim(waves: Waves, label: str) -> float:
        means = np.log([run(waves) for run in trials]).mean(axis=0)
        print(f"{label:30}{means.mean():.4f}", np.exp(means).round(3), flush=True)
        return float(means.mean())

    best = Waves()
    lowest = aim(best, "as it is")
    for name in options.names:
        for value in (round(getattr(best, name) * factor, 3) for factor in FACTORS):
            waves = replace(best, **{name: min(value, 0.98) if name == "memory" else value})
            if (found := aim(waves, f"{name}={getattr(waves, name)}")) < lowest - LEAST_GAIN:
                best, lowest = waves, found
                break
    print(best)


if __name__ == "__main__":
    with on_one_thread():
        main()
