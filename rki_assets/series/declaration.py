"""What there is to say about a series."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, field
from datetime import date
from typing import Any, Literal

import pandas as pd
from pandera import dtypes
from pydantic import ConfigDict
from pydantic.dataclasses import dataclass

from rki_assets.errors import PlainError
from rki_assets.reasons import Reason
from rki_assets.sources.download import redacted
from rki_assets.storage import builds
from rki_assets.storage.code import code_version
from rki_assets.storage.tables import Model

RKI_ON_GITHUB = "https://github.com/robert-koch-institut"
BY_RKI: Mapping[str, Any] = {
    "host": RKI_ON_GITHUB,
    "credit": "Robert Koch-Institut",
    "licence": "CC-BY-4.0",
}
"""The arguments of `Series` that credit a file to RKI."""
# A series' name is also that of its folders, and of its views in bronze and silver.
_RESERVED = {"covid", "infections", "infections_complete", "changes", "history", "held"}
_RESERVED |= {"indicators", "indicator_history", "all_series"}
# The helpers that a declaration calls, and the code that reads and judges its versions.
_OUR_MODULES = ("rki_assets.series", "rki_assets.series.silver.sweep")
_ROW = ("region_id", "age_group", "date", "value")

Role = Literal["smoothed", "lower", "upper", "expected", "sample", "thin"]
UnitKind = Literal["count", "rate", "share", "amount"]


# Both classes check their arguments, so that a mistake fails in the line that has it.
@dataclass(frozen=True, config=ConfigDict(extra="forbid"))
class Indicator:
    """One measure of a series. Its fields are columns of gold.indicators, which explains them."""

    name: str
    title: str
    unit: str
    _: KW_ONLY
    gets_nowcast: bool = True
    gets_forecast: bool = True
    has_seasons: bool = True
    is_stock: bool = False
    may_be_negative: bool = False
    cases: str | None = None
    sister: str | None = None
    detail_of: str | None = None
    role: Role | None = None
    unit_kind: UnitKind | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "unit_kind", self.unit_kind or self._kind_by_unit())
        # The models work with ratios, and late reports complete a flow and not a stock.
        ruled_out = ["gets_nowcast"] * self.is_stock
        if self.may_be_negative or self.detail_of:
            ruled_out = ["gets_nowcast", "gets_forecast", "has_seasons"]
        for name in ruled_out:
            object.__setattr__(self, name, False)

    def _kind_by_unit(self) -> UnitKind:
        if self.cases or "100,000" in self.unit:
            return "rate"
        if self.unit.startswith("cases"):
            return "count"
        return "share" if self.unit.startswith(("%", "per cent", "percent")) else "amount"

    def detail(self, role: Role, suffix: str, title: str, unit: str | None = None) -> "Indicator":
        """A further indicator that says something about this one, such as its smoothed curve."""
        name, title = f"{self.name}_{suffix}", f"{self.title}: {title}"
        return Indicator(name, title, unit or self.unit, detail_of=self.name, role=role)

    @property
    def is_detail(self) -> bool:
        """Whether it follows from a publisher's method, and so is not judged."""
        return bool(self.detail_of) and self.role != "expected"

    @property
    def options(self) -> tuple[object, ...]:
        """All that gold depends on."""
        return tuple(value for name, value in vars(self).items() if name not in ("title", "unit"))


# For each indicator a frame of region_id, age_group, date and value, and if need be is_estimate.
# A null value gets no row.
Rows = Mapping[Indicator, pd.DataFrame]
# Returns a sentence if the version is implausible.
Check = Callable[[Rows], str | None]


