"""An exception in a declaration, told with the file and line that it came from."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from rki_assets.errors import BadFileError
from rki_assets.reasons import Reason
from rki_assets.series.declaration import Series


def located(error: BaseException, file: str, line: int | None = None) -> str:
    """`line` stands in if the exception never passed through the file. It names no folder."""
    frames = [at for at in traceback.extract_tb(error.__traceback__) if at.filename == file]
    line = frames[-1].lineno if frames else getattr(error, "lineno", line)
    cause = f"{type(error).__name__}: {str(error).rstrip('.')}"
    if isinstance(error, ValidationError):
        cause = _first_problem(error)
    return Reason.DECLARATION_FAILS(file=Path(file).name, line=line or 1, error=cause)


def _first_problem(error: ValidationError) -> str:
    """Pydantic's own text has several lines and a link."""
    first = error.errors()[0]
    if not first["loc"]:
        return f"{error.title}: {first['msg'].rstrip('.')}"
    argument = first["loc"][0]
    name = argument + 1 if isinstance(argument, int) else argument
    given = "" if first["type"] == "missing" else f" is {first['input']!r}"
    return f"{error.title}'s argument {name}{given}: {first['msg']}"


@contextmanager
def blaming(series: Series) -> Iterator[None]:
    """For the declaration's functions, and for our first use of what they return."""
    try:
        yield
    except (BadFileError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        codes = [one.__code__ for one in series.functions if hasattr(one, "__code__")]
        passed = {at.filename for at in traceback.extract_tb(error.__traceback__)}
        code = next((one for one in codes if one.co_filename in passed), next(iter(codes), None))
        where = (code.co_filename, code.co_firstlineno) if code else (series.name, None)
        raise BadFileError(located(error, *where)) from None
