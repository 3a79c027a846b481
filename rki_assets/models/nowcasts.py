"""Nowcasts for every version of an archive."""

import io
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from rki_assets.models import offices
from rki_assets.models.archive import Archive
from rki_assets.models.facts import UnitKind
from rki_assets.models.nowcasting.nowcaster import MIN_ERRORS, Nowcaster
from rki_assets.models.rows import Rows
from rki_assets.models.snapshot import ALL_AGES, EVERYONE, Snapshot, Stratum
from rki_assets.models.versions import WEEK, Floats, Integers
from rki_assets.reasons import Reason

_TOO_LITTLE_HISTORY = Reason.TOO_FEW_ERRORS(count=MIN_ERRORS)
# Holidays from six days before a date to three after it hold up its reports.
_HOLIDAYS_BEFORE, _HOLIDAYS_AFTER = 6, 3


class OtherStrataError(Exception):
    """What was learned lacks a stratum, so the versions must be taken from the start."""


def nowcast(
    versions: pd.DataFrame,
    final_after: int,
    holidays: str | None = None,
    *,
    unit_kind: UnitKind | None = None,
) -> pd.DataFrame:
    """Estimates where each value will stand `final_after` days after its date.

    `versions` has `publication_date`, `date` and `value`, and lists for each publication all its
    values, changed or not. `region_id` and `age_group`, if present, are strata. `holidays` is
    the code of the country whose holidays hold up reports. `unit_kind` is `count`, `rate`,
    `amount`, or `share` for per cent. Frames from `Data.versions` bring both with them.

    Returns a row for each value that is not final yet: the strata, `publication_date`, `date`,
    `reported` and seven quantiles. Where these are NaN, `reason` says why. A row depends on no
    later publication.
    """
    archive = Archive.of(versions, final_after, holidays, unit_kind)
    return nowcasts(archive, final_after, period=archive.period)[0]


def nowcasts(
    archive: Archive, final_after: int, learned: bytes | None = None, period: int = WEEK
) -> tuple[pd.DataFrame, bytes | None]:
    """Goes on from what an earlier call has `learned`, and returns that anew with the rows."""
    rows = Rows(archive.columns)
    if not (archive.strata and archive.days):
        return rows.frame(), learned
    memory = dict(np.load(io.BytesIO(learned))) if learned else {}
    known = [(region, age) for region, age in memory.get("strata", np.empty(0)).tolist()]
    strata, parents = _with_parents([*archive.strata, *known])
    nowcaster = Nowcaster(parents, final_after, period)
    if memory and strata != known:
        raise OtherStrataError
    nowcaster.remember(memory, strata)
    first = max(archive.dates[0], archive.days[0] - final_after - period)
    holidays = _holidays_around(first, archive.days[-1] + WEEK, strata, archive.facts.country)

    for snapshot in archive:
        is_recent = (snapshot.ages >= -WEEK) & (snapshot.ages <= final_after + period)
        if not is_recent.any():
            continue
        dates = snapshot.dates[is_recent]
        recent = replace(snapshot, strata=strata, dates=dates, reported=snapshot.at(strata, dates))
        reasons = _reasons(recent)
        usable = np.where(reasons.astype(bool), np.nan, recent.reported)
        case = np.array([*snapshot.case, 0])[[snapshot.rows.get(one, -1) for one in strata]]
        if EVERYONE not in snapshot.rows:
            # A stratum that is late counts with its date before, or it would pass for growth.
            usable[0] = pd.DataFrame(usable).ffill(axis=1).sum()
            case[0] = case.max()
        quantiles = nowcaster.take(
            replace(recent, reported=usable),
            case[:, None],
            holidays[:, dates - first],
            EVERYONE in snapshot.rows,
        )
        reasons[np.isnan(quantiles[..., 0]) & ~reasons.astype(bool)] = _TOO_LITTLE_HISTORY
        cells = np.nonzero(~np.isnan(recent.reported) & (recent.ages < final_after))
        rows.add(
            recent,
            cells[0],
            dates[cells[1]],
            recent.reported[cells],
            quantiles[cells],
            reasons[cells],
        )

    file = io.BytesIO()
    np.savez_compressed(file, strata=np.array(strata), allow_pickle=False, **nowcaster.memory())
    return rows.frame(), file.getvalue()


def _reasons(recent: Snapshot) -> np.ndarray:
    """By (stratum, date), why a value is neither estimated nor learned from."""
    reasons = np.full(recent.reported.shape, None, object)
    reasons[recent.reported < 0] = Reason.NEGATIVE_VALUES()
    for gap in recent.gaps:
        # While reports are missing, earlier dates are not completed either.
        spoils = gap._replace(first_date=recent.dates[0], last_date=recent.dates[-1])
        reasons[recent.in_gaps([spoils if gap.is_ongoing else gap])] = gap.reason
    return reasons


def _with_parents(present: list[Stratum]) -> tuple[list[Stratum], Integers]:
    """Stratum 0 is the whole. A region's age group borrows from the region, and all else from 0.

    A parent is a stratum even without values, so that values which come later change nothing.
    """
    regions = ((region, ALL_AGES) for region, _ in present)
    strata = [EVERYONE, *sorted({*present, *regions} - {EVERYONE})]
    number = {stratum: at for at, stratum in enumerate(strata)}
    parents = [0 if age == ALL_AGES else number[region, ALL_AGES] for region, age in strata]
    return strata, np.array(parents)


def _holidays_around(first: int, last: int, strata: list[Stratum], country: str | None) -> Floats:
    """By (stratum, day). In Germany, a state and its counties have their own calendar."""
    start, end = (
        date(1970, 1, 1) + timedelta(int(day))
        for day in (first - _HOLIDAYS_BEFORE, max(first, last) + _HOLIDAYS_AFTER)
    )

    def around(closed: Floats) -> Floats:
        span = _HOLIDAYS_BEFORE + 1 + _HOLIDAYS_AFTER
        return np.asarray(sliding_window_view(closed, span, axis=0).sum(axis=-1))

    states = {}
    if country == "DE":
        by_state = around(offices.office_calendar(start, end)[1].astype(float))
        states = {f"{number:02d}": days for number, days in enumerate(by_state.T, 1)}
    mixed = around(offices.share_closed(start, end, country))
    return np.array([states.get(region[:2], mixed) for region, _ in strata])
