"""Parses a publication into typed, validated Arrow tables, block by block."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import date
from decimal import Decimal
from itertools import islice
from pathlib import Path
from threading import Lock
from typing import TypeVar

import pyarrow as pa

from rki_assets.days import BERLIN
from rki_assets.errors import BadFileError
from rki_assets.infections.schemas import AGE_GROUPS, GENDERS, NO_COUNTY, UNBEKANNT, Bronze
from rki_assets.reasons import Reason, joined
from rki_assets.storage import tables
from rki_assets.storage.tables import CATEGORY, MAX_VIOLATIONS
from rki_assets.tabular import (
    AmbiguousValueError,
    Block,
    DateReader,
    DelimitedFile,
    Row,
    read_numbers,
)

_SCHEMA = tables.arrow_schema(Bronze)
_STATED_DAY = "Datenstand"
SPELLINGS = {"IdLandkreis": ["Landkreis ID"], "Refdatum": ["Referenzdatum"]}
_THREADS = min(os.cpu_count() or 1, 4)
# Bounds the memory of Python rows, and of Pandera's failure cases when every row is bad.
_EXACT_ROWS = 20_000
_LABELS = {
    name: {label.casefold(): label for label in (*labels, UNBEKANNT)} | {"": UNBEKANNT}
    for name, labels in (("Altersgruppe", AGE_GROUPS), ("Geschlecht", GENDERS))
}
_TRUTH = {"true": 1, "wahr": 1, "false": 0, "falsch": 0}

T = TypeVar("T")


class Parser:
    """Raises `BadFileError`, naming lines, for anything outside RKI's schema."""

    def __init__(self, path: Path) -> None:
        self._file = DelimitedFile(path, _SCHEMA.names, [_STATED_DAY], spellings=SPELLINGS)
        self._as_text = dict.fromkeys(self._file.header.positions, CATEGORY)
        self._as_rki_writes = self._as_text | {field.name: field.type for field in _SCHEMA}
        self._dates = DateReader(zone=BERLIN)
        self._dates_lock = Lock()
        self.stated_days: set[date] = set()
        """The values of the dashboard's `Datenstand` column."""

    def map(self, then: Callable[[pa.Table], T]) -> Iterator[T]:
        """Applies `then` to each table in the parsing threads. Yields in the file's order."""

        def work(block: Block) -> list[T]:
            return [then(table) for table in self._parse(block) if table.num_rows]

        blocks = self._file.blocks()
        # Alone, so that every later block knows whether this file puts day or month first.
        yield from work(next(blocks))
        with ThreadPoolExecutor(_THREADS) as pool:
            running: deque[Future[list[T]]] = deque()
            for block in blocks:
                running.append(pool.submit(work, block))
                if len(running) > _THREADS:
                    yield from running.popleft().result()
            while running:
                yield from running.popleft().result()

    def _parse(self, block: Block) -> list[pa.Table]:
        for types in (self._as_rki_writes, self._as_text):
            if (cells := self._file.columns_in(block, types)) is not None:
                try:
                    table = self._typed(cells)
                except AmbiguousValueError:
                    break
                if not any(column.null_count for column in table.columns) and not _broken(table):
                    return [table.select(_SCHEMA.names)]
                break
        rows = self._file.rows_in(block)
        return [self._exactly(some) for some in iter(lambda: list(islice(rows, _EXACT_ROWS)), [])]

    def _exactly(self, rows: list[Row]) -> pa.Table:
        """Row by row: slow, but takes every irregular form and knows the line of each fault."""
        header = self._file.header
        width = len(header.names)
        whole = [row for row in rows if len(row.cells) == width]
        faults = [
            (
                line,
                Reason.SHORT_LINE(
                    line=line, cells=len(cells), columns=width, text=",".join(cells)[:80]
                ),
            )
            for line, cells in rows
            if len(cells) != width
        ]
        texts = {name: [row.cells[at] for row in whole] for name, at in header.positions.items()}
        try:
            table = self._typed(pa.table({n: pa.array(t, CATEGORY) for n, t in texts.items()}))
        except AmbiguousValueError as error:
            index, name = min((t.index(error.text), n) for n, t in texts.items() if error.text in t)
            raise BadFileError(
                Reason.AMBIGUOUS_CELL(line=whole[index].line, column=name, cause=error)
            ) from None
        places = {(found.row or 0, str(found.column)) for found in _broken(table)}
        if _STATED_DAY in texts and table[_STATED_DAY].null_count:
            places.add((table[_STATED_DAY].to_pylist().index(None), _STATED_DAY))
        for index, name in places:
            line, text = whole[index].line, texts[name][index][:40]
            faults.append((line, Reason.CELL(line=line, column=name, text=text)))
        if faults:
            listed = joined((fault for _, fault in sorted(faults)[:MAX_VIOLATIONS]), "; ")
            raise BadFileError(Reason.BREAKS_THE_SCHEMA(faults=listed))
        return table.select(_SCHEMA.names)

    def _typed(self, cells: pa.Table) -> pa.Table:
        """Converts each distinct text once. What cannot be read becomes null."""
        columns = {}
        for name in cells.column_names:
            column = cells[name].combine_chunks()
            if column.type == CATEGORY:
                texts = [
                    text.decode("utf-8", "replace").strip()
                    for text in column.dictionary.cast(pa.binary()).to_pylist()
                ]
                values = self._values(name, texts)
                column = _recoded(column, [values[text] for text in texts], name)
            columns[name] = column
        return pa.table(columns)

    def _values(self, name: str, texts: Sequence[str]) -> Mapping[str, object]:
        if name in _LABELS:
            return {text: _LABELS[name].get(text.casefold()) for text in texts}
        if name == "IdLandkreis":
            return {text: _county(text, number) for text, number in read_numbers(texts).items()}
        if name == _STATED_DAY or _SCHEMA.field(name).type == pa.date32():
            with self._dates_lock:
                dates = self._dates.read(texts)
            if name != _STATED_DAY:
                return dates
            self.stated_days.update(filter(None, dates.values()))
            # An empty Datenstand claims nothing, so it is no fault.
            return {**dates, "": date.min}
        limit = 2 ** (_SCHEMA.field(name).type.bit_width - 1)
        words = _TRUTH if name == "IstErkrankungsbeginn" else {}
        return {
            text: words.get(text.casefold(), _whole(number, limit))
            for text, number in read_numbers(texts).items()
        }


def _broken(table: pa.Table) -> list[tables.Violation]:
    return tables.violations(Bronze, tables.to_frame(Bronze, table))


def _recoded(column: pa.DictionaryArray, values: list[object], name: str) -> pa.Array:
    target = pa.date32() if name == _STATED_DAY else _SCHEMA.field(name).type
    distinct = pa.array(values, target)
    return distinct.take(column.indices)


def _whole(number: Decimal | None, limit: int) -> int | None:
    fits = number is not None and abs(number) < limit and number == int(number)
    return int(number) if number is not None and fits else None


def _county(text: str, number: Decimal | None) -> str | None:
    if re.fullmatch(r"0*-1", text):
        return NO_COUNTY
    county = _whole(number, 10**8)
    return None if county is None or county < 0 else f"{county:05}"
