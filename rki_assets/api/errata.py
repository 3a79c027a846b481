"""The errata that hold for an answer, because it draws on a version that RKI has declared wrong."""

import re
from collections.abc import Iterable
from datetime import date

from duckdb import DuckDBPyConnection

from rki_assets.reference.errata import Erratum, errata
from rki_assets.storage.sql import has_table

_OF_ANY_SERIES = re.compile(r"indicator|season|signals|missing_reports|issued_|chance_record")


class ErratumWarning(UserWarning):
    """An answer draws on a version that RKI itself has declared wrong."""


def errata_of(
    db: DuckDBPyConnection, about: str, as_of: date | None, with_earlier: bool = False
) -> list[Erratum]:
    """`about` names a table or indicator. An answer `with_earlier` has all versions so far."""
    return _holding(db, about, [as_of or date.max], with_earlier)


def errata_of_query(db: DuckDBPyConnection, query: str, parameters: object = None) -> list[Erratum]:
    """SQL is taken to be about the days that it names, if it asks as of a day or a publication."""
    text = f"{query} {parameters.values() if isinstance(parameters, dict) else parameters}".lower()
    # A date among the parameters reads `date(2026, 1, 29)`.
    days = [
        f"{year}-{month:0>2}-{day:0>2}"
        for year, month, day in re.findall(r"(20\d\d)(?:-|, )(\d\d?)(?:-|, )(\d\d?)", text)
    ]
    is_past = re.search(r"_as_of\s*\(|publication_date|valid_from", text)
    return _holding(db, text, days if is_past and days else [date.max], with_earlier=False)


def _holding(
    db: DuckDBPyConnection, about: str, days: Iterable[date | str], with_earlier: bool
) -> list[Erratum]:
    if not has_table(db, "gold.series_publications"):
        return []
    words = set(re.findall(r"\w+", about.lower()))
    listed = db.execute("SELECT lower(indicator), series FROM gold.indicators").fetchall()
    named = {series for indicator, series in listed if {indicator, series} & words}
    loaded = """SELECT publication_date::VARCHAR FROM gold.series_publications
        WHERE series = ? AND status = 'loaded' AND NOT simulated ORDER BY 1"""
    found = []
    for erratum in errata():
        if erratum.series in named or (not named and _OF_ANY_SERIES.search(about.lower())):
            versions = [day for (day,) in db.execute(loaded, [erratum.series]).fetchall()]
            known = ([one for one in versions if one <= str(day)] for day in days)
            used = (one for so_far in known for one in (so_far if with_earlier else so_far[-1:]))
            if any(str(erratum.first_day) <= one <= str(erratum.last_day) for one in used):
                found.append(erratum)
    return found
