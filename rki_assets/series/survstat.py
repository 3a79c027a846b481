"""The model of a series whose versions are downloads from SurvStat."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pandera.pandas import DataFrameModel, Field

from rki_assets.series.declaration import Series
from rki_assets.storage import tables
from rki_assets.storage.tables import Category, Day, Real
from rki_assets.tabular.cells import read_rows
from rki_assets.tabular.survstat import read_download


class SurvStat(DataFrameModel):
    """One row is a week of one of the download's curves."""

    group: Category = Field(description="The disease, region or age group, as SurvStat names it.")
    date: Day = Field(description="The Sunday that ends the week of notification.")
    value: Real = Field(ge=0, description="The cases or the incidence. An empty cell is 0.")


def read(path: Path, series: Series) -> pa.Table:
    download = read_download(read_rows(path, series.max_bytes, series.too_large))
    columns = {
        "group": np.repeat(download.labels, len(download.dates)).tolist(),
        "date": download.dates * len(download.labels),
        "value": download.values.ravel(),
    }
    table = pa.table(columns, tables.arrow_schema(SurvStat))
    return table.filter(~np.isnan(download.values.ravel()))
