"""Reads numbers written with either decimal mark, and says so where that is ambiguous."""

import re
from collections.abc import Iterable
from decimal import Decimal

from rki_assets.errors import BadFileError


class AmbiguousValueError(BadFileError):
    """A value has two readings. The caller knows its line and column, and adds them."""

    def __init__(self, text: str, why: str) -> None:
        super().__init__(f"{text!r} {why}")
        self.text = text


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}' \u00a0\u202f\u2019]\d{{3}})+"
    return re.compile(rf"([-+\u2212]?)({grouped}|\d*)(?:[{mark}](\d+))?", re.ASCII)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def read_numbers(
    texts: Iterable[str], decimal_mark: str | None = None
) -> dict[str, Decimal | None]:
    """The value of each distinct text of one column, or None if it is no number.

    `1,234` is read only if `decimal_mark`, or the column's other values, say what the comma is.
    """
    marks = [decimal_mark] if decimal_mark else list(_PATTERNS)
    readings = {
        text: {mark: value for mark in marks if (value := _read(text, mark)) is not None}
        for text in dict.fromkeys(texts)
    }
    proven = {mark for reading in readings.values() if len(reading) == 1 for mark in reading}
    values: dict[str, Decimal | None] = {}
    for text, reading in readings.items():
        if len(set(reading.values())) < 2:
            values[text] = next(iter(reading.values()), None)
        elif len(proven) == 1:
            values[text] = reading[next(iter(proven))]
        else:
            small, large = sorted(reading.values(), key=abs)
            raise AmbiguousValueError(
                text, f"is ambiguous: it could be {small.normalize():f} or {large}"
            )
    return values


def _read(text: str, mark: str) -> Decimal | None:
    match = _PATTERNS[mark].fullmatch(text)
    if not match or not (match[2] or match[3]):
        return None
    sign = "" if match[1] in ("", "+") else "-"
    whole = re.sub(r"\D", "", match[2]) or "0"
    return Decimal(f"{sign}{whole}.{match[3]}" if match[3] else sign + whole)
