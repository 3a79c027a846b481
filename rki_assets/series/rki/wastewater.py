"""Viral load in wastewater (AMELAG), for Germany alone.

What `viruslast` means depends on the layout, so loads normalised by flow and plain ones are
told apart row by row, and never share an indicator.
"""

from typing import Any

import numpy as np
import pandas as pd
from pandera.pandas import DataFrameModel, Field

from rki_assets.errors import BadFileError
from rki_assets.reasons import Reason
from rki_assets.series import (
    BY_RKI,
    Category,
    Count,
    Day,
    Indicator,
    Real,
    Rows,
    Series,
    keys,
    slug,
    split_by,
)
from rki_assets.series.declaration import Role

_COLUMNS = {
    "smoothed": "vorhersage",
    "smoothed_lower": "untere_schranke",
    "smoothed_upper": "obere_schranke",
    "plants": "n",
}
_DETAILS: dict[str, tuple[Role, str, str | None]] = {
    "smoothed": ("smoothed", "smoothed", None),
    "smoothed_lower": ("lower", "smoothed, lower bound", None),
    "smoothed_upper": ("upper", "smoothed, upper bound", None),
    "plants": ("sample", "plants that measured", "treatment plants"),
    "few_plants": ("thin", "few plants measured", "1 if so, else 0"),
}
# Few plants are under this share of the median of so many weeks before.
_FEW_PLANTS, _USUAL_WEEKS = 0.8, 8
_WITH_SEASONS = ("influenza_a_plus_b", "rsv_a_plus_b")


def _smoothed(what: str) -> Any:
    return Field(nullable=True, description=f"{what} RKI's smoothed curve.")


class Wastewater(DataFrameModel):
    """One row is a date and virus of a version, under RKI's names."""

    datum: Day = Field(description="The Wednesday of the week; every day before 2024-11-06.")
    n: Count | None = Field(nullable=True, description="The treatment plants that measured.")
    anteil_bev: Real | None = Field(nullable=True, description="Their share of the population.")
    viruslast: Real = Field(
        ge=0, nullable=True, description="Gene copies per litre. See normalisierung."
    )
    viruslast_normalisiert: Real | None = Field(
        ge=0, nullable=True, description="The same, normalised by flow. From 2025-08-20."
    )
    normalisierung: Category | None = Field(
        nullable=True,
        description="Whether viruslast is normalised by flow. It always was before this column, "
        "and never is from 2025-08-20.",
    )
    typ: Category | None = Field(description="The virus. Before 2024-10-23 all is SARS-CoV-2.")
    loess_vorhersage: Real | None = _smoothed("In earlier versions,")
    loess_obere_schranke: Real | None = _smoothed("In earlier versions, the upper bound of")
    loess_untere_schranke: Real | None = _smoothed("In earlier versions, the lower bound of")
    vorhersage: Real | None = _smoothed("In later versions,")
    obere_schranke: Real | None = _smoothed("In later versions, the upper bound of")
    untere_schranke: Real | None = _smoothed("In later versions, the lower bound of")


def to_rows(file: pd.DataFrame) -> Rows:
    if "typ" not in file and ("normalisierung" in file or "viruslast_normalisiert" in file):
        raise BadFileError(Reason.COLUMN_IS_LACKING(column="typ"))
    viruses = file.typ if "typ" in file else pd.Series("SARS-CoV-2", file.index)
    stated = {
        name: file[column]
        for name, ours in _COLUMNS.items()
        for column in (f"loess_{ours}", ours)
        if column in file
    }
    rows = keys("00", "all", file.datum).astype({"region_id": "category", "age_group": "category"})
    rows = rows.assign(**stated).sort_values("date", kind="stable")
    viruses = viruses.loc[rows.index]
    found = {}
    for normalised, loads in _loads(file).items():
        for virus, part in split_by(rows.assign(value=loads), viruses).items():
            # Earlier layouts have one of the two loads for a virus. Only a column can be empty.
            if part.value.count() or "viruslast_normalisiert" in file:
                load = _indicator(virus, normalised)
                found[load] = part
                # Where a file has both loads, RKI smooths the plain one.
                if not (normalised and "viruslast_normalisiert" in file):
                    found |= _details(load, part[part.value.notna()])
    return found


def _details(load: Indicator, weeks: pd.DataFrame) -> Rows:
    figures = {
        name: weeks[name].to_numpy(float, na_value=np.nan) for name in _COLUMNS if name in weeks
    }
    if (plants := figures.get("plants")) is not None:
        usual = pd.Series(plants).rolling(_USUAL_WEEKS, 1, closed="left").median().to_numpy()
        figures["few_plants"] = np.where(np.isnan(plants), np.nan, plants < _FEW_PLANTS * usual)
    rows = {name: weeks[name].array for name in ("region_id", "age_group", "date")}
    return {
        load.detail(role, name, title, unit): pd.DataFrame(
            rows | {"value": figures[name]}, copy=False
        )
        for name, (role, title, unit) in _DETAILS.items()
        if name in figures and not np.isnan(figures[name]).all()
    }


def _loads(file: pd.DataFrame) -> dict[bool, pd.Series]:
    """By whether they are normalised."""
    if "viruslast_normalisiert" in file:
        return {False: file.viruslast, True: file.viruslast_normalisiert}
    if "typ" not in file:
        return {True: file.viruslast}
    if "normalisierung" not in file:
        raise BadFileError(Reason.UNIT_IS_UNKNOWN())
    answer = file.normalisierung.astype("string").str.lower().fillna("")
    if len(unclear := answer[file.viruslast.notna() & ~answer.isin(["ja", "nein"])]):
        raise BadFileError(Reason.UNIT_IS_UNCLEAR(text=unclear.iloc[0]))
    return {False: file.viruslast[answer == "nein"], True: file.viruslast[answer == "ja"]}


def _indicator(virus: str, normalised: bool) -> Indicator:
    return Indicator(
        f"wastewater_{slug(virus)}{'_normalised' * normalised}",
        f"{virus} in wastewater{', normalised by flow' * normalised}",
        "gene copies per litre",
        # It is restated as whole curves, and not completed by late reports.
        gets_nowcast=False,
        gets_forecast=False,
        has_seasons=slug(virus) in _WITH_SEASONS and not normalised,
    )


WASTEWATER = Series(
    name="wastewater",
    title="Abwassersurveillance AMELAG",
    repository="Abwassersurveillance_AMELAG",
    file="amelag_aggregierte_kurve.tsv",
    doi="10.5281/zenodo.10782701",
    model=Wastewater,
    to_rows=to_rows,
    # RKI restates whole curves by tens of percent, and moves their start as plants come and go.
    may_lose=0.25,
    may_rescale=2,
    may_lag=3,
    pauses_at_christmas=True,
    **{**BY_RKI, "credit": "Robert Koch-Institut and Umweltbundesamt"},
)
