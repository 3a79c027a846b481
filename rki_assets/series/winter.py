"""Ingredients for a series' simulated version. The same date always gets the same figure."""

import numpy as np
import pandas as pd

from rki_assets.reference import regions

_NOISE_DAYS = 997


def simulated_states(dates: pd.DatetimeIndex) -> pd.DataFrame:
    """A row for each date and state.

    It has `date`, `name`, `id`, `millions` of people, a `wave` from 0 in summer to 1 in January,
    and standard normal `noise`.
    """
    states = regions.regions().query("level == 'state'")
    people = regions.population().query("age_group == 'all'").groupby("region_id").population.last()
    day, state = (axis.ravel() for axis in np.indices((len(dates), len(states))))
    numbers = (dates - pd.Timestamp("2000-01-15")).days.to_numpy()[day]
    noise = np.random.default_rng(0).normal(size=(_NOISE_DAYS, len(states)))
    years = numbers / 365.25
    return pd.DataFrame(
        {
            "date": dates.date[day],
            "name": states.name.to_numpy()[state],
            "id": states.region_id.to_numpy()[state],
            "millions": people[states.region_id].to_numpy()[state] / 1e6,
            "wave": np.exp(-(((years - years.round()) / 0.13) ** 2)),
            "noise": noise[numbers % _NOISE_DAYS, state],
        }
    )
