"""Reads every row of a small file whose header is not known beforehand."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from rki_assets.errors import BadFileError
from rki_assets.reasons import Reason
from rki_assets.tabular import text, unpack
from rki_assets.tabular.header import MAX_TITLE_LINES, refuse_what_is_no_table
from rki_assets.tabular.reader import Row

# Of two that split a file equally well, the earlier is taken.
_DELIMITERS = "\t;|,"
_FIGURE = re.compile(r"(?:KW|W)? ?[-+]?\d[-\d.,/: TKWw]*")


def read_rows(path: Path, max_bytes: int, too_large: str) -> list[Row]:
    """The rows that are not blank. Each has as many cells as its line."""
    blocks, size = [], 0
    for block in unpack.read_blocks(path, unpack.BLOCK_BYTES):
        blocks.append(block.data)
        if (size := size + len(block.data)) > max_bytes:
            raise BadFileError(too_large)
    content = text.decode(b"".join(blocks))
    if not (start := content[:4096].strip()):
        raise BadFileError(Reason.EMPTY())
    refuse_what_is_no_table(start)
    lines = list(islice(io.StringIO(content[: 1 << 20], newline=""), 2 * MAX_TITLE_LINES))
    return list(_rows(content, max(_DELIMITERS, key=lambda one: _figures_in(lines, one))))


def _figures_in(lines: list[str], delimiter: str) -> tuple[int, int]:
    """The right delimiter sets the most numbers and dates apart, or else the most cells."""
    rows = [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in lines]
    cells = [cell.strip() for row in rows if row[1:] for cell in row]
    return sum(bool(_FIGURE.fullmatch(cell)) for cell in cells), len(cells)


def _rows(content: str, delimiter: str) -> Iterator[Row]:
    lines = io.StringIO(content, newline="")
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            # A quote that is never closed swallows the rows after it.
            if reader.line_num - line > 1 and any(_holds_rows(one, delimiter) for one in cells):
                raise csv.Error("it runs on over several rows")
            if any(cells):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadFileError(Reason.UNBALANCED_QUOTE(line=line, error=error)) from None


def _holds_rows(cell: str, delimiter: str) -> bool:
    further = cell.splitlines()[1:]
    return bool(further) and all(delimiter in line for line in further[:2])
