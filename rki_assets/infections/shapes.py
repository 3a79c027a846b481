"""The revisions in the shapes that R's nowcasting and versioning tools take."""

from datetime import date

from rki_assets.storage.sql import literal

_LEVELS = {"states": "state", "counties": "county"}


def regions_matching(region: str) -> str:
    if region in _LEVELS:
        return f"level = '{_LEVELS[region]}'"
    return f"region_id = {literal(region)}"


def triangle(region: str, day: date) -> str:
    """For baselinenowcast, which reads `count`, and epinowcast, which reads `confirm`.

    Reference dates start with the first loaded publication's newest day: older cases arrive
    with that publication whenever they were reported, and would fake long delays.
    """
    return f"""
        WITH {_changes(region, day)}, cells AS (
            SELECT region_id, reporting_date, publication_date
            FROM chosen, meta.days_before(meta.revised_on({literal(day)})), publications
            WHERE publication_date > reporting_date
                AND reporting_date >= (SELECT min(publication_date) - 1 FROM publications)
        )
        SELECT reporting_date AS reference_date, publication_date AS report_date,
            coalesce(cases, 0) AS count,
            sum(count) OVER (
                PARTITION BY region_id, reporting_date ORDER BY publication_date
            )::BIGINT AS confirm,
            region_id
        FROM cells LEFT JOIN changes USING (region_id, reporting_date, publication_date)
        ORDER BY region_id, reference_date, report_date"""


def archive(region: str, day: date) -> str:
    """For epiprocess: a day's counts when it was first covered, and whenever they changed."""
    return f"""
        WITH {_changes(region, day)}, versions AS (
            SELECT region_id, reporting_date, publication_date, sum(cases) AS cases,
                sum(deaths) AS deaths
            FROM (
                FROM changes
                UNION ALL BY NAME
                SELECT *, 0 AS cases, 0 AS deaths FROM chosen, first_covered
            ) GROUP BY ALL
        )
        SELECT region_id AS geo_value, reporting_date AS time_value, publication_date AS version,
            sum(cases) OVER so_far::BIGINT AS cases, sum(deaths) OVER so_far::BIGINT AS deaths
        FROM versions
        WINDOW so_far AS (PARTITION BY region_id, reporting_date ORDER BY publication_date)
        ORDER BY geo_value, time_value, version"""


def _changes(region: str, day: date) -> str:
    return f"""
        chosen AS (SELECT region_id FROM gold.regions WHERE {regions_matching(region)}),
        publications AS (
            SELECT publication_date FROM meta.loads WHERE publication_date <= {literal(day)}
        ), first_covered AS (
            SELECT reporting_date, min(publication_date) AS publication_date
            FROM meta.days_before(meta.revised_on({literal(day)}))
            JOIN publications ON publication_date > reporting_date GROUP BY ALL
        ), changes AS (
            -- A case dated on or after its publication counts from when its day is first covered.
            SELECT region_id, reporting_date,
                greatest(r.publication_date, first_covered.publication_date) AS publication_date,
                sum(cases)::BIGINT AS cases, sum(deaths)::BIGINT AS deaths
            FROM (
                SELECT unnest(['00', meta.state_of(county_id), county_id]) AS region_id, *
                FROM gold.revisions WHERE publication_date <= {literal(day)}
            ) AS r
            JOIN first_covered USING (reporting_date) SEMI JOIN chosen USING (region_id)
            GROUP BY ALL HAVING sum(cases) <> 0 OR sum(deaths) <> 0
        )"""
