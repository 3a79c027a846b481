"""What the charts draw, as compact lists. `day` is the newest publication day.

Days are numbers since 1970-01-01, and incidences are whole tenths.
"""

from datetime import date

from duckdb import DuckDBPyConnection

from rki_assets.days import FIRST_REPORTING_DAY
from rki_assets.report import formats
from rki_assets.report.queries import Row, row, rows

# Every day of every county would take more than 5 MB. Before these days a state or county has one
# point a week, which for a 7-day sum leaves out no case.
DAILY_DAYS = 182
_EPOCH = "DATE '1970-01-01'"


def national_curve(db: DuckDBPyConnection, day: date) -> Row:
    return _curves(db, day, "region_id = '00'", daily_days=(day - FIRST_REPORTING_DAY).days)


def regional_curves(db: DuckDBPyConnection, day: date) -> Row:
    return _curves(db, day, "region_id <> '00'", DAILY_DAYS)


def _curves(db: DuckDBPyConnection, day: date, regions: str, daily_days: int) -> Row:
    """Each region's `known` follows `days`; its other lists follow `published_days`.

    A publication stands at the last day of its window, which is the day before it.
    """
    chosen_publications = f"""
        SELECT max(publication_date) AS publication_date
        FROM (SELECT publication_date, DATE '{day}' - publication_date AS age
              FROM gold.publications WHERE status = 'loaded')
        GROUP BY if(age < {daily_days}, age, age // 7 * 7)
    """
    age = f"(DATE '{day}' - 1 - reporting_date)"
    chosen_days = f"age_group = 'all' AND ({age} < {daily_days} OR {age} % 7 = 0)"
    axes = row(
        db,
        f"""
        SELECT DATE '{day}' - 1 - {daily_days} - {_EPOCH} AS daily_from,
            (SELECT list(reporting_date - {_EPOCH} ORDER BY reporting_date) FROM gold.incidence
             WHERE region_id = '00' AND {chosen_days}) AS days,
            (SELECT list(publication_date - 1 - {_EPOCH} ORDER BY publication_date)
             FROM ({chosen_publications})) AS published_days
        """,
    )
    known = f"""
        SELECT region_id, list((incidence_7d * 10)::INTEGER ORDER BY reporting_date)
        FROM gold.incidence WHERE {regions} AND {chosen_days} GROUP BY 1
    """
    published = f"""
        SELECT region_id, list((incidence_7d * 10)::INTEGER ORDER BY publication_date)
        FROM gold.incidence_as_published SEMI JOIN ({chosen_publications}) USING (publication_date)
        WHERE {regions} GROUP BY 1
    """
    nowcast = f"""
        SELECT region_id, list(
            if(q50 IS NULL, NULL, [(q * 1e6 / population)::INTEGER FOR q IN [q025, q50, q975]])
            ORDER BY publication_date
        )
        FROM gold.incidence_as_published SEMI JOIN ({chosen_publications}) USING (publication_date)
        LEFT JOIN gold.nowcast USING (publication_date, region_id)
        WHERE {regions} AND length(region_id) = 2 GROUP BY 1
    """
    queries = {"known": known, "published": published, "nowcast": nowcast}
    return axes | {name: _json_by_region(db, query) for name, query in queries.items()}


def _json_by_region(db: DuckDBPyConnection, lists: str) -> dict[str, str]:
    """Each region's list as JSON text, which DuckDB writes faster than Python does."""
    query = f"""
        SELECT region_id, replace(lower(items::VARCHAR), ' ', '')
        FROM ({lists}) AS lists(region_id, items) ORDER BY region_id
    """
    return dict(db.execute(query).fetchall())


def weeks_by_age(db: DuckDBPyConnection) -> Row:
    """Germany, with one list of incidences per age group."""
    germany = "FROM gold.weekly WHERE region_id = '00'"
    groups = db.execute(
        f"""
        SELECT age_group, list((incidence * 10)::INTEGER ORDER BY week_start)
        {germany} AND age_group LIKE 'A%' GROUP BY 1 ORDER BY 1
        """
    ).fetchall()
    weeks = rows(
        db,
        f"""
        SELECT week_start - {_EPOCH} AS start, iso_week AS number, is_complete
        {germany} AND age_group = 'all' ORDER BY week_start
        """,
    )
    return {
        "weeks": weeks,
        "groups": [{"name": formats.ages(name), "incidence": values} for name, values in groups],
    }


def changed_days(db: DuckDBPyConnection, day: date) -> list[Row]:
    """The last four weeks of reporting days, and what the newest publication changed in each."""
    return rows(
        db,
        f"""
        SELECT reporting_date - {_EPOCH} AS day, cases, coalesce(change, 0) AS change
        FROM gold.incidence LEFT JOIN (
            SELECT reporting_date, sum(cases) AS change FROM gold.revisions
            WHERE publication_date = '{day}' AND reporting_date >= DATE '{day}' - 28 GROUP BY 1
        ) USING (reporting_date)
        WHERE region_id = '00' AND age_group = 'all' AND reporting_date >= DATE '{day}' - 28
        ORDER BY reporting_date
        """,
    )
