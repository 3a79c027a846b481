"""The regions, ages and days that a question is about, taken as people type them."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from typing import Self

from duckdb import BinderException, CatalogException, DuckDBPyConnection

from rki_assets.api import places
from rki_assets.errors import PlainError
from rki_assets.reference.ages import age_group_of
from rki_assets.storage.sql import has_table, literal

Day = str | date | None
Regions = str | int | Iterable[str | int] | None
Ages = str | Iterable[str] | None
Indicators = str | Iterable[str] | None

ALL = "all"


@dataclass(frozen=True)
class Choice:
    """None stands for no limit."""

    regions: list[str] | None
    ages: list[str] | None
    as_of: date | None
    since: date | None
    until: date | None

    @classmethod
    def of(
        cls,
        region: Regions,
        age_group: Ages,
        as_of: Day,
        since: Day = None,
        until: Day = None,
        region_ids: Callable[[str], list[str]] = places.region_ids,
    ) -> Self:
        regions = [id_ for typed in _several(region) for id_ in region_ids(typed)]
        ages = [age_group_of(typed) or typed for typed in _several(age_group)]
        first, last = day_of(since), day_of(until)
        if first and last and last < first:
            raise PlainError(f"The last day, {last}, lies before the first, {first}.")
        return cls(
            None if region is None else sorted(set(regions)),
            None if age_group is None else sorted(set(ages)),
            day_of(as_of),
            first,
            last,
        )

    def dates(self, column: str) -> str:
        first, last = literal(self.since or date.min), literal(self.until or date.max)
        return f"{column} BETWEEN {first} AND {last}"


def day_of(typed: Day) -> date | None:
    if typed is None:
        return None
    for spelling in ("%Y-%m-%d", "%d.%m.%Y"):
        with suppress(ValueError):
            return datetime.strptime(re.split("[ T]", str(typed).strip())[0], spelling).date()
    raise PlainError(f"{typed!r} is not a day like 2020-11-02.")


def indicators_of(db: DuckDBPyConnection, typed: Indicators) -> list[str]:
    """Spelled as gold.indicators has them, whatever their letter case."""
    listed = "SELECT lower(indicator), indicator FROM gold.indicators"
    known = dict(db.execute(listed).fetchall()) if has_table(db, "gold.indicators") else {}
    asked = (name.strip().lower() for name in _several(typed))
    return list(dict.fromkeys(known.get(name, name) for name in asked))


def foreign_countries(db: DuckDBPyConnection) -> dict[str, str]:
    """By indicator. A folder that was published in format 3 or before has German series alone."""
    query = "SELECT indicator, country FROM gold.indicators WHERE country <> 'DE'"
    with suppress(BinderException, CatalogException):
        return dict(db.execute(query).fetchall())
    return {}


def is_foreign(db: DuckDBPyConnection, indicators: list[str]) -> bool:
    """Whether no German name or population applies to any of them."""
    return bool(indicators) and set(indicators) <= foreign_countries(db).keys()


def among(column: str, values: list[str] | None) -> str:
    if values is None:
        return "true"
    return f"{column} IN ({', '.join(map(literal, values))})" if values else "false"


def refuse_absent(
    db: DuckDBPyConnection, name: str, source: str, column: str, wanted: list[str] | None
) -> None:
    """Refuses a value that has no rows, because an empty answer would look like no cases."""

    def present(condition: str) -> set[str]:
        query = f"SELECT DISTINCT {column} FROM ({source}) WHERE {condition}"
        return {value for (value,) in db.execute(query).fetchall()}

    if not wanted or not (absent := set(wanted) - present(among(column, wanted))):
        return
    if there := sorted(present("true")):
        label = str if is_foreign(db, [name]) else places.label
        more = f" and {len(there) - 20} more" if len(there) > 20 else ""
        raise PlainError(
            f"{name} has no rows for {label(min(absent))}. "
            f"It has {', '.join(map(label, there[:20]))}{more}."
        )


def _several(typed: Regions) -> list[str]:
    if typed is None:
        return []
    is_several = isinstance(typed, Iterable) and not isinstance(typed, str)
    return list(map(str, typed)) if is_several else [str(typed)]  # type: ignore[arg-type]
