CREATE OR REPLACE MACRO gold.weekly_as_of(day) AS TABLE
    WITH by_county AS MATERIALIZED (
        SELECT county_id, age_group,
            reporting_date - (isodow(reporting_date) - 1)::INTEGER AS week_start,
            sum(cases)::BIGINT AS cases, sum(deaths)::BIGINT AS deaths
        FROM gold.revisions
        WHERE publication_date <= day::DATE
            AND reporting_date >= DATE '2020-01-01' AND reporting_date < meta.revised_on(day)
        GROUP BY ALL
    ), by_state AS MATERIALIZED (
        SELECT meta.state_of(county_id) AS region_id, age_group, week_start,
            sum(cases)::BIGINT AS cases, sum(deaths)::BIGINT AS deaths
        FROM by_county GROUP BY ALL
    ), by_age AS NOT MATERIALIZED (
        FROM by_state
        UNION ALL
        SELECT '00', age_group, week_start, sum(cases)::BIGINT, sum(deaths)::BIGINT
        FROM by_state GROUP BY age_group, week_start
        UNION ALL
        FROM by_county
    ), counts AS (
        FROM by_age
        UNION ALL
        SELECT region_id, 'all', week_start, sum(cases)::BIGINT, sum(deaths)::BIGINT
        FROM by_age GROUP BY region_id, week_start
    ), weeks AS (
        SELECT week_start, isoyear(week_start)::INTEGER AS iso_year,
            week(week_start)::INTEGER AS iso_week,
            week_start + 7 <= meta.revised_on(day) AS is_complete
        FROM (
            SELECT DISTINCT date_trunc('week', reporting_date)::DATE AS week_start
            FROM meta.days_before(meta.revised_on(day))
        )
    )
    SELECT region_id, level, age_group, week_start, iso_year, iso_week, is_complete,
        coalesce(cases, 0) AS cases, coalesce(deaths, 0) AS deaths, population,
        meta.per_100k(coalesce(cases, 0), population) AS incidence
    FROM meta.groups_on(meta.revised_on(day))
    CROSS JOIN weeks
    LEFT JOIN counts USING (region_id, age_group, week_start);
