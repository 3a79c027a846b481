"""Reads weeks as people write them, and finds the day that ends one."""

import re
from datetime import date, timedelta
from typing import Literal, NamedTuple

Calendar = Literal["iso", "mmwr"]
"""ISO weeks run from Monday to Sunday, and the CDC's MMWR weeks from Sunday to Saturday."""

_WORD = r"(?:kalenderwoche|woche|week|kw|cw|wk|ew|w|s)\.?"
_YEAR, _NUMBER, _APART = r"(?P<year>(?:19|20)\d\d)", r"(?P<week>\d\d?)", r"[-_/., ]*"
_ANY_YEAR = r"(?P<year>(?:19|20)?\d\d)"


def _patterns(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.IGNORECASE | re.ASCII) for pattern in patterns]


_NAMED = _patterns(
    rf"{_ANY_YEAR}{_APART}{_WORD}{_APART}{_NUMBER}",
    rf"{_WORD} ?{_YEAR}[-_/ ]{_NUMBER}",
    rf"{_WORD}{_APART}{_NUMBER}[-_/., ]+(?:of )?{_ANY_YEAR}",
    rf"{_NUMBER}\.? ?{_WORD}{_APART}{_ANY_YEAR}",
)
# A spreadsheet turns 2026.10 into 2026.1, so a point may not follow the year.
_BARE = _patterns(rf"{_YEAR}[-_/ ]{_NUMBER}", rf"{_YEAR}(?P<week>\d\d)", rf"{_NUMBER}[-/.]{_YEAR}")
_ALONE = _patterns(rf"(?:{_WORD} ?)?{_NUMBER}(?:[.,]0+)?", rf"{_NUMBER}\. ?(?:{_WORD})?")
_MOST_WEEKS = 53


class Week(NamedTuple):
    year: int
    number: int
    is_named: bool = True
    """Whether its text says that it is a week. `2026-05` may also be a month."""

    def end(self, calendar: Calendar = "iso") -> date | None:
        """None if the year has no such week."""
        end, next_year = (_first_end(self.year + later, calendar) for later in (0, 1))
        end += timedelta(weeks=self.number - 1)
        return end if self.number > 0 and end < next_year else None


def read_week(text: str) -> Week | None:
    """Such as `2026-W05`, `KW 5/2026`, `2026-KW05` or `202605`."""
    text = " ".join(text.replace("\N{EN DASH}", "-").split())
    for pattern in (*_NAMED, *_BARE):
        if (match := pattern.fullmatch(text)) and 1 <= int(match["week"]) <= _MOST_WEEKS:
            year = int(match["year"]) + 2000 * (len(match["year"]) == 2)
            return Week(year, int(match["week"]), pattern in _NAMED)
    return None


def read_week_number(text: str) -> int | None:
    """A week without its year, such as `5`, `KW 5` or `5. Woche`."""
    for pattern in _ALONE:
        if (match := pattern.fullmatch(text)) and 1 <= int(match["week"]) <= _MOST_WEEKS:
            return int(match["week"])
    return None


def read_year(text: str) -> int | None:
    match = re.fullmatch(rf"{_YEAR}(?:[.,]0)?", text, re.ASCII)
    return int(match["year"]) if match else None


def _first_end(year: int, calendar: Calendar) -> date:
    """In both calendars, week 1 is the one that has 4 January."""
    fourth, last_weekday = date(year, 1, 4), 6 if calendar == "iso" else 5
    return fourth + timedelta((last_weekday - fourth.weekday()) % 7)
