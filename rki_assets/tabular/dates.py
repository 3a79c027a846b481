"""Reads the spellings of dates met in real files, and never guesses at day and month."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, tzinfo

from rki_assets.reasons import Reason
from rki_assets.tabular.numbers import AmbiguousValueError

_TIME = (
    r"(?:(?:T|,?\s+)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?[ \u202f]?(?:AM|PM|Uhr)?"
    r" ?(?P<zone>Z|UTC|[-+][\d:]+)?)?"
)
_YEAR = r"(?P<year>\d{4}|\d\d)"
_WEEKDAY = r"(?:(?:mo|tu|we|th|fr|sa|su|di|mi|do|so)[a-z]{0,8}\.?,? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR_FIRST, _COMPACT, _DOTTED, _NAMED, _NAME_FIRST, _EITHER_ORDER = (
    re.compile(pattern + _TIME, re.IGNORECASE | re.ASCII)
    for pattern in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)(?:T?\d{4}(?:\d\d)?)?",
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?" + _YEAR,
        _WEEKDAY + _DAY + r"[-/ ]?(?P<month>[a-zäÄ]{3,9})\.?,?[-/ ]?" + _YEAR,
        _WEEKDAY + r"(?P<month>[a-z]{3,9})\.? " + _DAY + r",? (?P<year>\d{4})",
        r"(?P<first>\d\d?)[-/](?P<second>\d\d?)[-/]" + _YEAR,
    )
)
_SHORT_ISO = re.compile(r"(\d\d)-(\d\d)-(\d\d)(?!\d)", re.ASCII)
_EPOCH_MILLISECONDS = re.compile(r"(-?\d{12,13})(?:[.,]0+)?", re.ASCII)
_MONTH_NAMES = (
    "january januar",
    "february februar",
    "march märz mrz",
    "april",
    "may mai",
    "june juni",
    "july juli",
    "august",
    "september sept",
    "october oktober",
    "november",
    "december dezember",
)
_MONTHS = {
    spelling: number
    for number, names in enumerate(_MONTH_NAMES, start=1)
    for name in names.split()
    for spelling in (name, name[:3])
}
# Two-digit years are read as in spreadsheets: 49 is 2049 and 50 is 1950.
_CENTURY_PIVOT = 50


class DateReader:
    """Reads the dates of one file, and remembers whether that file puts the day first.

    An instant (epoch milliseconds, or ISO with an offset) gives its day in `zone`. Without a
    zone it gives the day as written.
    """

    def __init__(self, day_first: bool | None = None, zone: tzinfo | None = None) -> None:
        self._told = day_first is not None
        self._day_first = day_first
        self._zone = zone
        self._known: dict[str, date | None] = {}

    def read(self, texts: Iterable[str]) -> dict[str, date | None]:
        """The day that each distinct text names, or None if it names none."""
        distinct = dict.fromkeys(texts)
        new = [text for text in distinct if text not in self._known]
        if not self._told:
            self._learn_order(new)
        self._known.update({text: self._read(text) for text in new})
        return {text: self._known[text] for text in distinct}

    def _learn_order(self, texts: list[str]) -> None:
        for match in filter(None, map(_EITHER_ORDER.fullmatch, texts)):
            day_first, month_first = _both_readings(match)
            if (day_first is None) == (month_first is None):
                continue
            if self._day_first not in (None, month_first is None):
                raise AmbiguousValueError(match.string, Reason.OTHER_DATE_ORDER())
            self._day_first = month_first is None

    def _read(self, text: str) -> date | None:
        if match := _EITHER_ORDER.fullmatch(text):
            day_first, month_first = _both_readings(match)
            short = _SHORT_ISO.match(text)
            if short and not self._told and _day(*short.groups()):
                raise AmbiguousValueError(text, Reason.YEAR_IS_AMBIGUOUS())
            if self._day_first is None and day_first != month_first:
                raise AmbiguousValueError(text, Reason.DAY_IS_AMBIGUOUS())
            return day_first if self._day_first else month_first
        if self._told and not self._day_first and (match := _DOTTED.fullmatch(text)):
            return _day(match["year"], match["day"], match["month"])
        for pattern in (_YEAR_FIRST, _DOTTED, _COMPACT, _NAMED, _NAME_FIRST):
            if match := pattern.fullmatch(text):
                day = _day(match["year"], match["month"], match["day"])
                return self._in_zone(day, text) if day and match["zone"] else day
        # Epoch milliseconds are tried last, or 202401051230 would be an instant of 1976.
        if match := _EPOCH_MILLISECONDS.fullmatch(text):
            return datetime.fromtimestamp(int(match[1]) // 1000, self._zone or UTC).date()
        return None

    def _in_zone(self, written: date, text: str) -> date:
        if self._zone is None:
            return written
        try:
            iso = re.sub(r" ?(UTC|Z)$", "Z", text.upper()).replace("/", "-")
            return datetime.fromisoformat(iso).astimezone(self._zone).date()
        except (ValueError, OverflowError):
            return written


def _both_readings(match: re.Match[str]) -> tuple[date | None, date | None]:
    year, first, second = match["year"], match["first"], match["second"]
    return _day(year, second, first), _day(year, first, second)


def _day(year: str, month: str, day: str) -> date | None:
    century = 0 if len(year) == 4 else 2000 if int(year) < _CENTURY_PIVOT else 1900
    try:
        return date(century + int(year), _MONTHS.get(month.lower()) or int(month), int(day))
    except ValueError:
        return None
