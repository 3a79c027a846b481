"""The baseline that any model should beat."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rki_assets.models.snapshot import Snapshot
from rki_assets.models.versions import LEVELS


@dataclass(frozen=True, kw_only=True)
class Flat:
    """No change. The intervals are a stratum's past changes over as many weeks, up or down."""

    weeks: int = 104
    """How many of the newest weeks those changes are taken from."""

    def __call__(self, snapshot: Snapshot) -> pd.DataFrame:
        past = snapshot.history
        rows, weeks, _ = past.targets
        steps, recent = weeks - past.last[rows], past.values[rows, -self.weeks :]
        spread = np.zeros((len(rows), len(LEVELS)))
        for step in np.unique(steps):
            changes = pd.DataFrame(recent[steps == step].T).diff(step).abs()
            spread[steps == step] = changes.quantile(np.abs(2 * LEVELS - 1)).T
        last = past.values[rows, past.last[rows], None]
        return snapshot.with_quantiles((last + np.sign(LEVELS - 0.5) * spread).clip(0))
