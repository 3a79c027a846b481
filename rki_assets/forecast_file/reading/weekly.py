"""Turns dated values into one for each whole week, dated by its last day.

Rows have `curve`, `version`, `day`, `value` and `line`. Days are counted from 1970.
"""

from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd

from rki_assets.errors import BadFileError, PlainError
from rki_assets.forecast_file.notes import Note, listed, note
from rki_assets.forecast_file.reading import names
from rki_assets.forecast_file.reading.options import Options
from rki_assets.forecast_file.reading.times import MONTHLY
from rki_assets.models.versions import WEEK

CURVE = ["curve", "version"]
# Remainders by seven. 1970 began on a Thursday.
SATURDAY, SUNDAY, MONDAY = 2, 3, 4
_WEEKDAYS = (
    note("Thursday"),
    note("Friday"),
    note("Saturday"),
    note("Sunday"),
    note("Monday"),
    note("Tuesday"),
    note("Wednesday"),
)
# A weekday with a value in fewer of the weeks is one on which the place is closed.
_OPEN_FROM = 0.2
_MOST_INCOMPLETE = 0.3
_LONGEST_SPAN = 200 * 365


class Dating(NamedTuple):
    """What is known about the dates before their spacing is looked at."""

    name: str
    are_weeks: bool
    """Whether the file names weeks, so that the days are their ends already."""
    are_spans: bool
    known_on: int
    """The day of the forecast, or else today."""
    must_be_exact: bool
    """Whether the weeks are to be matched with versions or with another series."""


def as_day(number: float) -> date:
    return date(1970, 1, 1) + timedelta(int(number))


def weekly(
    rows: pd.DataFrame, values: list[str], dating: Dating, options: Options, notes: list[Note]
) -> pd.DataFrame:
    """`values` are the names of the values' columns."""
    if np.ptp(rows["day"]) > _LONGEST_SPAN or rows["day"].min() < -_LONGEST_SPAN:
        odd = rows.iloc[(rows["day"] - rows["day"].median()).abs().argmax()]
        raise BadFileError(f"Line {odd.line:.0f}: {as_day(odd.day)} is far from all other dates.")
    steps = rows.groupby(CURVE)["day"].diff().dropna()
    # Where weeks without a case have no row, the usual step is longer than the period.
    step = steps.quantile(0.25, "lower") if len(steps) else WEEK
    if step > WEEK + 2 and options.gaps != "zero" and not options.rows:
        period = "a month" if 28 <= step <= 31 else f"every {step:.0f} days"
        raise BadFileError(MONTHLY.format(period=period))
    if (
        (step < WEEK - 2 or options.rows == "count")
        and not dating.are_weeks
        and not _is_one_weekday(rows)
    ):
        rows, ends_on = _of_days(rows, values, options, notes)
    else:
        ends_on, ends = _week_ends(rows, dating, options, notes)
        rows = rows.assign(dated=rows["day"], day=ends)
        if options.rows:
            rows = rows.groupby([*CURVE, "day"], as_index=False)["value"].sum()
        elif len(twice := rows[rows.duplicated([*CURVE, "day"], keep=False)]):
            first, second = twice.iloc[0], twice.iloc[1]
            raise BadFileError(
                f"Lines {first.line:.0f} and {second.line:.0f} are of one week: "
                f"{as_day(first.dated)} and {as_day(second.dated)}. Correct one of them, or add "
                "them up with --rows sum."
            )
    notes.append(
        note(
            "A week runs from {first} to {last}, and is dated by its last day here.",
            first=_WEEKDAYS[(ends_on + 1) % WEEK],
            last=_WEEKDAYS[ends_on],
        )
    )
    return rows[[*CURVE, "day", "value"]]


def _is_one_weekday(rows: pd.DataFrame) -> bool:
    return bool((rows["day"] % WEEK).value_counts(normalize=True).iloc[0] >= 0.8)


