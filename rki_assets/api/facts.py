"""What a folder knows about an indicator, for the models to find in a frame's `attrs`."""

import json
from contextlib import suppress
from datetime import date

from duckdb import BinderException, CatalogException, DuckDBPyConnection

from rki_assets.api.choice import Choice, among, foreign_countries


def facts_of(db: DuckDBPyConnection, indicator: str, choice: Choice) -> dict[str, str]:
    """All are text, which pandas copies at no cost. A folder of an earlier format has fewer."""
    facts = {"holidays": foreign_countries(db).get(indicator, "DE")}
    with suppress(BinderException, CatalogException):
        declared = "SELECT unit_kind FROM gold.indicators WHERE indicator = ?"
        for (kind,) in db.execute(declared, [indicator]).fetchall():
            facts["unit_kind"] = kind
    gaps = f"""SELECT publication_date - DATE '1970-01-01', region_id, cause,
            first_date - DATE '1970-01-01', last_date - DATE '1970-01-01', is_ongoing
        FROM gold.missing_reports
        WHERE indicator = ? AND publication_date <= ? AND {among("region_id", choice.regions)}
        ORDER BY ALL"""
    with suppress(CatalogException):
        rows = db.execute(gaps, [indicator, choice.as_of or date.max]).fetchall()
        facts["missing_reports"] = json.dumps(rows)
    return facts
