"""Adults in intensive care, daily, from the DIVI register. The file has no row for Germany."""

from datetime import date
from functools import partial

import pandas as pd
from pandera.pandas import DataFrameModel, Field

from rki_assets import series
from rki_assets.series import BY_RKI, Category, Count, Day, Indicator, Rows, Series
from rki_assets.series.winter import simulated_states

_stock = partial(Indicator, is_stock=True, unit_kind="count")
_COLUMNS = {
    _stock(name, title, unit, gets_forecast=False, has_seasons=False): column
    for name, title, unit, column in [
        (
            "icu_covid_patients",
            "COVID-19 patients in intensive care",
            "adults",
            "faelle_covid_aktuell",
        ),
        (
            "icu_beds_occupied",
            "Occupied intensive care beds",
            "beds for adults",
            "intensivbetten_belegt",
        ),
        ("icu_beds_free", "Free intensive care beds", "beds for adults", "intensivbetten_frei"),
    ]
}
# Ever fewer wards report, so sums of beds cannot be compared across years without their number.
WARDS = _stock(
    "icu_wards",
    "Intensive care wards that report",
    "wards for adults",
    detail_of="icu_beds_occupied",
    role="sample",
)


class IntensiveCare(DataFrameModel):
    """One row is a day and state of a version, under RKI's names."""

    datum: Day = Field(description="The day on which the units were counted.")
    bundesland_id: Category = Field(nullable=True, description="With or without its leading zero.")
    bundesland_name: Category = Field(nullable=True, description="The state.")
    behandlungsgruppe: Category = Field(description="Erwachsene, which is adults.")
    faelle_covid_aktuell: Count = Field(ge=0, nullable=True, description="COVID-19 patients.")
    intensivbetten_belegt: Count = Field(ge=0, nullable=True, description="Occupied beds.")
    intensivbetten_frei: Count = Field(ge=0, nullable=True, description="Free beds.")
    anzahl_meldebereiche: Count | None = Field(
        ge=0, nullable=True, description="The wards that reported."
    )


def to_rows(file: pd.DataFrame) -> Rows:
    file = file[file.behandlungsgruppe.str.lower() == "erwachsene"]
    rows = series.keys(
        series.region_ids(file.bundesland_name, file.bundesland_id), "all", file.datum
    )
    return {
        one: series.with_germany(rows.assign(value=file[name]))
        for one, name in (_COLUMNS | {WARDS: "anzahl_meldebereiche"}).items()
        if name in file
    }


def simulate(day: date) -> pd.DataFrame:
    made_up = simulated_states(pd.date_range("2020-07-01", day))
    patients = (made_up.millions * (4 + 40 * made_up.wave) * (1 + made_up.noise / 20)).round()
    occupied = (200 * made_up.millions + patients / 2 + 3 * made_up.noise).round()
    beds = (260 * made_up.millions).round()
    figures = patients, occupied, beds - occupied, beds // 20
    columns = made_up.date, made_up.id, made_up.name, "Erwachsene", *figures
    return pd.DataFrame(dict(zip(IntensiveCare.to_schema().columns, columns, strict=True)))


ICU = Series(
    name="icu",
    title="Intensivkapazitäten und COVID-19-Intensivbettenbelegung in Deutschland",
    repository="Intensivkapazitaeten_und_COVID-19-Intensivbettenbelegung_in_Deutschland",
    file="Intensivregister_Bundeslaender_Kapazitaeten.csv",
    doi="10.5281/zenodo.7125598",
    model=IntensiveCare,
    to_rows=to_rows,
    checks=[series.newest_period_is_whole],
    period="day",
    # The rows of its first week come and go.
    may_lose=0.01,
    may_rescale=1.25,
    may_lag=3,
    # Each version holds the whole past, and hardly revises it.
    first_load_days=7,
    ended_after_days=14,
    simulate=simulate,
    **BY_RKI,
)
