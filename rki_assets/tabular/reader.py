"""Reads the rows of a delimited file: exactly with `csv`, or quickly with Arrow."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.csv as arrow_csv

from rki_assets.errors import BadFileError
from rki_assets.reasons import Reason
from rki_assets.tabular import text, unpack
from rki_assets.tabular.header import MAX_TITLE_LINES, Columns, find_header
from rki_assets.tabular.unpack import Block

_HEAD_BYTES = 256 << 10


class Row(NamedTuple):
    line: int
    cells: list[str]
    """Trimmed text. As many as the header has names, unless the line is cut or overfull."""


class DelimitedFile:
    """A CSV-like file with the given columns. Raises `BadFileError` if it is none."""

    def __init__(
        self,
        path: Path,
        required: Sequence[str],
        optional: Sequence[str] = (),
        *,
        spellings: Mapping[str, Sequence[str]] | None = None,
        chosen: Mapping[str, str] | None = None,
    ) -> None:
        """`Columns` explains the arguments."""
        self.path = path
        head = next(unpack.read_blocks(path, _HEAD_BYTES), Block(b"", 1, 0))
        lines = io.StringIO(text.decode(head.data), newline="")
        self.header = find_header(
            [line.rstrip("\r\n") for line in islice(lines, MAX_TITLE_LINES + 1)],
            Columns(required, optional, spellings or {}, chosen or {}),
        )

    def blocks(self) -> Iterator[Block]:
        """Everything below the header, in pieces that can be parsed side by side."""
        blocks = unpack.read_blocks(self.path, unpack.BLOCK_BYTES)
        first, skipped = next(blocks), self.header.line
        above = first.data[:_HEAD_BYTES].splitlines(keepends=True)[:skipped]
        yield Block(first.data[sum(map(len, above)) :], skipped + 1, first.line_count - skipped)
        del first
        yield from blocks

    def rows(self) -> Iterator[Row]:
        return chain.from_iterable(map(self.rows_in, self.blocks()))

    def rows_in(self, block: Block) -> Iterator[Row]:
        """Every row of the block that is not blank."""
        names = self.header.names
        width, named = len(names), max(at for at, name in enumerate(names) if name) + 1
        reader = csv.reader(
            io.StringIO(text.decode(block.data), newline=""),
            delimiter=self.header.delimiter,
            skipinitialspace=True,
            strict=True,
        )
        line = block.first_line
        try:
            for record in reader:
                cells = [cell.strip() for cell in record]
                if any(cells):
                    # Spreadsheets add and omit separators after the last column.
                    if len(cells) != width and len(cells) >= named and not any(cells[width:]):
                        cells = (cells + [""] * width)[:width]
                    yield Row(line, cells)
                line = block.first_line + reader.line_num
        except csv.Error as error:
            raise BadFileError(Reason.UNBALANCED_QUOTE(line=line, error=error)) from None

    def columns_in(self, block: Block, types: Mapping[str, pa.DataType]) -> pa.Table | None:
        """Parses quickly with Arrow. Returns None for an irregular block, which needs `rows_in`."""
        names = [f"unused {position}" for position in range(len(self.header.names))]
        for name, position in self.header.positions.items():
            names[position] = name
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(block.data),
                arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=2 << 20),
                arrow_csv.ParseOptions(delimiter=self.header.delimiter),
                arrow_csv.ConvertOptions(
                    column_types=types, include_columns=list(types), null_values=[]
                ),
            )
        except pa.ArrowInvalid:
            return None
        # Arrow lets an unbalanced quote swallow the lines after it.
        if table.num_rows != block.line_count and b'"' in block.data:
            return None
        return table.unify_dictionaries().combine_chunks()
