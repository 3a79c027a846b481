"""What is known of a curve in a week, about its growth over the steps to come."""

import numpy as np

from rki_assets.models.forecasting import calendar
from rki_assets.models.forecasting.curves import Curves
from rki_assets.models.versions import Floats, Integers

Features = dict[str, Floats]
# The variance of a log value at which noise and signal count alike.
_EVEN_NOISE = 0.01
_HALF_YEAR = 27


def features(curves: Curves, rows: Integers, weeks: Integers, steps: Integers) -> Features:
    """Each has a value for every row, week and number of steps."""
    # Column 0 is the week itself, and column 1 the week before.
    back = (weeks[:, None] - np.arange(_HALF_YEAR)).clip(0)
    found, recent = {"steps": steps.astype(float)}, {}
    for name, of in (("own", rows), ("whole", np.zeros_like(rows))):
        cells = of[:, None] * curves.logs.shape[1] + back
        logs = recent[name] = curves.logs.take(cells)
        usual = curves.usual[of[:, None], back[:, :4]]
        height = curves.height[of, weeks]
        found |= {
            f"{name}_growth_1": logs[:, 0] - logs[:, 1],
            f"{name}_growth_2": logs[:, 1] - logs[:, 2],
            f"{name}_growth_3": (logs[:, 2] - logs[:, 4]) / 2,
            f"{name}_growth_4": (logs[:, 4] - logs[:, 8]) / 4,
            f"{name}_usual_ahead": curves.usual[of, weeks + steps] - usual[:, 0],
            f"{name}_usual_1": usual[:, 0] - usual[:, 1],
            f"{name}_usual_2": (usual[:, 1] - usual[:, 3]) / 2,
            f"{name}_above_usual": curves.above_usual[of, weeks],
            f"{name}_above_half_year": logs[:, 0] - logs.mean(axis=1),
            f"{name}_above_trough": logs[:, 0] - logs[:, :13].min(axis=1),
            f"{name}_below_peak": logs[:, :8].max(axis=1) - logs[:, 0],
            f"{name}_above_peaks": curves.above_peaks[of, weeks],
            f"{name}_height": height,
            # A wave that has been high for long has few people left to infect.
            f"{name}_wave_so_far": np.exp(curves.height.take(cells[:, 1:13])).mean(axis=1),
            f"{name}_roughness": curves.bends.take(cells[:, :8]).mean(axis=1),
        }
    noise, share = curves.noise[rows, weeks], (recent["own"] - recent["whole"])[:, :16]
    return found | {
        "share_above_month": share[:, 0] - share[:, :4].mean(axis=1),
        "share_above_season": share[:, :4].mean(axis=1) - share.mean(axis=1),
        "coupling": curves.coupling[rows],
        "noise": noise,
        "noise_share": noise**2 / (noise**2 + _EVEN_NOISE),
        "usual_bends": curves.usual_bends[weeks + steps],
        "calendar": np.abs(curves.effects[rows, weeks + steps] - curves.effects[rows, weeks]),
        "time_of_year": calendar.time_of_year(curves.dates[weeks]),
    }
