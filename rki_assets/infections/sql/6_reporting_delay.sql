CREATE OR REPLACE MACRO gold.reporting_delay_as_of(day) AS TABLE
    WITH delays AS (
        -- An onset further from the report than this is a mistyped date.
        SELECT county_id, 'onset' AS stage, reporting_date - ref_date AS days, sum(cases) AS cases
        FROM meta.counted_changes
        WHERE publication_date <= meta.revised_on(day) AND disease_onset
            AND reporting_date - ref_date BETWEEN -14 AND 60
        GROUP BY ALL
        UNION ALL
        -- After a gap nobody knows on which day a case appeared. Later than four weeks, an
        -- addition is mostly an old case under a new county or age.
        SELECT county_id, 'publication', publication_date - reporting_date AS days, sum(cases)
        FROM gold.revisions
        WHERE publication_date <= day::DATE AND publication_date > meta.revised_on(day) - 90
            AND previous_publication_date = publication_date - 1
            AND publication_date - reporting_date BETWEEN 1 AND 28 AND cases > 0
        GROUP BY ALL
    ), summaries AS MATERIALIZED (
        SELECT county_id, stage, sum(cases)::BIGINT AS cases,
            round(sum(days * cases) / sum(cases), 2) AS mean,
            min(days) FILTER (2 * cases_so_far >= cases_in_all)::INTEGER AS median
        FROM (
            SELECT *, sum(cases) OVER (PARTITION BY county_id, stage) AS cases_in_all,
                sum(cases) OVER (PARTITION BY county_id, stage ORDER BY days) AS cases_so_far
            FROM delays WHERE cases > 0
        ) GROUP BY county_id, stage
    ), known AS NOT MATERIALIZED (
        FROM gold.revisions
        WHERE publication_date <= day::DATE AND reporting_date < meta.revised_on(day)
    ), last_cases AS (
        -- Silence that long needs no exact date, and the limit spares grouping all history.
        SELECT county_id, max(reporting_date) AS last_case_on
        FROM (
            SELECT county_id, reporting_date FROM known
            WHERE reporting_date >= meta.revised_on(day) - 365 GROUP BY ALL HAVING sum(cases) > 0
        ) GROUP BY county_id
    ), shares AS (
        SELECT county_id, sum(cases) / nullif(sum(sum(cases)) OVER (), 0) AS share
        FROM known GROUP BY county_id
    ), national AS MATERIALIZED (
        SELECT reporting_date, sum(cases) AS cases FROM known
        WHERE reporting_date >= meta.revised_on(day) - 365 GROUP BY ALL
    ), silence AS (
        SELECT region_id AS county_id, last_case_on,
            coalesce(meta.revised_on(day) - 1 - last_case_on, 365)::INTEGER AS days_without_cases,
            round(coalesce(share * (
                SELECT sum(cases) FROM national
                WHERE reporting_date > coalesce(last_case_on, DATE '1900-01-01')
            ), 0), 1) AS expected_cases
        FROM gold.regions
        LEFT JOIN last_cases ON last_cases.county_id = region_id
        LEFT JOIN shares ON shares.county_id = region_id
        WHERE level = 'county'
    )
    SELECT silence.county_id,
        coalesce(onset.cases, 0) AS onset_cases,
        onset.median AS onset_to_report_median, onset.mean AS onset_to_report_mean,
        coalesce(published.cases, 0) AS published_cases,
        published.median AS report_to_publication_median,
        published.mean AS report_to_publication_mean,
        last_case_on, days_without_cases, expected_cases,
        days_without_cases >= 4 AND expected_cases >= 10 AS is_silent
    FROM silence
    LEFT JOIN summaries AS onset ON onset.county_id = silence.county_id AND onset.stage = 'onset'
    LEFT JOIN summaries AS published
        ON published.county_id = silence.county_id AND published.stage = 'publication';
