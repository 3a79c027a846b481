"""A published folder, asked from Python."""

import warnings
from collections.abc import Callable, Hashable
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from duckdb import DuckDBPyConnection

from rki_assets.api import places, tables
from rki_assets.api.choice import (
    ALL,
    Ages,
    Choice,
    Day,
    Indicators,
    Regions,
    indicators_of,
)
from rki_assets.api.errata import ErratumWarning, errata_of, errata_of_query
from rki_assets.api.export import Exported, export
from rki_assets.api.facts import facts_of
from rki_assets.api.measures import measure
from rki_assets.api.own_regions import RegionNames
from rki_assets.api.reading import Answer, reading, table_names
from rki_assets.errors import PlainError
from rki_assets.reference.errata import Erratum
from rki_assets.report.places import GERMANY
from rki_assets.storage.realness import is_simulated

if TYPE_CHECKING:
    from pandas import DataFrame

Period = Literal["day", "week"] | None


def open(path: str | PathLike[str] = "data") -> "Data":
    """Opens a data folder, or a copy of its `published/`, for reading."""
    data = Data(path)
    data.tables()
    return data


class Data:
    """Each answer reads what is published at that moment. Nothing stays open, and no run waits.

    `region` takes ids or names, one or several, or `states` or `counties`. `age_group` takes
    `80+`, `0-4`, `A80+` or `all`. None is every one. `as_of` gives what was known on that day, and
    `since` and `until` limit the dates, both included.

    A frame's `attrs` hold the `publication_date` that it came from, as text like `2025-02-06`,
    whether it is `simulated`, and the `errata` that RKI has declared for it. Each of those is an
    `ErratumWarning` too.
    """

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path).expanduser().resolve()

    def __repr__(self) -> str:
        return f"rki_assets.open({str(self.path)!r})"

    def tables(self) -> list[str]:
        """The names that `table` and `sql` can read."""
        with reading(self.path) as db:
            return table_names(db)

    def table(
        self,
        name: str,
        *,
        as_of: Day = None,
        region: Regions = None,
        age_group: Ages = None,
        since: Day = None,
        until: Day = None,
        indicator: Indicators = None,
        names: bool = False,
    ) -> "DataFrame":
        """A table's rows. Of a table by county, a state gives its counties.

        With `as_of` there is always a `publication_date` column, and with `names` a name.
        """
        with reading(self.path) as db:
            name, indicators = tables.full_name(db, name), indicators_of(db, indicator)
            choice = Choice.of(
                region, age_group, as_of, since, until, _regions(db, name, indicators)
            )
            answer = tables.table(db, name, choice, indicators)
            if choice.as_of:
                answer = tables.with_publication(db, name, answer, choice.as_of)
            errata = errata_of(db, f"{name} {indicators}", choice.as_of)
            return _frame(
                db, tables.with_names(db, answer, indicators) if names else answer, errata
            )

    def indicator(
        self,
        name: str,
        *,
        region: Regions = GERMANY,
        age_group: Ages = ALL,
        as_of: Day = None,
        since: Day = None,
        until: Day = None,
    ) -> "DataFrame":
        """An indicator's `date` and `value`. `cases` and `deaths` are the case file's, by day."""
        with reading(self.path) as db:
            choice = Choice.of(region, age_group, as_of, since, until, _regions_of(db, name))
            return _frame(db, measure(db, name, choice).newest(), errata_of(db, name, choice.as_of))

    def versions(
        self,
        name: str,
        *,
        region: Regions = GERMANY,
        age_group: Ages = ALL,
        as_of: Day = None,
        since: Day = None,
        until: Day = None,
        max_age: int | None = None,
    ) -> "DataFrame":
        """Every value of every publication, as `nowcast`, `forecast` and `score` take them.

        `max_age` leaves out values that were older than so many days when they were published.
        The frame's `attrs` tell the models its country, kind of unit and missing reports.
        """
        with reading(self.path) as db:
            choice = Choice.of(region, age_group, as_of, since, until, _regions_of(db, name))
            errata = errata_of(db, name, choice.as_of, with_earlier=True)
            frame = _frame(db, measure(db, name, choice).versions(max_age), errata)
            frame.attrs |= facts_of(db, indicators_of(db, name)[0], choice)
        return frame

    def triangle(
        self,
        name: str = "cases",
        *,
        region: Regions = GERMANY,
        age_group: Ages = ALL,
        as_of: Day = None,
        since: Day = None,
        until: Day = None,
        by: Period = None,
        max_delay: int | None = None,
    ) -> "DataFrame":
        """A row for each `reference_date` and `delay`, which is in days or weeks as `by` says.

        `confirm` is the value then, and `count` what that delay added. In a gap of the
        publications both are missing. So is the `count` after it, whose delay nobody saw.
        """
        with reading(self.path) as db:
            choice = Choice.of(region, age_group, as_of, since, until, _regions_of(db, name))
            errata = errata_of(db, name, choice.as_of, with_earlier=True)
            return _frame(db, measure(db, name, choice, by).triangle(max_delay), errata)

    def paths(
        self,
        name: str,
        *,
        region: Regions = GERMANY,
        age_group: Ages = ALL,
        as_of: Day = None,
        until: Day = None,
        samples: int = 1000,
        seed: int = 0,
    ) -> "DataFrame":
        """Ways in which an indicator may go on, as `rki_assets.paths` gives them.

        Their first four weeks have the quantiles in gold.indicator_forecasts.
        """
        # Imported here, as no other answer needs the models.
        from rki_assets.api.paths import paths

        with reading(self.path) as db:
            choice = Choice.of(region, age_group, as_of, None, until, _regions_of(db, name))
            drawn = paths(db, name, choice, samples, seed)
            drawn.rows.attrs |= _attrs(db, drawn.day, errata_of(db, name, choice.as_of), 4)
        return drawn.rows

    def chance(
        self,
        name: str,
        *,
        above: float,
        region: Regions = GERMANY,
        age_group: Ages = ALL,
        as_of: Day = None,
        weeks: int = 4,
        total: bool = False,
        samples: int = 10_000,
        seed: int = 0,
    ) -> float:
        """That any of the next `weeks` is `above` a value, from 0 to 1. With `total`, their sum."""
        from rki_assets.api.paths import chance

        with reading(self.path) as db:
            choice = Choice.of(region, age_group, as_of, None, None, _regions_of(db, name))
            found = chance(db, name, choice, above, weeks, total, samples, seed)
            _warned(errata_of(db, name, choice.as_of), stacklevel=3)
        return found

    def sql(self, query: str, parameters: list[Any] | dict[str, Any] | None = None) -> "DataFrame":
        """Runs DuckDB SQL, with `parameters` for its `?` or `$name`."""
        with reading(self.path) as db:
            return _frame(
                db, Answer(query, None), errata_of_query(db, query, parameters), parameters
            )

    def export(self, name: str, file: str | PathLike[str], **options: Any) -> Exported:
        """Writes a table or a shape, with the options of `rki-assets export`."""
        done = export(self.path, name, file, **options)
        for erratum in done.errata:
            warnings.warn(erratum, ErratumWarning, stacklevel=2)
        return done


