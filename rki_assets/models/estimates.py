"""Nowcasts for a table of versions."""

import io
from datetime import date, timedelta

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from rki_assets.errors import PlainError
from rki_assets.models import offices
from rki_assets.models.model import MIN_ERRORS, Nowcaster
from rki_assets.models.versions import (
    DAYS,
    MISSING,
    QUANTILES,
    REPORTS_MISSING,
    WEEK,
    Floats,
    Strata,
    by_publication,
    checked_versions,
    country_of,
    day_numbers,
    number_strata,
    refuse_changes_alone,
    strata_of,
)
from rki_assets.reasons import Reason

TOO_LITTLE_HISTORY = Reason.TOO_FEW_ERRORS(count=MIN_ERRORS)
# Holidays from six days before a date to three after it hold up its reports.
_HOLIDAYS_BEFORE, _HOLIDAYS_AFTER = 6, 3


class OtherStrataError(Exception):
    """What was learned is about other strata, so the versions must be taken from the start."""


def nowcast(versions: pd.DataFrame, final_after: int, holidays: str | None = None) -> pd.DataFrame:
    """Estimates where each value will stand `final_after` days after its date.

    `versions` has `publication_date`, `date` and `value`, and lists for each publication all its
    values, changed or not. `region_id` and `age_group`, if present, are strata. `holidays` is
    the code of the country whose holidays hold up reports. `Data.versions` sets it to `DE`.

    Returns a row for each value that is not final yet: the strata, `publication_date`, `date`,
    `reported` and seven quantiles. Where history is too short these are NaN, and `reason` says so.
    A row depends on no later publication.
    """
    frame = checked_versions(versions, final_after)
    refuse_changes_alone(frame, final_after)
    return continued(frame, final_after, country_of(versions, holidays), None, _period(frame))[0]


def continued(
    versions: pd.DataFrame,
    final_after: int,
    country: str | None,
    learned: bytes | None,
    period: int = WEEK,
) -> tuple[pd.DataFrame, bytes | None]:
    """As `nowcast`, going on from what an earlier call has `learned`, which it returns anew."""
    frame = checked_versions(versions, final_after)
    if (frame["value"] < 0).any():
        raise PlainError("The versions hold a negative value. Give totals, not their changes.")
    ages = day_numbers(frame["publication_date"]) - day_numbers(frame["date"])
    is_recent = (ages >= -WEEK) & (ages <= final_after + period)
    frame, ages = frame[is_recent], ages[is_recent]

    quantiles = np.empty((len(frame), len(QUANTILES)))
    if len(frame):
        strata = number_strata(frame)
        first = frame["date"].min()
        holidays = _holidays_around(
            first.date(), frame["date"].max().date(), [region for region, _ in strata.keys], country
        )
        first_number = (first.date() - date(1970, 1, 1)).days
        nowcaster = Nowcaster(strata.parents, final_after, period)
        if learned:
            _restore(nowcaster, strata, learned)
        for version, rows, columns in by_publication(frame, strata):
            estimated = nowcaster.take(version, holidays[:, version.dates - first_number])
            quantiles[rows] = estimated[strata.of_row[rows], columns]
        learned = _saved(nowcaster, strata)

    nowcasts = frame.rename(columns={"value": "reported"})
    is_missing = nowcasts.pop(MISSING).to_numpy(bool) if MISSING in frame else False
    quantiles[is_missing] = np.nan
    reasons = np.isnan(quantiles[:, 0]).astype(int) + is_missing
    nowcasts = nowcasts.assign(
        **dict(zip(QUANTILES, quantiles.T, strict=True)),
        reason=np.array([None, TOO_LITTLE_HISTORY, REPORTS_MISSING])[reasons],
    )
    order = [*strata_of(frame), *DAYS]
    return nowcasts[ages < final_after].sort_values(order, ignore_index=True), learned


def _period(frame: pd.DataFrame) -> int:
    """The days between dates, if they are months or the like. Otherwise a week."""
    dates = np.unique(day_numbers(frame["date"]))
    steps = dates[1:] - dates[:-1]
    return int(steps.max()) if len(steps) and steps.min() > WEEK and (steps % WEEK).any() else WEEK


def _saved(nowcaster: Nowcaster, strata: Strata) -> bytes:
    file = io.BytesIO()
    np.savez_compressed(
        file, strata=np.array(strata.keys), allow_pickle=False, **nowcaster.memory()
    )
    return file.getvalue()


def _restore(nowcaster: Nowcaster, strata: Strata, learned: bytes) -> None:
    memory = dict(np.load(io.BytesIO(learned)))
    if not np.array_equal(memory["strata"], strata.keys):
        raise OtherStrataError
    nowcaster.remember(memory)


def _holidays_around(first: date, last: date, regions: list[str], country: str | None) -> Floats:
    """By (stratum, date). In Germany, a state and its counties have their own calendar."""
    before, after = timedelta(_HOLIDAYS_BEFORE + 1), timedelta(_HOLIDAYS_AFTER)
    span = (before + after).days

    def around(closed: Floats) -> Floats:
        return np.asarray(sliding_window_view(closed[1:], span, axis=0).sum(axis=-1))

    states = {}
    if country == "DE":
        by_state = around(offices.office_calendar(first - before, last + after)[1].astype(float))
        states = {f"{number:02d}": days for number, days in enumerate(by_state.T, 1)}
    mixed = around(offices.share_closed(first - before, last + after, country))
    return np.array([states.get(region[:2], mixed) for region in regions])
