"""One publication's estimates as the rows of a hub's round."""

import calendar
import logging
from typing import Literal

import numpy as np
import pandas as pd

from rki_assets.errors import PlainError
from rki_assets.hubs.layouts import LAYOUTS, MONDAY, RESPINOW, Layout
from rki_assets.hubs.rounds import round_of_version, running_until
from rki_assets.hubs.wording import listed
from rki_assets.models.facts import DatedBy, Facts
from rki_assets.models.quantiles import at_levels, name_of
from rki_assets.models.versions import (
    QUANTILES,
    WEEK,
    WHOLE,
    Day,
    checked,
    day_number_of,
    day_numbers,
    strata_of,
)
from rki_assets.reference import respinow

_KEY = [*WHOLE, "date"]
_DAY = pd.Timedelta(days=1)
_log = logging.getLogger(__name__)


def submission(
    estimates: pd.DataFrame,
    hub: str = "hubverse",
    *,
    target: str | None = None,
    as_of: Day | None = None,
    paths: pd.DataFrame | None = None,
    period: Literal["week", "day"] = "week",
    dated_by: DatedBy | None = None,
) -> pd.DataFrame:
    """The newest publication's estimates, or those known on the day `as_of`, as a hub takes them.

    `estimates` has rows of `forecast`, of `nowcast`, or of both. If it lacks any of the hub's
    quantiles, they are all worked out from the seven. `hub` is hubverse, flusight, respicast or
    respinow, and `target` the hub's name for what is estimated. `paths` of the same publication
    are added as samples. What the hub does not take, or has no figure, is left out and logged.
    """
    if (layout := LAYOUTS.get(str(hub).lower())) is None:
        raise PlainError(f"hub must be one of {', '.join(LAYOUTS)}, not {hub!r}.")
    if "target" in layout.columns and not target:
        raise PlainError(f"{layout.title} needs a target, such as 'wk inc flu hosp'.")
    if paths is not None and not layout.takes_samples:
        raise PlainError(f"{layout.title} takes no samples.")
    if period != "week" and (period != "day" or layout.last_weekday is not None):
        raise PlainError(f"{layout.title} takes weekly estimates, and the period is {period!r}.")
    names = [name_of(level) for level in layout.levels]
    is_complete = all(name in getattr(estimates, "columns", ()) for name in names)
    given = names if is_complete else list(QUANTILES)
    rows = _labelled(_of_one_day(checked(estimates, "estimates", given), as_of), layout)
    rows = _dated(_taken(rows, layout), layout, period, Facts(dated_by=dated_by))
    rows = _with_figures(rows, given)

    figures = rows[given].to_numpy()
    if (np.diff(figures) < 0).any():
        raise PlainError(f"Some quantiles fall from {given[0]} to {given[-1]}. Sort them.")
    figures = figures if is_complete else at_levels(figures, layout.levels)
    keys = rows[[*_KEY, "publication_date", "round", "horizon", "target_end_date"]]
    long = keys.iloc[np.arange(len(keys)).repeat(len(names))].assign(
        output_type="quantile",
        output_type_id=np.tile(layout.levels, len(keys)),
        value=figures.ravel(),
    )
    if paths is not None:
        long = pd.concat([long.astype({"output_type_id": str}), _samples(paths, keys, layout)])
    columns = {
        "target": target,
        "location": long["region_id"],
        layout.round_column: long["round"],
        "type": long["output_type"],
        "quantile": long["output_type_id"],
    }
    return long.assign(**columns)[list(layout.columns)].reset_index(drop=True)


def _of_one_day(rows: pd.DataFrame, as_of: Day | None) -> pd.DataFrame:
    days = rows["publication_date"]
    known = days if as_of is None else days[day_numbers(days) <= day_number_of(as_of, "as_of")]
    if known.empty:
        raise PlainError(f"There are no estimates{f' up to {as_of}' if as_of else ''}.")
    return rows[days == known.max()]


