"""The days on which each state's health offices are closed."""

from datetime import date, timedelta
from functools import cache

import numpy as np
from dateutil.easter import easter
from numpy.typing import NDArray

STATES = range(1, 17)

# Millions of residents, states 01 to 16. They only weigh a state's holiday within Germany.
_RESIDENTS = np.array(
    [2.9, 1.9, 8.0, 0.7, 17.9, 6.3, 4.1, 11.1, 13.2, 1.0, 3.7, 2.5, 1.6, 4.0, 2.2, 2.1]
)
STATE_SHARES = _RESIDENTS / _RESIDENTS.sum()


@cache
def _holidays(year: int) -> dict[date, list[int]]:
    """Map each holiday to the states that keep it."""
    sunday = easter(year)
    november_22 = date(year, 11, 22)
    nationwide = [
        date(year, 1, 1),
        date(year, 5, 1),
        date(year, 10, 3),
        # Christmas Eve and New Year's Eve are not public holidays, but offices close.
        *(date(year, 12, day) for day in (24, 25, 26, 31)),
        # Good Friday, Easter Monday, Ascension, Whit Monday
        *(sunday + timedelta(offset) for offset in (-2, 1, 39, 50)),
    ]
    return {
        date(year, 1, 6): [8, 9, 15],  # Epiphany
        date(year, 3, 8): [11, 13] if year >= 2023 else [11],  # Women's Day
        sunday + timedelta(60): [5, 6, 7, 8, 9, 10],  # Corpus Christi
        date(year, 8, 15): [9, 10],  # Assumption, kept in most of Bavaria
        date(year, 9, 20): [16],  # Children's Day
        date(year, 10, 31): [1, 2, 3, 4, 12, 13, 14, 15, 16],  # Reformation Day
        date(year, 11, 1): [5, 7, 8, 9, 10],  # All Saints
        november_22 - timedelta((november_22.weekday() - 2) % 7): [14],  # Repentance Day
    } | {day: list(STATES) for day in nationwide}


def office_calendar(first: date, last: date) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Return (is a working day, is a holiday on Monday to Friday), each by day and state."""
    length = (last - first).days + 1
    holiday = np.zeros((length, len(STATES)), dtype=bool)
    for year in range(first.year, last.year + 1):
        for day, states in _holidays(year).items():
            if first <= day <= last:
                holiday[(day - first).days, np.array(states) - 1] = True
    weekday = ((first.weekday() + np.arange(length)) % 7 < 5)[:, None]
    return weekday & ~holiday, weekday & holiday