def _regions_of(db: DuckDBPyConnection, indicator: str) -> RegionNames:
    return RegionNames(db, indicators_of(db, indicator))


def _regions(
    db: DuckDBPyConnection, table: str, indicators: list[str]
) -> Callable[[str], list[str]]:
    """How to read the regions of a question about a table, indicators, or both."""
    is_of_series = indicators or table.startswith(tables.OF_SERIES)
    return RegionNames(db, indicators) if is_of_series else places.region_ids


def _frame(
    db: DuckDBPyConnection,
    answer: Answer,
    errata: list[Erratum],
    parameters: list[Any] | dict[str, Any] | None = None,
) -> "DataFrame":
    result = db.execute(answer.query, parameters)
    if result is None or not result.description:
        raise PlainError("The query is empty.")
    # DuckDB sums in 128 bits, and would hand those to pandas as floats.
    sums = [at for at, column in enumerate(result.description) if column[1].id == "hugeint"]
    frame = result.df()
    for name in frame.columns[sums]:
        frame[name] = frame[name].astype("Int64" if frame[name].hasnans else "int64")
    frame.attrs = _attrs(db, answer.publication_date, errata, stacklevel=5)
    return frame


def _attrs(
    db: DuckDBPyConnection, day: date | None, errata: list[Erratum], stacklevel: int
) -> dict[Hashable, object]:
    return {
        # pandas saves `attrs` in a Parquet file as JSON, which has no dates.
        "publication_date": day and day.isoformat(),
        "simulated": bool(is_simulated(db)),
        "errata": _warned(errata, stacklevel),
    }


def _warned(errata: list[Erratum], stacklevel: int) -> list[str]:
    for erratum in errata:
        warnings.warn(str(erratum), ErratumWarning, stacklevel)
    return list(map(str, errata))
