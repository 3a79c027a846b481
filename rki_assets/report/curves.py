"""What the case file's charts draw, as compact lists. `day` is the newest publication day.

Long lists are text, which DuckDB writes faster than Python and the page reads only when it draws.
"""

from datetime import date

from duckdb import DuckDBPyConnection

from rki_assets.report.queries import Row, grouped, row

# Every day of every county would take more than 5 MB. Before these days a state or county has one
# point a week, which for a 7-day sum leaves out no case, and no estimates.
DAILY_DAYS = 182
# The characters that need no escaping in JSON or HTML. A number's last digit has its own, so
# numbers need no separator.
_PLAIN = "".join(chr(code) for code in range(32, 127) if chr(code) not in "\"\\<>&'")
DIGITS = {"missing": _PLAIN[0], "leading": _PLAIN[1:45], "last": _PLAIN[45:]}


def curves(db: DuckDBPyConnection, day: date, regions: str, daily_days: int) -> Row:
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
        SELECT (SELECT list(reporting_date ORDER BY reporting_date) FROM gold.incidence
                WHERE region_id = '00' AND {chosen_days}) AS days,
            (SELECT list(publication_date - 1 ORDER BY publication_date)
             FROM ({chosen_publications})) AS published_days
        """,
    )
    known = f"""
        SELECT region_id, {_packed("incidence_7d", "reporting_date")}
        FROM gold.incidence WHERE {regions} AND {chosen_days} GROUP BY 1
    """
    # A former county is not in every publication, and its list must keep step with the days.
    as_published = f"""
        (SELECT region_id FROM gold.incidence_as_published WHERE publication_date = '{day}')
        CROSS JOIN ({chosen_publications})
        LEFT JOIN gold.incidence_as_published USING (region_id, publication_date)
    """
    published = f"""
        SELECT region_id, {_packed("incidence_7d", "publication_date")}
        FROM {as_published} WHERE {regions} GROUP BY 1
    """
    quantiles = "[q * 1e5 / population FOR q IN [q025, q50, q975]]"
    is_shown = f"q50 IS NOT NULL AND DATE '{day}' - publication_date < {daily_days}"
    nowcast = f"""
        SELECT region_id,
            to_json(list(if({is_shown}, {quantiles}, NULL) ORDER BY publication_date))::VARCHAR
        FROM {as_published} LEFT JOIN gold.nowcast USING (publication_date, region_id)
        WHERE {regions} AND strlen(region_id) = 2 GROUP BY 1
    """
    queries = {"known": known, "published": published, "nowcast": nowcast}
    return axes | {
        name: dict(db.execute(f"{query} ORDER BY 1").fetchall()) for name, query in queries.items()
    }


def _packed(incidence: str, order: str) -> str:
    """An incidence has whole tenths, which are written in `DIGITS`.

    That takes about a third of the room of JSON.
    """
    tenths, base = f"({incidence} * 10)::INTEGER", len(DIGITS["last"])
    leading = (
        f"if({tenths} >= {unit}, '{DIGITS['leading']}'[{tenths} // {unit} % {base} + 1], '')"
        for unit in (base**3, base**2, base)
    )
    last = f"coalesce('{DIGITS['last']}'[{tenths} % {base} + 1], '{DIGITS['missing']}')"
    return f"string_agg(concat({', '.join(leading)}, {last}), '' ORDER BY {order})"


def weeks_by_age(db: DuckDBPyConnection) -> Row:
    weeks = row(
        db,
        """
        SELECT list(week_start + 6 ORDER BY week_start) AS sundays,
            max(week_start + 6) FILTER (NOT is_complete) AS unfinished
        FROM gold.weekly WHERE region_id = '00' AND age_group = 'all'
        """,
    )
    groups = f"""
        SELECT region_id, age_group,
            {_packed("incidence", "week_start")} AS incidence
        FROM gold.weekly WHERE strlen(region_id) = 2 AND age_group LIKE 'A%'
        GROUP BY 1, 2 ORDER BY 1, 2
    """
    return weeks | {"regions": grouped(db, groups)}
