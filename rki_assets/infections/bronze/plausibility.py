"""The rules that tell a wrong publication from a surprising one. Each returns sentences.

docs/quality.md gives the real figures that the limits leave room for.
"""

from collections.abc import Collection, Iterator
from datetime import date
from typing import Any, NamedTuple

import numpy as np

from rki_assets.days import FIRST_REPORTING_DAY
from rki_assets.infections.bronze import counties
from rki_assets.infections.bronze.counties import AGES, COLUMNS, Matrix
from rki_assets.infections.bronze.file_stats import Figures, FileStats, Totals
from rki_assets.infections.bronze.tally import MEASURES, Tally
from rki_assets.reference.regions import MERGED_COUNTIES, county_ids


class Limit(NamedTuple):
    """So many, and a share of some figure on top."""

    base: int
    share: float

    def on(self, figure: Any) -> Any:
        return self.base + self.share * abs(figure)


# Of the day's news.
MISMATCH = {"cases": Limit(10, 0.002), "deaths": Limit(2, 0.002)}
# Of the national total. Across a gap no flag tells a correction from a loss.
FALL_ACROSS_A_GAP = Limit(20, 0.0003)
RETRACTION = Limit(50, 0.01)
# Of a county's or a state's total.
COUNTY_LOSS = Limit(20, 0.25)
COUNTY_BACKLOG = Limit(30, 0.35)
# Typos touch a few rows, and more in a wave. In the next day's file, the rows reported too late
# are a large part of all that are flagged as news.
STRAY_ROWS = 10
STRAY_SHARE_OF_NEWS = 0.02
STALE_AFTER_DAYS = 14
# By then a reporting day's cases are nearly all in.
_SETTLED_DAYS = 3


def faults(tally: Tally, stated_days: Collection[date], day: date) -> dict[str, list[str]]:
    """By check, what makes a file implausible whatever else is known."""
    found = {
        "covers_all_counties": list(_missing_counties(tally)),
        "flags_match_signs": list(_contradicting_flags(tally)),
        "is_of_its_day": list(_signs_of_another_day(tally, stated_days, day)),
    }
    return {check: problems for check, problems in found.items() if problems}


def doubts(stats: FileStats) -> dict[str, list[str]]:
    """As `faults`, but RKI's own totals can vouch for such a file."""
    found, figures, newest = {}, stats.figures, stats.newest_report
    if newest and (stats.day - newest).days > STALE_AFTER_DAYS:
        found["is_of_its_day"] = [
            f"Its newest case was reported on {newest}, so it is an earlier day's file."
        ]
    before = figures.cases_total - figures.new_cases
    if -figures.new_cases > RETRACTION.on(before):
        found["flags_match_signs"] = [f"It retracts {-figures.new_cases:,} of {before:,} cases."]
    return found


def far_from(official: Totals, day_before: Totals | None, figures: Figures) -> Iterator[str]:
    # Without RKI's own news, a file could widen its limit by flagging everything.
    news = Totals(*np.subtract(official, day_before)) if day_before else Totals(0, 0)
    for measure, text, difference in _differences(official, figures):
        if difference > MISMATCH[measure].on(getattr(news, measure)):
            yield text


def different_from(official: Totals, figures: Figures) -> Iterator[str]:
    return (text for _, text, _ in _differences(official, figures))


def national_conflicts(earlier: FileStats, later: FileStats) -> Iterator[str]:
    """Why two files cannot both be right."""
    before, now = earlier.figures, later.figures
    if now.fingerprint == before.fingerprint and now.rows_flagged_as_news:
        yield (
            f"{later.day} repeats the rows of {earlier.day}, while its flags claim "
            f"{now.new_cases:,} new cases."
        )
    for measure, old, new, flagged in _measures(before, now):
        if (later.day - earlier.day).days > 1:
            if old - new > FALL_ACROSS_A_GAP.on(old):
                yield f"{earlier.day} holds {old:,} {measure}, and {later.day} only {new:,}."
        elif not _repeats_flags(before, now) and (
            abs(new - old - flagged) > MISMATCH[measure].on(min(abs(flagged), abs(new - old)))
        ):
            yield (
                f"The total of {measure} changes by {new - old:+,} from {earlier.day} to "
                f"{later.day}, but the flags say {flagged:+,}."
            )


