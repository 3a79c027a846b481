"""The figures that the page states in plain HTML. `day` is the newest publication day."""

from datetime import date

from duckdb import DuckDBPyConnection

from rki_assets.report.queries import Row, row, rows

# Years of bad days must not swell the page; gold.publications has them all.
_MOST_NOTES = 200
_LONGEST_NOTE = 1500


def newest_publication(db: DuckDBPyConnection) -> Row:
    return row(
        db, "FROM gold.publications WHERE status = 'loaded' ORDER BY publication_date DESC LIMIT 1"
    )


def attempts(db: DuckDBPyConnection) -> Row:
    return row(
        db,
        """
        SELECT count(*) FILTER (status = 'loaded') AS loaded,
            count(*) FILTER (status = 'refused') AS refused,
            count(*) FILTER (status = 'missing') AS missing,
            count(*) FILTER (status = 'loaded' AND simulated) AS simulated,
            count(*) FILTER (status = 'loaded' AND agrees_with_rki) AS equal,
            count(*) FILTER (status = 'loaded' AND NOT agrees_with_rki) AS differ,
            min(publication_date) FILTER (status = 'loaded') AS first_loaded,
            max(publication_date) FILTER (status = 'refused') AS last_refused
        FROM gold.publications
        """,
    )


def notes(db: DuckDBPyConnection) -> list[Row]:
    """The publication days with something to say, newest first."""
    return rows(
        db,
        f"""
        SELECT publication_date, status, accepted_implausible, count(*) OVER () AS days_in_all,
            if(length(text) > {_LONGEST_NOTE}, left(text, {_LONGEST_NOTE}) || '…', text) AS text
        FROM (SELECT *, concat_ws(chr(10), reason, warnings) AS text FROM gold.publications)
        WHERE status <> 'loaded' OR text <> ''
        ORDER BY publication_date DESC LIMIT {_MOST_NOTES}
        """,
    )


def germany_and_states(db: DuckDBPyConnection, day: date) -> list[Row]:
    """Germany first, then the states by falling incidence. Estimates are per 100,000 people."""
    return rows(
        db,
        f"""
        WITH latest_r AS (
            SELECT region_id, r_7d_by_reporting_date AS r, reporting_date AS r_date
            FROM gold.reproduction WHERE reporting_date = DATE '{day}' - 2
        ), week_before AS (
            SELECT region_id, incidence_7d AS week_before FROM gold.incidence_as_published
            WHERE publication_date = DATE '{day}' - 7
        )
        SELECT region_id, if(level = 'country', 'Germany', name) AS name, cases_7d, incidence_7d,
            week_before, r, r_date, reason,
            q025 * 1e5 / population AS low, q50 * 1e5 / population AS estimate,
            q975 * 1e5 / population AS high
        FROM gold.incidence_as_published
        JOIN gold.regions USING (region_id)
        LEFT JOIN gold.nowcast USING (publication_date, region_id)
        LEFT JOIN latest_r USING (region_id)
        LEFT JOIN week_before USING (region_id)
        WHERE publication_date = '{day}' AND level <> 'county'
        ORDER BY level, incidence_7d DESC, region_id
        """,
    )


def nowcast_record(db: DuckDBPyConnection) -> Row:
    return row(
        db,
        """
        SELECT count(*) AS days, avg(abs(error)) AS error,
            avg(abs(reported_error)) AS reported_error, count(*) FILTER (within_95) AS within_95
        FROM gold.nowcast_scores WHERE region_id = '00'
        """,
    )


def counties(db: DuckDBPyConnection, day: date) -> list[Row]:
    """By falling incidence."""
    return rows(
        db,
        f"""
        SELECT region_id AS id, county.name, state.name AS state, county.latitude, county.longitude,
            population, incidence_7d, cases_7d, cases_total, deaths_total, is_silent,
            days_without_cases, expected_cases, onset_to_report_median, report_to_publication_mean
        FROM gold.incidence_as_published
        JOIN gold.regions AS county USING (region_id)
        JOIN (SELECT region_id AS state_id, name FROM gold.regions) AS state USING (state_id)
        JOIN gold.reporting_delay ON county_id = region_id
        WHERE publication_date = '{day}'
        ORDER BY incidence_7d DESC, region_id
        """,
    )


def fatality(db: DuckDBPyConnection) -> list[Row]:
    return rows(
        db,
        """
        SELECT age_group, max(cases) FILTER (gender = 'all') AS cases,
            max(deaths) FILTER (gender = 'all') AS deaths,
            max(case_fatality) FILTER (gender = 'W') AS female,
            max(case_fatality) FILTER (gender = 'M') AS male,
            max(case_fatality) FILTER (gender = 'all') AS everyone
        FROM gold.demographics WHERE region_id = '00'
        GROUP BY age_group ORDER BY age_group = 'all', age_group
        """,
    )


def revised_weeks(db: DuckDBPyConnection, day: date) -> list[Row]:
    """The week that each of the last publications announced, against what is known of it now."""
    return rows(
        db,
        f"""
        SELECT publication_date, published.cases_7d AS published, known.cases_7d AS known,
            100 * (known.cases_7d / nullif(published.cases_7d, 0) - 1) AS percent_change
        FROM gold.incidence_as_published AS published
        JOIN gold.incidence AS known ON reporting_date = publication_date - 1
        WHERE published.region_id = '00' AND known.region_id = '00' AND age_group = 'all'
            AND publication_date < '{day}'
        ORDER BY publication_date DESC LIMIT 10
        """,
    )


def newest_revision(db: DuckDBPyConnection, day: date) -> Row:
    """Cases that the newest publication added and took away, if there is one before it."""
    return row(
        db,
        f"""
        SELECT coalesce(sum(cases) FILTER (cases > 0), 0) AS added,
            coalesce(-sum(cases) FILTER (cases < 0), 0) AS removed,
            coalesce(sum(cases) FILTER (cases > 0 AND reporting_date < publication_date - 1), 0)
                AS added_late
        FROM gold.revisions
        WHERE publication_date = '{day}' AND previous_publication_date IS NOT NULL
        """,
    )


def delays(db: DuckDBPyConnection) -> Row:
    """Germany's mean delays in days, and the range of the counties' means."""
    return row(
        db,
        """
        SELECT sum(onset_to_report_mean * onset_cases) / sum(onset_cases) AS onset,
            min(onset_to_report_mean) AS onset_least, max(onset_to_report_mean) AS onset_most,
            sum(report_to_publication_mean * published_cases) / sum(published_cases) AS publication,
            min(report_to_publication_mean) AS publication_least,
            max(report_to_publication_mean) AS publication_most
        FROM gold.reporting_delay
        """,
    )
