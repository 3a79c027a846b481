"""silver: the cleaned rows of every publication, stored as differences."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
import pyarrow as pa
from duckdb import DuckDBPyConnection

from rki_assets import checks
from rki_assets.checks import MATCHES_SCHEMA, Claim, Finding
from rki_assets.defs import bronze
from rki_assets.defs.resources import Folder, SilverParquet, Warehouse, publication_days, runs_too
from rki_assets.infections import builds, history, records, warehouse
from rki_assets.infections.bronze import BronzeFile
from rki_assets.infections.cleaning import COMPLETE, cleaned
from rki_assets.infections.schemas import Changes, Silver, SilverComplete
from rki_assets.storage import tables
from rki_assets.storage.io_managers import Write
from rki_assets.storage.sql import first_row

_BATCH_ROWS = 1 << 20
_SAMPLE = 100_000

CARRIES_ROWS_AND_TOTALS = Claim(
    "carries_rows_and_totals", "Rows, cases, deaths and recoveries are those of bronze."
)


@dg.asset(
    **checks.table_asset(["silver", "infections"], Silver, CARRIES_ROWS_AND_TOTALS),
    ins={"file": dg.AssetIn(bronze.KEY)},
    partitions_def=publication_days,
)
def infections(
    context: dg.AssetExecutionContext,
    file: BronzeFile,
    folder: Folder,
    database: Warehouse,
    silver_file: SilverParquet,
) -> checks.Events:
    with checks.plain_failures():
        db, figures = database.connection, file.receipt.figures
        warehouse.renew_bronze_view(folder, db)
        update = history.plan(db, file)
        findings = [
            _rows_match(db, Changes, update.rows),
            CARRIES_ROWS_AND_TOTALS.with_problems(*_lost_figures(db, update)),
        ]
        metadata = _preview(db, Silver, cleaned(file.path), figures.row_count)
        metadata |= figures.model_dump(include={"cases_total", "deaths_total", "recovered_total"})
        yield from checks.audited(Write(statements=update.statements), findings, metadata)
        # They differ only if a kill fell between writing the record and swapping in bronze.
        with records.editing(folder, file.receipt.day) as record:
            record.accepted = file.receipt
        if runs_too(context, "published", "folder") and file.receipt.day == max(builds.loaded(db)):
            silver_file.start(file)


@dg.asset(
    **checks.table_asset(["silver", "infections_complete"], SilverComplete), deps=[infections]
)
def infections_complete(database: Warehouse) -> checks.Events:
    with checks.plain_failures():
        db = database.connection
        newest = builds.newest(builds.loaded(db))
        stored = f"FROM silver.changes WHERE {COMPLETE}"
        # Silver audited each row when it was stored. A sample of the newest tests this filter.
        arrivals = f"{stored} AND change = 1 AND publication_date = '{newest}' LIMIT {_SAMPLE}"
        row_count = first_row(db, f"SELECT coalesce(sum(change), 0) {stored}")[0]
        view = "CREATE OR REPLACE VIEW silver.infections_complete AS FROM silver.infections"
        yield from checks.audited(
            Write(statements=[f"{view} WHERE {COMPLETE}"]),
            [_rows_match(db, SilverComplete, arrivals)],
            _preview(db, SilverComplete, arrivals, row_count),
        )


def _rows_match(db: DuckDBPyConnection, model: tables.Model, query: str) -> Finding:
    for batch in db.sql(query).to_arrow_reader(_BATCH_ROWS):
        frame = tables.to_frame(model, pa.table(batch))
        if (finding := checks.matches_schema(model, frame)).problems:
            return finding
    return MATCHES_SCHEMA.with_problems()


def _lost_figures(db: DuckDBPyConnection, update: history.Update) -> Iterator[str]:
    for day, found in history.growth_by_publication(db, update).items():
        if found != update.expected[day]:
            yield f"The changes of {day} add up to {found}, and bronze to {update.expected[day]}."


def _preview(db: DuckDBPyConnection, model: tables.Model, query: str, rows: int) -> dict[str, Any]:
    first = db.sql(f"FROM ({query}) LIMIT {checks.PREVIEW_ROWS}").to_arrow_table()
    return checks.preview(tables.to_frame(model, first), rows)
