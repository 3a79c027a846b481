"""Notices missing reports from the values alone. docs/signals.md explains the rules.

Versions are taken in order. A gap stays on record until its values are made up for.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from rki_assets.models.snapshot import ALL_AGES, TOTAL, UNCONFIRMED, Gap, Snapshot
from rki_assets.models.versions import WEEK, YEAR, Floats, Integers, Mask, ratio

CAUSES = ["silent", "absent", "sister", "parts", UNCONFIRMED]
SILENT, ABSENT, SISTER, PARTS = CAUSES[:-1]
# How far back a gap is looked for, and how much before that shows what is usual of late.
_WINDOW = 8 * WEEK
# A region is silent below this share of at least so many expected cases.
_SILENT_BELOW, _ENOUGH_CASES = 0.02, 16
# The same for a total beside its sister, in the sister's cases.
_PARTED_BELOW, _ENOUGH_OF_SISTER = 0.25, 4
# The usual ratio to a sister is this quantile of earlier months' ratios.
_LOW_RATIO, _MONTH, _LEAST_MONTHS = 0.1, 4, 4
# Reports are back, or made up for, from this share of what is expected.
_BACK_FROM = 0.5
# A total is spoiled if silent regions usually have this share of it.
_SPOILING_SHARE = 0.03
_ABSENT_AFTER = 2 * WEEK


def gaps(
    now: Snapshot,
    before: Snapshot | None,
    known: Sequence[Gap],
    sister: Snapshot | None,
    is_stock: bool,
) -> list[Gap]:
    """`known` are the gaps of the version `before`."""
    known = [gap for gap in known if gap.cause != UNCONFIRMED]
    seen = _Evidence(now, before or now, known, sister, is_stock)
    own = [
        gap
        for gap in known
        if gap.cause != PARTS and (gap.cause != SISTER or gap.region_id == TOTAL)
    ]
    found = [gap for gap in map(seen.follow, own) if gap]
    ongoing = {gap.region_id for gap in found if gap.is_ongoing}
    for gap in (*seen.absent(), *seen.silent(), *seen.parted()):
        if gap.region_id not in ongoing:
            ongoing.add(gap.region_id)
            found.append(gap)
    return sorted([*found, *_in_every_region(now, found), *_spoiled_total(now, found)])


def silences(snapshots: Iterable[Snapshot]) -> dict[int, list[Gap]]:
    """By day, the gaps that silent regions leave. It needs no declaration, and so suits any frame.

    Regions vouch for each other only within one country, or under one total. A region without
    new rows is left out, as a frame may hold an ordinary delay.
    """
    found: dict[int, list[Gap]] = {}
    before, known = None, list[Gap]()
    for snapshot in snapshots:
        if not (snapshot.facts.country or TOTAL in snapshot.rows):
            continue
        is_region = [age == ALL_AGES and region != "unknown" for region, age in snapshot.strata]
        if now := snapshot.only(np.array(is_region)[:, None] & (snapshot.ages >= 0)):
            known = [gap for gap in gaps(now, before, known, None, False) if gap.cause != ABSENT]
            found[now.day], before = known, now
    return found


def unconfirmed(now: Snapshot, found: Sequence[Gap]) -> list[Gap]:
    """Holds the newest date back in every region that does not lack its reports anyway."""
    ongoing, newest = {gap.region_id for gap in found if gap.is_ongoing}, int(now.dates[-1])
    regions = sorted(set(now.regions) - ongoing)
    return [Gap(region, UNCONFIRMED, newest, newest, True, np.nan) for region in regions]


def _within(dates: Integers, gap: Gap) -> Mask:
    return (dates >= gap.first_date) & (dates <= gap.last_date)


class _Evidence:
    def __init__(
        self,
        now: Snapshot,
        before: Snapshot,
        known: Sequence[Gap],
        sister: Snapshot | None,
        is_stock: bool,
    ) -> None:
        self._now, self._before, self._sister = now, before, sister
        self._spoiled = before.in_gaps(known)
        self._is_part = np.array([region != TOTAL for region in now.regions])
        self._others = _others(now.reported, self._is_part)
        self._of_sister = sister.at([TOTAL], now.dates)[0] if sister else now.dates * np.nan
        # The days of one week count as one value, and so do a stock's weeks.
        self._in_a_week = int((now.dates > now.dates[-1] - WEEK).sum())
        self._window = WEEK if is_stock else _WINDOW

    def silent(self) -> Iterator[Gap]:
        """Regions with next to nothing, where their usual share of the others' values is a lot."""
        if self._is_part.sum() > 1:
            usual = self._usual_shares()
            starts = self._starts(
                self._now.reported,
                usual[:, None] * self._others,
                self._enough_cases(),
                _SILENT_BELOW,
            )
            for row in np.flatnonzero(self._is_part & (starts > 0)):
                yield self._begun(self._now.regions[row], SILENT, starts[row], usual[row])

    def parted(self) -> Iterator[Gap]:
        """A total that is far lower beside its sister than it has been."""
        if self._sister and TOTAL in self._now.rows and (usual := self._usual_ratio()) > 0:
            values = self._now.reported[[self._now.rows[TOTAL]]]
            enough = np.array([self._enough_beside_sister(usual)])
            (start,) = self._starts(values, usual * self._of_sister[None], enough, _PARTED_BELOW)
            if start:
                yield self._begun(TOTAL, SISTER, start, usual)

    def absent(self) -> Iterator[Gap]:
        """Regions that have got no new value for weeks, while others have."""
        now, before = self._now, self._before
        behind = now.dates[-1] - now.dates[now.last]
        is_absent = (behind >= _ABSENT_AFTER) & (behind <= _WINDOW + _ABSENT_AFTER)
        if is_absent.any():
            # A region that always lags, and still moves on, is not absent.
            had_it = ~np.isnan(before.at(now.regions, now.dates[now.last, None])[:, 0])
            is_absent &= had_it & (now.dates[-1] > before.dates[-1])
        for row in np.flatnonzero(is_absent):
            first, last = now.dates[[now.last[row] + 1, -1]].tolist()
            yield Gap(now.regions[row], ABSENT, first, last, True, np.nan)

    def follow(self, gap: Gap) -> Gap | None:
        """The gap as it stands in this version. None if nothing is missing any more."""
        now, row = self._now, self._now.rows.get(gap.region_id)
        if row is None:
            return None
        if gap.cause == ABSENT:
            is_back = now.dates[now.last[row]] >= gap.first_date
            return None if is_back else gap._replace(last_date=int(now.dates[-1]))
        if gap.is_ongoing:
            observed, expected = self._compared(gap)
            enough = self._enough_cases()[row]
            if gap.cause == SISTER:
                enough = self._enough_beside_sister(gap.usual_ratio)
            # The fewest newest dates that can tell.
            seen, due = (np.cumsum(one[::-1]) for one in (observed, expected))
            telling = np.flatnonzero(np.maximum(seen, due) >= enough * self._in_a_week)
            length = max(telling[0], self._in_a_week - 1) if len(telling) else 0
            is_back = len(telling) > 0 and seen[length] >= _BACK_FROM * due[length] > 0
            gap = gap._replace(is_ongoing=not is_back)
            gap = gap if is_back else gap._replace(last_date=int(now.dates[-1]))
        gap = self._measured(gap)
        return gap if gap.is_ongoing or gap.observed < _BACK_FROM * gap.expected else None

    def _compared(self, gap: Gap) -> tuple[Floats, Floats]:
        """What was observed and expected on each date, or 0 where one of the two is unknown."""
        row = self._now.rows[gap.region_id]
        expected = gap.usual_ratio * (self._of_sister if gap.cause == SISTER else self._others[row])
        return _both_known(self._now.reported[row], expected)

    def _measured(self, gap: Gap) -> Gap:
        dates = _within(self._now.dates, gap)
        observed, expected = (one[dates].sum() / max(dates.sum(), 1) for one in self._compared(gap))
        return gap._replace(observed=observed, expected=expected)

    def _begun(self, region: str, cause: str, first_date: int, usual: float) -> Gap:
        last_date = int(self._now.dates[-1])
        return self._measured(Gap(region, cause, int(first_date), last_date, True, float(usual)))

    def _starts(self, observed: Floats, expected: Floats, enough: Floats, below: float) -> Integers:
        """For each row the first date of the longest newest stretch that is too low, or else 0."""
        is_recent = self._now.dates > self._now.dates[-1] - self._window
        dates = self._now.dates[is_recent][::-1]
        known = _both_known(observed[:, is_recent], expected[:, is_recent])
        seen, due = (np.cumsum(one[:, ::-1], axis=1) for one in known)
        is_low = (seen <= below * due) & (due >= enough[:, None] * self._in_a_week)
        is_low &= (known[0] < _BACK_FROM * known[1])[:, ::-1]
        is_low[:, : self._in_a_week - 1] = False
        # Reports that are back already are no news.
        is_low &= (seen <= _BACK_FROM * due)[:, [min(self._in_a_week, len(dates)) - 1]]
        return np.where(
            is_low.any(axis=1), dates[len(dates) - 1 - is_low[:, ::-1].argmax(axis=1)], 0
        )

    def _usual_shares(self) -> Floats:
        """Each region against the others: of late or in the past year, whichever is less.

        The version before is asked, in case this one has lost the past too.
        """
        before, newest = self._before, self._now.dates[-1]
        is_year = (before.dates > newest - YEAR) & (before.dates < newest)
        values = np.where(self._spoiled, np.nan, before.reported)[:, is_year]
        is_part = np.array([region != TOTAL for region in before.regions])
        own, others = _both_known(values, _others(before.reported[:, is_year], is_part))
        of_year = ratio(own.sum(axis=1), others.sum(axis=1))
        # The weeks up to each region's last case, so that a silence does not pass for usual.
        dates = before.dates[is_year]
        last_case = np.where(own > 0, dates, 0).max(axis=1, keepdims=True, initial=0)
        is_late = (dates > last_case - _WINDOW) & (dates <= last_case)
        of_late = ratio((own * is_late).sum(axis=1), (others * is_late).sum(axis=1))
        shares = dict(zip(before.regions, np.minimum(of_year, of_late), strict=True))
        return np.array([shares.get(region, 0) for region in self._now.regions])

    def _usual_ratio(self) -> float:
        """A low one among the earlier months in which the sister was about as high, or higher."""
        before, step = self._before, _MONTH * self._in_a_week
        if self._sister is None or TOTAL not in before.rows:
            return 0
        is_past = before.dates <= self._now.dates[-1] - _WINDOW
        is_past &= before.dates > self._now.dates[-1] - 3 * YEAR
        values = np.where(self._spoiled, np.nan, before.reported)[before.rows[TOTAL], is_past]
        sister = self._sister.at([TOTAL], before.dates[is_past])[0]
        sums = np.cumsum(_both_known(values, sister), axis=1)
        own, others = sums[:, step:] - sums[:, :-step]
        least = max(
            2 * _ENOUGH_OF_SISTER * self._sister_case(), np.nansum(self._of_sister[-step:]) / 3
        )
        ratios = np.sort(ratio(own, others)[others >= least])
        return float(ratios[int(_LOW_RATIO * len(ratios))]) if len(ratios) >= _LEAST_MONTHS else 0

    def _enough_cases(self) -> Floats:
        return np.where(self._now.case > 0, _ENOUGH_CASES * self._now.case, np.inf)

    def _enough_beside_sister(self, usual: float) -> float:
        own = self._enough_cases()[self._now.rows[TOTAL]]
        return float(max(_ENOUGH_OF_SISTER * self._sister_case() * usual * (1 - 1e-9), own))

    def _sister_case(self) -> float:
        sister = self._sister
        return float(sister.case[sister.rows[TOTAL]]) if sister and TOTAL in sister.rows else np.inf


