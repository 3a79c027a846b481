"""How large an input may be. RKI's file of 2025 has 410 MB, in lines of about 55 bytes."""

from rki_assets.errors import BadFileError

MAX_FILE_BYTES = 8 << 30
MAX_LINE_BYTES = 64 << 10
MAX_PACKING_RATIO = 200


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise BadFileError(f"The file is larger than the limit of {MAX_FILE_BYTES >> 30} GiB.")
