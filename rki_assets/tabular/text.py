"""Turns bytes into text, with Beautiful Soup and ftfy."""

import codecs
from collections.abc import Iterator
from itertools import chain

import ftfy
from bs4.dammit import EncodingDetector, UnicodeDammit

from rki_assets.errors import BadFileError
from rki_assets.reasons import Reason


def decode(data: bytes) -> str:
    # Latin-1 fits any bytes, so the library does not go on to guess. It warns of empty input.
    found = UnicodeDammit(data or b"\n", ["utf-8", "windows-1252", "latin-1"])
    if found.original_encoding == "latin-1":
        raise BadFileError(Reason.UNKNOWN_ENCODING())
    # A file that was pieced together can have lines in UTF-8 among those in Windows-1252.
    text = str(found.unicode_markup)
    return ftfy.fix_encoding(text) if found.original_encoding == "windows-1252" else text


def without_byte_order_mark(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """UTF-16 comes out as UTF-8, in which lines can be cut and counted as bytes."""
    first, encoding = EncodingDetector.strip_byte_order_mark(next(chunks, b""))
    chunks = chain([first], chunks)
    if encoding not in (None, "utf-8"):
        chunks = map(str.encode, codecs.iterdecode(chunks, str(encoding)))
    try:
        yield from chunks
    except UnicodeDecodeError as error:
        raise BadFileError(Reason.DAMAGED_TEXT(encoding=encoding, error=error.reason)) from None
