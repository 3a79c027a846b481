"""A snapshot's curves on a log scale, free of the calendar.

Arrays run over (curve, week) unless they say otherwise. Curve 0 is the whole.
"""

import numpy as np

from rki_assets.models.facts import bounded, unbounded
from rki_assets.models.forecasting import calendar
from rki_assets.models.forecasting.constants import Constants
from rki_assets.models.history import MOST_STEPS
from rki_assets.models.snapshot import EVERYONE, Snapshot
from rki_assets.models.versions import WEEK, Floats, Integers, ratio

_MOST_WEEKS = 15 * 52
# In weeks of data: how far the whole's calendar effects are drawn to 0, and a part's to those.
_TO_ZERO, _TO_THE_WHOLE = 0.15, 0.5
# In cases: what rounding adds to the error of small values.
_ROUNDING = 0.7
# The skill that other years are taken to have before any is seen, and the weight of that guess.
_FIRST_SKILL, _FIRST_SKILL_WEIGHT = 0.5, 0.1
# In weeks.
_SKILL_HALF_LIFE, _DRIFT_HALF_LIFE, _FIRST_YEAR = 26, 13, 45
# Of a high week. It keeps a part that is near 0 from seeming rough.
_FLOOR_OF_PARTS = 0.01


class Curves:
    def __init__(self, snapshot: Snapshot, constants: Constants, ahead: int = MOST_STEPS) -> None:
        """`dates`, `effects` and what is usual go on for so many weeks `ahead`."""
        self._past = snapshot.history
        self._ceiling = snapshot.facts.ceiling(self._past.values)
        self.skipped = max(self._past.values.shape[1] - _MOST_WEEKS, 0)
        values = self._with_the_whole(snapshot, constants.recent_weeks)
        weeks = values.shape[1]
        self.dates = self._past.first_end + WEEK * (self.skipped + np.arange(weeks + ahead))
        known = self.known = ~np.isnan(values) * calendar.weights(self.dates[:weeks])
        self.years = max(known.max(axis=0).sum() / 52, 0.25)

        self.added = self.case + constants.share_added * _high_week(values, constants.recent_weeks)
        logs = _without_gaps(np.log(values + self.added))
        days_off = calendar.days_off(self.dates, snapshot.facts.country)
        self.effects = _calendar_effects(logs, known, days_off)
        self.logs = logs - self.effects[:, :weeks]
        self.height = self.logs - np.log(_high_week(values) + self.added)

        self.above_peaks = (self.logs - _earlier_peaks(self.logs)).clip(-4, 1)
        # In its first year a curve has no earlier peak, so its high week stands in.
        self.above_peaks[:, :_FIRST_YEAR] = self.height[:, :_FIRST_YEAR]

        # Counting noise falls with the level. How large it is shows in the curve's bends.
        growth = self.logs - _back(self.logs, 1)
        self.bends = np.abs(growth - _back(growth, 1))
        size = np.exp(self.height)
        variance_when_high = _mean(np.minimum(self.bends**2 / 6, 1) * size, known * size)
        self.noise = np.sqrt(variance_when_high / size)
        self.weight = known * size.clip(max=2) ** constants.level_power
        self.weight /= 0.1 + variance_when_high**0.5

        alike = calendar.likeness(len(self.dates))[:weeks]
        seen = known @ alike + constants.to_no_season
        self.usual = np.cumsum((known * growth) @ alike / seen, axis=1)
        """The summed growth of the same weeks in other years."""
        self.usual_bends = (known[0] * self.bends[0]) @ alike / seen[0]
        usual_logs = ((known * self.logs) @ alike / seen)[:, :weeks]
        self.above_usual = (1 - constants.to_no_season / seen[:, :weeks]) * self.logs - usual_logs

        pace = growth + _back(growth, 1)
        spreads = np.sqrt(_mean(pace**2, known) * _mean(pace[:1] ** 2, known[:1]) + 1e-9)
        self.coupling = (_mean(pace * pace[0], known) / spreads)[:, 0]
        """The correlation of each curve's growth with the whole's."""
        usual_pace = (self.usual[:1] - _back(self.usual[:1], 2))[0, :weeks]
        lately = 0.5 ** (np.arange(weeks)[::-1] / _SKILL_HALF_LIFE) * usual_pace
        self.skill = (lately @ pace[0] + _FIRST_SKILL * _FIRST_SKILL_WEIGHT) / (
            lately @ usual_pace + _FIRST_SKILL_WEIGHT
        )
        """The share of other years' growth that has come true of late."""

    @property
    def targets(self) -> tuple[Integers, Integers, Integers]:
        """For each of the snapshot's targets: the curve, its last week, and the steps from that."""
        rows, weeks, _ = self._past.targets
        last = self._past.last[rows]
        return self.of_rows[rows], last - self.skipped, weeks - last

    @property
    def start_error(self) -> Floats:
        """For each target, the standard deviation of its last value's logarithm."""
        rows, curves = self._past.targets[0], self.targets[0]
        value, error = (
            one[rows, self._past.last[rows]] for one in (self._past.values, self._past.errors)
        )
        stretched = unbounded(value, self._ceiling)
        error = np.hypot(
            unbounded(value + error, self._ceiling) - stretched, _ROUNDING * self.case[curves, 0]
        )
        return np.asarray(np.log1p(error / (stretched + self.added[curves, 0])))

    @property
    def below_the_record(self) -> Floats:
        """For each target, how far its last value lies below the curve's highest."""
        curves, weeks, _ = self.targets
        return np.asarray(self.logs.max(axis=1)[curves] - self.logs[curves, weeks])

    def grown(self, growth: Floats) -> Floats:
        """Values in the series' own unit, from growth by (target, quantile)."""
        curves, weeks, steps = self.targets
        start = self.logs[curves, weeks] + self.effects[curves, weeks + steps]
        values = np.maximum(np.exp(start[:, None] + growth) - self.added[curves], 0)
        return bounded(values, self._ceiling)

    def _with_the_whole(self, snapshot: Snapshot, recent_weeks: int) -> Floats:
        """The values of the whole, and then of the usable parts."""
        past = self._past
        is_whole = past.strata == snapshot.rows.get(EVERYONE, -1)
        whole, parts = (np.flatnonzero(past.is_usable & one) for one in (is_whole, ~is_whole))
        self.of_rows = np.cumsum(past.is_usable & ~is_whole) * ~is_whole
        rows = np.concatenate([whole if len(whole) else parts[:1], parts])
        values = unbounded(past.values[rows, self.skipped :], self._ceiling)
        case = past.case[rows, None]
        # A curve that has always been 0 takes the smallest case of the others.
        smallest = np.nan_to_num(case.min(where=case > 0, initial=np.inf), posinf=1)
        self.case = np.where(case > 0, case, smallest)
        if not len(whole) and len(parts) > 1:
            high = _high_week(values[1:], recent_weeks) + self.case[1:]
            values[0], self.case[0] = _common_curve((values[1:] + self.case[1:]) / high), 1e-4
        return values


