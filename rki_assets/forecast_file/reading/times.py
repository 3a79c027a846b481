"""Finds the columns that say when, and reads them as days."""

import re
from collections.abc import Callable, Mapping
from datetime import date, timedelta
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from rki_assets.errors import BadFileError, PlainError
from rki_assets.forecast_file.notes import listed
from rki_assets.forecast_file.reading import names
from rki_assets.forecast_file.reading.options import Options
from rki_assets.forecast_file.reading.table import (
    SPAN,
    Table,
    bare_day,
    is_season,
    is_time,
    is_unnamed,
)
from rki_assets.tabular import AmbiguousValueError, DateReader
from rki_assets.tabular.weeks import Calendar, Week, read_week, read_week_number, read_year

MONTHLY = (
    "The file has a value {period}, and a forecast needs one a week or a day: it looks four weeks "
    "ahead, and cannot tell how a longer period divides into weeks."
)
_MONTH = re.compile(
    r"(jan|feb|m[aä]r|mrz|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])[a-z]*[-. ']*(\d{2}|\d{4})?"
    r"|\d{4}[- ]?[MQ]\d\d?|Q\d[-/ ]\d{4}",
    re.IGNORECASE,
)
# A spreadsheet shows a date that has lost its format as the days since this one.
_SERIAL, _SERIAL_ZERO = re.compile(r"([34]\d{4})(?:[.,]0+)?"), date(1899, 12, 30)
_EPOCH = date(1970, 1, 1)
_SAMPLE = 300


class Time(NamedTuple):
    """A way in which a table says when."""

    kind: Literal["day", "week", "week number", "day of month"]
    columns: list[str]
    """The finest comes first, such as the week before the year."""


def find_times(table: Table, options: Options) -> tuple[Time, str | None, set[str]]:
    """The time of the values, the column that may date versions, and all columns about time."""
    found, spent = _times(table)
    published = options.published and table.named(options.published, "--published")
    if options.date:
        chosen = table.named(options.date, "--date")
        time = next((one for one in found if chosen in one.columns), None)
        time = time or _told(table, chosen)
    else:
        found = [one for one in found if one.columns != [published]]
        own = [one for one in found if not _may_date_versions(one)]
        time = _finest(table, own or found, spent)
    others = [
        name
        for name in table.names
        if name not in time.columns
        and names.PUBLISHED.are_in(name)
        and is_mostly(table.cells[name], is_time)
    ]
    published = published or next(iter(others), None)
    return time, published, {*spent, *time.columns, *filter(None, [published])}