def county_conflicts(earlier: date, before: Matrix, later: date, now: Matrix) -> Iterator[str]:
    old, new = before[:, COLUMNS.index("cases")], now[:, COLUMNS.index("cases")]
    for at in np.flatnonzero(old - new > COUNTY_LOSS.on(old))[:1]:
        yield (
            f"Region {counties.ids()[at]} holds {old[at]:,} cases on {earlier}, and only "
            f"{new[at]:,} on {later}."
        )
    # Real growth has new reporting dates. What was reported well before the earlier file is in it.
    for age in [age for age in AGES if age >= (later - earlier).days + _SETTLED_DAYS][:1]:
        settled = now[:, COLUMNS.index(f"older_{age}")]
        for at in np.flatnonzero(settled - old > COUNTY_BACKLOG.on(old))[:1]:
            yield (
                f"Region {counties.ids()[at]} holds {old[at]:,} cases on {earlier}, but "
                f"{settled[at]:,} from before that day on {later}."
            )


def oddities(tally: Tally, day: date) -> Iterator[str]:
    """Warnings about the file itself."""
    if unknown := set(tally.counties.index) - county_ids() - set(MERGED_COUNTIES):
        yield (
            f"Unknown county ids ({_some(unknown)}) count for Germany, and for their state if "
            "they name one."
        )
    for key, where in (
        ("reported_too_late", f"on or after {day}"),
        ("reported_too_early", f"before {FIRST_REPORTING_DAY}"),
    ):
        if rows := tally.sums[key]:
            yield f"Reported {where}, and so in the totals but in no daily series: {_rows(rows)}."
    if rows := tally.sums["odd_onsets"]:
        yield f"The onset date is before 2020 or after the publication day in {_rows(rows)}."
    for flag, count in MEASURES.items():
        if rows := tally.sums[f"unflagged {count}"]:
            yield f"{count} is not 0 where {flag} is -9, and counts nowhere, in {_rows(rows)}."


def oddities_since(day_before: Totals, figures: Figures) -> Iterator[str]:
    """Warnings that depend on the totals of the calendar day before."""
    for measure, old, new, flagged in zip(
        Totals._fields, day_before, figures.totals, figures.news, strict=True
    ):
        if new - old != flagged:
            yield (
                f"The total of {measure} changed by {new - old:+,} since the day before, "
                f"but the flags say {flagged:+,}."
            )
        if new < old:
            yield f"The total of {measure} fell by {old - new:,}."


def _missing_counties(tally: Tally) -> Iterator[str]:
    if missing := county_ids() - {MERGED_COUNTIES.get(id_, id_) for id_ in tally.counties.index}:
        yield (
            f"{len(missing)} of {len(county_ids())} counties are missing ({_some(missing)}), "
            "as in a download that stopped half way."
        )


def _contradicting_flags(tally: Tally) -> Iterator[str]:
    for flag, count in MEASURES.items():
        if rows := tally.sums[f"contradicting {flag}"]:
            yield f"The flag {flag} contradicts the sign of {count} in {_rows(rows)}."


def _signs_of_another_day(tally: Tally, stated_days: Collection[date], day: date) -> Iterator[str]:
    if others := {str(stated) for stated in stated_days if stated != day}:
        yield f"Its Datenstand is {_some(others)}, not {day}."
    stray = max(STRAY_ROWS, STRAY_SHARE_OF_NEWS * tally.sums["rows_flagged_as_news"])
    if (rows := tally.sums["reported_too_late"]) > stray:
        yield f"It has {_rows(rows)} reported on or after {day}, so it is a later day's file."


def _repeats_flags(before: Figures, now: Figures) -> bool:
    """RKI has published a new file with the day before's cases, flags and all."""
    return (now.totals, now.new_cases) == (before.totals, before.new_cases)


def _measures(before: Figures, now: Figures) -> Iterator[tuple[str, int, int, int]]:
    return zip(Totals._fields, before.totals, now.totals, now.news, strict=True)


def _differences(official: Totals, figures: Figures) -> Iterator[tuple[str, str, int]]:
    for measure, ours, theirs in zip(Totals._fields, figures.totals, official, strict=True):
        if ours != theirs:
            text = f"It holds {ours:,} {measure}, and RKI's official total is {theirs:,}."
            yield measure, text, abs(ours - theirs)


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"


def _some(names: Collection[str]) -> str:
    return ", ".join(sorted(names)[:5]) + (", ..." if len(names) > 5 else "")
