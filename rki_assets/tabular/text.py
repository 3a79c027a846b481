"""Turns bytes into text with Beautiful Soup, and refuses lines that would come out garbled."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from bs4.dammit import EncodingDetector, UnicodeDammit

from rki_assets.errors import BadFileError

# The five bytes that Windows-1252 lacks, or a UTF-8 letter, which it would read as "Ã¶" for "ö".
# É, Ö, Ü and ß before a sign, and é before a fixed space, are real text there, as in „Weiß“.
_NOT_WINDOWS_1252 = re.compile(
    rb"(?P<unknown>[\x81\x8d\x8f\x90\x9d])|(?![\xc9\xd6\xdc\xdf]|\xe9\xa0)"
    rb"(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})[\x80-\xbf]"
)


def decode(data: bytes) -> tuple[str, str]:
    """The text and its encoding. `refuse_garbled` says whether the text can be trusted."""
    # Latin-1 never fails, so the library guesses no further. It logs a warning for empty input.
    found = UnicodeDammit(data or b"\n", ["utf-8", "windows-1252", "latin-1"])
    return str(found.unicode_markup), str(found.original_encoding)


def refuse_garbled(data: bytes, encoding: str, first_line: int) -> None:
    if encoding != "utf-8" and (found := _NOT_WINDOWS_1252.search(data)):
        line = first_line + len(data[: found.end()].splitlines()) - 1
        fault = "is in UTF-8, but other text is in Windows-1252"
        if found["unknown"]:
            fault = f"is not UTF-8 text: it holds the byte 0x{ord(found['unknown']):02X}"
        raise BadFileError(f"Line {line} {fault}. Save the whole file as UTF-8.")


def without_byte_order_mark(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """UTF-16 comes out as UTF-8, in which lines can be cut and counted as bytes."""
    first, encoding = EncodingDetector.strip_byte_order_mark(next(chunks, b""))
    chunks = chain([first], chunks)
    if encoding not in (None, "utf-8"):
        chunks = map(str.encode, codecs.iterdecode(chunks, str(encoding)))
    try:
        yield from chunks
    except UnicodeDecodeError as error:
        raise BadFileError(f"The file is damaged {encoding} text ({error.reason}).") from None
