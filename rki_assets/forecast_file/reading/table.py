"""A file's cells under the names of their columns, with one row for each date."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby, pairwise

import numpy as np
import pandas as pd

from rki_assets.errors import BadFileError, PlainError
from rki_assets.forecast_file.notes import Note, listed, note
from rki_assets.forecast_file.reading import names
from rki_assets.reasons import Reason
from rki_assets.tabular import AmbiguousValueError, DateReader, Row, read_numbers
from rki_assets.tabular.header import MAX_TITLE_LINES, name_key
from rki_assets.tabular.weeks import read_week, read_week_number, read_year

# So many dates, or week numbers in a row, make a line the header of a wide table.
_DATES_IN_A_HEADER, _NUMBERS_IN_A_HEADER = 8, 12
_MOST_NAMES = 60
_SEASON = re.compile(r"((?:19|20)\d\d) ?[-/] ?(?:19|20)?(\d\d)")
_WEEKDAY = re.compile(r"^(?:mo|di|mi|do|fr|sa|so|tu|we|th|su)[a-z]{0,8}\.?,? (?=\d\d?[./]\d)", re.I)
SPAN = re.compile(r"\d\.?(?: ?\N{EN DASH} ?| (?:-|bis|to) |(?<=\.)-)(?=\w)")


@dataclass
class Table:
    cells: pd.DataFrame
    """Text, indexed by the line of the file."""
    notes: list[Note] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    """The columns that are known to tell curves apart."""

    @property
    def names(self) -> list[str]:
        return list(self.cells)

    @property
    def listing(self) -> str:
        return f"The columns are {listed(self.names, _MOST_NAMES)}."

    def named(self, typed: str, option: str) -> str:
        """The column that a user means. Letter case and punctuation do not count."""
        alike = [name for name in self.names if name_key(name) == name_key(typed)]
        if typed in self.names or len(alike) == 1:
            return typed if typed in self.names else alike[0]
        hint = "".join(
            f' To take only the rows of {typed}, give --where "{name}={typed}".'
            for name in self.names
            if (self.cells[name] == typed).any()
        )
        raise PlainError(f"{option} {typed} names no column. {self.listing}{hint}")

    def keep_where(self, conditions: Sequence[str]) -> None:
        """Of several conditions on one column, a row needs to meet one."""
        wanted: dict[str, list[str]] = {}
        for condition in conditions:
            name, is_split, text = condition.partition("=")
            if not is_split:
                raise PlainError(f"--where takes COLUMN=TEXT, not {condition!r}. {self.listing}")
            wanted.setdefault(self.named(name.strip(), "--where"), []).append(text.strip())
        for name, texts in wanted.items():
            there, kept = list(self.cells[name].unique()), []
            for text in texts:
                if not (found := [one for one in there if one.casefold() == text.casefold()]):
                    raise PlainError(f"No row has {name}={text}. There are {listed(there, 30)}.")
                kept += found
            self.cells = self.cells[self.cells[name].isin(kept)]

    def fault(self, name: str, text: str, why: str) -> BadFileError:
        line = self.cells.index[(self.cells[name] == text).argmax()]
        return BadFileError(f"Line {line}, column {name!r}: {why}")


def table_of(rows: Sequence[Row]) -> Table:
    """Passes over titles. Dates, weeks or years that head columns become a column of their own."""
    for at, row in enumerate(rows[:MAX_TITLE_LINES]):
        if (places := _times_across(row.cells)) and not _times_across(_cells(rows, at + 1)):
            return _wide(rows, at, places)
    at = _header(rows)
    table = _below(rows, at)
    years = [name for name in table.names if read_year(name) or is_season(name)]
    if years and any(map(names.WEEK.are_in, table.names)):
        heading = "year" if read_year(years[0]) else "season"
        return _melted(table, years, {heading: years})
    return table


def is_season(text: str) -> bool:
    match = _SEASON.fullmatch(text)
    return bool(match and (int(match[1]) + 1) % 100 == int(match[2]))


def bare_day(text: str) -> str:
    """Of `29.01. - 04.02.2024` the last day, and `Mo, 29.01.2024` without its weekday."""
    return _WEEKDAY.sub("", SPAN.split(text)[-1])


@cache
def is_time(text: str) -> bool:
    """Whether it is a day or a week. One that has two readings is one too."""
    text = bare_day(text)
    try:
        return bool(read_week(text) or DateReader().read([text])[text])
    except AmbiguousValueError:
        return True


@cache
def is_number(text: str) -> bool:
    return any(read_numbers([text.rstrip("*% ")], mark).popitem()[1] is not None for mark in ".,")


def _cells(rows: Sequence[Row], at: int) -> list[str]:
    return rows[at].cells if 0 <= at < len(rows) else []


def _times_across(cells: list[str]) -> list[int]:
    filled = sum(map(bool, cells))
    if filled < _DATES_IN_A_HEADER:
        return []
    # 202405 may be a count, and 14.1998 a rate.
    places = [at for at, cell in enumerate(cells) if is_time(cell)]
    texts = [cells[at] for at in places]
    is_plain = not all(map(str.isdigit, texts)) or texts == sorted(set(texts))
    # 2019/20 may be a week or a season.
    is_plain &= not all(map(is_season, texts))
    if len(set(texts)) >= max(_DATES_IN_A_HEADER, filled / 2) and is_plain:
        return places
    numbers = {at: number for at, cell in enumerate(cells) if (number := read_week_number(cell))}
    steps = [two == one + 1 or (two == 1 and one >= 52) for one, two in pairwise(numbers.values())]
    # The ids of the sixteen states count up too, but they follow a column of dates.
    is_long = names.DAY.are_in(cells[0]) or names.WEEK.are_in(cells[0])
    is_too_few = len(numbers) < (20 if is_long else _NUMBERS_IN_A_HEADER)
    return [] if is_too_few or not all(steps) else list(numbers)


def _wide(rows: Sequence[Row], at: int, places: list[int]) -> Table:
    table, header = _below(rows, at), rows[at].cells
    columns, texts = [table.names[place] for place in places], [header[place] for place in places]
    # A column after the weeks, such as their sum, says nothing about a row.
    table.cells = table.cells.iloc[:, : places[-1] + 1]
    for name in table.names[places[0] :]:
        if name not in columns:
            if re.search(r"\d", name) and not (names.SUMMARY.are_in(name) or is_unnamed(name)):
                raise BadFileError(f"Line {rows[at].line}: {name!r} is no date like the others.")
            del table.cells[name]
    table.cells = table.cells[(table.cells[columns] != "").any(axis=1)]
    if is_time(texts[0]):
        return _melted(table, columns, {"date": texts})
    above = _filled_across(_cells(rows, at - 1), len(header))
    years = [above[place] for place in places]
    return _melted(
        table, columns, {"week": texts} | ({"year": years} if all(map(read_year, years)) else {})
    )


def _melted(table: Table, columns: list[str], headings: dict[str, list[str]]) -> Table:
    """One row for each cell of these columns, with its column's `headings`."""
    kept = table.cells.drop(columns=columns)
    long = kept.iloc[np.repeat(np.arange(len(kept)), len(columns))].copy()
    added = {name: np.tile(np.array(texts, object), len(kept)) for name, texts in headings.items()}
    for name, texts in (added | {"value": table.cells[columns].to_numpy().ravel()}).items():
        long[name + " (2)" * (name in long)] = texts
    said = note(
        "The values are in the columns {first} to {last}.", first=columns[0], last=columns[-1]
    )
    return Table(long, [said])


