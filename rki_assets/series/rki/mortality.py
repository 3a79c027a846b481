"""Deaths from all causes against those expected, in a moving window of ten years."""

from datetime import date

import pandas as pd
from pandera.pandas import DataFrameModel, Field

from rki_assets import series
from rki_assets.series import BY_RKI, Category, Count, Day, Indicator, Real, Rows, Series
from rki_assets.series.winter import simulated_states

# The newest weeks are RKI's own nowcast already.
DEATHS = Indicator(
    "mortality_deaths",
    "Deaths from all causes",
    "deaths a week",
    gets_nowcast=False,
    gets_forecast=False,
    has_seasons=False,
    unit_kind="count",
)
EXPECTED = Indicator(
    "mortality_expected", "Expected deaths", DEATHS.unit, detail_of=DEATHS.name, role="expected"
)
ZSCORE = Indicator("mortality_zscore", "Excess deaths", "z-score", may_be_negative=True)


class Mortality(DataFrameModel):
    """One row is a week and group of a version, under RKI's names."""

    Wochendatum: Day = Field(description="The Sunday that ends the week of death.")
    Gruppe: Category = Field(description="Deutschland, a state, an age band or a place of death.")
    Sterbefallzahl: Count = Field(ge=0, nullable=True, description="Deaths.")
    Erwartete_Sterbefahllzahl: Real = Field(ge=0, nullable=True, description="Expected deaths.")
    zscore: Real = Field(nullable=True, description="The excess, in standard deviations.")
    Hochrechnung: Category = Field(description="ja where RKI has extrapolated the deaths.")


def to_rows(file: pd.DataFrame) -> Rows:
    # Places of death are neither regions nor ages, and stay in bronze.
    file = file[series.is_region(file.Gruppe) | file.Gruppe.str.match(r"\d+ ?[-+\N{EN DASH}]")]
    group, is_region = file.Gruppe.astype(object), series.is_region(file.Gruppe)
    regions = series.region_ids(group.where(is_region, "Deutschland"))
    rows = series.keys(regions, series.age_groups(group.mask(is_region, "00+")), file.Wochendatum)
    extrapolated = rows.assign(is_estimate=file.Hochrechnung.str.lower() == "ja")
    return {
        DEATHS: extrapolated.assign(value=file.Sterbefallzahl),
        EXPECTED: rows.assign(value=file.Erwartete_Sterbefahllzahl),
        ZSCORE: extrapolated.assign(value=file.zscore),
    }


def simulate(day: date) -> pd.DataFrame:
    sundays = pd.date_range(end=pd.Timestamp(day) - pd.Timedelta(days=10), periods=110, freq="W")
    states = simulated_states(sundays).eval("expected = millions * (215 + 30 * wave)")
    states = states.eval("deaths = expected * (1 + wave**4 / 10) + noise * expected**0.5")
    germany = states.groupby("date", as_index=False)[["deaths", "expected"]].sum()
    made_up = pd.concat([states, germany.assign(name="Deutschland")], ignore_index=True)
    zscore = (made_up.deaths - made_up.expected) / (made_up.expected**0.5 + made_up.expected / 40)
    is_recent = (made_up.date >= sundays[-7].date()).map({True: "ja", False: "nein"})
    figures = made_up.deaths.round(), made_up.expected.round(1), zscore.round(2)
    columns = made_up.date, made_up.name, *figures, is_recent
    return pd.DataFrame(dict(zip(Mortality.to_schema().columns, columns, strict=True)))


MORTALITY = Series(
    name="mortality",
    title="Daten des Übersterblichkeitsberichts",
    repository="Daten_des_Uebersterblichkeitsberichts",
    file="daten_uebersterblichkeitsbericht.tsv",
    doi="10.5281/zenodo.17463781",
    model=Mortality,
    to_rows=to_rows,
    is_moving_window=True,
    may_rescale=1.25,
    may_lag=3,
    # Deaths never double or halve within a week.
    may_jump=2,
    simulate=simulate,
    **BY_RKI,
)
