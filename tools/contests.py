"""Five contests of other countries' forecast hubs, replayed on the versions that their teams had.

The folder has NAME_versions.parquet, as `rki_assets.forecast` takes it, and NAME_entries.parquet
with the live forecasts of the hub's ensemble and its baseline.
"""

import time
from pathlib import Path
from statistics import geometric_mean

import pandas as pd
from stopwatch import Bench

import rki_assets
from rki_assets.models.versions import LONGEST_WAIT

HUBS = ["us_influenza", "europe_ili", "europe_ari", "europe_covid"]
FINAL_AFTER = 34
_KEY = ["region_id", "publication_date", "date"]


class Hub:
    def __init__(self, folder: Path, name: str) -> None:
        self.name, self.versions = name, pd.read_parquet(folder / f"{name}_versions.parquet")
        newest = (
            self.versions.sort_values("publication_date").groupby(["region_id", "date"]).tail(1)
        )
        # The outcome is a date's newest value, which the scorer gets as that date's one version.
        self._outcomes = newest.assign(
            publication_date=newest["date"] + pd.Timedelta(days=LONGEST_WAIT)
        )
        entries = pd.read_parquet(folder / f"{name}_entries.parquet")
        is_due = entries.duplicated(_KEY, keep=False) & entries["model"].str.contains("nsemble")
        is_due &= entries["publication_date"].isin(self.versions["publication_date"])
        self._theirs = self._scores(entries[is_due])[[*_KEY, "wis"]]

    def league(self, forecasts: pd.DataFrame) -> pd.DataFrame:
        """For each season: our WIS as a share of the ensemble's, where each region counts once."""
        ours = self._scores(forecasts.merge(self._theirs[_KEY]))
        both = self._theirs.merge(ours, "left", _KEY, suffixes=("_theirs", ""))
        rows = []
        for year, season in both.groupby((both["publication_date"] - pd.Timedelta("200D")).dt.year):
            if (scored := season.dropna(subset="wis")).empty:
                continue
            sums = scored.groupby("region_id")[["wis", "wis_theirs"]].sum()
            share = geometric_mean(sums["wis"] / sums["wis_theirs"])
            contest = f"{self.name} {year}/{(year + 1) % 100}"
            rows.append((contest, share, scored["within_95"].mean(), len(scored) / len(season)))
        return pd.DataFrame(rows, columns=["contest", "wis", "within_95", "answered"])

    def _scores(self, forecasts: pd.DataFrame) -> pd.DataFrame:
        return rki_assets.score(forecasts, self._outcomes, LONGEST_WAIT)


def contests(bench: Bench) -> None:
    if not bench.options.hubs:
        print("Skipped, as --hubs names no folder.")
        return
    tables = []
    for name in HUBS:
        hub, start = Hub(bench.options.hubs, name), time.process_time()
        forecasts = rki_assets.forecast(hub.versions, FINAL_AFTER)
        seconds = time.process_time() - start
        tables.append(hub.league(forecasts).assign(cpu_seconds_of_hub=seconds))
    table = pd.concat(tables)
    print(table.to_string(index=False, float_format="{:.3f}".format))
    print(f"Mean {table['wis'].mean():.3f}, geometric mean {geometric_mean(table['wis']):.3f}")
