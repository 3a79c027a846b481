CREATE OR REPLACE MACRO meta.revisions_by_week(day) AS TABLE
    SELECT county_id, age_group, cases, deaths,
        -- A subtraction is several times faster than date_trunc. 2019-12-30 was a Monday.
        reporting_date - ((reporting_date - DATE '2019-12-30') % 7)::INTEGER AS week_start
    FROM meta.revisions_until(day)
    WHERE reporting_date >= DATE '2020-01-01' AND reporting_date < meta.revised_on(day);

CREATE OR REPLACE MACRO meta.weekly_counts(day) AS TABLE
    SELECT county_id AS region_id, coalesce(age_group, 'all') AS age_group, week_start,
        sum(cases)::BIGINT AS cases, sum(deaths)::BIGINT AS deaths
    FROM meta.revisions_by_week(day) AS known
    GROUP BY county_id, week_start, ROLLUP (known.age_group)
    UNION ALL
    SELECT region_id, coalesce(age_group, 'all'), week_start, sum(cases)::BIGINT, sum(deaths)::BIGINT
    FROM (
        SELECT unnest(['00', state_id]) AS region_id, * FROM (
            SELECT meta.state_of(county_id) AS state_id, age_group, week_start,
                sum(cases) AS cases, sum(deaths) AS deaths
            FROM meta.revisions_by_week(day) GROUP BY ALL
        )
    ) GROUP BY region_id, week_start, ROLLUP (age_group);

CREATE OR REPLACE MACRO meta.weeks_before(day) AS TABLE
    SELECT week_start, isoyear(week_start)::INTEGER AS iso_year,
        week(week_start)::INTEGER AS iso_week, week_start + 7 <= day AS is_complete
    FROM (
        SELECT DISTINCT date_trunc('week', reporting_date)::DATE AS week_start
        FROM meta.days_before(day)
    );

CREATE OR REPLACE MACRO gold.weekly_as_of(day) AS TABLE
    SELECT region_id, level, age_group, week_start, iso_year, iso_week, is_complete,
        coalesce(cases, 0) AS cases, coalesce(deaths, 0) AS deaths, population,
        meta.per_100k(coalesce(cases, 0), population) AS incidence
    FROM meta.groups_on(meta.revised_on(day))
    CROSS JOIN meta.weeks_before(meta.revised_on(day))
    LEFT JOIN meta.weekly_counts(day) USING (region_id, age_group, week_start);
