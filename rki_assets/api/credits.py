"""Whom to credit for an answer, for the second sheet of a workbook."""

from collections.abc import Sequence
from datetime import date

from duckdb import DuckDBPyConnection

from rki_assets.api.choice import among
from rki_assets.api.reading import Answer
from rki_assets.api.shapes import IN_COUNTS
from rki_assets.api.tables import OF_SERIES
from rki_assets.reference import case_file
from rki_assets.storage.realness import NOTICE, is_simulated
from rki_assets.storage.sql import first_row, has_table, literal

_COLUMNS = "content, title, unit, credit, licence, doi, publication_date, note"
_DESTATIS = "Statistisches Bundesamt (Destatis), by way of Rubber1Duck/RD_RKI_COVID19_DATA2_CSV"
_OF_REFERENCE = {
    "gold.population": ("Population", "people", _DESTATIS, "CC-BY-4.0"),
    "gold.regions": (
        "Regions",
        "degrees",
        "Robert Koch-Institut; centres from © GeoBasis-DE / BKG",
        "DL-DE-BY-2.0",
    ),
}
_CASE_UNITS = "cases and deaths; incidences per 100,000 people; changes and shares as fractions"
_IN_COUNTS = "This shape gives an incidence as the count that it stands for."
# RKI's own repository starts on this day. Earlier files are from its dashboard.
_CC_BY_SINCE = date(2021, 4, 2)


def credits_of(
    db: DuckDBPyConnection,
    answer: Answer,
    name: str,
    indicators: Sequence[str],
    errata: Sequence[object],
) -> str:
    """A query with a row for each indicator or file behind a table or shape."""
    if name in _OF_REFERENCE:
        parts = [_row(name, *_OF_REFERENCE[name], None, None)]
    else:
        day, parts = answer.publication_date or date.max, []
        is_ours = name.startswith(("bronze.", "silver.", "gold.")) or "." not in name
        is_of_series = name.startswith((*OF_SERIES, "gold.errata")) or bool(
            set(indicators) - {"cases", "deaths"}
        )
        # A table of the user's own may draw on anything.
        if is_of_series or not is_ours:
            parts += _of_indicators(db, answer, indicators, day)
        if not (is_of_series and is_ours):
            parts += _of_case_file(db, day)
    remarks = [_IN_COUNTS] * (name in IN_COUNTS) + [NOTICE] * bool(is_simulated(db))
    note = " ".join(map(str, [*remarks, *errata])) or None
    rows = " UNION ALL ".join(parts or [_row(name, *[None] * 6)])
    return f"FROM (SELECT *, {literal(note)}::VARCHAR FROM ({rows})) AS t ({_COLUMNS}) ORDER BY 1"


def _of_indicators(
    db: DuckDBPyConnection, answer: Answer, indicators: Sequence[str], day: date
) -> list[str]:
    if not has_table(db, "gold.indicators"):
        return []
    chosen = among("indicator", [*indicators] or None)
    if "indicator" in db.sql(answer.query).columns:
        chosen = f"indicator IN (SELECT indicator FROM ({answer.query}))"
    return [
        f"""SELECT indicator, title, unit, credit, licence, doi, (
            SELECT max(publication_date) FROM gold.series_publications AS p
            WHERE p.series = i.series AND status = 'loaded' AND publication_date <= {literal(day)}
        ) FROM gold.indicators AS i WHERE {chosen}"""
    ]


def _of_case_file(db: DuckDBPyConnection, day: date) -> list[str]:
    loaded = (
        f"SELECT max(publication_date) FROM meta.loads WHERE publication_date <= {literal(day)}"
    )
    if not (published := first_row(db, loaded)[0]):
        return []
    source: tuple[str | None, ...] = (
        case_file.CREDIT,
        case_file.LICENCE if published >= _CC_BY_SINCE else "DL-DE-BY-2.0",
        case_file.DOI,
    )
    if is_simulated(db):
        source = "Simulated by rki-assets; not real data", "CC0-1.0", None
    return [_row("case file", "Confirmed COVID-19 cases", _CASE_UNITS, *source, published)]


def _row(*cells: str | date | None) -> str:
    return f"SELECT {', '.join(map(literal, cells))}"
