"""The zeros and totals that a file leaves out, and checks that its parts make a whole."""

from functools import partial

import numpy as np
import pandas as pd

from rki_assets.reasons import Reason
from rki_assets.reference.ages import ALL
from rki_assets.reference.regions import GERMANY
from rki_assets.series.declaration import Check, Indicator, Rows
from rki_assets.series.grid import Grid, numbered_day
from rki_assets.series.spellings import state_ids


def with_zeros(rows: pd.DataFrame) -> pd.DataFrame:
    """Appends a 0 for each state, age group and week from the first to the last without a row."""
    grid = Grid.of(rows)
    if np.isnan(grid.value).all():
        # The column is gone or empty, which does not mean that there were no cases.
        return rows
    regions = list(dict.fromkeys([*grid.regions, GERMANY, *state_ids()]))
    week = (grid.day - grid.day.min()) // 7
    absent = np.ones((len(regions), len(grid.ages), week.max() + 1), bool)
    absent[grid.region, grid.age, week] = False
    region, age, week = np.nonzero(absent)
    days = np.concatenate([grid.day, grid.day.min() + 7 * week])
    return pd.DataFrame(
        {
            "region_id": pd.Categorical.from_codes(np.concatenate([grid.region, region]), regions),
            "age_group": pd.Categorical.from_codes(np.concatenate([grid.age, age]), grid.ages),
            "date": (days * 86_400).astype("datetime64[s]"),
            "value": np.concatenate([grid.value, np.zeros(len(week))]),
            "is_estimate": np.concatenate([grid.is_estimate, np.zeros(len(week), bool)]),
        },
        copy=False,
    )


def with_germany(rows: pd.DataFrame) -> pd.DataFrame:
    """Appends the sum of the states, for each age group and date for which all have a value."""
    states = rows[rows["region_id"].isin(state_ids()) & rows["value"].notna()]
    flag = {"is_estimate": ("is_estimate", "any")} if "is_estimate" in rows else {}
    sums = states.groupby(["age_group", "date"], observed=True).agg(
        value=("value", "sum"), states=("value", "size"), **flag
    )
    whole = sums[sums.pop("states") == len(state_ids())].reset_index().assign(region_id=GERMANY)
    return pd.concat([rows, whole], ignore_index=True) if len(whole) else rows


def states_add_up(indicator: Indicator) -> Check:
    """For each age group that the file has by state."""
    return partial(_unequal_sum, indicator, "states")


def ages_add_up(indicator: Indicator) -> Check:
    """For each region that the file has by age."""
    return partial(_unequal_sum, indicator, "age groups")


def newest_period_is_whole(rows: Rows) -> str | None:
    """For a file that has a row, if only an empty one, for every region and age group."""
    for indicator, frame in rows.items():
        dates, counts = np.unique(Grid.of(frame).day, return_counts=True)
        if len(counts) > 1 and counts[-1] < counts[-2]:
            return Reason.NEWEST_PERIOD_IS_CUT(
                indicator=indicator.name,
                rows=counts[-1],
                date=numbered_day(dates[-1]),
                before=counts[-2],
            )
    return None


def _unequal_sum(indicator: Indicator, parts: str, rows: Rows) -> str | None:
    grid = Grid.of(rows[indicator])
    by_region, by_age = (grid.regions, grid.region), (grid.ages, grid.age)
    whole, (labels, label), (groups, group) = (
        (GERMANY, by_region, by_age) if parts == "states" else (ALL, by_age, by_region)
    )
    is_part = np.array([name != whole for name in labels])[label]
    first, length = grid.day.min(), np.ptp(grid.day) + 1
    cell = group * length + grid.day - first
    summed, stated = (
        np.bincount(cell[chosen], grid.value[chosen], len(groups) * length).reshape(-1, length)
        for chosen in (is_part, ~is_part)
    )
    is_split = np.bincount(group[is_part], minlength=len(groups)) > 0
    # A missing value makes its sum NaN, which is never found unequal.
    unequal = np.argwhere((np.abs(summed - stated) > 0.5) & is_split[:, None])
    if not len(unequal):
        return None
    at = tuple(unequal[-1])
    reason = Reason.STATES_DO_NOT_ADD_UP if whole == GERMANY else Reason.AGES_DO_NOT_ADD_UP
    return reason(
        summed=summed[at],
        stated=stated[at],
        indicator=indicator.name,
        group=groups[at[0]],
        day=numbered_day(first + at[1]),
        count=len(unequal),
    )
