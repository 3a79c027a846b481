"""gold.reproduction: the 7-day reproduction number."""

from datetime import date

import pandas as pd
from duckdb import DuckDBPyConnection
from pandera.pandas import DataFrameModel

from rki_assets.infections.gold import incidence
from rki_assets.infections.gold.columns import STATE_OR_COUNTRY
from rki_assets.infections.gold.kinds import BOTH_FORMATS, newest_only
from rki_assets.storage.sql import first_row, literal
from rki_assets.storage.tables import Day, Real, Table, Text, described, optional

_GENERATION_DAYS = 4


class Reproduction(DataFrameModel):
    """One row is Germany or a state on a reporting day, with the 7-day R on reporting dates.

    This is not RKI's published R, which rests on estimated onset dates. Late reports make the
    newest days too low.
    """

    region_id: Text = described(STATE_OR_COUNTRY)
    reporting_date: Day = described("Day t.")
    r_7d_by_reporting_date: Real = optional("Cases of t-5..t+1 over cases of t-9..t-3.")


TABLE = Table("gold.reproduction", Reproduction, files=BOTH_FORMATS, order="ALL")


def seven_day_r(cases: pd.Series) -> pd.Series:
    """Return R on day t: the cases of t-5..t+1 over those of t-9..t-3.

    `cases` has one value per day, in order and without gaps. R is NaN on the first nine days, on
    the last, and where the earlier week has no cases.
    """
    week = cases.astype(float).rolling(7).sum().shift(-1)
    earlier_week = week.shift(_GENERATION_DAYS)
    return week / earlier_week.where(earlier_week > 0)


def as_of(db: DuckDBPyConnection, day: date) -> pd.DataFrame:
    is_stored = first_row(db, "SELECT max(reporting_date) + 1 FROM gold.incidence") == (day,)
    source = "gold.incidence" if is_stored else f"gold.incidence_as_of({literal(day)})"
    daily = db.sql(f"""
        SELECT region_id, reporting_date, cases FROM {source}
        WHERE level <> 'county' AND age_group = 'all' ORDER BY ALL
    """).df()
    r = daily.groupby("region_id").cases.transform(seven_day_r)
    return daily.assign(r_7d_by_reporting_date=r.round(3))


REPRODUCTION = newest_only(TABLE, [incidence.TABLE], as_of)
