"""Finds values that stand in for a missing report, such as 100000 or a sudden 0.

A placeholder is one value, perhaps repeated, that lies far above or far below the values on both
sides of it. A wave, however steep, is not taken for one, as its values differ from week to week.
"""

import numpy as np

from rki_assets.models.versions import Floats, Mask

# On a log scale, between neighbouring weeks. Across a gap it grows, up to twice this.
_LEAP = np.log(5)
# Added before the logarithm, so that a handful of cases makes no leap.
_FEW_CASES = 5
# A value that stays for more weeks than this is real.
_LONGEST_RUN = 8


def find(values: Floats, case: Floats) -> tuple[Mask, Mask]:
    """The placeholders by (stratum, week), and the strata whose newest value is one by its height.

    That value may also be the start of an outbreak, which only the next one can tell.
    """
    is_placeholder, ends_in_a_leap = np.zeros(values.shape, bool), np.zeros(len(values), bool)
    # The ends have one neighbour, so they are judged once the placeholders between them are gone.
    for is_at_the_ends in (False, True):
        rows, weeks = np.nonzero(~np.isnan(values) & ~is_placeholder)
        known = values[rows, weeks]
        starts = np.flatnonzero((np.diff(known, prepend=-1) != 0) | (np.diff(rows, prepend=-1) > 0))
        lengths, row = np.diff(starts, append=len(known)), rows[starts]
        logs = np.log(known[starts] + _FEW_CASES * case[row] + 1e-300)
        apart = (weeks[starts] - weeks[starts - 1]).clip(1, 4)
        is_first = np.diff(row, prepend=-1) > 0
        leap_in = np.sign(change := logs - np.roll(logs, 1)) * ~is_first
        leap_in *= np.abs(change) > _LEAP * np.sqrt(apart)
        if not leap_in.any():
            break
        leap_out, is_last = np.roll(leap_in, -1), np.roll(is_first, -1)
        if is_at_the_ends:
            is_odd = (is_first & (leap_out != 0)) | (is_last & (leap_in != 0))
        else:
            is_odd = leap_in * leap_out < 0
        is_odd &= lengths <= _LONGEST_RUN
        ends_in_a_leap[row[is_odd & is_last & (leap_in > 0)]] = True
        is_placeholder[rows, weeks] = np.repeat(is_odd, lengths)
    return is_placeholder, ends_in_a_leap
