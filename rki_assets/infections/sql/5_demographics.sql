CREATE OR REPLACE MACRO gold.demographics_as_of(day) AS TABLE
    WITH by_county AS (
        SELECT county_id, age_group, gender, sum(cases) AS cases, sum(deaths) AS deaths
        FROM meta.counted_changes WHERE publication_date <= meta.loaded_on(day)
        GROUP BY ALL
    ), by_region AS (
        SELECT unnest(['00', meta.state_of(county_id)]) AS region_id, * FROM by_county
    ), counts AS (
        SELECT region_id, coalesce(age_group, 'all') AS age_group, coalesce(gender, 'all') AS gender,
            sum(cases)::BIGINT AS cases, sum(deaths)::BIGINT AS deaths
        FROM by_region SEMI JOIN gold.regions USING (region_id)
        GROUP BY region_id, CUBE (by_region.age_group, by_region.gender)
    )
    SELECT *, round(deaths / nullif(cases, 0), 6) AS case_fatality
    FROM counts WHERE cases <> 0 OR deaths <> 0;
