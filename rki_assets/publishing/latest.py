"""`latest/INDICATOR/REGION_ID.csv`: small files at stable addresses, for other people's pages."""

from pathlib import Path

from duckdb import DuckDBPyConnection

from rki_assets.report.outlook import of_versions
from rki_assets.series.silver.shared_tables import INDICATOR_VERSIONS

FOLDER = "latest"
_QUANTILES = "q025, q10, q25, q50, q75, q90, q975"
_COLUMNS = f"age_group, date, value, {_QUANTILES}"
# Three seasons of a weekly indicator. With many age groups, the size limit leaves fewer dates.
_MOST_DATES, _MOST_BYTES = 160, 99_000
# File systems allow 255 bytes in a name, and a stray cell can pass for a region.
_LONGEST_NAME = 250


def write(db: DuckDBPyConnection, published: Path, simulated: bool) -> None:
    """One query makes every file's text, as hundreds of `COPY`s would take seconds.

    Silver admits only names that need no quotes, run as no formula, and are safe in a path.
    """
    newest = f"SELECT indicator, max(publication_date) FROM {INDICATOR_VERSIONS} GROUP BY 1"
    if not (days := dict(db.execute(newest).fetchall())):
        return
    header = _COLUMNS.replace(" ", "") + ",simulated" * simulated
    cells = ", ',', ".join([*_COLUMNS.split(", "), *["'true'"] * simulated])
    estimates = (
        f"""SELECT indicator::VARCHAR AS indicator, region_id::VARCHAR AS region_id,
            age_group::VARCHAR AS age_group, date, {_QUANTILES}, {rank} AS rank
        FROM gold.indicator_{kind} WHERE q50 IS NOT NULL AND {of_versions(days)}"""
        for rank, kind in enumerate(["nowcasts", "forecasts"])
    )
    files = db.execute(f"""
        WITH estimates AS (
            FROM ({" UNION ALL ".join(estimates)})
            QUALIFY rank = min(rank) OVER (PARTITION BY indicator, region_id, age_group, date)
        ), recent AS (
            SELECT indicator, region_id, age_group, date, value FROM silver.indicators JOIN (
                SELECT indicator, max(date) - {_MOST_DATES} * if(period = 'day', 1, 7) AS before
                FROM silver.indicators JOIN gold.indicators USING (indicator)
                GROUP BY indicator, period
            ) USING (indicator) WHERE date > before
        ), lines AS MATERIALIZED (
            SELECT indicator, region_id, age_group, date, concat({cells}, chr(10)) AS line
            FROM recent FULL JOIN estimates USING (indicator, region_id, age_group, date)
        ), fitting AS (
            SELECT indicator, region_id, date FROM lines GROUP BY 1, 2, 3
            QUALIFY sum(sum(strlen(line)))
                OVER (PARTITION BY indicator, region_id ORDER BY date DESC) <= {_MOST_BYTES}
        )
        SELECT indicator, region_id,
            string_agg(line, '' ORDER BY age_group <> 'all', age_group, date)
        FROM lines SEMI JOIN fitting USING (indicator, region_id, date)
        WHERE greatest(strlen(indicator), strlen(region_id)) <= {_LONGEST_NAME} GROUP BY 1, 2
    """).fetchall()
    for indicator in {indicator for indicator, _, _ in files}:
        (published / FOLDER / indicator).mkdir(parents=True)
    for indicator, region_id, lines in files:
        path = published / FOLDER / indicator / f"{region_id}.csv"
        path.write_bytes(f"{header}\n{lines}".encode())
