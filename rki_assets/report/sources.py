"""What was tried and loaded of each source, and which publications have something to say."""

from duckdb import DuckDBPyConnection

from rki_assets.reasons import from_columns, joined
from rki_assets.reference import case_file
from rki_assets.report.queries import Row, rows
from rki_assets.report.topics import CASE_FILE, SOURCES
from rki_assets.series.lateness import LATE_AFTER_DAYS

# Years of bad days must not swell the page; the tables of publications have them all.
_MOST_NOTES = 200
_CASE_FILE = {
    "period": "day",
    "credit": case_file.CREDIT,
    "doi": case_file.DOI,
    "licence": case_file.LICENCE,
}
LOG = f"""(
    SELECT '{CASE_FILE}' AS series, * FROM gold.publications UNION ALL BY NAME
    FROM gold.series_publications WHERE series <> '{CASE_FILE}')"""
"""A subquery with every publication that was tried, of any source."""


def sources(db: DuckDBPyConnection) -> dict[str, Row]:
    """A source that was never readable has a state and nothing else."""
    tried = rows(
        db,
        f"""
        WITH tried AS (
            SELECT series, max(publication_date) FILTER (status = 'loaded') AS published,
                max(publication_date) FILTER (status = 'refused') AS last_refused,
                max(publication_date) FILTER (status = 'failed') AS last_failed,
                arg_max(coalesce(accepted_implausible, false), publication_date)
                    FILTER (status = 'loaded') AS accepted_implausible,
                max(publication_date) FILTER (is_new_normal) AS new_normal,
                count(*) FILTER (status = 'loaded') AS loaded,
                count(*) FILTER (status = 'refused') AS refused,
                count(*) FILTER (status = 'failed') AS failed,
                -- The case file comes daily, so a day that nobody asked for is missing too.
                count(*) FILTER (status = 'missing') + if(series = '{CASE_FILE}',
                    max(publication_date) - min(publication_date) + 1 - count(*), 0) AS missing,
                count(*) FILTER (status = 'loaded' AND simulated) AS simulated,
                count(*) FILTER (status = 'loaded' AND agrees_with_rki) AS equal,
                count(*) FILTER (status = 'loaded' AND NOT agrees_with_rki) AS differ
            FROM {LOG} GROUP BY series
        )
        SELECT *, (
            SELECT coalesce(list({{text: text, credit: credit}} ORDER BY first_day, text), [])
            FROM gold.errata AS e WHERE e.series = tried.series AND simulated = 0
                AND published BETWEEN first_day AND last_day
        ) AS errata
        FROM tried FULL JOIN meta.source_states USING (series) ORDER BY series
        """,
    )
    listed = rows(db, "FROM gold.indicators ORDER BY indicator")
    about = {one["series"]: one for one in listed} | {CASE_FILE: _CASE_FILE}
    found = {one["series"]: one | _described(one["series"], about) for one in tried}
    return {series: found[series] for series in SOURCES if series in found} | found


def _described(series: str, about: dict[str, Row]) -> Row:
    own = about.get(series, {})
    return {name: own.get(name) for name in ("credit", "doi", "licence")} | {
        "label": SOURCES.get(series, series),
        "late_after": LATE_AFTER_DAYS[own.get("period", "week")],
    }


def notes(db: DuckDBPyConnection) -> list[Row]:
    """Newest first. A gap is a run of days without a loaded case file between two that have one."""
    found = rows(
        db,
        f"""
        WITH said AS (
            SELECT series, status, publication_date AS first, publication_date AS last,
                [(reason, reason_parts), (warnings, warnings_parts)] AS text
            FROM {LOG} WHERE status <> 'loaded' OR concat(reason, warnings) <> ''
        ), gaps AS (
            SELECT series, 'gap',
                lag(publication_date) OVER (ORDER BY publication_date) + 1 AS first,
                publication_date - 1 AS last, []
            FROM {LOG} WHERE series = '{CASE_FILE}' AND status = 'loaded' QUALIFY first <= last
        )
        SELECT series, status, first, last, count(*) OVER () AS in_all, text
        FROM (FROM said UNION ALL FROM gaps)
        ORDER BY last DESC, series, status LIMIT {_MOST_NOTES}
        """,
    )
    return [
        note | {"text": joined((from_columns(*both) for both in note["text"]), "\n")}
        for note in found
    ]
