"""Decides which versions belong in history, from all that is known and whatever its order.

Of the versions that are plausible on their own, it takes the longest sequence in which each fits
the one before. So one bad file cannot shut out its good neighbours, even if it came first.
"""

from bisect import insort
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from itertools import islice
from typing import NamedTuple

from rki_assets.days import DAY
from rki_assets.infections import plausibility
from rki_assets.infections.counties import Matrix
from rki_assets.infections.ledger import Ledger
from rki_assets.infections.outcomes import Problems
from rki_assets.infections.receipts import Receipt

FOLLOWS = "follows_the_day_before"
AGREES = "agrees_with_rki"
# A file that fits none of so many before it starts a sequence of its own.
_LOOK_BACK = 60

Key = tuple[date, str]


class Candidate(NamedTuple):
    receipt: Receipt
    is_overridden: bool = False
    is_replacement: bool = False

    @property
    def key(self) -> Key:
        return self.receipt.day, self.receipt.sha256


@dataclass(frozen=True)
class Verdict:
    belongs: bool
    problems: Problems

    @property
    def reasons(self) -> list[str]:
        return [problem for problems in self.problems.values() for problem in problems]


class _Sequence(NamedTuple):
    score: tuple[int, ...]
    last: Candidate
    before: "_Sequence | None"


def candidates(ledger: Ledger) -> list[Candidate]:
    return [
        *(Candidate(load.receipt, bool(load.overridden)) for load in ledger.loads.values()),
        *(
            Candidate(rejection.receipt, is_replacement=day in ledger.loads)
            for day, rejection in ledger.rejections.items()
            if rejection.receipt
        ),
    ]


def due_changes(
    known: Ledger, versions: list[Candidate], verdicts: dict[Key, Verdict]
) -> list[Candidate]:
    """The versions that are loaded and do not belong, or the reverse. A replacement comes first."""
    loaded = {(day, load.receipt.sha256) for day, load in known.loads.items()}
    due = [v for v in versions if verdicts[v.key].belongs != (v.key in loaded)]
    return sorted(due, key=lambda v: (not v.is_replacement, verdicts[v.key].belongs, v.key))


@dataclass
class Judge:
    """Remembers what it has compared, as a backfill judges all days again after each."""

    read_counties: Callable[[date], Mapping[Key, Matrix]]
    counties: dict[Key, Matrix] = field(default_factory=dict)
    _conflicts: dict[tuple[Key, Key], list[str]] = field(default_factory=dict)

    def verdicts(self, ledger: Ledger, versions: Iterable[Candidate]) -> dict[Key, Verdict]:
        ordered = sorted(versions, key=lambda version: version.key)
        alone = {version.key: _on_its_own(ledger, version.receipt) for version in ordered}
        fit = [v for v in ordered if v.is_overridden or not any(alone[v.key].values())]
        chosen = self._best_sequence(ledger, fit)
        keys, position, verdicts = {version.key for version in chosen}, 0, {}
        for version in ordered:
            day, problems = version.receipt.day, alone[version.key]
            while position < len(chosen) and chosen[position].receipt.day < day:
                position += 1
            later = [other for other in chosen[position : position + 2] if other.receipt.day > day]
            pairs = [(other, version) for other in chosen[max(position - 1, 0) : position]]
            pairs += [(version, other) for other in later[:1]]
            if pairs and not any(problems.values()):
                problems[FOLLOWS] = [
                    text for pair in pairs for text in self._between(ledger, *pair)
                ]
            if version.key not in keys and not any(problems.values()):
                problems[FOLLOWS] = ["Another version of this day fits what is known better."]
            verdicts[version.key] = Verdict(version.key in keys, problems)
        return verdicts

    def _best_sequence(self, ledger: Ledger, versions: list[Candidate]) -> list[Candidate]:
        ranked: list[_Sequence] = []
        for version in versions:
            day = version.receipt.day
            earlier = (found for found in reversed(ranked) if found.last.receipt.day < day)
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
        if ledger.agrees(earlier.receipt) and ledger.agrees(later.receipt):
            return []
        pair = earlier.key, later.key
        if pair not in self._conflicts:
            self._conflicts[pair] = [
                *plausibility.national_conflicts(earlier.receipt, later.receipt)
            ] or [
                *plausibility.county_conflicts(
                    earlier.receipt.day, self._of(earlier), later.receipt.day, self._of(later)
                )
            ]
        return self._conflicts[pair]

    def _of(self, version: Candidate) -> Matrix:
        if version.key not in self.counties:
            self.counties.update(self.read_counties(version.receipt.day))
        return self.counties[version.key]


def _on_its_own(ledger: Ledger, receipt: Receipt) -> Problems:
    problems = {check: list(found) for check, found in receipt.faults.items()}
    if not ledger.agrees(receipt):
        for check, found in plausibility.doubts(receipt).items():
            problems[check] = problems.get(check, []) + found
    if official := ledger.official_for(receipt):
        before = ledger.official.get(receipt.day - DAY)
        problems[AGREES] = list(plausibility.far_from(official, before, receipt.figures))
    return problems


def _worth(ledger: Ledger, version: Candidate) -> tuple[int, ...]:
    """In order of weight: vouched for, a day at all, the later version, the earlier day.

    The last settles a tie between two neighbours as the calendar would.
    """
    day = version.receipt.day
    replaced = day in ledger.rejections and not version.is_replacement
    vouched = ledger.agrees(version.receipt) or (version.is_overridden and not replaced)
    return int(bool(vouched)), 1, int(version.is_replacement), -day.toordinal()
