"""Gathers the rows of delimited files, or of any other source, into `InputRows`."""

import os
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as compute

from rki_assets.errors import BadFileError
from rki_assets.recipes.parts.rows import REJECTED_COLUMNS, InputRows, free_name
from rki_assets.storage import tables
from rki_assets.tabular import DelimitedFile, Row

# A recipe holds its input in memory.
MAX_ROWS = 5_000_000
MAX_BYTES = 1 << 30
_BATCH_ROWS = 20_000


def read_files(paths: Sequence[Path], columns: Sequence[str], model: tables.Model) -> InputRows:
    """The rows of all files, which must have `columns`, to be cleaned into `model`."""
    collector = RowCollector(columns, tables.arrow_schema(model).names)
    names_differ = len({path.name for path in paths}) == len(paths)
    for path in paths:
        source = os.fsencode(path.name if names_differ else path).decode(errors="replace")
        try:
            file = DelimitedFile(path, columns)
            collector.add(source, file.header.names, file.header.positions, file.rows())
        except BadFileError as error:
            raise BadFileError(f"{path}: {error}") from None
    return collector.rows()


class RowCollector:
    """Lines up the columns of several sources by name. Other columns avoid `reserved` names."""

    def __init__(self, columns: Sequence[str], reserved: Sequence[str]) -> None:
        self._columns = columns
        self._reserved = reserved
        self._extra: dict[str, str] = {}
        self._unnamed: set[str] = set()
        self._batches: list[pa.Table] = []

    def add(
        self, source: str, header: Sequence[str], positions: Mapping[str, int], rows: Iterable[Row]
    ) -> None:
        names = self._names(header, positions)
        # The empty batch brings the columns of a source that has no rows.
        self._batches.append(_as_table(source, names, []))
        for batch in _in_batches(iter(rows)):
            self._batches.append(_as_table(source, names, batch))
            self._check_size()

    def rows(self) -> InputRows:
        table = pa.concat_tables(self._batches, promote_options="default")
        blank = {
            name for name in self._unnamed if table[self._extra[name]].null_count == len(table)
        }
        extra = {name: stored for name, stored in self._extra.items() if name not in blank}
        output_names: dict[str, str] = {}
        for name, stored in extra.items():
            output_names[stored] = free_name(name, [*self._reserved, *output_names.values()])
        table = table.select([*REJECTED_COLUMNS, *self._columns, *extra.values()])
        return InputRows(table.to_pandas(types_mapper=pd.ArrowDtype), output_names)

    def _names(self, header: Sequence[str], positions: Mapping[str, int]) -> list[str]:
        names = {position: name for name, position in positions.items()}
        seen = list(self._columns)
        for position, written in enumerate(header):
            if position in names:
                continue
            name = free_name(written.replace("\0", "") or f"column_{position + 1}", seen)
            seen.append(name)
            name = next((old for old in self._extra if old.casefold() == name.casefold()), name)
            taken = [*REJECTED_COLUMNS, *self._columns, *self._extra.values()]
            names[position] = self._extra.setdefault(name, free_name(name, taken))
            if not written:
                self._unnamed.add(name)
        return [names[position] for position in range(len(header))]

    def _check_size(self) -> None:
        rows = sum(len(batch) for batch in self._batches)
        if rows > MAX_ROWS or sum(batch.nbytes for batch in self._batches) > MAX_BYTES:
            raise BadFileError(
                f"The input is over a recipe's limit of {MAX_ROWS:,} rows or "
                f"{MAX_BYTES >> 30} GiB of text. Split it, and run each part into its own folder."
            )


def _in_batches(rows: Iterator[Row]) -> Iterator[list[Row]]:
    while batch := list(islice(rows, _BATCH_ROWS)):
        yield batch


def _as_table(source: str, names: Sequence[str], rows: Sequence[Row]) -> pa.Table:
    width = len(names)
    reasons = [
        "" if len(cells) == width else f"has {len(cells)} cells, but the header has {width}"
        for _, cells in rows
    ]
    padded = [cells + [""] * (width - len(cells)) for _, cells in rows]
    return pa.table(
        {
            "source": _texts([source] * len(rows)),
            "line": pa.array([line for line, _ in rows], pa.int64()),
            "reason": _texts(reasons),
            "surplus_cells": _texts([" | ".join(cells[width:]) for cells in padded]),
            **{name: _texts([cells[at] for cells in padded]) for at, name in enumerate(names)},
        }
    )


def _texts(cells: list[str]) -> pa.Array:
    if not "".join(cells).isascii():
        # macOS writes ü as two characters, which must not make a second id or name.
        cells = [unicodedata.normalize("NFC", cell) for cell in cells]
    texts = pa.array(cells, pa.string())
    return compute.if_else(compute.equal(texts, ""), None, texts)
