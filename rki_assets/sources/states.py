"""The states that a source can be in, be it the case file or a series."""

from typing import Literal

State = Literal["current", "late", "ended", "failing", "empty", "simulated"]
