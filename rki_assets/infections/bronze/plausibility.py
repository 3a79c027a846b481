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
from rki_assets.reasons import Reason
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
        found["is_of_its_day"] = [Reason.EARLIER_DAYS_FILE(day=newest)]
    before = figures.cases_total - figures.new_cases
    if -figures.new_cases > RETRACTION.on(before):
        found["flags_match_signs"] = [
            Reason.RETRACTS_TOO_MUCH(retracted=-figures.new_cases, cases=before)
        ]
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
        yield Reason.REPEATS_THE_ROWS(day=later.day, earlier=earlier.day, cases=now.new_cases)
    for measure, old, new, flagged in _measures(before, now):
        if (later.day - earlier.day).days > 1:
            if old - new > FALL_ACROSS_A_GAP.on(old):
                yield Reason.TOTAL_FALLS(
                    earlier=earlier.day, old=old, measure=measure, later=later.day, new=new
                )
        elif not _repeats_flags(before, now) and (
            abs(new - old - flagged) > MISMATCH[measure].on(min(abs(flagged), abs(new - old)))
        ):
            yield Reason.FLAGS_DISAGREE(
                measure=measure,
                change=new - old,
                earlier=earlier.day,
                later=later.day,
                flagged=flagged,
            )


def county_conflicts(earlier: date, before: Matrix, later: date, now: Matrix) -> Iterator[str]:
    old, new = before[:, COLUMNS.index("cases")], now[:, COLUMNS.index("cases")]
    for at in np.flatnonzero(old - new > COUNTY_LOSS.on(old))[:1]:
        yield Reason.REGION_FALLS(
            region=counties.ids()[at], old=old[at], earlier=earlier, new=new[at], later=later
        )
    # Real growth has new reporting dates. What was reported well before the earlier file is in it.
    for age in [age for age in AGES if age >= (later - earlier).days + _SETTLED_DAYS][:1]:
        settled = now[:, COLUMNS.index(f"older_{age}")]
        for at in np.flatnonzero(settled - old > COUNTY_BACKLOG.on(old))[:1]:
            yield Reason.REGION_HAS_A_BACKLOG(
                region=counties.ids()[at],
                old=old[at],
                earlier=earlier,
                new=settled[at],
                later=later,
            )


def oddities(tally: Tally, day: date) -> Iterator[str]:
    """Warnings about the file itself."""
    if unknown := set(tally.counties.index) - county_ids() - set(MERGED_COUNTIES):
        yield Reason.UNKNOWN_COUNTIES(ids=_some(unknown))
    for key, where in (
        ("reported_too_late", Reason.ON_OR_AFTER(day=day)),
        ("reported_too_early", Reason.BEFORE(day=FIRST_REPORTING_DAY)),
    ):
        if rows := tally.sums[key]:
            yield Reason.OUTSIDE_THE_DAYS(when=where, rows=Reason.ROWS(count=rows))
    if rows := tally.sums["odd_onsets"]:
        yield Reason.ODD_ONSETS(rows=Reason.ROWS(count=rows))
    for flag, count in MEASURES.items():
        if rows := tally.sums[f"unflagged {count}"]:
            yield Reason.UNFLAGGED_COUNTS(count=count, flag=flag, rows=Reason.ROWS(count=rows))


def oddities_since(day_before: Totals, figures: Figures) -> Iterator[str]:
    """Warnings that depend on the totals of the calendar day before."""
    for measure, old, new, flagged in zip(
        Totals._fields, day_before, figures.totals, figures.news, strict=True
    ):
        if new - old != flagged:
            yield Reason.FLAGS_DIFFER(measure=measure, change=new - old, flagged=flagged)
        if new < old:
            yield Reason.TOTAL_FELL(measure=measure, fall=old - new)


def _missing_counties(tally: Tally) -> Iterator[str]:
    if missing := county_ids() - {MERGED_COUNTIES.get(id_, id_) for id_ in tally.counties.index}:
        yield Reason.COUNTIES_ARE_MISSING(
            missing=len(missing), counties=len(county_ids()), ids=_some(missing)
        )


def _contradicting_flags(tally: Tally) -> Iterator[str]:
    for flag, count in MEASURES.items():
        if rows := tally.sums[f"contradicting {flag}"]:
            yield Reason.FLAG_CONTRADICTS_SIGN(flag=flag, count=count, rows=Reason.ROWS(count=rows))


def _signs_of_another_day(tally: Tally, stated_days: Collection[date], day: date) -> Iterator[str]:
    if others := {str(stated) for stated in stated_days if stated != day}:
        yield Reason.OTHER_DATENSTAND(stated=_some(others), day=day)
    stray = max(STRAY_ROWS, STRAY_SHARE_OF_NEWS * tally.sums["rows_flagged_as_news"])
    if (rows := tally.sums["reported_too_late"]) > stray:
        yield Reason.LATER_DAYS_FILE(rows=Reason.ROWS(count=rows), day=day)


def _repeats_flags(before: Figures, now: Figures) -> bool:
    """RKI has published a new file with the day before's cases, flags and all."""
    return (now.totals, now.new_cases) == (before.totals, before.new_cases)


def _measures(before: Figures, now: Figures) -> Iterator[tuple[str, int, int, int]]:
    return zip(Totals._fields, before.totals, now.totals, now.news, strict=True)


def _differences(official: Totals, figures: Figures) -> Iterator[tuple[str, str, int]]:
    for measure, ours, theirs in zip(Totals._fields, figures.totals, official, strict=True):
        if ours != theirs:
            noun = measure.removesuffix("s") if ours == 1 else measure
            text = Reason.DIFFERS_FROM_RKI(ours=ours, measure=noun, official=theirs)
            yield measure, text, abs(ours - theirs)


def _some(names: Collection[str]) -> str:
    return ", ".join(sorted(names)[:5]) + (", ..." if len(names) > 5 else "")
