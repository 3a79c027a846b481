"""The 7-day reproduction number."""

import pandas as pd

_GENERATION_DAYS = 4


def seven_day_r(cases: pd.Series) -> pd.Series:
    """Return R on day t: the cases of t-5..t+1 over those of t-9..t-3.

    `cases` has one value per day, in order and without gaps. R is NaN on the first nine days, on
    the last, and where the earlier week has no cases.
    """
    week = cases.astype(float).rolling(7).sum().shift(-1)
    earlier_week = week.shift(_GENERATION_DAYS)
    return week / earlier_week.where(earlier_week > 0)
