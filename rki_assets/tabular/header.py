"""Finds the header line, its separator and the wanted columns."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from rki_assets.errors import BadFileError
from rki_assets.reasons import Reason, joined

MAX_TITLE_LINES = 100
_DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    """Empty where the cells come apart already, as in a workbook."""
    names: list[str]
    """Every column, as the file spells it."""
    positions: dict[str, int]
    """The wanted columns that are present, as the caller spells them."""


@dataclass
class ColumnsError(BadFileError):
    """The header does not settle which of its columns, `names`, are the `unsettled` ones."""

    message: str
    unsettled: Sequence[str]
    names: Sequence[str]
    spare: Sequence[str]
    """The names that could be meant."""

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Columns:
    """The wanted columns. Letter case, spaces and punctuation in a name do not count."""

    required: Sequence[str]
    optional: Sequence[str] = ()
    spellings: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Other names, which count where a file lacks ours."""
    chosen: Mapping[str, str] = field(default_factory=dict)
    """The file's name for a wanted column, as the user gave it. It outranks any other match."""

    def find(self, candidates: Iterable[tuple[int, str, list[str]]]) -> Header:
        """Picks the first (line, delimiter, cells) that has the most wanted columns."""

        def merit(candidate: tuple[int, str, list[str]]) -> tuple[int, int, int]:
            found = self._places(candidate[2])
            filled = 0 if found else sum(map(bool, candidate[2]))
            return len(found.keys() & self.required), len(found), filled

        line, delimiter, names = max(candidates, key=merit)
        places = self._places(names)
        if missing := [name for name in self.required if name not in places]:
            noun = "column" if len(missing) == 1 else "columns"
            lack = Reason.HEADER_LACKS(line=line, noun=noun, columns=", ".join(missing))
            none = Reason.NO_HEADER(columns=", ".join(missing))
            taken = {at for found in places.values() for at in found}
            spare = [name for at, name in enumerate(names) if name and at not in taken]
            raise ColumnsError(lack if places else none, missing, names, spare)
        for name, (first, *others) in places.items():
            if others:
                both = Reason.BOTH(one=repr(names[first]), other=repr(names[others[0]]))
                twice = Reason.COLUMN_IS_REPEATED(line=line, column=name, both=both)
                raise ColumnsError(twice, [name], names, [names[first]])
        return Header(line, delimiter, names, {name: at for name, (at,) in places.items()})

    def _places(self, names: Sequence[str]) -> dict[str, list[int]]:
        wanted = (*self.required, *self.optional)
        free = {at: name_key(name) for at, name in enumerate(names) if name}
        places: dict[str, list[int]] = {}
        for accepted in (
            {ours: [theirs] for ours, theirs in self.chosen.items()},
            {ours: [ours] for ours in wanted},
            self.spellings,
        ):
            for ours in wanted:
                keys = set(map(name_key, () if ours in places else accepted.get(ours, ())))
                if found := [at for at, key in free.items() if key in keys]:
                    # "Price €" and "Price $" have one key, so the exact spelling decides.
                    exact = [at for at in found if names[at] == self.chosen.get(ours)]
                    places[ours] = exact or found
                    free = {at: key for at, key in free.items() if at not in places[ours]}
        return {ours: places[ours] for ours in wanted if ours in places}


def find_header(lines: Sequence[str], columns: Columns) -> Header:
    start = "\n".join(lines).strip()
    if not start:
        raise BadFileError(Reason.EMPTY())

    def among(some: Sequence[str]) -> Header:
        return columns.find(
            (number, delimiter, _cells(line, delimiter))
            for number, line in enumerate(some, start=1)
            for delimiter in _DELIMITERS
        )

    # A first line with several wanted columns is the header. Trying it first saves a slow search.
    if columns.required[1:]:
        with suppress(ColumnsError):
            return among(lines[:1])
    try:
        return among(lines)
    except ColumnsError as error:
        if list(error.unsettled) != list(columns.required):
            raise
        refuse_what_is_no_table(start)
        message = joined([str(error), Reason.FILE_STARTS_WITH(start=start[:60])])
        raise replace(error, message=message) from None


def name_key(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold()) or name


def _cells(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def refuse_what_is_no_table(start: str) -> None:
    if start.startswith("version https://git-lfs"):
        raise BadFileError(Reason.LFS_POINTER())
    if start.startswith("<"):
        raise BadFileError(Reason.HTML_PAGE())
    if "\0" in start:
        raise BadFileError(Reason.BINARY())
