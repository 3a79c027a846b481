-- Only reporting days that ever lost a row need the costly grouping.
CREATE OR REPLACE MACRO meta.days_with_removals(day) AS TABLE
    SELECT DISTINCT reporting_date FROM meta.changes_until(day) WHERE change = -1;

CREATE OR REPLACE MACRO silver.infections_as_of(day) AS TABLE
    SELECT * EXCLUDE (change)
    FROM meta.changes_until(day) ANTI JOIN meta.days_with_removals(day) USING (reporting_date)
    UNION ALL
    SELECT * EXCLUDE (copies, repetition) FROM (
        SELECT *, unnest(range(copies)) AS repetition FROM (
            SELECT * EXCLUDE (change), sum(change)::BIGINT AS copies
            FROM meta.changes_until(day)
            SEMI JOIN meta.days_with_removals(day) USING (reporting_date)
            GROUP BY ALL HAVING copies > 0
        )
    );

CREATE OR REPLACE VIEW silver.infections AS FROM silver.infections_as_of(DATE '9999-12-31');

-- What each change adds to the totals. Summed up to a day, these are that day's totals.
CREATE OR REPLACE VIEW meta.counted_changes AS
    SELECT publication_date, county_id, age_group, gender, reporting_date, ref_date, disease_onset,
        change * (new_case >= 0)::BIGINT * number_of_cases AS cases,
        change * (new_death >= 0)::BIGINT * number_of_deaths AS deaths
    FROM silver.changes;
