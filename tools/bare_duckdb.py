"""The yardstick: one publication through DuckDB alone, with no checks and no history.

It keeps the file as Parquet, stores the rows under English names, sums them by county, day and
age, and prints the total of cases.
"""

import sys
import tempfile

import duckdb

with tempfile.TemporaryDirectory() as scratch, duckdb.connect(f"{scratch}/bare.duckdb") as db:
    db.execute("SET enable_progress_bar = false")
    db.read_csv(sys.argv[1]).write_parquet(f"{scratch}/file.parquet", compression="zstd")
    db.execute(f"""
        CREATE TABLE cases AS SELECT * RENAME (
            IdLandkreis AS county_id, Altersgruppe AS age_group, Meldedatum AS reporting_date,
            NeuerFall AS new_case, AnzahlFall AS number_of_cases
        ) FROM '{scratch}/file.parquet';
        CREATE TABLE by_day AS
        SELECT county_id, age_group, reporting_date, sum(number_of_cases)::INTEGER AS cases
        FROM cases WHERE new_case <> -1 GROUP BY ALL""")
    print(db.execute("SELECT sum(cases) FROM by_day").fetchall()[0][0])
