"""What is declared about a series, and the one guess at the size of a case."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from rki_assets.errors import PlainError
from rki_assets.models.versions import Floats

UnitKind = Literal["count", "rate", "share", "amount"]
DatedBy = Literal["first_day", "last_day"]
# A curve that never moves, or never repeats a value, shows no case. This share of its smallest
# value stands in.
_SHARE_IF_UNSEEN = 0.001
# One or two zeros may be placeholders, or surround a lone spike.
_OFTEN = 3


@dataclass(frozen=True)
class Facts:
    """None stands for a fact that nobody declared."""

    unit_kind: UnitKind | None = None
    """A share is in per cent."""
    country: str | None = None
    """The ISO code of the country whose holidays apply."""
    dated_by: DatedBy | None = None
    """Which day of a week its date is. Undeclared, a Monday is the first and any other the last."""

    def __post_init__(self) -> None:
        for name, allowed in (("unit_kind", get_args(UnitKind)), ("dated_by", get_args(DatedBy))):
            if (given := getattr(self, name)) not in (None, *allowed):
                raise PlainError(f"{name} must be one of {', '.join(allowed)}, not {given!r}.")

    def ceiling(self, values: Floats) -> float:
        """A share has one, unless its values show that it can pass 100%, as occupancy can."""
        return 100 if self.unit_kind == "share" and not (values > 100).any() else np.inf

    def one_case(self, values: Floats) -> Floats:
        """What one case amounts to in each row of values. Only a count needs no guess.

        It is the smallest value of a curve that often rises from 0. Of any other it is the smallest
        difference, which for whole numbers is 1. It is 0 where nothing shows it.
        """
        # A frame of counts keeps its declaration when a user divides its values.
        is_whole = not (np.abs(values - values.round()) > 1e-12 * np.abs(values)).any()
        if self.unit_kind == "count" and is_whole:
            return np.ones(len(values))
        smallest = np.min(values, axis=1, where=values > 0, initial=np.inf)
        steps = np.diff(np.sort(values))
        step = np.min(steps, axis=1, where=steps > 1e-9 * smallest[:, None], initial=np.inf)
        is_discrete = (steps == 0).any(axis=1) & np.isfinite(step)
        step = np.minimum(step, np.where(is_discrete, 1, _SHARE_IF_UNSEEN) * smallest)
        if is_whole:
            step[:] = 1
        rises = ((values[:, :-1] == 0) & (values[:, 1:] > 0)).sum(axis=1)
        return np.asarray(np.nan_to_num(np.where(rises >= _OFTEN, smallest, step), posinf=0))


def unbounded(values: Floats, ceiling: float) -> Floats:
    """A share becomes its odds, so that growth slows towards 100%. All else stays as it is."""
    values = values.clip(max=ceiling)
    return np.asarray(values / (1 - values / (ceiling + 1)))


def bounded(values: NDArray[np.floating], ceiling: float) -> Floats:
    """Undoes `unbounded`."""
    return np.asarray(values / (1 + values / (ceiling + 1))).clip(max=ceiling)
