"""gold.reporting_delay: how fast each county's cases become known."""

from pandera.pandas import DataFrameModel

from rki_assets.infections import silver
from rki_assets.infections.gold import reference, revisions
from rki_assets.infections.gold.kinds import BOTH_FORMATS, newest_only
from rki_assets.storage.tables import (
    BigCount,
    Count,
    Day,
    Real,
    Table,
    Text,
    Truth,
    described,
    optional,
)

# An onset further from the report than this is a mistyped date.
HAS_ONSET = "disease_onset AND reporting_date - ref_date BETWEEN -14 AND 60"


class ReportingDelay(DataFrameModel):
    """One row is a county: how fast its cases become known, and whether it still reports.

    Onset delays cover all cases reported from 14 days before to 60 days after onset; other onsets
    are typos. Publication delays cover cases up to 28 days old that appeared in the last 90 days,
    on days whose calendar day before is loaded.
    """

    county_id: Text = described("The county.", unique=True)
    onset_cases: BigCount = described("Cases behind the onset delay.", ge=0)
    onset_to_report_median: Count = optional("Days from onset to report.", ge=-14, le=60)
    onset_to_report_mean: Real = optional("Days from onset to report.", ge=-14, le=60)
    published_cases: BigCount = described("Cases behind the publication delay.", ge=0)
    report_to_publication_median: Count = optional("Days from report to publication.", ge=1)
    report_to_publication_mean: Real = optional("Days from report to publication.", ge=1)
    last_case_on: Day = optional("The last reporting day with a case, if within a year.")
    days_without_cases: Count = described("Reporting days since then, at most 365.", ge=0, le=365)
    expected_cases: Real = described("Its usual share of Germany's cases on those days.")
    is_silent: Truth = described(
        "Four or more days without a case where ten or more were expected: its zeros may be "
        "a lack of reports."
    )


TABLE = Table(
    "gold.reporting_delay",
    ReportingDelay,
    f"""
CREATE OR REPLACE MACRO meta.delays(day) AS TABLE
    SELECT county_id, 'onset' AS stage, reporting_date - ref_date AS days,
        sum(number_of_cases) AS cases
    FROM silver.infections_as_of(meta.revised_on(day))
    WHERE {HAS_ONSET} AND new_case >= 0
    GROUP BY ALL
    UNION ALL
    -- After a gap nobody knows on which day a case appeared. Later than four weeks, an addition
    -- is mostly an old case under a new county or age.
    SELECT county_id, 'publication', publication_date - reporting_date AS days, sum(cases)
    FROM meta.revisions_until(day)
    WHERE publication_date > meta.revised_on(day) - 90
        AND previous_publication_date = publication_date - 1
        AND publication_date - reporting_date BETWEEN 1 AND 28 AND cases > 0
    GROUP BY county_id, days;

CREATE OR REPLACE MACRO meta.typical_delays(day, of_stage) AS TABLE
    SELECT county_id, sum(cases)::BIGINT AS cases, round(sum(days * cases) / sum(cases), 2) AS mean,
        min(days) FILTER (2 * cases_so_far >= cases_in_all)::INTEGER AS median
    FROM (
        SELECT *, sum(cases) OVER (PARTITION BY county_id) AS cases_in_all,
            sum(cases) OVER (PARTITION BY county_id ORDER BY days) AS cases_so_far
        FROM meta.delays(day) WHERE stage = of_stage AND cases > 0
    ) GROUP BY county_id;

-- Silence longer than a year needs no exact date, and the limit spares grouping all history.
CREATE OR REPLACE MACRO meta.last_year(day) AS TABLE
    FROM meta.revisions_until(day)
    WHERE reporting_date >= meta.revised_on(day) - 365 AND reporting_date < meta.revised_on(day);

CREATE OR REPLACE MACRO meta.silence(day) AS TABLE
    SELECT county_id, last_case_on,
        coalesce(meta.revised_on(day) - 1 - last_case_on, 365)::INTEGER AS days_without_cases,
        round(coalesce(share * sum(national_cases), 0), 1) AS expected_cases
    FROM (SELECT region_id AS county_id FROM gold.regions WHERE level = 'county')
    LEFT JOIN (
        SELECT county_id, max(reporting_date) AS last_case_on FROM (
            SELECT county_id, reporting_date FROM meta.last_year(day)
            GROUP BY ALL HAVING sum(cases) > 0
        ) GROUP BY county_id
    ) USING (county_id)
    LEFT JOIN (
        SELECT county_id, sum(cases) / nullif(sum(sum(cases)) OVER (), 0) AS share
        FROM meta.revisions_until(day) GROUP BY county_id
    ) USING (county_id)
    LEFT JOIN (
        SELECT reporting_date, sum(cases) AS national_cases FROM meta.last_year(day) GROUP BY ALL
    ) ON reporting_date > coalesce(last_case_on, DATE '1900-01-01')
    GROUP BY county_id, last_case_on, share;

CREATE OR REPLACE MACRO gold.reporting_delay_as_of(day) AS TABLE
    SELECT county_id,
        coalesce(onset.cases, 0) AS onset_cases,
        onset.median AS onset_to_report_median, onset.mean AS onset_to_report_mean,
        coalesce(published.cases, 0) AS published_cases,
        published.median AS report_to_publication_median,
        published.mean AS report_to_publication_mean,
        last_case_on, days_without_cases, expected_cases,
        days_without_cases >= 4 AND expected_cases >= 10 AS is_silent
    FROM meta.silence(day)
    LEFT JOIN meta.typical_delays(day, 'onset') AS onset USING (county_id)
    LEFT JOIN meta.typical_delays(day, 'publication') AS published USING (county_id);
""",
    files=BOTH_FORMATS,
    order="county_id",
)
REPORTING_DELAY = newest_only(TABLE, [revisions.TABLE, silver.HISTORY, reference.REGIONS])
