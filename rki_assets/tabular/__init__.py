"""The one reader of tables in files, however they were packed, saved or typed."""

from rki_assets.tabular.dates import DateReader
from rki_assets.tabular.header import Columns, ColumnsError, Header
from rki_assets.tabular.numbers import AmbiguousValueError, read_numbers
from rki_assets.tabular.reader import DelimitedFile, Row
from rki_assets.tabular.unpack import Block
from rki_assets.tabular.workbook import Sheet, TypedNumber, sheet_names

__all__ = [
    "AmbiguousValueError",
    "Block",
    "Columns",
    "ColumnsError",
    "DateReader",
    "DelimitedFile",
    "Header",
    "Row",
    "Sheet",
    "TypedNumber",
    "read_numbers",
    "sheet_names",
]
