"""Finds the header line, its separator and the wanted columns."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass

from rki_assets.errors import BadFileError

MAX_TITLE_LINES = 100
_DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: list[str]
    """Every column, as the file spells it."""
    positions: dict[str, int]
    """The wanted columns that are present, as the caller spells them."""


def find_header(lines: Sequence[str], required: Sequence[str], optional: Sequence[str]) -> Header:
    """The first line that names the most required columns. What is above it is a title."""
    if not any(line.strip() for line in lines):
        raise BadFileError("The file is empty.")
    wanted = {_key(name) for name in required}
    candidates = [
        (number, delimiter, _cells(line, delimiter))
        for number, line in enumerate(lines, start=1)
        for delimiter in _DELIMITERS
    ]
    number, delimiter, names = max(
        candidates, key=lambda candidate: len(wanted.intersection(map(_key, candidate[2])))
    )
    keys = [_key(name) for name in names]
    missing = [name for name in required if _key(name) not in keys]
    if len(missing) == len(required):
        raise BadFileError(_what_it_is_instead("\n".join(lines).strip(), required))
    if missing:
        noun = "column" if len(missing) == 1 else "columns"
        raise BadFileError(f"The header in line {number} lacks the {noun} {', '.join(missing)}.")
    present = [name for name in (*required, *optional) if _key(name) in keys]
    for name in present:
        if keys.count(_key(name)) > 1:
            raise BadFileError(f"The header in line {number} has the column {name} twice.")
    return Header(number, delimiter, names, {name: keys.index(_key(name)) for name in present})


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _cells(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _what_it_is_instead(start: str, required: Sequence[str]) -> str:
    if start.startswith("version https://git-lfs"):
        return "The file is a Git LFS pointer, not the data it points to."
    if start.startswith("<"):
        return "The file is an HTML page, probably a server's error page, not a table."
    if "\0" in start:
        return "The file is binary, a corrupt archive, or UTF-16 without a byte order mark."
    return (
        f"No header with the columns {', '.join(required)} was found. "
        f"The file starts with {start[:60]!r}."
    )
