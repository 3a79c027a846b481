"""The page's figures from the case file. `day` is the newest publication day."""

from datetime import date

from duckdb import DuckDBPyConnection

from rki_assets.days import FIRST_REPORTING_DAY
from rki_assets.reasons import from_columns
from rki_assets.report.curves import DAILY_DAYS, DIGITS, curves, weeks_by_age
from rki_assets.report.queries import Row, grouped, row, rows


def cases(db: DuckDBPyConnection, day: date) -> Row:
    return {
        "newest": _newest(db, day),
        "regions": _regions(db, day),
        "record": _nowcast_record(db),
        "daily_weeks": DAILY_DAYS // 7,
        "digits": DIGITS,
        "national": curves(db, day, "region_id = '00'", (day - FIRST_REPORTING_DAY).days),
        "regional": curves(db, day, "region_id <> '00'", DAILY_DAYS),
        "ages": weeks_by_age(db),
        "fatality": _fatality(db),
        "revision": _newest_revision(db, day),
        "changed_days": _changed_days(db, day),
        "revised_weeks": _revised_weeks(db, day),
        "delays": _delays(db),
    }


def county_names(db: DuckDBPyConnection) -> dict[str, str]:
    """Of the newest publication, which may have a county that was merged away since."""
    return dict(db.execute("SELECT region_id, name FROM gold.county_ranking").fetchall())


def _regions(db: DuckDBPyConnection, day: date) -> dict[str, Row]:
    """Germany, the states and the counties as published. Estimates are per 100,000 people."""
    found = rows(
        db,
        f"""
        WITH latest_r AS (
            SELECT region_id, r_7d_by_reporting_date AS r
            FROM gold.reproduction WHERE reporting_date = DATE '{day}' - 2
        )
        SELECT region_id, a.cases_7d, a.incidence_7d, cases_total, deaths_total, population, rank,
            t.incidence_7d_week_before AS week_before, t.change, t.trend, t.reason AS no_trend,
            r, n.reason, q025 * 1e5 / population AS low, q50 * 1e5 / population AS estimate,
            q975 * 1e5 / population AS high, is_silent, days_without_cases, expected_cases,
            onset_to_report_median, report_to_publication_mean
        FROM gold.incidence_as_published AS a
        LEFT JOIN gold.nowcast AS n USING (publication_date, region_id)
        LEFT JOIN latest_r USING (region_id)
        LEFT JOIN gold.county_ranking USING (region_id)
        JOIN meta.case_trends(DATE '{day}') AS t USING (region_id)
        LEFT JOIN gold.reporting_delay ON county_id = region_id
        WHERE publication_date = '{day}' ORDER BY region_id
        """,
    )
    return {
        region.pop("region_id"): {name: one for name, one in region.items() if one is not None}
        for region in found
    }


def _nowcast_record(db: DuckDBPyConnection) -> Row:
    return row(
        db,
        """
        SELECT count(*) AS days, round(avg(abs(error)), 6) AS error,
            round(avg(abs(reported_error)), 6) AS reported_error,
            count(*) FILTER (within_95) AS within_95
        FROM gold.nowcast_scores WHERE region_id = '00'
        """,
    )


def _fatality(db: DuckDBPyConnection) -> dict[str, list[Row]]:
    return grouped(
        db,
        """
        SELECT region_id, age_group, max(cases) FILTER (gender = 'all') AS cases,
            max(deaths) FILTER (gender = 'all') AS deaths,
            max(case_fatality) FILTER (gender = 'W') AS female,
            max(case_fatality) FILTER (gender = 'M') AS male,
            max(case_fatality) FILTER (gender = 'all') AS everyone
        FROM gold.demographics GROUP BY 1, 2 ORDER BY 1, age_group = 'all', age_group
        """,
    )


def _revised_weeks(db: DuckDBPyConnection, day: date) -> dict[str, list[Row]]:
    """The week that each of the last publications announced, against what is known of it now."""
    return grouped(
        db,
        f"""
        SELECT region_id, publication_date, published.cases_7d AS published, known.cases_7d AS known
        FROM gold.incidence_as_published AS published
        JOIN (SELECT region_id, reporting_date + 1 AS publication_date, cases_7d
              FROM gold.incidence WHERE age_group = 'all' AND strlen(region_id) = 2) AS known
            USING (region_id, publication_date)
        WHERE publication_date IN (
            SELECT publication_date FROM gold.publications
            WHERE status = 'loaded' AND publication_date < '{day}' ORDER BY 1 DESC LIMIT 10
        )
        ORDER BY region_id, publication_date DESC
        """,
    )


def _revisions(day: date) -> str:
    """The newest publication's changes, once for their state and once for Germany."""
    return f"""(
        SELECT unnest(['00', nullif(left(county_id, 2), '00')]) AS region_id, reporting_date, cases
        FROM gold.revisions
        WHERE publication_date = '{day}' AND previous_publication_date IS NOT NULL
    )"""


def _newest(db: DuckDBPyConnection, day: date) -> Row:
    query = f"""SELECT * EXCLUDE (reason, reason_parts) FROM gold.publications
        WHERE publication_date = '{day}'"""
    found = row(db, query)
    found["warnings"] = from_columns(found["warnings"], found.pop("warnings_parts"))
    return found


def _newest_revision(db: DuckDBPyConnection, day: date) -> dict[str, list[Row]]:
    return grouped(
        db,
        f"""
        SELECT region_id, sum(greatest(cases, 0)) AS added, -sum(least(cases, 0)) AS removed,
            sum(if(reporting_date < DATE '{day}' - 1, greatest(cases, 0), 0)) AS added_late
        FROM {_revisions(day)} GROUP BY 1 ORDER BY 1
        """,
    )


def _changed_days(db: DuckDBPyConnection, day: date) -> dict[str, list[Row]]:
    """The last four weeks of reporting days, and what the newest publication changed in each."""
    return grouped(
        db,
        f"""
        SELECT region_id, reporting_date AS day, cases, coalesce(change, 0) AS change
        FROM gold.incidence LEFT JOIN (
            SELECT region_id, reporting_date, sum(cases) AS change
            FROM {_revisions(day)} GROUP BY 1, 2
        ) USING (region_id, reporting_date)
        WHERE strlen(region_id) = 2 AND age_group = 'all' AND reporting_date >= DATE '{day}' - 28
        ORDER BY region_id, reporting_date
        """,
    )


def _delays(db: DuckDBPyConnection) -> Row:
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