def is_mostly(column: pd.Series, test: Callable[[str], object]) -> bool:
    """Of the cells that are filled. A sample decides, as each cell is checked when it is read."""
    filled = column[column != ""]
    sample = filled.iloc[:: len(filled) // _SAMPLE + 1]
    return bool(len(sample) and np.mean([bool(test(text)) for text in sample]) > 0.5)


def _times(table: Table) -> tuple[list[Time], set[str]]:
    def having(words: names.Words, test: Callable[[str], object]) -> list[str]:
        return [
            one for one in table.names if words.are_in(one) and is_mostly(table.cells[one], test)
        ]

    seasons = having(names.SEASON, is_season) + having(names.YEAR, is_season)
    years = having(names.YEAR, read_year)
    # Of a calendar year and an ISO year, the week belongs to the latter.
    years.sort(key=lambda name: not re.search("iso|mmwr|epi", name.lower()))
    found, spent = [], {*years, *seasons, *having(names.SEASON, read_year)}
    for name, column in table.cells.items():
        is_of_weeks = is_mostly(column, read_week)
        # 202405 may be a count, and 200104 an id.
        is_digits = is_mostly(column, str.isdigit)
        if name in spent or (is_digits and is_of_weeks and not _counts_weeks(column)):
            continue
        if is_of_weeks:
            found.append(Time("week", [name]))
        elif is_mostly(column, is_time) or (names.DAY.are_in(name) and _has_serials(column)):
            found.append(Time("day", [name]))
        elif _has_week_numbers(name, column):
            found.append(Time("week number", [name, *(years or seasons)[:1]]))
    months, days = having(names.MONTH, read_week_number), having(names.DAY, read_week_number)
    if years and months and days:
        found.append(Time("day of month", [days[0], months[0], years[0]]))
    spent |= {name for one in found for name in one.columns}
    parts = (names.MONTH, names.QUARTER, names.DAY_OF_WEEK)
    spent |= {name for name in table.names if any(words.are_all_of(name) for words in parts)}
    # A column of dates that is mostly empty holds remarks, and one that never changes a stamp.
    filled = {
        one.columns[0]: table.cells[one.columns[0]].replace("", None).dropna() for one in found
    }
    most = max(map(len, filled.values()), default=0)
    varying = [
        one
        for one in found
        if filled[one.columns[0]].nunique() > 1 and len(filled[one.columns[0]]) > most / 2
    ]
    return varying or found, spent


def _counts_weeks(column: pd.Series) -> bool:
    numbers = np.sort([int(text) for text in column.unique() if text.isdigit()])
    return len(numbers) > 1 and (np.diff(numbers) == 1).mean() > 0.8


def _has_serials(column: pd.Series) -> bool:
    return is_mostly(column, _SERIAL.fullmatch)


def _has_week_numbers(name: str, column: pd.Series) -> bool:
    """`Fälle pro Woche` has small numbers too, but they do not count up."""
    if not is_mostly(column, read_week_number):
        return False
    if is_mostly(column, lambda text: re.search("[kc]w|woche|week", text.lower())):
        return True
    numbers = column.map({text: read_week_number(text) for text in column.unique()}).dropna()
    steps = numbers.diff().abs()
    counts_up = (steps[steps > 0] == 1).mean() > 0.8
    is_named = names.WEEK.are_all_of(name) or names.MMWR.are_in(name)
    return bool(is_named or (names.WEEK.are_in(name) and counts_up))


def _told(table: Table, name: str) -> Time:
    """A column whose own name did not show that it says when."""
    column = table.cells[name]
    if _has_serials(column) or not is_mostly(column, read_week_number):
        return Time("week" if is_mostly(column, read_week) else "day", [name])
    years = [one for one in table.names if is_mostly(table.cells[one], read_year)]
    return Time("week number", [name, *years[:1]])


def _may_date_versions(time: Time) -> bool:
    return time.kind == "day" and names.PUBLISHED.are_in(time.columns[0])


def _finest(table: Table, found: list[Time], spent: set[str]) -> Time:
    """Several columns may say the same, as a week's number and its first and last day do."""
    if not found:
        has_months = any(is_mostly(column, _MONTH.fullmatch) for _, column in table.cells.items())
        if has_months or any(map(names.MONTH.are_in, spent)) or _MONTH.fullmatch(table.names[-1]):
            raise BadFileError(MONTHLY.format(period="a month"))
        if any(map(names.YEAR.are_in, spent)):
            raise BadFileError(MONTHLY.format(period="a year") + f" {table.listing}")
        raise PlainError(
            f"No column has dates such as 2026-01-25 or weeks such as 2026-W04. {table.listing} "
            "Name the one that says when with --date."
        )
    if len(found) == 1:
        return found[0]
    cells = table.cells[table.cells[found[0].columns[0]].str.contains(r"\d")]

    def distinct(*times: Time) -> int:
        columns = list(dict.fromkeys(name for time in times for name in time.columns))
        return len(cells.drop_duplicates(columns))

    best = max(
        found,
        key=lambda one: (
            distinct(one),
            one.kind == "day",
            names.LAST_DAY.are_in(one.columns[0]),
            not is_unnamed(one.columns[0]),
        ),
    )
    if distinct(*found) > 1.05 * distinct(best):
        raise PlainError(
            f"The columns {listed([one.columns[0] for one in found])} all have dates. Name that "
            "of the values with --date, and, if the file has versions, theirs with --published."
        )
    return best


def calendar_of(time: Time, options: Options) -> Calendar:
    return options.weeks or ("mmwr" if names.MMWR.are_in(time.columns[0]) else "iso")


def has_spans(table: Table, name: str) -> bool:
    return is_mostly(table.cells[name], SPAN.search)


def read_days(table: Table, name: str, options: Options) -> pd.Series:
    """Days since 1970, and NaN for a cell that is no date."""
    # Among single days, a span is that of a total.
    is_of_spans = has_spans(table, name)
    texts = {
        text: bare_day(text) if is_of_spans or not SPAN.search(text) else ""
        for text in table.cells[name].unique()
    }
    try:
        days = DateReader(options.day_first).read(texts.values())
    except AmbiguousValueError as error:
        raise table.fault(
            name, error.text, f"{error}. Give --day-first or --month-first."
        ) from None
    if _has_serials(table.cells[name]):
        serials = filter(None, map(_SERIAL.fullmatch, texts))
        days |= {match[0]: _SERIAL_ZERO + timedelta(int(match[1])) for match in serials}
    return _numbers(table.cells[name], {text: days[last] for text, last in texts.items()})


def read_time(
    table: Table, time: Time, curves: np.ndarray, has_value: np.ndarray, options: Options
) -> pd.Series:
    """Each row's day, or the last day of its week. It is NaN where the row names none."""
    name, column = time.columns[0], table.cells[time.columns[0]]
    if time.kind == "day":
        return read_days(table, name, options)
    if time.kind == "day of month":
        days, months, years = (table.cells[one] for one in time.columns)
        texts = years + "-" + months + "-" + days
        return _numbers(texts, DateReader().read(texts.unique()))
    if time.kind == "week":
        known = {text: read_week(text) for text in column.unique()}
        _refuse_months(name, [week for week in known.values() if week], options)
        weeks = [known[text] for text in column]
    else:
        numbers = column.map({text: read_week_number(text) for text in column.unique()})
        numbers = numbers.astype(float)
        pairs = zip(_years(table, time, numbers, curves, options), numbers, strict=True)
        weeks = [
            Week(int(year), int(number)) if year > 0 and number > 0 else None
            for year, number in pairs
        ]
    calendar = calendar_of(time, options)
    ends = {week: week and week.end(calendar) for week in set(weeks)}
    for at, week in enumerate(weeks if None in ends.values() else ()):
        if week and not ends[week] and has_value[at]:
            other: Calendar = "mmwr" if calendar == "iso" else "iso"
            hint = f" It has one in {other.upper()} weeks: give --weeks {other} if those are meant."
            raise BadFileError(
                f"Line {column.index[at]}: {week.year} has no {calendar.upper()} week "
                f"{week.number}.{hint if week.end(other) else ''}"
            )
    return _numbers(pd.Series(weeks, column.index, object), ends)


def _refuse_months(name: str, weeks: list[Week], options: Options) -> None:
    is_bare = not any(week.is_named or week.number > 12 for week in weeks)
    if is_bare and not (names.WEEK.are_in(name) or options.weeks):
        raise BadFileError(MONTHLY.format(period="a month"))


def _years(
    table: Table, time: Time, numbers: pd.Series, curves: np.ndarray, options: Options
) -> pd.Series:
    if not time.columns[1:]:
        if not options.year:
            raise PlainError(
                f"The weeks in {time.columns[0]!r} have no year. Give that of the first row, as in "
                "--year 2025."
            )
        steps = numbers.groupby(curves).ffill().groupby(curves).diff()
        return options.year + ((steps < -26) * 1 - (steps > 26)).groupby(curves).cumsum()
    # A year may stand only in the first of its rows.
    texts = table.cells[time.columns[1]].replace("", None).ffill().fillna("")
    if not is_mostly(texts, is_season):
        return texts.map({text: read_year(text) for text in texts.unique()}).astype(float)
    first_year = texts.map({text: int(text[:4]) for text in texts.unique() if is_season(text)})
    # The order of the rows shows with which week a season starts.
    weeks = numbers[(first_year == first_year.max()).to_numpy()].dropna().unique()
    if len(weeks) < 2 or weeks[0] < 20 or weeks[1] != weeks[0] + 1:
        raise BadFileError(
            f"The weeks in {time.columns[0]!r} do not show in which year of a season they lie. "
            "List a season's calendar weeks in order, or add a column with the year."
        )
    return first_year.astype(float) + (numbers < weeks[0])


def _numbers(keys: pd.Series, days: Mapping[Any, date | None]) -> pd.Series:
    numbers = {key: (day - _EPOCH).days if day else np.nan for key, day in days.items()}
    return pd.Series([numbers[key] for key in keys], keys.index, float)
