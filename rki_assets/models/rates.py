"""A rate's nowcasts and forecasts are those of its cases, in the other unit."""

import numpy as np
import pandas as pd

from rki_assets.models.archive import Archive
from rki_assets.models.snapshot import Snapshot, Stratum
from rki_assets.models.versions import QUANTILES, Floats, day_numbers, stratum_of_each
from rki_assets.reasons import Reason

Bounds = dict[Stratum, tuple[float, float]]
"""The least and the most that one case can add to a stratum's rate."""
_MOST_DECIMALS = 9
_UNKNOWN = (0.0, np.inf)


def of_nowcasts(rows: pd.DataFrame, cases: Archive, rates: Archive, known: Bounds) -> pd.DataFrame:
    """The cases still to come are added to the rate as published.

    The archives may hold recent dates only, so `known` carries on what earlier versions showed.
    """
    reported, per_case = np.full((2, len(rows)), np.nan)
    strata, dates = stratum_of_each(rows), day_numbers(rows["date"])
    for day, own in rows.groupby(day_numbers(rows["publication_date"])).indices.items():
        if day in rates.days and (counted := cases.as_of(day)) and (rate := rates.as_of(day)):
            known |= _bounds(counted, rate, known)
            its = [strata[row] for row in own]
            reported[own], per_case[own] = rate.at(its, dates[own, None])[:, 0], _middle(known, its)
    counts = rows[[*QUANTILES]].to_numpy()
    to_come = counts - rows[["reported"]].to_numpy()
    figures = reported[:, None] + np.where(to_come == 0, 0, to_come * per_case[:, None])
    return _in_place_of(rows, reported, np.where(counts == 0, 0, figures.clip(0)))


def of_forecasts(rows: pd.DataFrame, cases: Archive, rates: Archive) -> pd.DataFrame:
    reported, per_case = np.full((2, len(rows)), np.nan)
    strata = stratum_of_each(rows)
    for day, own in rows.groupby(day_numbers(rows["publication_date"])).indices.items():
        if day in rates.days and (counted := cases.as_of(day)) and (rate := rates.as_of(day)):
            past, its = rate.history, [strata[row] for row in own]
            newest = dict(
                zip((rate.strata[row] for row in past.strata), past.reported, strict=True)
            )
            reported[own] = [newest.get(stratum, np.nan) for stratum in its]
            per_case[own] = _middle(_bounds(counted, rate, {}), its)
    return _in_place_of(rows, reported, rows[[*QUANTILES]].to_numpy() * per_case[:, None])


def _in_place_of(rows: pd.DataFrame, reported: Floats, figures: Floats) -> pd.DataFrame:
    """Strata without a rate, such as that of unknown age, get no row."""
    is_lacking = np.isnan(figures).any(axis=1)
    figures[is_lacking] = np.nan
    reason = rows["reason"].mask(is_lacking & rows["reason"].isna(), Reason.NO_POPULATION())
    rows = rows.assign(
        reported=reported, reason=reason, **dict(zip(QUANTILES, figures.T, strict=True))
    )
    return rows[~np.isnan(reported)]


def _bounds(cases: Snapshot, rates: Snapshot, earlier: Bounds) -> Bounds:
    """Each rounded rate narrows them, from the newest back to where the population was another."""
    values, counts = rates.reported[:, ::-1], cases.at(rates.strata, rates.dates)[:, ::-1]
    is_telling = (counts > 0) & (values >= 0)
    seen = values[is_telling]
    is_exact = (np.allclose(seen.round(places), seen, 1e-12, 0) for places in range(_MOST_DECIMALS))
    decimals = next((places for places, holds in enumerate(is_exact) if holds), np.inf)
    rounding, counts = 0.5 * 10.0**-decimals + 1e-9 * values, np.where(is_telling, counts, np.nan)
    before = np.array([earlier.get(stratum, _UNKNOWN) for stratum in rates.strata])
    least = np.fmax.accumulate(np.c_[((values - rounding) / counts).clip(0), before[:, 0]], axis=1)
    most = np.fmin.accumulate(np.c_[(values + rounding) / counts, before[:, 1]], axis=1)
    cells = np.arange(len(least)), (~(least > most)).sum(axis=1) - 1
    pairs = zip(least[cells].tolist(), most[cells].tolist(), strict=True)
    return dict(zip(rates.strata, pairs, strict=True))


def _middle(bounds: Bounds, strata: list[Stratum]) -> Floats:
    middle = np.array([bounds.get(stratum, _UNKNOWN) for stratum in strata]).mean(axis=1)
    return np.where(np.isfinite(middle), middle, np.nan)
