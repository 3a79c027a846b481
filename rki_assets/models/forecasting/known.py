"""What was known on one publication day, and the forecasts that follow from it."""

import numpy as np
from numpy.typing import NDArray

from rki_assets.models.forecasting.curves import MOST_STEPS, Curves, one_case, without_gaps
from rki_assets.models.forecasting.ensemble import Ensemble
from rki_assets.models.versions import QUANTILES, REPORTS_MISSING, WEEK, Floats
from rki_assets.reasons import Reason

Columns = dict[str, np.ndarray]
_HORIZONS = np.arange(1, 5)
_LEAST_WEEKS = 16
_MOST_WEEKS = 15 * 52
# A stratum that ended this many weeks before the others gets no rows.
_GONE_AFTER_WEEKS = 26
# After missing reports, a curve needs this many weeks to show its growth.
_WEEKS_AFTER_A_GAP = 3
# In cases: what rounding adds to the error of small values.
_ROUNDING = 0.7
_FINE, _TOO_SHORT, _TOO_OLD, _NEGATIVE, _MISSING, _NO_OPENMP = range(6)
_REASONS = np.array(
    [
        None,
        Reason.TOO_FEW_WEEKS(weeks=_LEAST_WEEKS),
        Reason.NEWEST_VALUE_IS_OLD(weeks=MOST_STEPS),
        Reason.NEGATIVE_VALUES(),
        REPORTS_MISSING,
        Reason.NO_OPENMP(),
    ]
)


def no_rows() -> Columns:
    whole_numbers = {
        name: np.empty(0, np.int64) for name in ("stratum", "publication_date", "date", "horizon")
    }
    figures = {name: np.empty(0) for name in ("reported", *QUANTILES)}
    return {**whole_numbers, **figures, "reason": _REASONS[:0]}


class Known:
    """What was known on a day, of the strata and weeks that it had. Arrays run over both."""

    def __init__(
        self,
        day: int,
        first_date: int,
        is_whole: NDArray[np.bool_],
        layers: Floats,
        is_missing: NDArray[np.bool_],
    ) -> None:
        """`layers` are the values as published, their nowcasts, and those nowcasts' deviations."""
        has_value = ~np.isnan(layers[0])
        weeks = np.flatnonzero(has_value.any(axis=0))
        start = max(weeks[0], weeks[-1] - _MOST_WEEKS)
        is_there = has_value[:, max(weeks[-1] - _GONE_AFTER_WEEKS, 0) :].any(axis=1)
        self.day, self._first_date = day, first_date + WEEK * int(start)
        self._strata, self._is_whole = np.flatnonzero(is_there), is_whole[is_there]
        self._published, medians, self._errors = layers[:, is_there, start : weeks[-1] + 1]
        self._values = np.where(np.isnan(medians), self._published, medians)
        is_missing = is_missing[is_there, start : weeks[-1] + 1]
        self._values[is_missing] = np.nan
        has_value = ~np.isnan(self._published)
        self._last = has_value.shape[1] - 1 - has_value[:, ::-1].argmax(axis=1)
        has_value &= ~is_missing
        is_short = (has_value[:, 1:] & has_value[:, :-1]).sum(axis=1) < _LEAST_WEEKS - 1
        self._reason = np.select(
            [
                is_missing[:, -_WEEKS_AFTER_A_GAP:].any(axis=1),
                (self._published < 0).any(axis=1),
                is_short,
            ],
            [_MISSING, _NEGATIVE, _TOO_SHORT],
            _FINE,
        )
        self.is_usable = self._reason == _FINE

    def curves(self, country: str | None, since: int = 0) -> Curves:
        values = self._with_the_whole(self._values)
        case = one_case(self._with_the_whole(self._published))
        return Curves(self._first_date, values, case, country, since)

    def _with_the_whole(self, values: Floats) -> Floats:
        """The whole, and then the usable parts. Without a whole their sum stands in."""
        parts = values[self.is_usable & ~self._is_whole]
        whole = values[self.is_usable & self._is_whole]
        if not len(whole):
            whole = without_gaps(parts).sum(axis=0, keepdims=True)
            whole[:, np.isnan(parts).all(axis=0)] = np.nan
        return np.vstack([whole, parts])

    def forecasts(self, ensemble: Ensemble | None, country: str | None) -> Columns:
        rows = np.repeat(np.arange(len(self._strata)), len(_HORIZONS))
        horizons = np.tile(_HORIZONS, len(self._strata))
        targets, last = (self.day - self._first_date) // WEEK + horizons, self._last[rows]
        is_old = self.is_usable[rows] & (targets - last > MOST_STEPS)
        reasons = np.where(is_old, _TOO_OLD, self._reason[rows])
        if ensemble is None:
            reasons[reasons == _FINE] = _NO_OPENMP
        quantiles = np.full((len(rows), len(QUANTILES)), np.nan)
        if ensemble and (is_due := reasons == _FINE).any():
            curves = self.curves(country, since=last[is_due].min())
            places = np.cumsum(self.is_usable & ~self._is_whole) * ~self._is_whole
            due, weeks = rows[is_due], last[is_due]
            where = places[due], weeks, targets[is_due] - weeks
            level = self._values[due, weeks] + curves.added[places[due], 0]
            rounding = _ROUNDING * curves.case[places[due], 0]
            start_error = np.hypot(np.nan_to_num(self._errors[due, weeks]), rounding) / level
            growth = ensemble.predict(curves.features(*where), np.log1p(start_error))
            quantiles[is_due] = curves.grown(*where, growth)
        return {
            "stratum": self._strata[rows],
            "publication_date": np.full(len(rows), self.day),
            "date": self._first_date + WEEK * targets,
            "horizon": horizons,
            "reported": self._published[rows, last],
            **dict(zip(QUANTILES, quantiles.T, strict=True)),
            "reason": _REASONS[reasons],
        }
