"""The rest of a winter, read from paths: when its peak is, and how high."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from rki_assets.models.facts import DatedBy, UnitKind
from rki_assets.models.forecasts import Model, forecast_of_a_frame, on_one_thread
from rki_assets.models.sampling.course import AHEAD
from rki_assets.models.sampling.paths import RECENT, Paths
from rki_assets.models.sampling.waves import Waves
from rki_assets.models.seasons import LEAST_WEEKS, season_name, season_of, season_start, winter_end
from rki_assets.models.snapshot import Snapshot
from rki_assets.models.stored import Forecasts
from rki_assets.models.versions import (
    CHANCES,
    PEAK_DATES,
    PEAK_LEVELS,
    PEAKS,
    WEEK,
    Day,
    Floats,
    Integers,
    Mask,
    as_days,
    ratio,
)
from rki_assets.reasons import Reason

HEIGHTS = [*PEAKS, "last_season_peak"]
"""The columns that are in the series' own unit."""
LEAST_WINTERS = 2
_FIGURES = [*CHANCES, *PEAKS, *PEAK_DATES, "last_season_peak"]
_SAMPLES = 400
# With more than this share of the winter's weeks unknown, the peak may well lie among them.
_MOST_UNKNOWN = 1 / 3


def outlook(
    versions: pd.DataFrame,
    final_after: int,
    holidays: str | None = None,
    *,
    as_of: Day | None = None,
    model: Model | None = None,
    waves: Waves | None = None,
    unit_kind: UnitKind | None = None,
    dated_by: DatedBy | None = None,
) -> pd.DataFrame:
    """The winter's peak as seen on each publication day, or on the last one up to `as_of` alone.

    It takes what `paths` takes. A winter runs from week 40 to week 20.

    Returns the strata, `publication_date`, `season`, `chance_peak_passed`,
    `chance_above_last_season`, `last_season_peak`, and the peak's height and week as `peak_q10` to
    `peak_q90` and `peak_date_q10` to `peak_date_q90`. Where these are missing, `reason` says why.
    """
    snapshots, rows = forecast_of_a_frame(
        versions, final_after, holidays, unit_kind, dated_by, model, as_of
    )
    with on_one_thread():
        return outlooks(snapshots, Forecasts(rows), waves)


def outlooks(
    snapshots: Iterable[Snapshot], forecasts: Forecasts, waves: Waves | None = None
) -> pd.DataFrame:
    """The snapshots bring their nowcasts."""
    parts = [_Winter(one).outlook(*forecasts.paths(one, waves)) for one in snapshots]
    if not parts:
        return pd.DataFrame()
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    days = {name: as_days(columns[name]) for name in ["publication_date", *PEAK_DATES]}
    return pd.DataFrame(columns | days)


