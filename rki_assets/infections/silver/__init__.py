"""Silver's tables: history, and the views on it."""

from rki_assets.infections.schemas import UNKNOWN, CaseChanges, History, Silver, SilverComplete
from rki_assets.infections.silver.history import COLUMNS
from rki_assets.storage.tables import Table

IS_COMPLETE = f"age_group <> '{UNKNOWN}' AND gender <> '{UNKNOWN}'"

INFECTIONS = Table(
    "silver.infections",
    Silver,
    f"""
    -- An empty result would pass for "no cases", so a day before the first is an error.
    CREATE OR REPLACE MACRO meta.in_force(newest, day) AS
        CASE WHEN newest IS NULL
            THEN error('No publication is loaded on or before ' || day::DATE::VARCHAR)
            ELSE newest
        END;

    CREATE OR REPLACE MACRO meta.loaded_on(day) AS (
        SELECT meta.in_force(newest, day) FROM (
            SELECT max(publication_date) AS newest FROM meta.loads
            WHERE publication_date <= day::DATE
        )
    );

    CREATE OR REPLACE MACRO silver.infections_as_of(day) AS TABLE
        SELECT {COLUMNS} FROM silver.history
        WHERE valid_from <= meta.loaded_on(day) AND (valid_to IS NULL OR valid_to > day::DATE);

    CREATE OR REPLACE VIEW silver.infections AS
        SELECT {COLUMNS} FROM silver.history WHERE valid_to IS NULL;
    """,
    is_view=True,
)
COMPLETE = Table(
    "silver.infections_complete",
    SilverComplete,
    f"""CREATE OR REPLACE VIEW silver.infections_complete AS
        FROM silver.infections WHERE {IS_COMPLETE};""",
    is_view=True,
    files=(),
)
CHANGES = Table(
    "silver.changes",
    CaseChanges,
    f"""CREATE OR REPLACE VIEW silver.changes AS
        SELECT {COLUMNS}, valid_from AS publication_date, 1::TINYINT AS change FROM silver.history
        UNION ALL
        SELECT {COLUMNS}, valid_to, (-1)::TINYINT FROM silver.history
        WHERE valid_to IS NOT NULL;""",
    is_view=True,
    files=(),
)
HISTORY = Table("silver.history", History, files=())
READ_BACK = [COMPLETE, CHANGES, HISTORY]
"""The step of `INFECTIONS` stores their rows too, so their own steps only read them back."""
TABLES = [INFECTIONS, *READ_BACK]
