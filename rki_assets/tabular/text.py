"""Turns bytes into text. A file has one encoding, and a line in another one is refused."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from bs4.dammit import EncodingDetector, UnicodeDammit

from rki_assets.errors import BadFileError

UTF_8, WINDOWS = "utf-8", "windows-1252"
# Windows-1252 decodes nearly any bytes, also a UTF-8 "ö", as "Ã¶". É, Ö, Ü and ß before a sign,
# and é before a fixed space, are left out: those are real text, as in „Weiß“.
_UTF_8_LETTER = re.compile(
    rb"(?![\xc9\xd6\xdc\xdf]|\xe9\xa0)"
    rb"(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})[\x80-\xbf]"
)


def encoding_of(sample: bytes) -> str:
    # Latin-1 never fails, and so keeps the library from guessing at further encodings.
    found = UnicodeDammit(sample, [UTF_8, WINDOWS, "latin-1"]).original_encoding
    return WINDOWS if found == WINDOWS else UTF_8


def decoded(data: bytes, encoding: str, first_line: int) -> str:
    def line(position: int) -> int:
        return first_line + len(data[: position + 1].splitlines()) - 1

    fix = "Save the whole file as UTF-8."
    if encoding == WINDOWS and (letter := _UTF_8_LETTER.search(data)):
        raise BadFileError(
            f"Line {line(letter.start())} is in UTF-8, but other text is in Windows-1252. {fix}"
        )
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        raise BadFileError(
            f"Line {line(error.start)} is not {encoding.upper()} text: it holds the byte "
            f"0x{data[error.start]:02X}. {fix}"
        ) from None


def without_byte_order_mark(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """UTF-16 comes out as UTF-8, in which lines can be cut and counted as bytes."""
    first, encoding = EncodingDetector.strip_byte_order_mark(next(chunks, b""))
    chunks = chain([first], chunks)
    if encoding not in (None, UTF_8):
        chunks = map(str.encode, codecs.iterdecode(chunks, str(encoding)))
    try:
        yield from chunks
    except UnicodeDecodeError as error:
        raise BadFileError(f"The file is damaged {encoding} text ({error.reason}).") from None
