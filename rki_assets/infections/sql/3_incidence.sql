-- Each level has a scan of its own, which a filter on region_id reaches: one county is quick.
CREATE OR REPLACE MACRO meta.daily_counts(day) AS TABLE
    SELECT county_id AS region_id, 'all' AS age_group, reporting_date,
        sum(cases)::BIGINT AS cases, sum(deaths)::BIGINT AS deaths
    FROM meta.revisions_until(day) GROUP BY county_id, reporting_date
    UNION ALL
    SELECT region_id, coalesce(age_group, 'all'), reporting_date,
        sum(cases)::BIGINT, sum(deaths)::BIGINT
    FROM (
        SELECT meta.state_of(county_id) AS region_id, age_group, reporting_date,
            sum(cases)::BIGINT AS cases, sum(deaths)::BIGINT AS deaths
        FROM meta.revisions_until(day) GROUP BY ALL
        UNION ALL
        SELECT '00', age_group, reporting_date, sum(cases)::BIGINT, sum(deaths)::BIGINT
        FROM meta.revisions_until(day) GROUP BY age_group, reporting_date
    ) GROUP BY region_id, reporting_date, ROLLUP (age_group);

CREATE OR REPLACE MACRO gold.incidence_as_of(day) AS TABLE
    SELECT *, meta.per_100k(cases_7d, population) AS incidence_7d FROM (
        SELECT region_id, level, age_group, reporting_date,
            coalesce(cases, 0) AS cases, coalesce(deaths, 0) AS deaths,
            sum(coalesce(cases, 0)) OVER (
                PARTITION BY region_id, age_group ORDER BY reporting_date ROWS 6 PRECEDING
            )::BIGINT AS cases_7d,
            population
        FROM meta.groups_on(meta.revised_on(day))
        CROSS JOIN meta.days_before(meta.revised_on(day))
        LEFT JOIN meta.daily_counts(day) USING (region_id, age_group, reporting_date)
        WHERE level <> 'county' OR age_group = 'all'
    );
