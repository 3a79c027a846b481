"""Decides whether a version belongs, from the loaded one before it and the few that follow.

A ruling depends on nothing else, so it is the same in whatever order the versions arrived.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from rki_assets.reasons import Reason, joined, parts_of
from rki_assets.series.declaration import Series
from rki_assets.series.silver import judging
from rki_assets.series.silver.curves import Curves
from rki_assets.series.silver.losses import losses
from rki_assets.series.silver.restating import moved

LOOK_AHEAD = 5
"""How many of the following publication days have a say on a version."""
_A_NEW_NORMAL = 3


class Ruling(NamedTuple):
    belongs: bool
    reason: str | None = None
    is_new_normal: bool = False


class SequenceJudge:
    def __init__(self, series: Series) -> None:
        self._series = series
        # A version is compared with the next one twice: as its reference, and for its own sake.
        self._doubts: Callable[[Curves, Curves], list[str]] = lru_cache(2)(
            partial(judging.doubts, series)
        )
        self._hindsight = partial(judging.hindsight, series)

    def rule(self, before: Sequence[Curves], version: Curves, later: Iterator[Curves]) -> Ruling:
        """It has to fit one of the versions `before`. A first version has to fit its own past."""
        references = before or [version.only(version.dates < version.newest)]
        if doubts := joined(self._against(references, version)):
            if agreeing := self._confirming(references, version, later):
                said = Reason.NEW_NORMAL(days=_days(agreeing))
                return Ruling(True, joined([said, doubts]), is_new_normal=True)
            return Ruling(False, doubts)
        if contradiction := self._contradiction(before, version, later):
            return Ruling(False, contradiction)
        return Ruling(True)

    def _against(self, references: Sequence[Curves], version: Curves) -> list[str]:
        found = [self._doubts(reference, version) for reference in references]
        return found[0] if found and all(found) else []

    def _confirming(
        self, references: Sequence[Curves], version: Curves, later: Iterator[Curves]
    ) -> list[Curves]:
        """The versions that make its change the new normal."""
        run = [version]
        for other in later:
            if not self._against(references, other):
                break
            if self._seconds(run[-1], other) and not self._hindsight(run[-1], other):
                run.append(other)
            if len(run) == _A_NEW_NORMAL:
                return run[1:]
        return []

    def _contradiction(
        self, before: Sequence[Curves], version: Curves, later: Iterator[Curves]
    ) -> str | None:
        """Two versions that agree with each other outvote it, unless another one takes its side."""
        witnesses: list[Curves] = []
        for other in later:
            if not self._disputes(version, other, is_first=not before):
                # One that also follows the witnesses speaks for neither side.
                if not witnesses or self._doubts(witnesses[-1], other):
                    return None
            elif other.newest >= version.newest and not self._against(before, other):
                witnesses.append(other)
        for place, other in enumerate(witnesses):
            seconds = [
                *(before[:1] if before and self._has_extra_past(before[0], version, other) else ()),
                *(one for one in witnesses[place + 1 :] if self._seconds(other, one)),
            ]
            if seconds:
                why = self._disputes(version, other, is_first=not before)
                return joined([Reason.CONTRADICTED(days=_days([other, seconds[0]])), *why])
        return None

    def _has_extra_past(self, before: Curves, version: Curves, after: Curves) -> bool:
        """Whether the version has values that both its neighbours could have had, and lack."""
        past = version.only(version.dates <= before.newest)
        lost = list(losses(past, after, self._series.may_lose)) if past.newest else []
        # That loss must be the only doubt.
        return bool(lost) and parts_of(joined(lost)) == parts_of(joined(self._doubts(past, after)))

    def _seconds(self, version: Curves, other: Curves) -> bool:
        """A repeated file is no second vote."""
        return not (other.repeats(version) or self._doubts(version, other))

    def _disputes(self, version: Curves, other: Curves, is_first: bool) -> list[str]:
        if is_first:
            if shown := self._hindsight(version, other):
                return shown
            # With no version before it, only the dates that both have can show it to be wrong.
            if not any(moved(version, other)):
                version = version.only(version.dates >= other.dates.min())
                other = other.only(other.dates <= max(version.newest, other.dates.min()))
        return [
            joined([Reason.IN_ANOTHER_VERSION(day=other.day), doubt])
            for doubt in self._doubts(version, other)
        ]


def _days(versions: Sequence[Curves]) -> str:
    one, other = sorted(version.day for version in versions)
    return Reason.BOTH(one=one, other=other)
