"""Forecasts for a table of versions."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import date

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from rki_assets.errors import PlainError
from rki_assets.models.estimates import nowcast
from rki_assets.models.forecasting.ensemble import Ensemble
from rki_assets.models.forecasting.known import Known, no_rows
from rki_assets.models.forecasting.members import has_openmp
from rki_assets.models.missing import Gap
from rki_assets.models.versions import (
    DAYS,
    WEEK,
    WHOLE,
    Floats,
    Integers,
    checked_versions,
    country_of,
    day_numbers,
    strata_of,
)
from rki_assets.reasons import Reason

# The ensemble is fitted on the first version of each such period, counted from 1970.
_REFIT_DAYS = 13 * WEEK
# From the 10% quantile to the 90%, in standard deviations.
_80_PERCENT = 2.563


def forecast(versions: pd.DataFrame, final_after: int, holidays: str | None = None) -> pd.DataFrame:
    """Forecasts the final values of the four weeks after each publication.

    It takes what `nowcast` takes, with a date every seven days. The older the values go back, the
    better it knows the seasons.

    Returns the strata, `publication_date`, `date`, `horizon`, `reported`, which is the newest value
    as published, and seven quantiles. Where these are NaN, `reason` says why. A row depends on no
    later publication.
    """
    frame = checked_versions(versions, final_after)
    if frame["date"].dt.weekday.nunique() > 1:
        raise PlainError(
            "A forecast needs weekly values, all dated on the same weekday. "
            "Sum daily values up to weeks first."
        )
    if not has_openmp():
        raise PlainError(Reason.NO_OPENMP())
    nowcasts = nowcast(versions, final_after, holidays)
    days = np.unique(day_numbers(frame["publication_date"]))
    with on_one_thread():
        return forecasts_from(frame, nowcasts, days, date.min, country_of(versions, holidays), {})


def on_one_thread() -> AbstractContextManager[object]:
    """The matrices are small, so more threads only cost time, and could change the last digits."""
    limits: AbstractContextManager[object] = threadpool_limits(1, "blas")
    return limits


def forecasts_from(
    changes: pd.DataFrame,
    nowcasts: pd.DataFrame,
    days: Integers,
    since: date,
    country: str | None,
    gaps: Mapping[int, Sequence[Gap]],
) -> pd.DataFrame:
    """For the publication `days` from `since` on. A value stands until `changes` has another."""
    names = strata_of(changes)
    unnamed = {name: whole for name, whole in WHOLE.items() if name not in names}
    changes, nowcasts = changes.assign(**unnamed), nowcasts.assign(**unnamed)
    labels = changes[[*WHOLE]].drop_duplicates().sort_values([*WHOLE], ignore_index=True)
    first_due = (since - date(1970, 1, 1)).days
    parts, ensemble, period = [no_rows()], None, None
    start = first_due // _REFIT_DAYS * _REFIT_DAYS
    for known in _known_on(days, start, changes, nowcasts, labels, gaps):
        if known.day // _REFIT_DAYS != period:
            ensemble, period = None, known.day // _REFIT_DAYS
        if ensemble is None and known.is_usable.any() and has_openmp():
            ensemble = Ensemble(known.curves(country))
        if known.day >= first_due:
            parts.append(known.forecasts(ensemble, country))
    rows = pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})
    rows[DAYS] = rows[DAYS].to_numpy("datetime64[D]").astype("datetime64[ns]")
    rows = pd.concat([labels[names].iloc[rows.pop("stratum")].reset_index(drop=True), rows], axis=1)
    return rows.sort_values([*names, *DAYS], ignore_index=True)


def _known_on(
    days: Integers,
    start: int,
    changes: pd.DataFrame,
    nowcasts: pd.DataFrame,
    labels: pd.DataFrame,
    gaps: Mapping[int, Sequence[Gap]],
) -> Iterator[Known]:
    if changes.empty:
        return
    first_date = int(day_numbers(changes["date"]).min())

    def by_day(frame: pd.DataFrame, values: Floats) -> dict[int, tuple[Integers, Integers, Floats]]:
        strata = frame[[*labels]].merge(labels.reset_index(), "left")["index"].to_numpy(np.int64)
        weeks = (day_numbers(frame["date"]) - first_date) // WEEK
        published = day_numbers(frame["publication_date"])
        groups = pd.Series(published).groupby(published).indices
        return {day: (strata[rows], weeks[rows], values[..., rows]) for day, rows in groups.items()}

    changed = by_day(changes, changes["value"].to_numpy())
    deviations = (nowcasts["q90"] - nowcasts["q10"]) / _80_PERCENT
    estimated = by_day(nowcasts, np.array([nowcasts["q50"], deviations], float))
    is_whole = (labels == [*WHOLE.values()]).all(axis=1).to_numpy()
    weeks = (int(day_numbers(changes["date"]).max()) - first_date) // WEEK + 1
    layers = np.full((3, len(labels), weeks), np.nan)
    for day in days.tolist():
        if day in changed:
            strata, columns, values = changed[day]
            layers[0, strata, columns] = values
        # A week that is still running is left out.
        past = layers[..., : max((day - first_date) // WEEK + 1, 0)]
        if day >= start and not np.isnan(past[0]).all():
            layers[1:] = np.nan
            if day in estimated:
                strata, columns, values = estimated[day]
                layers[1:, strata, columns] = values
            is_missing = np.zeros(past.shape[1:], bool)
            dates = first_date + WEEK * np.arange(past.shape[2])
            for gap in gaps.get(day, ()):
                last = dates[-1] if gap.is_ongoing else gap.last_date
                is_meant = (labels["region_id"] == gap.region_id).to_numpy()
                is_missing[is_meant] |= (dates >= gap.first_date) & (dates <= last)
            yield Known(day, first_date, is_whole, past, is_missing)
