"""gold.indicator_revisions. As a view of the history, it costs a run nothing."""

from pandera.pandas import DataFrameModel

from rki_assets.storage.tables import Category, Day, Real, Table, described, optional

NAME = "gold.indicator_revisions"


class IndicatorRevisions(DataFrameModel):
    """One row is a value that a version changed or took back. A new value is no revision."""

    indicator: Category = described("The measure; see gold.indicators.")
    region_id: Category = described("As in silver.indicators.")
    age_group: Category = described("As in silver.indicators.")
    publication_date: Day = described("The version that changed it.")
    date: Day = described("As in silver.indicators.")
    value_before: Real = described("Its value in the loaded version before.")
    value: Real = optional("Its value in this one; empty if it is gone.")


_STORED_SQL = f"""
CREATE OR REPLACE VIEW {NAME} AS
    SELECT indicator, region_id, age_group, publication_date, date, value_before, value
    FROM (
        SELECT indicator, region_id, age_group, date, valid_to AS publication_date,
            value AS value_before
        FROM silver.indicator_history WHERE valid_to IS NOT NULL
    ) LEFT JOIN (
        SELECT indicator, region_id, age_group, date, valid_from AS publication_date, value
        FROM silver.indicator_history
    ) USING (indicator, region_id, age_group, date, publication_date)
    WHERE value IS DISTINCT FROM value_before;
"""
TABLE = Table(NAME, IndicatorRevisions, _STORED_SQL, is_view=True, files=())
