"""The one reader of delimited files, however they were packed, saved or typed."""

from rki_assets.tabular.dates import DateReader
from rki_assets.tabular.numbers import AmbiguousValueError, read_numbers
from rki_assets.tabular.reader import DelimitedFile, Row
from rki_assets.tabular.unpack import Block

__all__ = ["AmbiguousValueError", "Block", "DateReader", "DelimitedFile", "Row", "read_numbers"]
