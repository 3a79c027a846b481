"""Weekly curves on a log scale, free of the calendar, and the features that models learn from.

Arrays run over (stratum, week) unless they say otherwise. Stratum 0 is the whole.
"""

import numpy as np

from rki_assets.models.forecasting import calendar
from rki_assets.models.versions import WEEK, Floats, Integers, ratio

Features = dict[str, Floats]
MOST_STEPS = 6
"""How many weeks past its last value a curve can be carried."""
_GROWTH_WEEKS = 4
# One case and this share of a high week are added before the logarithm.
_SHARE_ADDED = 0.01
# In weeks of data: how far the whole's calendar effects are drawn to 0, and a part's to those.
_TO_ZERO, _TO_THE_WHOLE = 0.15, 0.5
# In years: how far a week's usual growth and level are drawn to no information.
_TO_NO_SEASON = 0.3
# The variance of a log value at which noise and signal count alike.
_EVEN_NOISE = 0.01
# Errors matter more in high weeks.
_LEVEL_POWER = 0.7


class Curves:
    def __init__(
        self, first_date: int, values: Floats, case: Floats, country: str | None, since: int
    ) -> None:
        """`case` is what one case amounts to in each stratum. Features start with week `since`."""
        weeks = values.shape[1]
        self.dates = first_date + WEEK * np.arange(weeks + MOST_STEPS)
        known = ~np.isnan(values) * calendar.weights(self.dates[:weeks])
        self.years = max(known.max(axis=0).sum() / 52, 0.25)
        filled = without_gaps(values)
        high = np.quantile(filled, 0.95, axis=1, keepdims=True)
        self.case = case
        self.added = self.case + _SHARE_ADDED * high
        logs = np.log(filled + self.added)
        self.effects = _calendar_effects(logs, known, calendar.days_off(self.dates, country))
        self.logs = logs - self.effects[:, :weeks]
        self.height = self.logs - np.log(high + self.added)

        # Counting noise falls with the level. How large it is shows in the curve's bends.
        bends = np.abs(_back(self.logs, 2) - 2 * _back(self.logs, 1) + self.logs)
        size = np.exp(self.height)
        variance_when_high = _mean(np.minimum(bends**2 / 6, 1) * size, known * size)
        self.noise = np.sqrt(variance_when_high / size)
        self.roughness = _trailing(bends, 8)
        self.weight = known * size.clip(max=2) ** _LEVEL_POWER / (0.1 + variance_when_high**0.5)

        skipped = max(since - _GROWTH_WEEKS, 0)
        alike = calendar.likeness(len(self.dates), skipped)[:weeks]
        seen = np.pad(known @ alike, ((0, 0), (skipped, 0)))

        def in_other_years(rows: Floats) -> Floats:
            total = np.pad((known * rows) @ alike, ((0, 0), (skipped, 0)))
            return np.asarray(total / (seen + _TO_NO_SEASON))

        self.usual = np.cumsum(in_other_years(self.logs - _back(self.logs, 1)), axis=1)
        self.usual_bends = in_other_years(bends)
        trust = (seen / (seen + _TO_NO_SEASON))[:, :weeks]
        self.above_usual = trust * self.logs - in_other_years(self.logs)[:, :weeks]

    def features(self, strata: Integers, weeks: Integers, steps: Integers) -> Features:
        """For each row, what is known in that week about the growth over that many steps."""

        def change(of: Floats, rows: Integers, start: int, end: int | Integers) -> Floats:
            return np.asarray(of[rows, (weeks + end).clip(0)] - of[rows, (weeks + start).clip(0)])

        found = {"steps": steps.astype(float)}
        for name, rows in (("own", strata), ("whole", np.zeros_like(strata))):
            found |= {
                f"{name}_growth_1": change(self.logs, rows, -1, 0),
                f"{name}_growth_2": change(self.logs, rows, -2, -1),
                f"{name}_growth_3": change(self.logs, rows, -_GROWTH_WEEKS, -2) / 2,
                f"{name}_usual_ahead": change(self.usual, rows, 0, steps),
                f"{name}_usual_1": change(self.usual, rows, -1, 0),
                f"{name}_usual_2": change(self.usual, rows, -3, -1) / 2,
                f"{name}_above_usual": self.above_usual[rows, weeks],
                f"{name}_height": self.height[rows, weeks],
                f"{name}_roughness": self.roughness[rows, weeks],
            }
        noise, whole = self.noise[strata, weeks], self.logs[0]
        half_year = (weeks[:, None] - np.arange(27)).clip(0)
        share = self.logs[strata[:, None], half_year[:, :16]] - whole[half_year[:, :16]]
        return found | {
            "share_above_month": share[:, 0] - share[:, :4].mean(axis=1),
            "share_above_season": share[:, :4].mean(axis=1) - share.mean(axis=1),
            "noise": noise,
            "noise_share": noise**2 / (noise**2 + _EVEN_NOISE),
            "above_trough": whole[weeks] - whole[half_year[:, :13]].min(axis=1),
            "below_peak": whole[half_year].max(axis=1) - whole[weeks],
            "usual_bends": self.usual_bends[0, weeks + steps],
            "calendar": np.abs(change(self.effects, strata, 0, steps)),
            "time_of_year": calendar.time_of_year(self.dates[weeks]),
        }

    def grown(self, strata: Integers, weeks: Integers, steps: Integers, growth: Floats) -> Floats:
        """Values on the series' own scale. `growth` runs over (row, quantile)."""
        start = self.logs[strata, weeks] + self.effects[strata, weeks + steps]
        return np.asarray(np.maximum(np.exp(start[:, None] + growth) - self.added[strata], 0))


