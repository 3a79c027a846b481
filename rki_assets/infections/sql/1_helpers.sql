-- These files are stored in the warehouse, where DuckDB 1.x must be able to run them. So they
-- use no if(), and small macros in place of WITH, which 1.4 cannot read as 2.0 stores it.

-- The last publication on or before a day that a table holds. An empty result would pass for
-- "no cases", so a day before the first is an error.
CREATE OR REPLACE MACRO meta.in_force(newest, day) AS
    CASE WHEN newest IS NULL
        THEN error('No publication is loaded on or before ' || day::DATE::VARCHAR)
        ELSE newest
    END;

CREATE OR REPLACE MACRO meta.loaded_on(day) AS (
    SELECT meta.in_force(newest, day) FROM (
        SELECT max(publication_date) AS newest FROM meta.loads WHERE publication_date <= day::DATE
    )
);

CREATE OR REPLACE MACRO meta.revised_on(day) AS (
    SELECT meta.in_force(newest, day) FROM (
        SELECT max(publication_date) AS newest FROM meta.builds
        WHERE table_name = 'gold.revisions' AND publication_date <= day::DATE
    )
);

-- NULL for an id that names no state; its cases count for Germany alone.
CREATE OR REPLACE MACRO meta.state_of(county_id) AS
    CASE WHEN strlen(county_id) = 5 AND county_id >= '01' THEN county_id[:2] END;

CREATE OR REPLACE MACRO meta.per_100k(cases, population) AS
    round(cases * 100000::DOUBLE / population, 1);

-- Every region and age group, with the population in force on a publication day.
CREATE OR REPLACE MACRO meta.groups_on(day) AS TABLE
    SELECT region_id, level, age_group, population
    FROM gold.regions
    CROSS JOIN (SELECT DISTINCT age_group FROM gold.population UNION ALL SELECT 'unknown')
    LEFT JOIN (
        FROM gold.population
        WHERE used_from = (SELECT max(used_from) FROM gold.population WHERE used_from <= day)
    ) USING (region_id, age_group);

-- The reporting days that a publication covers.
CREATE OR REPLACE MACRO meta.days_before(day) AS TABLE
    SELECT DATE '2020-01-01' + unnest(range(day - DATE '2020-01-01'))::INTEGER AS reporting_date;

CREATE OR REPLACE MACRO meta.changes_until(day) AS TABLE
    SELECT * EXCLUDE (publication_date)
    FROM silver.changes WHERE publication_date <= meta.loaded_on(day);

CREATE OR REPLACE MACRO meta.revisions_until(day) AS TABLE
    FROM gold.revisions WHERE publication_date <= day::DATE;
