"""The rules that tell a wrong publication from a surprising one. Each returns sentences."""

from collections.abc import Collection, Iterator
from datetime import date

from rki_assets.days import DAY, FIRST_REPORTING_DAY
from rki_assets.infections.records import Figures, OfficialTotals, Receipt
from rki_assets.infections.tally import MEASURES, Tally
from rki_assets.reference.regions import MERGED_COUNTIES, county_ids

TOLERANCE = 0.01
# Typos touch a few rows, and more in a wave. In the next day's file, the rows reported too late
# are a large part of all that are flagged as news.
STRAY_ROWS = 10
STRAY_SHARE_OF_NEWS = 0.02
_STALE_AFTER = 14 * DAY


def missing_counties(tally: Tally) -> Iterator[str]:
    if missing := county_ids() - {MERGED_COUNTIES.get(id_, id_) for id_ in tally.counties}:
        yield (
            f"{len(missing)} of {len(county_ids())} counties are missing ({_some(missing)}), "
            "as in a download that stopped half way."
        )


def contradicting_flags(tally: Tally) -> Iterator[str]:
    for flag, count in MEASURES.items():
        if rows := tally.sums[f"contradicting {flag}"]:
            yield f"The flag {flag} contradicts the sign of {count} in {_rows(rows)}."


def signs_of_another_day(tally: Tally, stated_days: Collection[date], day: date) -> Iterator[str]:
    if others := {str(stated) for stated in stated_days if stated != day}:
        yield f"Its Datenstand is {_some(others)}, not {day}."
    stray = max(STRAY_ROWS, STRAY_SHARE_OF_NEWS * tally.sums["rows_flagged_as_news"])
    if (rows := tally.sums["reported_too_late"]) > stray:
        yield f"It has {_rows(rows)} reported on or after {day}, so it is a later day's file."


def breaks_from(before: Receipt | None, figures: Figures) -> Iterator[str]:
    """`before` is the calendar day before, if it is loaded."""
    if before is None or before.implausible:
        return
    if figures.fingerprint == before.figures.fingerprint and figures.rows_flagged_as_news:
        yield (
            f"It repeats the rows of {before.day}, while its flags claim "
            f"{figures.new_cases:,} new cases."
        )
    yield from (text for text, share in _unexplained(before.figures, figures) if share > TOLERANCE)


def far_from(official: OfficialTotals, figures: Figures) -> Iterator[str]:
    return (text for text, share in _differences(official, figures) if share > TOLERANCE)


def different_from(official: OfficialTotals, figures: Figures) -> Iterator[str]:
    return (text for text, _ in _differences(official, figures))


def oddities(tally: Tally, day: date) -> Iterator[str]:
    """Warnings about the file itself."""
    if unknown := tally.counties - county_ids() - set(MERGED_COUNTIES):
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
    if (newest := max(tally.fingerprint_sums)) < day - _STALE_AFTER:
        yield f"Its newest case was reported on {newest}: it may be an earlier day's file."


def oddities_since(before: Receipt | None, figures: Figures) -> Iterator[str]:
    """Warnings that depend on the calendar day before."""
    if before is None or before.implausible:
        return
    yield from (text for text, _ in _unexplained(before.figures, figures))
    for measure in ("cases", "deaths"):
        fall = getattr(before.figures, f"{measure}_total") - getattr(figures, f"{measure}_total")
        if fall > 0:
            yield f"The total of {measure} fell by {fall:,}."


def _unexplained(before: Figures, now: Figures) -> Iterator[tuple[str, float]]:
    for measure, earlier, total, flagged in (
        ("cases", before.cases_total, now.cases_total, now.new_cases),
        ("deaths", before.deaths_total, now.deaths_total, now.new_deaths),
    ):
        if missed := abs(total - earlier - flagged):
            text = (
                f"The total of {measure} changed by {total - earlier:+,} since the day before, "
                f"but the flags say {flagged:+,}."
            )
            yield text, missed / max(total, 1)


def _differences(official: OfficialTotals, figures: Figures) -> Iterator[tuple[str, float]]:
    for measure, ours, theirs in (
        ("cases", figures.cases_total, official.cases),
        ("deaths", figures.deaths_total, official.deaths),
    ):
        if ours != theirs:
            text = f"It holds {ours:,} {measure}, and RKI's official total is {theirs:,}."
            yield text, abs(ours - theirs) / max(theirs, 1)


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"


def _some(names: Collection[str]) -> str:
    return ", ".join(sorted(names)[:5]) + (", ..." if len(names) > 5 else "")