class _Winter:
    """Weeks are those of the snapshot's history, and go on past its end."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._past = snapshot, snapshot.history
        self._season = season_of(snapshot.day)
        self._is_known = ~np.isnan(self._past.values)

    def outlook(self, paths: Paths, reasons: np.ndarray) -> dict[str, np.ndarray]:
        snapshot, past = self._snapshot, self._past
        figures = np.full((len(_FIGURES), len(reasons)), np.nan)
        if snapshot.day >= winter_end(self._season):
            reasons[:] = Reason.OUTSIDE_THE_WINTER()
        else:
            self._add_reasons(reasons)
            rows = np.flatnonzero(~reasons.astype(bool))
            left = self._weeks(self._season).stop - 1 - past.newest_whole[rows].min(initial=2**31)
            for some, values in paths.in_turn(rows, int(np.clip(left, 1, AHEAD)), _SAMPLES):
                figures[:, some] = self._figures(some, values)
        return {
            **snapshot.labels(past.strata),
            "publication_date": np.full(len(reasons), snapshot.day),
            "season": np.full(len(reasons), season_name(self._season), object),
            **dict(zip(_FIGURES, figures, strict=True)),
            "reason": reasons,
        }

    def _add_reasons(self, reasons: np.ndarray) -> None:
        """A later reason takes the place of an earlier one."""
        past, now = self._past, self._weeks(self._season)
        earlier = range(season_of(past.first_end), self._season)
        winters = sum(map(self._has_winter, earlier), np.zeros(len(reasons), int))
        week = np.arange(past.values.shape[1])
        is_winter = np.zeros(len(week), bool)
        for season in earlier:
            is_winter[self._weeks(season)] = True
        in_winter, in_summer = (
            ratio(np.nansum(past.values[:, weeks], axis=1), self._is_known[:, weeks].sum(axis=1))
            for weeks in (is_winter, ~is_winter & (week < now.start))
        )
        due = (past.last + 1 - now.start).clip(0)
        is_patchy = self._is_known[:, now].sum(axis=1) < (1 - _MOST_UNKNOWN) * due
        has_forecast = ~reasons.astype(bool)
        reasons[has_forecast & (in_winter <= in_summer)] = Reason.NO_WINTER_PEAK()
        reasons[has_forecast & (winters < LEAST_WINTERS)] = Reason.TOO_FEW_WINTERS(
            count=LEAST_WINTERS
        )
        lacks_reports = is_patchy | self._lacks_reports(self._season)
        reasons[has_forecast & lacks_reports] = Reason.REPORTS_ARE_MISSING()

    def _figures(self, rows: Integers, values: np.ndarray) -> Floats:
        """From paths by (week, row, sample). Of equal weeks the first is the peak."""
        past, now = self._past, self._weeks(self._season)
        if self._snapshot.facts.unit_kind == "count" and (past.case[rows] == 1).all():
            values = values.round()
        first = past.newest_whole[rows] + 1 - RECENT
        weeks = first + np.arange(len(values))[:, None]
        values[(weeks < now.start) | (weeks >= now.stop) | np.isnan(values[..., 0])] = -1
        week = np.arange(past.values.shape[1])
        is_final = self._is_known[rows] & (week >= now.start) & (week < first[:, None])
        final = np.where(is_final, past.values[rows], -1)
        so_far, to_come = final.max(axis=1, keepdims=True), values.max(axis=0)
        peak = np.maximum(so_far, to_come)
        when = np.where(
            so_far >= to_come, final.argmax(axis=1)[:, None], first[:, None] + values.argmax(axis=0)
        )

        before = self._season - 1
        last_peak = np.fmax.reduce(past.values[rows, self._weeks(before).start : now.start], axis=1)
        last_peak[(~self._has_winter(before) | self._lacks_reports(before))[rows]] = np.nan
        places = (PEAK_LEVELS * _SAMPLES).astype(int)
        return np.vstack(
            [
                (when <= past.newest_whole[rows, None]).mean(axis=1),
                np.where(np.isnan(last_peak), np.nan, (peak > last_peak[:, None]).mean(axis=1)),
                np.sort(peak)[:, places].T,
                past.dates(rows, np.sort(when)[:, places].T),
                last_peak,
            ]
        )

    def _weeks(self, season: int) -> slice:
        """Those that end in its winter."""
        days = season_start(season), winter_end(season)
        return slice(*(max(-((self._past.first_end - day) // WEEK), 0) for day in days))

    def _has_winter(self, season: int) -> Mask:
        return np.asarray(self._is_known[:, self._weeks(season)].sum(axis=1) >= LEAST_WEEKS)

    def _lacks_reports(self, season: int) -> Mask:
        first, end, snapshot = season_start(season), winter_end(season), self._snapshot
        gaps = (gap for gap in snapshot.gaps if gap.last_date >= first and gap.first_date < end)
        regions = {gap.region_id for gap in gaps}
        return np.array([snapshot.regions[row] in regions for row in self._past.strata], bool)