def _week_ends(
    rows: pd.DataFrame, dating: Dating, options: Options, notes: list[Note]
) -> tuple[int, pd.Series]:
    days = rows["day"]
    weekday = int((days % WEEK).mode()[0])
    is_first, is_last = (words.are_in(dating.name) for words in (names.FIRST_DAY, names.LAST_DAY))
    dated_by = options.dated_by
    if dating.are_weeks:
        return weekday, days
    if not (dated_by or options.weeks) and (is_first != is_last or dating.are_spans):
        dated_by = "last-day" if is_last or dating.are_spans else "first-day"
    if dated_by:
        to_end = (WEEK - 1) * (dated_by == "first-day")
        # A date that a holiday has moved belongs to the nearest of the usual ones.
        return (weekday + to_end) % WEEK, days + (weekday - days + 3) % WEEK - 3 + to_end

    is_usual = _is_one_weekday(rows)
    is_mmwr = options.weeks == "mmwr" or (not options.weeks and is_usual and weekday == SATURDAY)
    ends_on = SATURDAY if is_mmwr else SUNDAY
    if not options.weeks and is_usual:
        is_recent = (dating.known_on - days).between(0, WEEK - 2).any()
        if weekday not in (SATURDAY, SUNDAY, MONDAY) and (dating.must_be_exact or is_recent):
            raise PlainError(
                f"The dates are {_WEEKDAYS[weekday].text}s. Each could be the first or the last "
                "day "
                "of its week, which decides what was known when. Give --dated-by first-day or "
                "--dated-by last-day, or --weeks iso if it stands for its Monday to Sunday."
            )
        notes.append(
            note(
                "Each date is a {weekday}, and stands for the calendar week that it lies in. If "
                "not, give --dated-by first-day or last-day.",
                weekday=_WEEKDAYS[weekday],
            )
        )
    return ends_on, days + (ends_on - days) % WEEK


def _of_days(
    rows: pd.DataFrame, values: list[str], options: Options, notes: list[Note]
) -> tuple[pd.DataFrame, int]:
    if not options.days and (odd := list(filter(names.NOT_TO_BE_SUMMED.are_in, values))):
        raise PlainError(
            f"The file has a value a day, and those of {odd[0]!r} may not add up to a week's. "
            "Give --days mean or --days sum."
            + f" Or choose from {listed(values, 30)} with --value."
            * bool(values[1:])
        )
    ends_on = SATURDAY if options.weeks == "mmwr" else SUNDAY
    rows = rows.assign(weekday=rows["day"] % WEEK, end=rows["day"] + (ends_on - rows["day"]) % WEEK)
    weeks_of_curve = rows.groupby(CURVE)["end"].transform("nunique")
    is_usual = (
        rows.groupby([*CURVE, "weekday"])["day"].transform("size") > _OPEN_FROM * weeks_of_curve
    )
    rows["usual"] = is_usual
    usual = rows[is_usual].groupby(CURVE)["weekday"].nunique().rename("due")
    weeks = rows.groupby([*CURVE, "end"]).agg(
        value=("value", options.days or "sum"), seen=("usual", "sum")
    )
    weeks = weeks.reset_index().rename(columns={"end": "day"}).join(usual, CURVE)

    # The file may start and end within a week, on days that it usually has.
    opened = set(rows["weekday"][is_usual])
    first, last = (rows.groupby("version")["day"].agg(edge) for edge in ("min", "max"))
    is_cut = pd.Series(False, weeks.index)
    for back in range(WEEK):
        if (ends_on - back) % WEEK in opened:
            day = weeks["day"] - back
            is_cut |= (day < weeks["version"].map(first)) | (day > weeks["version"].map(last))
    is_short = (weeks["seen"] < weeks["due"]) & ~is_cut
    if options.gaps == "zero" or options.days == "mean" or options.rows == "count":
        is_short[:] = False
    if is_short.mean() > _MOST_INCOMPLETE and not options.gaps:
        raise PlainError(
            f"{is_short.mean():.0%} of the weeks lack a day. If such a day counts as 0, give "
            "--gaps "
            "zero. For the mean of the days that a week has, give --days mean."
        )
    if options.days == "mean":
        notes.append(note("A week's value is the mean of its days."))
    else:
        notes.append(note("The days are summed to weeks."))
    if is_cut.any():
        notes.append(note("A week in which the file starts or ends is not whole, and is left out."))
    if is_short.any():
        notes.append(
            note(
                "Weeks that lack a day, and are left out: {count}. If such a day counts as 0, "
                "give --gaps zero.",
                count=weeks["day"][is_short].nunique(),
            )
        )
    return weeks[~(is_cut | is_short)], ends_on


def with_zeros(rows: pd.DataFrame) -> pd.DataFrame:
    """Each curve gets a 0 for every week of its version for which it has no row."""

    def filled(version: pd.DataFrame) -> pd.DataFrame:
        days = np.arange(version["day"].min(), version["day"].max() + 1, WEEK)
        grid = version.pivot(index="day", columns="curve", values="value").reindex(days).fillna(0)
        return grid.melt(ignore_index=False).reset_index()

    return pd.concat([filled(one).assign(version=day) for day, one in rows.groupby("version")])