def _labelled(rows: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """With both strata, in the hub's spelling."""
    rows = rows.assign(**{name: WHOLE[name] for name in WHOLE if name not in strata_of(rows)})
    if layout is RESPINOW:
        rows["age_group"] = rows["age_group"].map(respinow.age_label)
    return rows.replace({"region_id": {WHOLE["region_id"]: layout.total}})


def _taken(rows: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """The rows of the places and ages that the hub knows."""
    for column, noun, known in [
        ("age_group", "age group", layout.age_groups),
        ("region_id", "location", layout.locations),
    ]:
        if known is not None and len(others := rows[column][~rows[column].isin(known)]):
            lacks = f"{layout.title} has no {noun} {listed(others)}"
            if len(others) == len(rows):
                raise PlainError(f"{lacks}. It takes {', '.join(known)}.")
            _log.warning(f"{lacks}, so these are left out.")
            rows = rows.drop(others.index)
    return rows


def _dated(rows: pd.DataFrame, layout: Layout, period: str, facts: Facts) -> pd.DataFrame:
    """Adds the `round`, the hub's `horizon` and `target_end_date`, and keeps the hub's horizons."""
    day, dates = rows["publication_date"].iloc[0], rows["date"]
    # A running week can have a forecast, which has a horizon, and a nowcast.
    rows = rows.assign(is_nowcast=rows["horizon"].isna() if "horizon" in rows else True)
    if period == "day":
        return rows.assign(round=day, horizon=(dates - day).dt.days, target_end_date=dates)
    is_first_day = facts.dated_by == "first_day" if facts.dated_by else dates.dt.weekday == MONDAY
    ends = dates + is_first_day * (WEEK - 1) * _DAY
    if ends.dt.weekday.nunique() > 1:
        raise PlainError(
            f"The weeks end on several weekdays: {listed(ends.dt.day_name())}. A round has one. "
            "Choose the regions of one weekday, or for daily values give period='day'."
        )
    weekday = ends.iloc[0].weekday()
    if layout.last_weekday not in (None, weekday):
        raise PlainError(
            f"{layout.title}'s weeks end on {calendar.day_name[layout.last_weekday]}s, "
            f"and these on {calendar.day_name[weekday]}s."
        )
    rows = rows.assign(
        round=round_of_version(day, layout, weekday),
        horizon=(ends - running_until(day, weekday)).dt.days // WEEK + layout.running_horizon,
        target_end_date=ends,
    )
    if layout.horizons and (rows := rows[rows["horizon"].isin(layout.horizons)]).empty:
        first, last = layout.horizons[0], layout.horizons[-1]
        raise PlainError(f"{layout.title} takes its horizons {first} to {last}, and none is here.")
    return rows


def _with_figures(rows: pd.DataFrame, quantiles: list[str]) -> pd.DataFrame:
    """One row for each stratum and date. A forecast comes before a nowcast, as it was issued."""
    if rows.duplicated([*_KEY, "is_nowcast"]).any():
        raise PlainError("A week has two estimates. Give those of one model and one indicator.")
    rows = rows.assign(is_empty=rows[quantiles].isna().any(axis=1))
    rows = rows.sort_values([*_KEY, "is_empty", "is_nowcast"]).drop_duplicates(_KEY)
    if len(empty := rows[rows["is_empty"]]):
        reasons = " ".join(empty["reason"].dropna().unique()[:2]) if "reason" in empty else ""
        lacking = f"{len(empty):,} estimates of {listed(empty['region_id'])} have no figure"
        if len(empty) == len(rows):
            raise PlainError(f"All {lacking}. {reasons}".strip())
        _log.warning(f"{lacking}, and are left out. {reasons}".strip())
    return rows[~rows["is_empty"]]


def _samples(paths: pd.DataFrame, keys: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """A sample's id is the same over its weeks, and no two strata share one."""
    drawn = _labelled(checked(paths, "paths", ["sample", "value"]), layout).dropna(subset="value")
    rows = keys.merge(drawn[[*_KEY, "publication_date", "sample", "value"]])
    if rows.empty:
        day = keys["publication_date"].iloc[0]
        raise PlainError(f"No path is of these weeks and of the publication of {day:%Y-%m-%d}.")
    if lacking := sorted(set(keys["region_id"]) - set(rows["region_id"])):
        _log.warning(f"There are no samples for {listed(lacking)}, which have no paths.")
    rows = rows.sort_values([*WHOLE, "sample", "date"])
    return rows.assign(
        output_type="sample",
        output_type_id=(rows.groupby([*WHOLE, "sample"]).ngroup() + 1).astype(str),
        value=rows["value"].round() if layout.has_whole_samples else rows["value"],
    )
