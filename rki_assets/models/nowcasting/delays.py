"""Learns how values grow from one version to the next: a chain ladder that follows drift."""

import numpy as np

from rki_assets.models.snapshot import Snapshot
from rki_assets.models.versions import Floats, Integers, ratio

# In publications.
_USUAL_HALF_LIFE = 100.0
_DRIFT_HALF_LIFE = 2.25
_KEPT = 0.5 ** (1 / np.array([_USUAL_HALF_LIFE, _DRIFT_HALF_LIFE]))[:, None, None]
# In days ahead.
_DRIFT_FADES_IN = 9.0
# Keeps the drift, which is relative to the usual rate, defined where that is zero.
_SMALL_RATE = 0.005
# How far a stratum is taken to lie from its parent, before its own data says more.
_RATE_SPREAD = 0.45
_LEAST_SPREAD = 0.0003
_DRIFT_SPREAD = 0.7
# A surprise counts up to this many typical errors, unless the version before brought it too.
_SURPRISE_LIMIT = 0.9
# By how much a holiday enlarges what is missing, and the holidays that this guess counts for.
_HOLIDAY_EFFECT = 0.03
_HOLIDAY_EFFECT_WEIGHT = 3.0


class Delays:
    """Rates of growth in a day, by stratum and cell: the weekday of a date, and its age."""

    def __init__(self, parents: Integers, ages: Integers, weekdays: int) -> None:
        """`weekdays` is 7, or 1 for dates such as months, whose weekday means nothing."""
        self._parents, self._ages, self._weekdays = parents, ages, weekdays
        by_cell, by_age = (len(parents), weekdays * len(ages)), (len(parents), len(ages))
        # Each with a long memory and a short one.
        self._grown, self._exposed = np.zeros((2, 2, *by_cell))
        self._squares, self._usual, self._lately = np.zeros((3, *by_cell))
        self._last_surprise = np.zeros(by_age)
        self._holiday_sums = np.array([_HOLIDAY_EFFECT, 1]) * _HOLIDAY_EFFECT_WEIGHT

    def growth(self, version: Snapshot, last_age: Integers, holidays: Floats) -> Floats:
        """The factor by which each value is expected to have grown at `last_age`."""
        ahead = self._ages[:, None] - version.ages
        to_come = (ahead >= 0) & (self._ages[:, None] < last_age)
        on_weekday = np.arange(self._weekdays)[:, None, None] == version.dates % self._weekdays
        cells = (on_weekday * to_come).reshape(-1, len(version.dates))
        lasting = np.tile(0.5 ** (np.maximum(ahead, 0) / _DRIFT_FADES_IN), (self._weekdays, 1))
        total = self._usual @ (cells * (1 - lasting)) + self._lately @ (cells * lasting)
        factor: Floats = np.exp(total * self._slowness(holidays * (version.ages >= 0)))
        return factor

    def learn(
        self, before: Snapshot, error: Floats, version: Snapshot, holidays: Floats, case: Floats
    ) -> None:
        """`error` is the typical one of the estimates made from `before`."""
        now, then = version.shared_dates(before)
        if not len(now):
            return
        known = ~np.isnan(before.reported[:, then] + version.reported[:, now])
        start = np.where(known, before.reported[:, then], 0) + case / 2
        change = np.where(known, version.reported[:, now] - before.reported[:, then], 0)
        holidays = holidays[:, now] * (before.ages[then] >= 0)

        # These run over (stratum, day since the version before, date).
        steps = before.ages[then] - self._ages[0] + np.arange(version.day - before.day)[:, None]
        cells = version.dates[now] % self._weekdays * len(self._ages) + steps
        slowness = self._slowness(holidays)[:, None]
        rates = self._lately[:, cells] * slowness
        self._learn_holidays(
            holidays[0], start[0] * np.expm1(self._lately[0, cells].sum(0)), change[0]
        )

        surprise = np.log(ratio(start + change, start), where=start > 0, out=np.zeros_like(start))
        surprise = known * (surprise - rates.sum(axis=1))
        limit = _SURPRISE_LIMIT * ratio(
            error[:, then] + case / 2, start * np.exp(rates.sum(axis=1))
        )
        last = self._last_surprise[:, steps[0]]
        self._last_surprise[:, steps[0]] = surprise
        surprise = np.fmax(np.fmin(surprise, np.maximum(limit, last)), np.minimum(-limit, last))
        # Nobody saw on which day of a gap it came, so it is shared out as growth usually falls.
        share = np.abs(rates) + _SMALL_RATE / 10
        surprises = surprise[:, None] * share / share.sum(axis=1, keepdims=True)
        # Every version counts alike, unless it has only a few cases.
        weight = known[:, None] * ratio(start, start + 3 * case)[:, None]
        grown, exposed = weight * (rates + surprises), weight * slowness

        self._grown *= _KEPT
        self._exposed *= _KEPT
        self._squares *= _KEPT[0]
        self._grown[:, :, cells] += grown
        self._exposed[:, :, cells] += exposed
        self._squares[:, cells] += (weight * surprises) ** 2
        self._fit()

    def _fit(self) -> None:
        (grown, just_grown), (exposed, just_exposed) = self._grown, self._exposed
        exposure = self._by_age(exposed)
        noise = ratio(self._by_age(self._squares), exposure)
        spread = (_RATE_SPREAD * ratio(grown[0], exposed[0])) ** 2 + _LEAST_SPREAD**2
        self._usual = self._pooled(grown, exposed, np.tile(noise, self._weekdays) / spread)

        # The drift is by age alone: how far the last few versions lay from what is usual.
        scale = np.abs(self._usual) + _SMALL_RATE
        surplus = self._by_age(just_grown - self._usual * just_exposed)
        spread = _DRIFT_SPREAD**2 * ratio(self._by_age(scale * exposed), exposure)
        drift = self._pooled(surplus, self._by_age(scale * just_exposed), ratio(noise, spread))
        self._lately = self._usual + np.tile(drift, self._weekdays) * scale

    def _pooled(self, total: Floats, weight: Floats, trust: Floats) -> Floats:
        """Means, each drawn to its parent's as if that had been seen with the weight `trust`."""
        trust = trust + 1e-9
        whole = ratio(total[0], weight[0])
        of_regions = (total + trust * whole) / (weight + trust)
        means = (total + trust * of_regions[self._parents]) / (weight + trust)
        means[0] = whole
        return means

    def _slowness(self, holidays: Floats) -> Floats:
        effect, weight = self._holiday_sums
        slowness: Floats = 1 + max(effect / weight, 0) * holidays
        return slowness

    def _learn_holidays(self, holidays: Floats, usual: Floats, change: Floats) -> None:
        exposed = holidays * usual
        if exposed @ exposed > 0:
            effect = np.clip(exposed @ (change - usual) / (exposed @ exposed), -1, 3)
            weight = holidays @ np.abs(usual) / np.abs(usual).sum()
            self._holiday_sums += np.array([effect, 1]) * weight

    def _by_age(self, by_cell: Floats) -> Floats:
        by_age: Floats = by_cell.reshape(len(by_cell), self._weekdays, -1).sum(axis=1)
        return by_age
