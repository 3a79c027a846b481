"""A model that lets a long curve from elsewhere help a short or noisy one."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from rki_assets.errors import PlainError
from rki_assets.models.archive import Archive
from rki_assets.models.facts import Facts
from rki_assets.models.forecasting.ensemble import Ensemble
from rki_assets.models.forecasting.groups import fitted
from rki_assets.models.forecasting.growth import SPAN, Growth
from rki_assets.models.forecasts import Model
from rki_assets.models.nowcasts import nowcasts
from rki_assets.models.quantiles import SCORES
from rki_assets.models.snapshot import EVERYONE, Snapshot
from rki_assets.models.stored import Nowcasts
from rki_assets.models.versions import QUANTILES, WEEK, WHOLE, Floats, Integers, ratio

FINAL_AFTER = 34
"""In days, as for RKI's weekly series."""
# Before a curve has shown how it grows, it is taken to follow its companion, as the user has chosen
# that. The guess fades against the curve's squared growth, of which any week shows at least this.
_BENEFIT_OF_DOUBT, _LEAST_GROWTH = 25, 0.1
# The companion has no say below the first correlation, and all of it from the second. Within one
# winter, a random walk seldom gets that far.
_TRUSTED = (0.65, 0.85)
# In `curve = share * companion ** power`, the power is drawn to 1 by a guess that weighs as much as
# a year of weeks with many cases: on the way up, a wave that is early passes for one that is steep.
_WEIGHT_OF_POWER_1, _POWERS = 1000, (0.3, 3)
# The weekly drift of the share is drawn to this, by a guess that weighs as much as three of them.
_FIRST_DRIFT, _WEIGHT_OF_FIRST_DRIFT = 0.22, 60
_LEAST_DRIFT, _SHARE_HALF_LIFE = 0.2, 1.5
# The weight of the forecast as a part of the companion. That as a share of it has the rest.
_AS_A_PART = 0.3
# A companion that is further behind the forecast's day is of no help.
_MOST_LAG = 3
_MEDIAN, _WIDEST = list(QUANTILES).index("q50"), 1.96


class WithCompanion:
    """Forecasts with the help of another curve, such as Germany's for one hospital.

    `versions` and `final_after` are those of that one curve, as `forecast` takes them. Each day
    gets only what had been published of it by then. It has the more say, the more closely the two
    have grown together, and none if they have not.
    """

    def __init__(
        self, versions: pd.DataFrame, final_after: int = FINAL_AFTER, model: Model | None = None
    ) -> None:
        self.model = Ensemble() if model is None else model
        self._archive = Archive.of(versions, final_after)
        if (count := len(self._archive.strata)) != 1:
            raise PlainError(
                f"A companion is one curve, and these versions have {count}. Give those of one "
                "region and age group."
            )
        if len(steps := np.diff(self._archive.dates)) and np.median(steps) != WEEK:
            raise PlainError("A companion needs weekly values.")
        self._nowcasts = Nowcasts(nowcasts(self._archive, final_after)[0])
        self._known: dict[int, Snapshot | None] = {}

    def __call__(self, snapshot: Snapshot) -> pd.DataFrame:
        return self.fit(snapshot)(snapshot)

    def fit(self, snapshot: Snapshot) -> "_Fitted":
        return _Fitted(self, snapshot)

    def as_of(self, day: int) -> Snapshot | None:
        """The companion's newest version on that day, with its nowcasts."""
        version = max((one for one in self._archive.days if one <= day), default=0)
        if version not in self._known:
            found = self._archive.as_of(version)
            self._known[version] = found and self._nowcasts.added_to(found)
        return self._known[version]

    def say(self, snapshot: Snapshot) -> Floats | None:
        """From 0 to 1, for each row of the snapshot's history. None if it has no recent weeks."""
        pair = _Pair.of(snapshot, self.as_of(snapshot.day))
        return pair and pair.relation().say


