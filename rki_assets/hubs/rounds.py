"""Which round a version belongs to, and which version a round had."""

import pandas as pd

from rki_assets.hubs.layouts import Layout
from rki_assets.models.versions import WEEK

_DAY = pd.Timedelta(days=1)


def round_of_version(day: pd.Timestamp, layout: Layout, last_weekday: int) -> pd.Timestamp:
    return running_until(day, last_weekday) + layout.round_day * _DAY


def version_of_round(
    day: pd.Timestamp, layout: Layout, last_weekday: int, versions: pd.DatetimeIndex
) -> pd.Timestamp | None:
    """The newest version of the round's week up to the day when its data usually comes out.

    If the data came late that week, it is the first version after that day. A round that is not
    dated by the hub's rule gets the newest version of the seven days up to it.
    """
    end = day - layout.round_day * _DAY
    if end.weekday() != last_weekday:
        return max(versions[(versions > day - WEEK * _DAY) & (versions <= day)], default=None)
    of_week = versions[(versions >= end - WEEK * _DAY) & (versions < end)]
    in_time = of_week[of_week <= end + layout.data_day * _DAY]
    return max(in_time) if len(in_time) else min(of_week, default=None)


def running_until(day: pd.Timestamp, last_weekday: int) -> pd.Timestamp:
    """The last day of the first week that ends after the day."""
    return day + (1 + (last_weekday - day.weekday() - 1) % WEEK) * _DAY