def one_case(values: Floats) -> Floats:
    """The smallest step of each curve, whatever its unit."""
    values = without_gaps(values)
    steps = np.abs(np.diff(values, prepend=0))
    is_step = steps > 1e-9 * values.max(axis=1, keepdims=True)
    smallest = np.min(steps, axis=1, keepdims=True, where=is_step, initial=np.inf)
    # A curve that has always been 0 takes the smallest case of the others.
    smallest[np.isinf(smallest)] = np.nan_to_num(smallest.min(), posinf=1)
    return np.asarray(smallest)


def without_gaps(values: Floats) -> Floats:
    """A gap takes the last value before it, or else the first one after."""
    is_known = ~np.isnan(values)
    if is_known.all():
        return values
    last = np.maximum.accumulate(np.where(is_known, np.arange(values.shape[1]), 0), axis=1)
    last = np.maximum(last, is_known.argmax(axis=1)[:, None])
    return np.nan_to_num(np.take_along_axis(values, last, axis=1))


def _back(rows: Floats, weeks: int) -> Floats:
    return rows[:, (np.arange(rows.shape[1]) - weeks).clip(0)]


def _trailing(rows: Floats, weeks: int) -> Floats:
    padded = np.pad(rows, ((0, 0), (weeks - 1, 0)), "edge")
    return np.asarray(sum(padded[:, back : back + rows.shape[1]] for back in range(weeks)) / weeks)


def _mean(rows: Floats, weights: Floats) -> Floats:
    return ratio((rows * weights).sum(axis=1, keepdims=True), weights.sum(axis=1, keepdims=True))


def _calendar_effects(logs: Floats, weights: Floats, days_off: Floats) -> Floats:
    """Regresses each curve's bends on those of the calendar, drawn towards the whole's effects."""
    weeks = logs.shape[1]

    def bends(rows: Floats) -> Floats:
        ahead = _back(rows[:, ::-1], 1)[:, ::-1] + _back(rows[:, ::-1], 2)[:, ::-1]
        return np.asarray(rows - (ahead + _back(rows, 1) + _back(rows, 2)) / 4)

    weights = weights * (np.arange(weeks) < weeks - 2)
    kinds, bent = bends(days_off.T)[:, :weeks], bends(logs)
    squares = (weights[:, None] * kinds) @ kinds.T
    unit = np.eye(len(kinds))
    whole = np.linalg.solve(squares[0] + _TO_ZERO * unit, kinds @ (weights[0] * bent[0]))
    rest = (weights * (bent - whole @ kinds)) @ kinds.T
    own = np.linalg.solve(squares + _TO_THE_WHOLE * unit, rest[..., None])[..., 0]
    own[0] = 0
    return np.asarray((whole + own) @ days_off.T)
