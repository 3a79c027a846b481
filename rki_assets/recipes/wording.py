"""Names a setting as its reader would write it: in the Launchpad, in Python or in a shell.

Whoever launches a run says who reads, and the steps then write that form.
"""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

Reader = Literal["python", "shell"]
_READER: ContextVar[Reader | None] = ContextVar("reader", default=None)


@contextmanager
def read_in(reader: Reader) -> Iterator[None]:
    """The outermost one counts, as the command line calls the functions for Python."""
    token = _READER.set(_READER.get() or reader)
    try:
        yield
    finally:
        _READER.reset(token)


def setting(name: str, value: object) -> str:
    if _READER.get() == "shell":
        return _option(name, value)
    # Python's way to write these values is YAML too.
    return f"`{name}={value!r}`" if _READER.get() else f"`{name}: {value!r}`"


def _option(name: str, value: object) -> str:
    if isinstance(value, Mapping):
        return " ".join(_option("column", f"{ours}={theirs}") for ours, theirs in value.items())
    if isinstance(value, list):
        return " ".join(_option(name, one) for one in value)
    if (name, value) == ("day_first", False):
        return "--month-first"
    flag = f"--{name.replace('_', '-')}"
    return flag if value is True else f"{flag} {shlex.quote(str(value))}"