@dataclass(frozen=True, kw_only=True, config=ConfigDict(extra="forbid"))
class Series:
    name: str
    title: str
    repository: str
    """The git repository, whose tags are named after the publication days."""
    file: str
    model: Model
    """The file's columns. Those that only some layouts have are optional."""
    to_rows: Callable[[pd.DataFrame], Rows]
    """May raise `BadFileError` to refuse the version."""
    to_regions: Callable[[pd.DataFrame], pd.DataFrame] | None = None
    """Gives what `own_regions` makes of a file that has regions of its own."""
    checks: Sequence[Check] = ()
    former_files: str | Sequence[str] = ()
    """Tried in turn at a tag that lacks `file`."""
    also_called: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    """For a column of the model, the other names that it has in some versions."""
    missing_marks: str | Sequence[str] = ()
    """What stands for a missing number in this file, beside the usual marks."""
    replaces_rkis: bool = False
    """Whether it takes the place of our declaration of the same name."""
    is_moving_window: bool = False
    """Whether the oldest dates leave the file. They then stay as they last stood."""
    max_megabytes: float = 64
    period: Literal["week", "day"] = "week"
    country: str = "DE"
    """Whose names, populations and holidays apply, as an ISO code."""
    host: str | None = None
    """Where the repository lies. Without it, RKI's are asked, and no address is published."""
    credit: str | None = None
    licence: str | None = None
    doi: str | None = None
    may_lose: float = 0.002
    """The share of the values that may be gone, of the file and of each of its curves."""
    may_rescale: float = 1.5
    """The factor by which most of an indicator's past in a region may be restated."""
    may_jump: float = 5
    """The factor by which a new total may differ from the two before it, whatever its history."""
    may_lag: int = 26
    """How many of its newest periods a later version may add to a first one, as late reports."""
    has_untagged_versions: bool = False
    """Whether a commit that changes the file is a version even if it has no tag."""
    first_load_days: int | None = None
    """How far back from the newest tag a first load goes. All the way if None."""
    ended_after_days: int = 42
    """How long a silence means the end. RKI's longest gap so far was 35 days."""
    pauses_at_christmas: bool = False
    """Whether up to 35 days without news are usual then."""
    simulate: Callable[[date], pd.DataFrame] | None = None
    """A made-up version of a day, for the demo."""
    fault: str | None = None
    """Set on the stand-in for a declaration that could not be run."""

    code_version: str = field(init=False, compare=False)
    """Changes with the declaration, the files that define its functions, and our own readers."""

    def __post_init__(self) -> None:
        # Taken now, so that it describes the code that runs and not a later edit of its file.
        sources = [_source_of(part) for part in (self.model, *self.functions)]
        plain = [value for value in vars(self).values() if isinstance(value, str | float | int)]
        plain += [repr(self.spellings), repr(self.marks)]
        code = builds.digest(sources, plain, code_version(*_OUR_MODULES, self.model.__module__))
        object.__setattr__(self, "code_version", code)
        if not re.fullmatch(r"[a-z][a-z0-9_]*", self.name):
            raise PlainError(
                f"The series name {self.name!r} must be lower-case letters, digits and underscores."
            )
        if self.licence and not re.fullmatch(r"[\w.-]+", self.licence, re.ASCII):
            raise PlainError(f"The licence {self.licence!r} must be an identifier like CC-BY-4.0.")
        if self.name in _RESERVED:
            raise PlainError(f"The name {self.name} is taken. Choose another for the series.")
        if self.country != "DE":
            _refuse_unknown_country(self.country)
        columns = self.model.to_schema().columns
        if unknown := [name for name in self.also_called if name not in columns]:
            raise PlainError(f"also_called names {unknown[0]}, which is no column of the model.")
        for name, column in columns.items():
            is_text = not (dtypes.is_numeric(column.dtype) or isinstance(column.dtype, dtypes.Date))
            if not (is_text or hasattr(column.dtype.type, "pyarrow_dtype")):
                raise PlainError(f"The column {name} must be a series.Count, Real or Day.")

    def rows_of(self, file: pd.DataFrame) -> Rows:
        rows = self.to_rows(file)
        if not (isinstance(rows, Mapping) and all(isinstance(one, Indicator) for one in rows)):
            raise TypeError("to_rows must return a dict with a frame for each Indicator")
        for indicator, frame in rows.items():
            if lacking := [name for name in _ROW if name not in getattr(frame, "columns", ())]:
                raise TypeError(f"the frame for {indicator.name} lacks {', '.join(lacking)}")
        if rows and all(indicator.detail_of for indicator in rows):
            raise TypeError("to_rows must also return the indicator that detail_of names")
        return rows

    def doubts_about(self, rows: Rows) -> list[str]:
        found = [doubt for check in self.checks if (doubt := check(rows))]
        if not all(isinstance(doubt, str) for doubt in found):
            raise TypeError("a check must return a sentence or None")
        return found

    def refuse_if_faulty(self) -> None:
        if self.fault:
            raise PlainError(self.fault)

    @property
    def functions(self) -> list[Callable[..., object]]:
        return [self.to_rows, *filter(None, [self.to_regions]), *self.checks]

    @property
    def files(self) -> list[str]:
        return [self.file, *_listed(self.former_files)]

    @property
    def spellings(self) -> dict[str, list[str]]:
        return {column: _listed(names) for column, names in self.also_called.items()}

    @property
    def marks(self) -> list[str]:
        return [mark.strip().lower() for mark in _listed(self.missing_marks)]

    @property
    def max_bytes(self) -> int:
        return int(self.max_megabytes * 2**20)

    @property
    def too_large(self) -> str:
        return Reason.TOO_MANY_MEGABYTES(limit=self.max_megabytes)

    @property
    def period_days(self) -> int:
        return 7 if self.period == "week" else 1

    @property
    def url(self) -> str | None:
        """For the public, so without credentials, and never a path of this machine."""
        if self.host and self.host.startswith(("https://", "http://")):
            return redacted(f"{self.host.rstrip('/')}/{self.repository}")
        return None


def _listed(texts: str | Sequence[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else [*texts]


def _refuse_unknown_country(code: str) -> None:
    # Imported here, as listing the countries takes a moment and RKI's series do not need it.
    import holidays

    if len(code) != 2 or code not in holidays.list_supported_countries():
        raise PlainError(f"The country {code!r} must be an ISO code like AT or US.")


def _source_of(part: Any) -> list[str]:
    """The whole file, or notebook cell, that defines a function or class."""
    with suppress(OSError, TypeError):
        return inspect.findsource(getattr(part, "func", part))[0]
    return []
