"""Decides which versions belong in history, from all that is known and whatever its order.

Of the versions that are plausible on their own, it takes the longest sequence in which each fits
the one before. So one bad file cannot shut out its good neighbours, even if it came first.
"""

from bisect import insort
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from itertools import islice
from typing import NamedTuple

from rki_assets.days import DAY
from rki_assets.infections.bronze import plausibility
from rki_assets.infections.bronze.counties import Matrix
from rki_assets.infections.bronze.file_stats import FileStats
from rki_assets.infections.ledger import Ledger
from rki_assets.reasons import Reason, joined

FOLLOWS = "follows_the_day_before"
AGREES = "agrees_with_rki"
# A file that fits none of so many before it starts a sequence of its own.
_LOOK_BACK = 60

Key = tuple[date, str]
Problems = dict[str, list[str]]
"""By the name of the check. A check that had nothing to compare with is absent."""

# A backfill judges all days again after each. A key names a file's bytes, so these stay true.
_conflicts: dict[tuple[Key, Key], list[str]] = {}


class Candidate(NamedTuple):
    stats: FileStats
    is_overridden: bool = False
    is_replacement: bool = False

    @property
    def key(self) -> Key:
        return self.stats.key


@dataclass(frozen=True)
class Verdict:
    belongs: bool
    problems: Problems

    @property
    def reasons(self) -> list[str]:
        return [problem for problems in self.problems.values() for problem in problems]

    @property
    def reason(self) -> str:
        return joined(self.reasons)


class _Sequence(NamedTuple):
    score: tuple[int, ...]
    last: Candidate
    before: "_Sequence | None"


def _candidates(ledger: Ledger) -> list[Candidate]:
    return [
        *(Candidate(load.stats, bool(load.overridden)) for load in ledger.loads.values()),
        *(
            Candidate(rejection.stats, rejection.accepted, is_replacement=day in ledger.loads)
            for day, rejection in ledger.rejections.items()
            if rejection.stats
        ),
    ]


@dataclass
class Judge:
    read_counties: Callable[[date], Mapping[Key, Matrix]]
    counties: dict[Key, Matrix] = field(default_factory=dict)

    def verdicts(self, ledger: Ledger) -> dict[Key, Verdict]:
        ordered = sorted(_candidates(ledger), key=lambda version: version.key)
        alone = {version.key: _on_its_own(ledger, version.stats) for version in ordered}
        fit = [v for v in ordered if v.is_overridden or not any(alone[v.key].values())]
        chosen = self._best_sequence(ledger, fit)
        keys, position, verdicts = {version.key for version in chosen}, 0, {}
        for version in ordered:
            day, problems = version.stats.day, alone[version.key]
            while position < len(chosen) and chosen[position].stats.day < day:
                position += 1
            later = [other for other in chosen[position : position + 2] if other.stats.day > day]
            pairs = [(other, version) for other in chosen[max(position - 1, 0) : position]]
            pairs += [(version, other) for other in later[:1]]
            if pairs and not any(problems.values()):
                problems[FOLLOWS] = [
                    text for pair in pairs for text in self._between(ledger, *pair)
                ]
            if version.key not in keys and not any(problems.values()):
                problems[FOLLOWS] = [Reason.ANOTHER_FITS_BETTER()]
            verdicts[version.key] = Verdict(version.key in keys, problems)
        return verdicts

    def _best_sequence(self, ledger: Ledger, versions: list[Candidate]) -> list[Candidate]:
        ranked: list[_Sequence] = []
        for version in versions:
            day = version.stats.day
            earlier = (found for found in reversed(ranked) if found.last.stats.day < day)
            fitting = (
                s for s in islice(earlier, _LOOK_BACK) if not self._between(ledger, s.last, version)
            )
            before = next(fitting, None)
            score = _worth(ledger, version)
            if before:
                score = tuple(map(sum, zip(before.score, score, strict=True)))
            insort(ranked, _Sequence(score, version, before), key=lambda found: found.score)
        chosen, link = [], ranked[-1] if ranked else None
        while link:
            chosen.append(link.last)
            link = link.before
        return chosen[::-1]

    def _between(self, ledger: Ledger, earlier: Candidate, later: Candidate) -> list[str]:
        if earlier.is_overridden or later.is_overridden:
            return []
        if ledger.agrees(earlier.stats) and ledger.agrees(later.stats):
            return []
        pair = earlier.key, later.key
        if pair not in _conflicts:
            _conflicts[pair] = [*plausibility.national_conflicts(earlier.stats, later.stats)] or [
                *plausibility.county_conflicts(
                    earlier.stats.day, self._of(earlier), later.stats.day, self._of(later)
                )
            ]
        return _conflicts[pair]

    def _of(self, version: Candidate) -> Matrix:
        if version.key not in self.counties:
            self.counties.update(self.read_counties(version.stats.day))
        return self.counties[version.key]


def _on_its_own(ledger: Ledger, stats: FileStats) -> Problems:
    problems = {check: list(found) for check, found in stats.faults.items()}
    if not ledger.agrees(stats):
        for check, found in plausibility.doubts(stats).items():
            problems[check] = problems.get(check, []) + found
    if official := ledger.official_for(stats):
        before = ledger.official.get(stats.day - DAY)
        problems[AGREES] = list(plausibility.far_from(official, before, stats.figures))
    return problems


def _worth(ledger: Ledger, version: Candidate) -> tuple[int, ...]:
    """Prefer days that equal RKI's totals, then more days, then newer versions, then earlier days.

    A day that the user has accepted counts like one that equals the totals.
    """
    day = version.stats.day
    replaced = day in ledger.rejections and not version.is_replacement
    vouched = ledger.agrees(version.stats) or (version.is_overridden and not replaced)
    return int(bool(vouched)), 1, int(version.is_replacement), -day.toordinal()