def _common_curve(parts: Floats) -> Floats:
    """Stands in for a whole that is not given. It grows as the parts do, the calm ones above all.

    Their sum would follow the largest part, and leap whenever one of them pauses.
    """
    parts = parts + _FLOOR_OF_PARTS
    bends = np.abs(np.diff(np.log(parts), 2))
    weights = ~np.isnan(parts) / (0.1 + _mean(np.nan_to_num(bends), ~np.isnan(bends) * 1.0)) ** 2
    weighted = np.nan_to_num(parts) * weights
    in_both = (weights[:, :-1] > 0) & (weights[:, 1:] > 0)
    before, now = ((one * in_both).sum(axis=0) for one in (weighted[:, :-1], weighted[:, 1:]))
    chained = np.cumsum(np.log([1, *np.where(before > 0, ratio(now, before), 1)]))
    # Chained growth drifts, and is slowly drawn back to the parts' mean level.
    has_value, mean = weights.any(axis=0), ratio(weighted.sum(axis=0), weights.sum(axis=0))
    drift = np.log(np.where(has_value, mean, 1)) - chained
    recency = has_value * 2 ** (np.arange(len(mean)) / _DRIFT_HALF_LIFE)
    drift = ratio(np.cumsum(recency * drift), np.cumsum(recency))
    return np.where(has_value, np.exp(chained + drift), np.nan)


def _high_week(values: Floats, weeks: int = _MOST_WEEKS) -> Floats:
    """The 95% quantile of each curve's newest values."""
    newer = (~np.isnan(values))[:, ::-1].cumsum(axis=1)[:, ::-1]
    places = np.ceil(0.95 * (newer[:, :1].clip(max=weeks) - 1)).astype(int)
    return np.take_along_axis(np.sort(np.where(newer <= weeks, values, np.nan)), places, axis=1)


def _earlier_peaks(logs: Floats) -> Floats:
    """For each week, the highest of the 104 that ended 13 weeks before it."""
    for weeks in (1, 2, 4, 8, 16, 32, 40):
        logs = np.maximum(logs, _back(logs, weeks))
    return _back(logs, 13)


def _without_gaps(logs: Floats) -> Floats:
    """A straight line bridges a gap. Before its first value and after its last, a curve is flat."""
    weeks, is_known = np.arange(logs.shape[1]), ~np.isnan(logs)
    for row in np.flatnonzero(~is_known.all(axis=1)):
        logs[row] = np.interp(weeks, weeks[is_known[row]], logs[row, is_known[row]])
    return logs


def _back(rows: Floats, weeks: int) -> Floats:
    return np.hstack([rows[:, :1].repeat(min(weeks, rows.shape[1]), axis=1), rows[:, :-weeks]])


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
    unit = np.eye(len(kinds))
    squares = (weights @ (kinds[:, None] * kinds).reshape(-1, weeks).T).reshape(-1, *unit.shape)
    whole = np.linalg.solve(squares[0] + _TO_ZERO * unit, kinds @ (weights[0] * bent[0]))
    rest = (weights * (bent - whole @ kinds)) @ kinds.T
    own = np.linalg.solve(squares + _TO_THE_WHOLE * unit, rest[..., None])[..., 0]
    own[0] = 0
    return np.asarray((whole + own) @ days_off.T)
