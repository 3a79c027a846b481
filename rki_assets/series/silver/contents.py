"""What a version holds: from its file through the declaration, or as history has it."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

import pandas as pd

from rki_assets.errors import BadFileError
from rki_assets.reasons import Reason
from rki_assets.series.bronze import parquet
from rki_assets.series.bronze.parquet import ParsedFile
from rki_assets.series.declaration import Indicator, Series
from rki_assets.series.faults import blaming
from rki_assets.series.grid import day_number
from rki_assets.series.silver import judging
from rki_assets.series.silver.curves import Curves
from rki_assets.series.silver.history import Rewrite
from rki_assets.series.silver.shared_tables import TriedVersion
from rki_assets.series.silver.version import KeyedValues
from rki_assets.storage.folder import DataFolder

_OWN_REGION = ["region_id", "name", "state_id", "population"]
_NO_REGIONS = pd.DataFrame(columns=_OWN_REGION)


class Content(NamedTuple):
    values: KeyedValues
    curves: Curves
    row_count: int | None
    own_doubts: Collection[str] = ()
    indicators: Collection[Indicator] = ()
    regions: pd.DataFrame | None = None
    """The series' own. None if the file was not read."""
    shortfall: str | None = None
    """Which of the declared columns the file lacks."""
    problem: str | None = None
    """Why a loaded version's file cannot be read any more. The values are then those stored."""


@dataclass
class Contents:
    series: Series
    folder: DataFolder
    history: Rewrite
    indicators: dict[str, Indicator]
    """Those of the versions that are loaded."""

    def of_file(self, file: ParsedFile, loaded: TriedVersion | None) -> Content:
        """Raises `BadFileError`, unless this very file is `loaded`: the code is then at fault."""
        try:
            content = self._read(file)
            if loaded and (empty := content.curves.empty):
                had = self.history.strata.indicators_in(self.stored(loaded).values)
                if lost := ", ".join(sorted(had & empty)):
                    why = content.shortfall or Reason.INDICATORS_ARE_EMPTY(indicators=lost)
                    raise BadFileError(why)
        except BadFileError as error:
            if not loaded:
                raise
            return self.stored(loaded)._replace(problem=str(error))
        return content

    def stored(self, version: TriedVersion, values: KeyedValues | None = None) -> Content:
        """Without the values that only stand because their indicator has ended."""
        day = version.publication_date
        values = self.history.stored(day) if values is None else values
        values = values.only(~self.history.strata.are_of(version.ended, values.keys))
        curves = self._curves(day, values, (), version.ended)
        if version.repeats_running_week and version.newest_date:
            curves = replace(curves, running_from=day_number(version.newest_date))
        return Content(values, curves, version.row_count)

    def _read(self, file: ParsedFile) -> Content:
        """A file may lack a column only if that leaves an indicator without values."""
        if not file.shortfall:
            return self._declared(file)
        with suppress(BadFileError):
            if (content := self._declared(file)).curves.empty:
                return content._replace(shortfall=file.shortfall)
        raise BadFileError(file.shortfall)

    def _declared(self, file: ParsedFile) -> Content:
        series, strata = self.series, self.history.strata
        frame = parquet.rows(self.folder, series, file)
        with blaming(series):
            rows = series.rows_of(frame)
            values = strata.encode(rows)
            empty = {indicator.name for indicator in rows} - strata.indicators_in(values)
            curves = self._curves(file.day, values, rows.keys(), empty)
            judging.refuse_the_future(curves)
            judging.refuse_foreign_regions(series, curves)
            doubts = judging.own_doubts(series, rows, curves)
            regions = series.to_regions(frame)[_OWN_REGION] if series.to_regions else _NO_REGIONS
        return Content(values, curves, len(frame), doubts, list(rows), regions)

    def _curves(
        self, day: date, values: KeyedValues, read: Collection[Indicator], empty: Collection[str]
    ) -> Curves:
        """What is judged. Details come and go with a method, so they are left out."""
        about = self.indicators | {indicator.name: indicator for indicator in read}
        signed = {name for name, indicator in about.items() if indicator.may_be_negative}
        whole = Curves(
            day,
            self.series.period_days,
            self.history.strata,
            values.keys,
            values.values,
            day_number(day),
            signed,
            frozenset(empty),
        )
        return whole.without({name for name, one in about.items() if one.is_detail})
