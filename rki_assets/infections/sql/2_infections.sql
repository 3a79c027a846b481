-- Only reporting days that ever lost a row need the costly grouping.
CREATE OR REPLACE MACRO silver.infections_as_of(day) AS TABLE
    WITH known AS NOT MATERIALIZED (
        SELECT * EXCLUDE (publication_date)
        FROM silver.changes WHERE publication_date <= meta.loaded_on(day)
    ), revised_days AS NOT MATERIALIZED (
        SELECT DISTINCT reporting_date FROM known WHERE change = -1
    ), net AS (
        SELECT * EXCLUDE (change), sum(change)::BIGINT AS copies
        FROM known SEMI JOIN revised_days USING (reporting_date)
        GROUP BY ALL HAVING copies > 0
    )
    SELECT * EXCLUDE (change) FROM known ANTI JOIN revised_days USING (reporting_date)
    UNION ALL
    SELECT * EXCLUDE (copies, repetition) FROM (SELECT *, unnest(range(copies)) AS repetition FROM net);

CREATE OR REPLACE VIEW silver.infections AS FROM silver.infections_as_of(DATE '9999-12-31');

-- What each change adds to the totals. Summed up to a day, these are that day's totals.
CREATE OR REPLACE VIEW meta.counted_changes AS
    SELECT publication_date, county_id, age_group, gender, reporting_date, ref_date, disease_onset,
        change * if(new_case >= 0, number_of_cases, 0)::BIGINT AS cases,
        change * if(new_death >= 0, number_of_deaths, 0)::BIGINT AS deaths
    FROM silver.changes;
