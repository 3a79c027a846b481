"""How large an input may be. RKI's file of 2025 has 410 MB, in lines of about 55 bytes."""

from rki_assets.errors import BadFileError
from rki_assets.reasons import Reason

MAX_FILE_BYTES = 8 << 30
MAX_LINE_BYTES = 64 << 10
MAX_PACKING_RATIO = 200
MAX_SHEET_BYTES = 1 << 30
MAX_WORKBOOK_PART_BYTES = 128 << 20

# A recipe holds its input in memory. Each of these bounds one shape of input.
MAX_RECIPE_ROWS = 5_000_000
MAX_RECIPE_COLUMNS = 1_900
MAX_RECIPE_CELLS = 50_000_000
MAX_RECIPE_TEXT_BYTES = 1 << 30

# `forecast FILE` holds its file in memory, and fits a model for each curve.
MAX_FORECAST_BYTES = 64 << 20
MAX_FORECAST_CURVES = 500


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise BadFileError(Reason.TOO_MANY_GIGABYTES(limit=MAX_FILE_BYTES >> 30))
