"""Reads numbers written with either decimal mark, and says so where that is ambiguous."""

import re
from collections.abc import Iterable
from decimal import Decimal

from rki_assets.errors import BadFileError
from rki_assets.reasons import Reason

# In lower case, the cells that have no value.
MISSING = ["", "na", "n/a", "nan", "inf", "-inf", "#n/a", "#nv"]
# These can be labels, so they count in a column of numbers alone. A dash is not among them, as
# German statistics write it for 0.
MISSING_NUMBER = ["x", ".", "..", "...", "\N{HORIZONTAL ELLIPSIS}", ":", "*", "/", "?"]
MISSING_NUMBER += ["null", "none", "missing", "n.a.", "n.v.", "k.a.", "k. a."]


class AmbiguousValueError(BadFileError):
    """A value has two readings. The caller knows its line and column, and adds them."""

    def __init__(self, text: str, why: str) -> None:
        super().__init__(Reason.ABOUT_A_VALUE(text=text, why=why))
        self.text = text


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    separator = rf"[{group}' \u00a0\u202f\u2019]"
    grouped = rf"[1-9]\d{{0,2}}(?P<group>{separator})\d{{3}}(?:(?P=group)\d{{3}})*"
    return re.compile(
        rf"(?P<sign>[-+\u2212]?)(?P<whole>{grouped}|\d*)"
        # A price tag writes 5,00 as 5,-
        rf"(?:[{mark}](?:(?P<fraction>\d+)|[-\u2013\u2014]{{1,2}}))?"
        r"(?P<exponent>[eE][-+]?\d\d?)?",
        re.ASCII,
    )


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
# East Asian keyboards type full-width digits. NFKC would fold those, but also turn ² into 2.
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}


def read_numbers(
    texts: Iterable[str], decimal_mark: str | None = None
) -> dict[str, Decimal | None]:
    """The value of each distinct text of one column, or None if it is no number.

    `1,234` is read only if `decimal_mark`, or the column's other values, say what the comma is.
    """
    marks = [decimal_mark] if decimal_mark else list(_PATTERNS)
    values: dict[str, Decimal | None] = dict.fromkeys(texts)
    proven: set[str] = set()
    undecided: list[str] = []
    for text in values:
        readings = _readings(text, marks)
        if len(readings) == 1:
            proven.update(readings)
        if len(set(readings.values())) > 1:
            undecided.append(text)
        else:
            values[text] = next(iter(readings.values()), None)
    if undecided and len(proven) != 1:
        small, large = sorted(_readings(undecided[0], marks).values(), key=abs)
        raise AmbiguousValueError(
            undecided[0], Reason.TWO_READINGS(one=f"{small.normalize():f}", other=large)
        )
    values.update({text: _read(text, mark) for mark in proven for text in undecided})
    return values


def _readings(text: str, marks: list[str]) -> dict[str, Decimal]:
    return {mark: value for mark in marks if (value := _read(text, mark)) is not None}


def _read(text: str, mark: str) -> Decimal | None:
    match = _PATTERNS[mark].fullmatch(text if text.isascii() else text.translate(_FULL_WIDTH))
    if not match:
        return None
    sign, whole, group, fraction, exponent = match.groups("")
    if not (whole or fraction) or (group and exponent):
        return None
    digits = whole.replace(group, "") + (f".{fraction}" if fraction else "")
    return Decimal(("" if sign in ("", "+") else "-") + digits + exponent)
