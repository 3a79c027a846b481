"""Reads people's names from one column, or from a column for each part. Each file has its way."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

import pandas as pd

from rki_assets.errors import BadFileError
from rki_assets.recipes.columns import USERS, USERS_IN_PARTS
from rki_assets.recipes.parts.inputs import (
    InputFile,
    check_choices,
    empty_columns,
    naming,
    read_each,
)
from rki_assets.recipes.parts.rows import InputRows
from rki_assets.recipes.wording import setting
from rki_assets.storage import tables
from rki_assets.tabular import Columns, ColumnsError
from rki_assets.tabular.header import name_key

WHOLE, FIRST, MIDDLE, LAST = "name", "first_name", "middle_name", "last_name"
PARTS = (FIRST, MIDDLE, LAST)
# Programs write these for an empty cell. Letter case counts, because Nan and Null are names.
NO_NAME = r"(?:\PL*|nan|NaN|null|NULL|None|n/a|N/A|<NA>|#[A-Z/0]+[!?]?)"
_GERMAN_FIRST = ("vorname", "vornamen", "rufname")
_SAMPLE_ROWS = 1000


def read_people(
    files: Sequence[InputFile], chosen: Mapping[str, str], model: tables.Model
) -> InputRows:
    notes: list[str] = []
    rows = read_each([(file, _columns_of(file, notes)) for file in files], model)
    check_choices(chosen, rows, also=(WHOLE, *PARTS))
    rows.notes += notes
    return rows


def whole_names(rows: InputRows) -> pd.Series:
    """Each row's name, or null. A first or a last name alone is a name, a middle name is not."""
    texts = {
        column: rows[column].mask(rows[column].str.fullmatch(NO_NAME, na=False))
        for column in (WHOLE, *PARTS)
        if column in rows.wanted
    }
    if FIRST not in texts:
        return texts[WHOLE]
    first, middle, last = ((texts[part] + " ").fillna("") for part in PARTS)
    joined = (first + middle + last).str.rstrip().mask(texts[FIRST].isna() & texts[LAST].isna())
    return texts[WHOLE].fillna(joined) if WHOLE in texts else joined


def _columns_of(file: InputFile, notes: list[str]) -> Columns:
    """The columns to read from the file. Adds to `notes` if its `Name` leaves a doubt."""
    with naming(file.label()):
        header = file.header_names(USERS)
        keys = set(map(name_key, header))
        picked = {
            name_key(ours): name_key(theirs)
            for ours, theirs in file.chosen.items()
            if name_key(theirs) in keys
        }
        picked_parts = [part for part in PARTS if name_key(part) in picked]
        if WHOLE in picked:
            if picked_parts:
                raise BadFileError(
                    f"Both {WHOLE} and {picked_parts[0]} are given a column. "
                    f"Give either {WHOLE}, or {FIRST} and {LAST}."
                )
            return USERS

        free = [name for name in header if name_key(name) not in picked.values()]
        first, last = (_spelt(part, USERS_IN_PARTS, free) for part in (FIRST, LAST))
        whole = _spelt(WHOLE, USERS, free)
        if picked_parts:
            return USERS_IN_PARTS if last else _with_name_as_surname()
        if first and last:
            has_whole = whole and header.index(whole) not in empty_columns(file.open(USERS))
            return USERS if has_whole else USERS_IN_PARTS
        part, other = (first, LAST) if first else (last, FIRST)
        if not (part or whole):
            _refuse_without_name(file)
        if not part or (whole and name_key(whole) != WHOLE):
            return USERS
        if not whole:
            raise BadFileError(
                f"{part!r} is only a part of a name, and no column {other} was found. Say which "
                f"it is, as in {setting('columns', {other: 'COLUMN'})}, or take the part alone "
                f"with {setting('columns', {WHOLE: part})}."
            )

        return _beside_one_part(file, whole, part, other, notes)


def _beside_one_part(
    file: InputFile, whole: str, part: str, other: str, notes: list[str]
) -> Columns:
    """A bare `Name` beside one part is the whole name or the `other` part. Its cells tell."""
    holding, compared = _count_holding(file, whole, part)
    is_german = name_key(part) in _GERMAN_FIRST
    if holding * 2 > compared or not (compared or is_german):
        return USERS
    source = file.label(short=True)
    if not is_german:
        notes.append(
            f"{whole!r} in {source} is taken as the whole name, though it mostly lacks "
            f"{part!r}. To join the two, use {setting('columns', {other: whole})}."
        )
        return USERS
    if holding:
        notes.append(
            f"{whole!r} in {source} is taken as the surname, though it includes {part!r} in "
            f"{holding:,} of {compared:,} rows compared. If it is the whole name, use "
            f"{setting('columns', {WHOLE: whole})}."
        )
    return _with_name_as_surname()


def _refuse_without_name(file: InputFile) -> None:
    try:
        file.open(USERS)
    except ColumnsError as error:
        message = f"{error} In place of {WHOLE}, {FIRST} and {LAST} will do."
        raise replace(error, message=message) from None


def _spelt(ours: str, columns: Columns, header: Sequence[str]) -> str | None:
    """The header's name for one of our columns."""
    spellings = map(name_key, (ours, *columns.spellings[ours]))
    return next((name for key in spellings for name in header if name_key(name) == key), None)


def _with_name_as_surname() -> Columns:
    return replace(USERS_IN_PARTS, spellings={**USERS_IN_PARTS.spellings, LAST: [WHOLE]})


def _count_holding(file: InputFile, whole: str, part: str) -> tuple[int, int]:
    """Among the first rows that have both cells: those where `whole` includes `part`, and all."""
    table = file.open(USERS)
    names = table.header.names
    places = names.index(whole), names.index(part)
    rows = (cells for _, cells in islice(table.rows(), _SAMPLE_ROWS) if len(cells) == len(names))
    words = ([_words(cells[at]) for at in places] for cells in rows)
    holds = [of_whole >= of_part for of_whole, of_part in words if of_whole and of_part]
    return sum(holds), len(holds)


def _words(text: str) -> set[str]:
    return set(map(name_key, re.findall(r"[^\s,]+", text)))
