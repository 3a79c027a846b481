"""Gathers the nowcasts or forecasts of many snapshots into one frame."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from rki_assets.models.quantiles import at_levels
from rki_assets.models.snapshot import Snapshot
from rki_assets.models.versions import DAYS, QUANTILES, Floats, Integers, as_days


class Rows:
    def __init__(
        self, strata: Sequence[str], *further: str, levels: Mapping[str, float] = QUANTILES
    ) -> None:
        """`further` names columns of whole numbers."""
        self._order, self._levels = [*strata, *DAYS], levels
        self._columns: dict[str, list[np.ndarray]] = {
            name: [np.empty(0, kind)]
            for names, kind in [
                (strata, "O"),
                ([*DAYS, *further], "int64"),
                (["reported", *levels], "float64"),
                (["reason"], "O"),
            ]
            for name in names
        }

    def add(
        self,
        snapshot: Snapshot,
        rows: Integers,
        dates: Integers,
        reported: Floats,
        quantiles: Floats,
        reasons: np.ndarray,
        **further: Integers,
    ) -> None:
        """`rows` are the snapshot's. No figure leaves the range that its unit allows."""
        ceiling = snapshot.facts.ceiling(snapshot.reported)
        if self._levels != QUANTILES:
            quantiles = at_levels(quantiles.clip(0, ceiling), self._levels.values())
        figures = np.where(reasons.astype(bool), np.nan, quantiles.T.clip(0, ceiling))
        columns = {
            **snapshot.labels(rows),
            **further,
            **dict(zip(self._levels, figures, strict=True)),
            "publication_date": np.full(len(rows), snapshot.day),
            "date": dates,
            "reported": reported,
            "reason": reasons,
        }
        for name, values in columns.items():
            self._columns[name].append(values)

    def frame(self) -> pd.DataFrame:
        columns = {name: np.concatenate(parts) for name, parts in self._columns.items()}
        frame = pd.DataFrame(columns | {name: as_days(columns[name]) for name in DAYS})
        return frame.sort_values(self._order, ignore_index=True)
