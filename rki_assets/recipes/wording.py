"""Names a setting as its reader would write it: in the Launchpad, in Python or in a shell.

Steps write the Launchpad's form. Python and the command line reword what they pass on.
"""

import ast
import re
import shlex
from collections.abc import Mapping
from typing import Any

MUCH_REJECTED = "Much was rejected:"
_SETTING = re.compile(r"`([a-z_]+)(?:: |=)([^`]+)`")


def setting(name: str, value: object) -> str:
    # Python's way to write these values is YAML too.
    return f"`{name}: {value!r}`"


def for_python(message: str) -> str:
    return _SETTING.sub(r"`\1=\2`", message)


def for_shell(message: str) -> str:
    def reworded(match: re.Match[str]) -> str:
        try:
            return _option(match[1], ast.literal_eval(match[2]))
        except (ValueError, SyntaxError):
            return match[0]

    return _SETTING.sub(reworded, message)


def _option(name: str, value: Any) -> str:
    if isinstance(value, Mapping):
        return " ".join(_option("column", f"{ours}={theirs}") for ours, theirs in value.items())
    if isinstance(value, list):
        return " ".join(_option(name, one) for one in value)
    if (name, value) == ("day_first", False):
        return "--month-first"
    flag = f"--{name.replace('_', '-')}"
    return flag if value is True else f"{flag} {shlex.quote(str(value))}"
