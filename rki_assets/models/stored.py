"""Rows of nowcasts and forecasts, as arrays for the snapshot that they were made from."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rki_assets.models.history import WEEKS_AHEAD
from rki_assets.models.quantiles import EIGHTY_PERCENT
from rki_assets.models.sampling.paths import Paths
from rki_assets.models.sampling.waves import Waves
from rki_assets.models.snapshot import Snapshot
from rki_assets.models.versions import QUANTILES, day_numbers, stratum_of_each
from rki_assets.reasons import Reason


class Nowcasts:
    def __init__(self, rows: pd.DataFrame) -> None:
        rows = rows[rows["q50"].notna()]
        self._strata, self._dates = stratum_of_each(rows), day_numbers(rows["date"])
        self._layers = np.array([rows["q50"], (rows["q90"] - rows["q10"]) / EIGHTY_PERCENT], float)
        self._of_day = rows.groupby(day_numbers(rows["publication_date"])).indices

    def added_to(self, snapshot: Snapshot) -> Snapshot:
        if (own := self._of_day.get(snapshot.day)) is None:
            return snapshot
        rows = [snapshot.rows[self._strata[row]] for row in own.tolist()]
        layers = np.full((2, *snapshot.reported.shape), np.nan)
        layers[:, rows, snapshot.dates.searchsorted(self._dates[own])] = self._layers[:, own]
        return replace(snapshot, nowcast=layers)


class Forecasts:
    def __init__(self, rows: pd.DataFrame) -> None:
        self._strata, self._horizons = stratum_of_each(rows), rows["horizon"].to_numpy(int)
        self._quantiles = rows[[*QUANTILES]].to_numpy(float)
        self._reasons = rows["reason"].to_numpy(object)
        self._of_day = rows.groupby(day_numbers(rows["publication_date"])).indices

    def paths(self, snapshot: Snapshot, waves: Waves | None = None) -> tuple[Paths, np.ndarray]:
        """Also returns, for each row of the snapshot's history, why it has none."""
        past, own = snapshot.history, self._of_day.get(snapshot.day, np.empty(0, int))
        place = {snapshot.strata[row]: at for at, row in enumerate(past.strata.tolist())}
        rows = np.array([place[self._strata[row]] for row in own.tolist()], int)
        quantiles = np.full((WEEKS_AHEAD, len(place), len(QUANTILES)), np.nan)
        quantiles[self._horizons[own] - 1, rows] = self._quantiles[own]
        paths = Paths(snapshot, quantiles, waves)
        reasons = np.full(len(place), None, object)
        reasons[~paths.has_paths] = Reason.NO_FORECAST()
        is_lacking = np.isnan(self._quantiles[own, 0])
        reasons[rows[is_lacking]] = self._reasons[own[is_lacking]]
        return paths, reasons
