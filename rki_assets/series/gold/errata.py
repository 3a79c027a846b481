"""gold.errata: a view of the list that comes with the package."""

from pandera.pandas import DataFrameModel

from rki_assets.reference.errata import Erratum, errata
from rki_assets.storage.sql import literal
from rki_assets.storage.tables import Day, Table, Text, described


class Errata(DataFrameModel):
    """One row is a span of publications that RKI itself has declared wrong, mostly afterwards."""

    series: Text = described("The series.")
    first_day: Day = described("The first publication day that is affected.")
    last_day: Day = described("The last one.")
    text: Text = described("What was wrong.")
    credit: Text = described("Where RKI says so.")


_ROWS = ", ".join(f"({', '.join(literal(cell) for cell in erratum)})" for erratum in errata())
_STORED_SQL = f"""
CREATE OR REPLACE VIEW gold.errata AS
    FROM (VALUES {_ROWS}) AS errata ({", ".join(Erratum._fields)});
"""
TABLE = Table("gold.errata", Errata, _STORED_SQL, is_view=True, files=("parquet", "csv"))
