"""Turns a plain or packed file into blocks of whole lines, within stated limits."""

import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import IO, cast

import numpy as np

from rki_assets.errors import BadFileError
from rki_assets.limits import MAX_LINE_BYTES, MAX_PACKING_RATIO, check_size
from rki_assets.reasons import Reason
from rki_assets.tabular.text import without_byte_order_mark

BLOCK_BYTES = 16 << 20
# A small first block lets a bad file fail at once, and the parsing threads start early.
_FIRST_BYTES = 2 << 20
# Tiny files of near-identical rows pack extremely well, and do no harm.
_RATIO_APPLIES_FROM = 128 << 20
_DAMAGE = (EOFError, lzma.LZMAError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile)
_SIGNATURES = {
    "xz": rb"\xfd7zXZ\x00",
    "gzip": rb"\x1f\x8b",
    "zip": rb"PK\x03\x04|PK\x05\x06",
    "bzip2": rb"BZh\d1AY&SY",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "7z": rb"7z\xbc\xaf",
    "rar": rb"Rar!\x1a",
    "xls": rb"\xd0\xcf\x11\xe0",
    "tar": rb"(?s).{257}ustar[ \0][ 0]",
}


@dataclass(frozen=True)
class Block:
    """Whole lines, in an encoding where ASCII is ASCII."""

    data: bytes
    first_line: int
    line_count: int


def read_blocks(path: Path, block_bytes: int) -> Iterator[Block]:
    line, rest = 1, b""
    chunks = without_byte_order_mark(_unpacked(path, block_bytes))
    for chunk, following in pairwise(chain(chunks, [b""])):
        data = rest + chunk
        line_end = b"\n" if b"\n" in data else b"\r"
        _check_line_lengths(data, line_end, line)
        # A last line without a line end stays in its block: alone, it may not show its encoding.
        cut = _last_record_end(data, line_end) if following else len(data)
        rest = data[cut:]
        if cut:
            count = _count(memoryview(data)[: cut - 1], line_end) + 1
            yield Block(data[:cut], line, count)
            line += count


def _unpacked(path: Path, block_bytes: int) -> Iterator[bytes]:
    size = 0
    try:
        with path.open("rb") as packed, ExitStack() as stack:
            check_size(path.stat().st_size)
            stream = _open_content(packed, stack)
            while chunk := stream.read(block_bytes if size else min(block_bytes, _FIRST_BYTES)):
                size += len(chunk)
                check_size(size)
                if size > max(_RATIO_APPLIES_FROM, MAX_PACKING_RATIO * packed.tell()):
                    raise BadFileError(Reason.PACKED_TOO_TIGHTLY(limit=MAX_PACKING_RATIO))
                yield chunk
    except _DAMAGE as error:
        raise BadFileError(Reason.ARCHIVE_IS_CORRUPT(error=error)) from None


def _open_content(packed: IO[bytes], stack: ExitStack) -> IO[bytes]:
    kind, member = archive_kind(packed), ""
    if kind is None:
        return packed
    if kind == "zip":
        content = _open_zip_member(zipfile.ZipFile(packed))
        member = f", {content.name}"
    elif kind in ("xz", "gzip"):
        content = cast(IO[bytes], (lzma if kind == "xz" else gzip).open(packed))
    elif kind == "xls":
        raise BadFileError(Reason.OLD_WORKBOOK())
    else:
        raise BadFileError(Reason.UNKNOWN_ARCHIVE(kind=kind))
    if inner := archive_kind(stack.enter_context(content)):
        raise BadFileError(Reason.INNER_ARCHIVE(kind=kind, inner=inner, member=member))
    return content


def archive_kind(stream: IO[bytes]) -> str | None:
    # Mirrors rename files freely, so the first bytes decide and not the suffix.
    start = stream.read(512)
    stream.seek(0)
    return next((kind for kind, magic in _SIGNATURES.items() if re.match(magic, start)), None)


def _open_zip_member(archive: zipfile.ZipFile) -> IO[bytes]:
    if {"[Content_Types].xml", "mimetype"}.intersection(archive.namelist()):
        raise BadFileError(Reason.WORKBOOK())
    files = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not member.filename.startswith("__MACOSX/")
    ]
    tables = [member for member in files if member.filename.lower().endswith(".csv")] or files
    if len(tables) != 1:
        names = "".join(f", {member.filename}" for member in tables[:5]).replace(",", ":", 1)
        raise BadFileError(Reason.SEVERAL_TABLES(count=len(tables), names=names))
    check_size(tables[0].file_size)
    try:
        return archive.open(tables[0])
    except (RuntimeError, OSError) as error:
        raise BadFileError(Reason.ZIP_IS_CORRUPT(error=error)) from None


def _count(data: bytes | memoryview, character: bytes) -> int:
    # Several times faster than bytes.count, and lets the parsing threads run meanwhile.
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def _check_line_lengths(data: bytes, line_end: bytes, first_line: int) -> None:
    start = 0
    while len(data) - start > MAX_LINE_BYTES:
        end = data.rfind(line_end, start, start + MAX_LINE_BYTES + 1)
        if end < 0:
            line = first_line + data.count(line_end, 0, start)
            raise BadFileError(Reason.LINE_IS_TOO_LONG(line=line, limit=MAX_LINE_BYTES))
        start = end + 1


def _last_record_end(data: bytes, line_end: bytes) -> int:
    """The last line end that is not inside a quoted cell."""
    last = cut = data.rfind(line_end) + 1
    if b'"' not in data:
        return last
    quotes = _count(memoryview(data)[:cut], b'"')
    while quotes % 2 and last - cut < MAX_LINE_BYTES:
        earlier = data.rfind(line_end, 0, cut - 1) + 1
        quotes -= data.count(b'"', earlier, cut)
        cut = earlier
    # If the count stays odd, a quote stands alone, as in 5" disk, and opens no cell.
    return last if quotes % 2 else cut
