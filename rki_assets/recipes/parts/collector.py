"""Holds the rows of several sources as Arrow columns, within the recipes' limits."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as compute

from rki_assets import limits
from rki_assets.errors import BadFileError
from rki_assets.recipes.parts.rows import REJECTED_COLUMNS, InputRows, free_name
from rki_assets.tabular import Columns, Header, Row, TypedNumber

# The memory that a Python string takes beyond its text.
_CELL_BYTES = 60
_BATCH_BYTES = 32 << 20
# Shops' exports and ours write an id as ="007", so that Excel keeps its zeros.
_EXCEL_TEXT = r'^="([^"]*)"$'


class RowCollector:
    """Lines up the columns of several sources by name. Other columns avoid `reserved` names."""

    def __init__(self, columns: Columns, reserved: Sequence[str]) -> None:
        order = {name: position for position, name in enumerate(reserved)}
        wanted = (*columns.required, *columns.optional)
        self._columns = sorted(wanted, key=lambda name: order.get(name, len(order)))
        self._reserved = reserved
        self._extra: dict[str, tuple[str, str]] = {}
        """By folded name: the name as first written, and the one it is stored under."""
        self._stored = {name.casefold() for name in (*REJECTED_COLUMNS, *wanted)}
        self._unnamed: set[str] = set()
        self._headers: dict[str, Header] = {}
        self._batches: list[pa.Table] = []
        self._typed: list[pa.Table] = []
        self._row_count = self._text_bytes = 0

    def add(self, source: str, header: Header, rows: Iterable[Row]) -> None:
        self._headers[source] = header
        self._check_size(len(header.names))
        names = self._names(header)
        # The empty batch brings the columns of a source that has no rows.
        for batch in chain([[]], _in_batches(rows, len(names))):
            self._row_count += len(batch)
            self._check_size(len(self._columns) + len(self._extra))
            self._batches.append(self._as_table(source, names, batch))
            self._typed.append(_typed_numbers(header, batch))
        self._check_size(len(self._columns) + len(self._extra))

    def rows(self) -> InputRows:
        pa.default_memory_pool().release_unused()
        table = pa.concat_tables(self._batches, promote_options="default")
        taken = {name.casefold() for name in self._reserved}
        output_names = {
            stored: free_name(name, taken)
            for name, stored in self._extra.values()
            if stored not in self._unnamed or table[stored].null_count < len(table)
        }
        present = [name for name in self._columns if name in table.column_names]
        table = table.select([*REJECTED_COLUMNS, *present, *output_names])
        typed = pa.concat_tables(self._typed, promote_options="default")
        frames = (part.to_pandas(types_mapper=pd.ArrowDtype) for part in (table, typed))
        return InputRows(next(frames), next(frames), output_names, self._headers, self._columns)

    def _names(self, header: Header) -> list[str]:
        names = {position: name for name, position in header.positions.items()}
        seen = {name.casefold() for name in self._columns}
        for position, written in enumerate(header.names):
            if position not in names:
                name = free_name(written.replace("\0", "") or f"column_{position + 1}", seen)
                if name.casefold() not in self._extra:
                    self._extra[name.casefold()] = name, free_name(name, self._stored)
                names[position] = self._extra[name.casefold()][1]
                if not written:
                    self._unnamed.add(names[position])
        return [names[position] for position in range(len(header.names))]

    def _as_table(self, source: str, names: Sequence[str], rows: Sequence[Row]) -> pa.Table:
        count, width = len(rows), len(names)
        whole = (row if len(row) == width else (row + [""] * width)[:width] for _, row in rows)
        # All cells go into one array, because an array for each column is slow for wide files.
        cells = _texts(list(chain.from_iterable(whole)))
        cells = cells.take(np.arange(count * width).reshape(count, width).T.ravel())
        reasons = [
            "" if len(row) == width else f"has {len(row)} cells, but the header has {width}"
            for _, row in rows
        ]
        surplus = _texts([" | ".join(row[width:]) for _, row in rows])
        self._text_bytes += _text_bytes(cells) + _text_bytes(surplus)
        return pa.table(
            {
                "source": pa.repeat(source, count),
                "line": pa.array([line for line, _ in rows], pa.int64()),
                "reason": _texts(reasons),
                "surplus_cells": surplus,
                **{name: cells.slice(at * count, count) for at, name in enumerate(names)},
            }
        )

    def _check_size(self, width: int) -> None:
        split = "Split it, and run each part into its own folder."
        for size, limit, unit, fix in (
            (width, limits.MAX_RECIPE_COLUMNS, "columns", "Leave some out."),
            (self._row_count, limits.MAX_RECIPE_ROWS, "rows", split),
            (self._row_count * width, limits.MAX_RECIPE_CELLS, "cells", split),
            (self._text_bytes, limits.MAX_RECIPE_TEXT_BYTES, "bytes of text", split),
        ):
            if size > limit:
                raise BadFileError(f"The input is over a recipe's limit of {limit:,} {unit}. {fix}")


def _in_batches(rows: Iterable[Row], width: int) -> Iterator[list[Row]]:
    batch: list[Row] = []
    size = 0
    for row in rows:
        batch.append(row)
        size += len("".join(row.cells)) + _CELL_BYTES * max(width, len(row.cells))
        if size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _typed_numbers(header: Header, rows: Sequence[Row]) -> pa.Table:
    """Which cells of the wanted columns are typed. Delimited text has none."""
    typed = {
        name: pa.nulls(len(rows), pa.bool_())
        if header.delimiter
        else pa.array([isinstance(row[at], TypedNumber) for _, row in rows], pa.bool_())
        for name, at in header.positions.items()
    }
    return pa.table(typed)


def _text_bytes(texts: pa.Array) -> int:
    return int(compute.sum(compute.binary_length(texts), min_count=0).as_py())


def _texts(cells: list[str]) -> pa.Array:
    joined = "".join(cells)
    if not joined.isascii():
        # macOS writes ü as two characters, which must not make a second id or name.
        cells = [unicodedata.normalize("NFC", cell) for cell in cells]
    texts = pa.array(cells, pa.string())
    if '="' in joined:
        texts = compute.replace_substring_regex(texts, _EXCEL_TEXT, r"\1")
    return compute.if_else(compute.equal(texts, ""), None, texts)
