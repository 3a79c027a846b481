"""How curves have grown of late, to tell whether they rise and fall together."""

from typing import NamedTuple, Self

import numpy as np

from rki_assets.models.versions import Floats

SPAN = 3
"""In weeks. Growth over a single week is mostly noise."""
_RECENT_WEEKS = 3 * 52
# Added before the logarithm: a few cases, and a share of the highest week.
_CASES, _OF_THE_HIGHEST = 2, 0.001
# The variance of growth where there are too many cases for counting noise to matter.
_LEAST_VARIANCE = 0.05


class Growth(NamedTuple):
    """Arrays by (curve, week), with 0 where a value is lacking."""

    rates: Floats
    """On the log scale."""
    noise: Floats
    """Their variance from counting alone."""
    weights: Floats

    @classmethod
    def of(cls, values: Floats, case: Floats) -> Self:
        recent = values[:, -_RECENT_WEEKS:]
        highest = np.nan_to_num(recent).max(axis=1)
        raised = recent + (_CASES * case + _OF_THE_HIGHEST * highest + 1e-300)[:, None]
        rates = np.log(raised[:, SPAN:] / raised[:, :-SPAN])
        noise = case[:, None] / raised[:, SPAN:] + case[:, None] / raised[:, :-SPAN]
        return cls(*np.nan_to_num([rates, noise, 1 / (_LEAST_VARIANCE + noise)]))