def _header(rows: Sequence[Row]) -> int:
    """The row that names the columns, or -1 if the file starts with its figures."""
    head = [row.cells for row in rows[: 2 * MAX_TITLE_LINES]]
    times = Counter(at for cells in head for at, cell in enumerate(cells) if is_time(cell))
    numbers = Counter(at for cells in head for at, cell in enumerate(cells) if is_number(cell))
    figures = times + numbers
    if not head[1:]:
        raise BadFileError(Reason.NO_ROWS())
    if not figures:
        raise BadFileError(
            f"The file has no dates or numbers. {Reason.FILE_STARTS_WITH(start=head[0][0][:60])}"
        )
    # One column tells the rows of figures from all others: that of the dates, or else of the weeks.
    most = max(figures.values())
    anchor = min(
        (at for at in figures if figures[at] > most / 2), key=lambda at: (times[at] <= most / 2, at)
    )

    def is_data(at: int) -> bool:
        return any(is_time(cell) or is_number(cell) for cell in head[at][anchor : anchor + 1])

    def merit(at: int) -> int:
        return sum(
            bool(cell and (read_year(cell) or not (is_number(cell) or is_time(cell))))
            for cell in head[at]
        )

    if len(head) > 1 and is_data(0) and is_data(1) and sum(map(bool, head[0])) > merit(0) + 1:
        return -1
    runs = [list(run) for is_figures, run in groupby(range(len(head)), is_data) if not is_figures]
    # A header stands right above figures, or above a line of units. A title has fewer words.
    candidates = [max(run[::-1][:2], key=merit) for run in runs if run[-1] < len(head) - 1]
    if not candidates:
        raise BadFileError("No line of the file names the columns below it.")
    first = candidates[0]
    is_whole = merit(first) > 1 and len(candidates) > 1 and candidates[1] - first > 3
    return first if is_whole else max(candidates[:3], key=merit)


def _below(rows: Sequence[Row], at: int) -> Table:
    header = _cells(rows, at) or [""] * len(rows[0].cells)
    # A header may be repeated on each printed page.
    body = [row for row in rows[at + 1 :] if row.cells != header]
    if not body:
        raise BadFileError(Reason.NO_ROWS())
    width = len(header)
    for line, cells in body:
        if len(cells) > width and any(map(is_number, cells[width:])):
            raise BadFileError(
                f"Line {line} has {len(cells)} cells, and the header {width}. If its numbers have "
                "decimal commas, save the file with semicolons."
            )
    padded = [
        row.cells if len(row.cells) == width else (row.cells + [""] * width)[:width] for row in body
    ]
    columns = _distinct(header, _filled_across(_cells(rows, at - 1), width))
    return Table(pd.DataFrame(padded, [row.line for row in body], columns, dtype=object))


def _filled_across(cells: list[str], width: int) -> list[str]:
    """A merged cell has its text in the first of its columns."""
    filled = [*cells, *[""] * width][:width]
    for at in range(1, width):
        filled[at] = filled[at] or filled[at - 1]
    return filled


def _distinct(header: list[str], above: list[str]) -> list[str]:
    """The line above tells equal names apart, as `Nord Fälle` from `Süd Fälle`."""
    found, counts = list[str](), Counter(header)
    has_groups = len(set(above) - {""}) > 1
    for number, (name, group) in enumerate(zip(header, above, strict=True), 1):
        is_own_group = above.count(group) == 1
        if has_groups and (counts[name] > 1 if name else is_own_group):
            name = f"{group} {name}"
        name = " ".join(name.split()) or f"column {number}"
        found.append(f"{name} ({number})" if name in found else name)
    return found


def is_unnamed(name: str) -> bool:
    return bool(re.fullmatch(r"column \d+", name))
