CREATE OR REPLACE MACRO gold.demographics_as_of(day) AS TABLE
    SELECT region_id, coalesce(age_group, 'all') AS age_group, coalesce(gender, 'all') AS gender,
        sum(cases)::BIGINT AS cases, sum(deaths)::BIGINT AS deaths,
        round(sum(deaths) / nullif(sum(cases), 0), 6) AS case_fatality
    FROM (
        SELECT unnest(['00', meta.state_of(county_id)]) AS region_id, * FROM (
            SELECT county_id, age_group, gender, sum(cases) AS cases, sum(deaths) AS deaths
            FROM meta.counted_changes WHERE publication_date <= meta.loaded_on(day) GROUP BY ALL
        )
    ) AS counts
    SEMI JOIN gold.regions USING (region_id)
    GROUP BY region_id, CUBE (counts.age_group, counts.gender)
    HAVING sum(counts.cases) <> 0 OR sum(counts.deaths) <> 0;
