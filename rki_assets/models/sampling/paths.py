"""The paths of one snapshot, which agree with its forecast."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from rki_assets.models.facts import bounded, unbounded
from rki_assets.models.history import WEEKS_AHEAD
from rki_assets.models.sampling import drawing
from rki_assets.models.sampling.course import Course
from rki_assets.models.sampling.drawing import Dice, Samples
from rki_assets.models.sampling.waves import Waves
from rki_assets.models.snapshot import Snapshot
from rki_assets.models.versions import Floats, Integers, Mask

RECENT = 8
"""So many weeks up to the newest whole one are drawn too, as they are not final."""
# Of a stratum and sample. More at once would leave the processor's cache, and be slower.
_CELLS_AT_ONCE = 50_000


class Paths:
    def __init__(self, snapshot: Snapshot, quantiles: Floats, waves: Waves | None = None) -> None:
        """`quantiles` run over (horizon, row of the snapshot's history, quantile)."""
        self.snapshot, self._quantiles, self._waves = snapshot, quantiles, waves or Waves()
        self.has_paths: Mask = np.asarray(~np.isnan(quantiles).any(axis=(0, 2)))

    @cached_property
    def _course(self) -> Course:
        return Course.of(self.snapshot, self._waves)

    def in_turn(
        self, rows: Integers, weeks: int, samples: int, seed: int = 0
    ) -> Iterator[tuple[Integers, Samples]]:
        """Some of the rows at a time, with their values by (week, row, sample).

        The weeks are the `RECENT` ones, and so many after those. Fewer weeks give the same start.
        """
        at_once = max(_CELLS_AT_ONCE // samples, 1)
        for first in range(0, len(rows), at_once):
            some = rows[first : first + at_once]
            yield some, self._drawn(some, weeks, Dice(len(some), samples, seed, first))

    def _drawn(self, rows: Integers, weeks: int, dice: Dice) -> Samples:
        course, start = Course(*(one[rows] for one in self._course)), dice()
        ceiling = self.snapshot.facts.ceiling(self.snapshot.history.values)
        quantiles = unbounded(self._quantiles[:, rows], ceiling)
        near = drawing.forecast_weeks(course, quantiles, start, dice, self._waves)
        far = drawing.later_weeks(course, near, weeks - WEEKS_AHEAD, dice, self._waves)
        ahead = np.concatenate([near[:weeks], far], dtype=np.float32)
        ahead = ahead if np.isinf(ceiling) else bounded(ahead, ceiling).astype(np.float32)
        recent = self._recent(rows, start, ahead[0]).clip(0, ceiling)
        return np.concatenate([recent, ahead], dtype=np.float32)

    def _recent(self, rows: Integers, start: Samples, first: Samples) -> Floats:
        """Nowcasts err as the start does. Weeks that are over, but not reported, are bridged."""
        past = self.snapshot.history
        last = past.last[rows]
        weeks = past.newest_whole[rows] + np.arange(1 - RECENT, 1)[:, None]
        cells = rows, weeks.clip(0, last)
        values = past.values[cells][..., None] + past.errors[cells][..., None] * start
        way = ((weeks - last).clip(0) / (past.newest_whole[rows] + 1 - last))[..., None]
        return np.asarray(values + way * (first - values))
