"""The days on which health offices are closed: in each German state, or in another country."""

from datetime import date, timedelta
from functools import cache

import holidays
import numpy as np
from numpy.typing import NDArray

from rki_assets.errors import PlainError

# States 01 to 16, with their millions of residents, which only weigh a holiday within Germany.
_RESIDENTS = {
    **{"SH": 2.9, "HH": 1.9, "NI": 8.0, "HB": 0.7, "NW": 17.9, "HE": 6.3, "RP": 4.1, "BW": 11.1},
    **{"BY": 13.2, "SL": 1.0, "BE": 3.7, "BB": 2.5, "MV": 1.6, "SN": 4.0, "ST": 2.2, "TH": 2.1},
}
STATE_CODES = tuple(_RESIDENTS)
STATE_SHARES = np.array(list(_RESIDENTS.values())) / sum(_RESIDENTS.values())


@cache
def _closed_days(state: str, year: int) -> list[date]:
    # Most of Bavaria keeps the Catholic ones. Offices also close on the two eves.
    categories = ("public", "catholic") if state == "BY" else ("public",)
    public = holidays.country_holidays("DE", subdiv=state, years=year, categories=categories)
    return [*public, date(year, 12, 24), date(year, 12, 31)]


def office_calendar(first: date, last: date) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Return (is a working day, is a holiday on Monday to Friday), each by day and state."""
    length = (last - first).days + 1
    holiday = np.zeros((length, len(STATE_CODES)), dtype=bool)
    for column, state in enumerate(STATE_CODES):
        for year in range(first.year, last.year + 1):
            rows = [(day - first).days for day in _closed_days(state, year) if first <= day <= last]
            holiday[rows, column] = True
    weekday = ((first.weekday() + np.arange(length)) % 7 < 5)[:, None]
    return weekday & ~holiday, weekday & holiday


def share_closed(first: date, last: date, country: str | None) -> NDArray[np.float64]:
    """By day, the share of a country's people who have a holiday on Monday to Friday."""
    if country == "DE":
        return np.asarray((office_calendar(first, last)[1] * STATE_SHARES).sum(axis=1))
    years = range(first.year, last.year + 1)
    try:
        public = holidays.country_holidays(country, years=years) if country else ()
    except NotImplementedError:
        raise PlainError(
            f"holidays must be a country's code like DE or US, not {country!r}."
        ) from None
    days = (first + timedelta(number) for number in range((last - first).days + 1))
    return np.array([day in public and day.weekday() < 5 for day in days], float)
