"""What a user can say about a file. docs/your-file.md explains each."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from rki_assets.tabular.weeks import Calendar


@dataclass(frozen=True, kw_only=True)
class Options:
    sheet: str | None = None
    date: str | None = None
    value: Sequence[str] = ()
    region: Sequence[str] = ()
    published: str | None = None
    where: Sequence[str] = ()
    """Each like `COLUMN=TEXT`."""
    weeks: Calendar | None = None
    dated_by: Literal["first-day", "last-day"] | None = None
    year: int | None = None
    days: Literal["sum", "mean"] | None = None
    rows: Literal["sum", "count"] | None = None
    gaps: Literal["zero", "unknown"] | None = None
    cumulative: bool | None = None
    decimal_mark: str | None = None
    day_first: bool | None = None
    as_of: dt.date | None = None