def _others(values: Floats, is_part: Mask) -> Floats:
    own = np.nan_to_num(values)
    return np.asarray(own[is_part].sum(axis=0) - own)


def _both_known(one: Floats, other: Floats) -> tuple[Floats, Floats]:
    is_known = ~np.isnan(one + other)
    return np.where(is_known, one, 0), np.where(is_known, other, 0)


def _in_every_region(now: Snapshot, found: Sequence[Gap]) -> Iterator[Gap]:
    """Where the total has parted from its sister, no region can be trusted."""
    for gap in found:
        if gap.cause == SISTER:
            told = {one.region_id for one in found if one.is_ongoing and gap.is_ongoing}
            for region in sorted(set(now.regions) - told - {TOTAL}):
                yield gap._replace(region_id=region, observed=np.nan, expected=np.nan)


def _spoiled_total(now: Snapshot, found: Sequence[Gap]) -> Iterator[Gap]:
    silent = [gap for gap in found if gap.cause == SILENT]
    if not silent or TOTAL not in now.rows:
        return
    lacking = sum(
        _within(now.dates, one) * one.usual_ratio / (1 + one.usual_ratio) for one in silent
    )
    is_spoiled = lacking >= _SPOILING_SHARE
    is_told = any(gap.region_id == TOTAL and gap.is_ongoing for gap in found)
    edges = np.flatnonzero(np.diff(is_spoiled, prepend=False, append=False))
    for start, end in edges.reshape(-1, 2):
        is_ongoing = end == len(now.dates) and any(gap.is_ongoing for gap in silent)
        if not (is_ongoing and is_told):
            first, last = now.dates[[start, end - 1]].tolist()
            yield Gap(TOTAL, PARTS, first, last, bool(is_ongoing), np.nan)
