"""The level of a date that has hardly been reported yet, taken from the dates before it.

Multiplying a few early reports would give a wild figure. Arrays run over (stratum, date).
"""

import numpy as np

from rki_assets.models.versions import WEEK, Floats, Integers, ratio

# A date stands on its own reports alone once they are this share of its final value.
_ENOUGH = 0.7
# How much of the last week's growth goes on, and the cases below which growth is noise.
_MOMENTUM = 0.35
_NOISY_CASES = 20.0


def borrow_levels(
    level: Floats, growth: Floats, dates: Integers, case: Floats
) -> tuple[Floats, Floats]:
    """Returns the new levels, and the share of each that comes from earlier dates."""
    borrowed = np.clip(1 - 1 / (growth * _ENOUGH), 0, 1)
    level = level.copy()
    for column in np.flatnonzero((borrowed > 0).any(axis=0)):
        expected = _expected(level[:, :column], dates[: column + 1], _NOISY_CASES * case[:, 0])
        factor = ratio(expected, level[:, column])
        borrowed[:, column] *= factor > 0
        level[:, column] *= np.where(factor > 0, factor, 1) ** borrowed[:, column]
    return level, borrowed


def _expected(earlier: Floats, dates: Integers, noisy: Floats) -> Floats:
    """From the two weeks before the last of the dates. It is 0 or NaN where they are lacking."""
    in_a_week = max(int((dates[:-1] >= dates[-1] - WEEK).sum()), 1)
    if earlier.shape[1] < 2 * in_a_week:
        return np.zeros(len(earlier))
    weeks = earlier[:, -2 * in_a_week :].reshape(len(earlier), 2, in_a_week)
    before, last = weeks.sum(axis=2).T
    trend = ratio(last + noisy, before + noisy) ** _MOMENTUM
    weekday = ratio(in_a_week * weeks[:, :, 0].sum(axis=1) + noisy, before + last + noisy)
    return np.asarray(last / in_a_week * trend * weekday)