class _Relation(NamedTuple):
    say: Floats
    power: Floats
    drift: Floats
    """The variance that a week adds to the logarithm of the share."""


class _Pair(NamedTuple):
    """The companion in row 0, above the curves of a snapshot's history, on the same weeks."""

    layers: Floats
    """The values, and the standard deviations of their nowcasts."""
    case: Floats
    first_week: int
    """As the history counts them. The last is the newest that is over."""
    blank: Snapshot

    @classmethod
    def of(cls, snapshot: Snapshot, companion: Snapshot | None) -> "_Pair | None":
        if not (companion and companion.history.is_usable.any()):
            return None
        own, other = snapshot.history, companion.history
        shift, newest = round((other.first_end - own.first_end) / WEEK), int(own.newest_whole.max())
        if shift + other.last[0] < newest - _MOST_LAG:
            return None
        first = min(shift, 0)
        layers = np.full((2, 1 + len(own.strata), newest + 1 - first), np.nan)
        for rows, start, past in ((slice(1), shift, other), (slice(1, None), 0, own)):
            known = np.array([past.values, past.errors])[..., : newest + 1 - start]
            layers[:, rows, start - first : start - first + known.shape[2]] = known
        dates = own.first_end + WEEK * np.arange(first, newest + 1)
        facts = Facts(None, snapshot.facts.country or companion.facts.country, "last_day")
        blank = replace(snapshot, dates=dates, facts=facts, gaps=(), columns=tuple(WHOLE))
        return cls(layers, np.concatenate([other.case, own.case]), first, blank)

    def snapshot(self, rows: Integers, lag: int = 0) -> Snapshot:
        """The companion as the whole, of which these rows are parts."""
        strata = [(f"part {row:05}", EVERYONE[1]) if row else EVERYONE for row in rows]
        layers, day = self.layers[:, rows], int(self.blank.dates[-1 - lag])
        return replace(self.blank, day=day, strata=strata, reported=layers[0], nowcast=layers)

    def relation(self) -> _Relation:
        growth = Growth.of(self.layers[0], self.case)
        own, other = growth.rates[1:], growth.rates[0]
        weights = growth.weights[1:] * (growth.weights[0] > 0)
        both, own_squares, other_squares, seen = (
            (weights * one).sum(axis=1) for one in (own * other, own**2, other**2, 1)
        )

        def drawn(found: Floats, guess: float, weight: float) -> Floats:
            return np.asarray((found * seen + guess * weight) / (seen + weight))

        shown = own_squares + _LEAST_GROWTH * seen
        correlation = ratio(both, np.sqrt(own_squares * other_squares))
        correlation = (correlation * shown + _BENEFIT_OF_DOUBT) / (shown + _BENEFIT_OF_DOUBT)
        power = drawn(ratio(both, other_squares), 1, _WEIGHT_OF_POWER_1).clip(*_POWERS)
        rest = (weights * ((own - power[:, None] * other) ** 2 - growth.noise[1:])).sum(axis=1)
        drift = np.maximum(ratio(rest, seen) / SPAN, _LEAST_DRIFT**2)
        drift = drawn(drift, _FIRST_DRIFT**2, _WEIGHT_OF_FIRST_DRIFT)
        return _Relation(np.interp(correlation, _TRUSTED, (0, 1)), power, drift)


