"""All versions of a series, from a frame or from stored intervals."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Self

import numpy as np
import pandas as pd

from rki_assets.models import missing
from rki_assets.models.facts import DatedBy, Facts, UnitKind
from rki_assets.models.snapshot import Gap, Snapshot
from rki_assets.models.versions import (
    WEEK,
    WHOLE,
    Integers,
    checked_versions,
    day_numbers,
    refuse_changes_alone,
    strata_of,
)

Gaps = Mapping[int, Sequence[Gap]]
"""By publication day."""


class Archive:
    """Days are counted from 1970."""

    def __init__(
        self, intervals: pd.DataFrame, days: Sequence[int], facts: Facts, gaps: Gaps | None = None
    ) -> None:
        """`intervals` has the strata, `date` and `value`, and when that value stood.

        That is from the day `valid_from` up to the day before `valid_to`.
        """
        self.days, self.facts, self.gaps = days, facts, gaps or {}
        self.columns = strata_of(intervals)
        numbered = [_numbered(intervals, name) for name in WHOLE]
        (region, regions), (age, ages) = numbered
        rows, pairs = pd.factorize(region * len(ages) + age, sort=True)
        self.strata = [(regions[pair // len(ages)], ages[pair % len(ages)]) for pair in pairs]
        columns, self.dates = pd.factorize(intervals["date"].to_numpy(np.int64), sort=True)

        order = np.argsort(intervals["valid_from"].to_numpy(), kind="stable")
        self._cells = (rows * len(self.dates) + columns)[order]
        self._values, self._starts, self._ends = (
            intervals[name].to_numpy(kind)[order]
            for name, kind in (("value", float), ("valid_from", np.int32), ("valid_to", np.int32))
        )
        self._latest_end = np.maximum.accumulate(self._ends)

    @classmethod
    def of(
        cls,
        versions: pd.DataFrame,
        final_after: int,
        holidays: str | None = None,
        unit_kind: UnitKind | None = None,
        dated_by: DatedBy | None = None,
    ) -> Self:
        """Checks a frame of versions. A fact that is not given is taken from its `attrs`."""
        frame = checked_versions(versions, final_after)
        refuse_changes_alone(frame, final_after)
        country = versions.attrs.get("holidays") if holidays is None else holidays
        facts = Facts(
            unit_kind or versions.attrs.get("unit_kind"),
            str(country).upper() if country else None,
            dated_by,
        )
        number, days = pd.factorize(day_numbers(frame["publication_date"]), sort=True)
        # A value stands until the next version, so one that is not repeated was taken back.
        ends = np.append(days[1:], np.iinfo(np.int32).max).astype(np.int32)
        del frame["publication_date"]
        frame["date"] = day_numbers(frame["date"])
        frame["valid_from"], frame["valid_to"] = days.astype(np.int32)[number], ends[number]
        archive = cls(frame, days.tolist(), facts)
        told = _told_gaps(versions.attrs.get("missing_reports", "[]"), archive.columns)
        has_regions = len({region for region, _ in archive.strata}) > 1
        archive.gaps = {**(missing.silences(archive) if has_regions else {}), **told}
        return archive

    def as_of(self, day: int) -> Snapshot | None:
        """None if no value stood on that day."""
        key = np.int32(day)
        span = slice(*(one.searchsorted(key, "right") for one in (self._latest_end, self._starts)))
        stands = self._ends[span] > day
        if not stands.any():
            return None
        rows, columns = np.divmod(self._cells[span][stands], len(self.dates))
        is_row, is_column = np.bincount(rows) > 0, np.bincount(columns) > 0
        reported = np.full((is_row.sum(), is_column.sum()), np.nan)
        cells = (is_row.cumsum() - 1)[rows], (is_column.cumsum() - 1)[columns]
        reported[cells] = self._values[span][stands]
        strata = [self.strata[row] for row in np.flatnonzero(is_row).tolist()]
        dates = self.dates[np.flatnonzero(is_column)]
        return Snapshot(
            day, strata, dates, reported, self.facts, self.gaps.get(day, ()), self.columns
        )

    def __iter__(self) -> Iterator[Snapshot]:
        return filter(None, map(self.as_of, self.days))

    @property
    def period(self) -> int:
        """The days between dates, if they are months or the like. Otherwise a week."""
        steps = np.diff(self.dates)
        is_long = len(steps) and steps.min() > WEEK and (steps % WEEK).any()
        return int(steps.max()) if is_long else WEEK


def _numbered(frame: pd.DataFrame, column: str) -> tuple[Integers, list[str]]:
    """Each row's place among the column's sorted labels."""
    if column not in frame:
        return np.zeros(len(frame), np.int64), [WHOLE[column]]
    codes, distinct = pd.factorize(frame[column])
    labels, places = np.unique(np.array(distinct, object), return_inverse=True)
    return places[codes], labels.tolist()


def _told_gaps(text: str, columns: Sequence[str]) -> Gaps:
    """From JSON rows of a publication day and the first fields of a gap."""
    rows = json.loads(text)
    gaps: dict[int, list[Gap]] = {}
    # A frame of one region may have dropped the column that names it.
    is_unnamed = "region_id" not in columns and len({row[1] for row in rows}) == 1
    for day, region, *fields in rows:
        gap = Gap._make([WHOLE["region_id"] if is_unnamed else region, *fields, *[np.nan] * 3])
        gaps.setdefault(day, []).append(gap)
    return gaps