class _Fitted:
    """Each of its two models is fitted when it is first needed, on the day of the fit."""

    def __init__(self, settings: WithCompanion, snapshot: Snapshot) -> None:
        self._settings, self._fitted_on = settings, snapshot
        self._joint: Model | None = None

    @cached_property
    def _alone(self) -> Model:
        return fitted(self._settings.model, self._fitted_on)

    def __call__(self, snapshot: Snapshot) -> pd.DataFrame:
        past, pair = snapshot.history, _Pair.of(snapshot, self._settings.as_of(snapshot.day))
        rows, weeks, _ = past.targets
        relation = pair and pair.relation()
        if not (pair and relation and relation.say[rows].any()):
            return self._alone(snapshot)
        helped = self._helped(pair, relation, np.unique(rows), rows, weeks - pair.first_week)
        say = np.where(np.isnan(helped).any(axis=1), 0, relation.say[rows])[:, None]
        if (say < 1).any():
            alone = snapshot.targets.merge(
                self._alone(snapshot), "left", [*snapshot.columns, "date"]
            )
            own = alone[list(QUANTILES)].to_numpy(float)
            helped = np.where(say > 0, _mixed(helped, own, say, past.case[rows, None]), own)
        return snapshot.with_quantiles(helped)

    def _helped(
        self, pair: _Pair, relation: _Relation, parts: Integers, rows: Integers, weeks: Integers
    ) -> Floats:
        """A mean of two forecasts: as a part of the companion, and as a share of its forecast."""
        members = np.array([0, *parts + 1])
        if self._joint is None:
            then = _Pair.of(self._fitted_on, self._settings.as_of(self._fitted_on.day))
            usable = np.flatnonzero([True, *self._fitted_on.history.is_usable])
            on = then.snapshot(usable) if then else pair.snapshot(members)
            self._joint = fitted(self._settings.model, on)
        values, errors = pair.layers[:, 0]
        if lag := int(np.isnan(values[::-1]).argmin()):
            # The companion's own forecast stands in for the weeks that it has not published yet.
            ahead = self._joint(replace(pair.snapshot(members[:1], lag), weeks=lag))
            values[-lag:] = ahead["q50"]
            errors[-lag:] = (ahead["q975"] - ahead["q025"]) / (2 * _WIDEST)

        joint = pair.snapshot(members)
        answer = joint.targets.merge(self._joint(joint), "left", [*WHOLE, "date"])
        row, _, horizon = joint.history.targets
        by_week = np.full((len(pair.case), len(values) + joint.weeks, len(QUANTILES)), np.nan)
        cells = members[joint.history.strata[row]], len(values) - 1 + horizon
        by_week[cells] = answer[list(QUANTILES)].to_numpy(float)
        as_share = _as_share(pair, relation, rows, weeks, by_week[0, weeks])
        return np.asarray(_AS_A_PART * by_week[rows + 1, weeks] + (1 - _AS_A_PART) * as_share)


def _as_share(
    pair: _Pair, relation: _Relation, rows: Integers, weeks: Integers, companion: Floats
) -> Floats:
    """For each target, its curve's recent share of the `companion`'s quantiles."""
    values, case = pair.layers[0], pair.case[rows + 1, None] + 1e-300
    power, added = relation.power[rows, None], pair.case[0] + 0.001 * np.nanmax(values[0]) + 1e-300
    own, other = values[rows + 1, -52:], (values[0, -52:] + added) ** power
    is_known = ~np.isnan(own + other)
    lag = is_known[:, ::-1].argmax(axis=1)[:, None]
    recency = is_known * 0.5 ** ((np.arange(own.shape[1])[::-1] - lag) / _SHARE_HALF_LIFE)
    seen, of_other = (np.nansum(recency * one, axis=1, keepdims=True) for one in (own, other))
    logs = power * np.log(companion + added)
    median = ratio(seen + case / 2, of_other) * np.exp(logs[:, [_MEDIAN]])
    steps = weeks[:, None] - (values.shape[1] - 1) + lag
    variance = relation.drift[rows, None] * steps + case / (median + case) + case / (seen + case)
    spread = np.sqrt((logs - logs[:, [_MEDIAN]]) ** 2 + variance * SCORES**2)
    return np.asarray(((median + case / 2) * np.exp(np.sign(SCORES) * spread) - case / 2).clip(0))


def _mixed(one: Floats, other: Floats, share: Floats | float, case: Floats) -> Floats:
    """On the log scale, so that a very high quantile of one does not carry the other away."""
    mean = (one + case) ** share * (other + case) ** (1 - share)
    return np.sort((mean - case).clip(0))
