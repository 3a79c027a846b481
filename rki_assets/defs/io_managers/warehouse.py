"""The IO manager of silver, gold and a user's own tables."""

from contextlib import suppress
from typing import Any

import dagster as dg
import pandas as pd
from dagster_duckdb.io_manager import DuckDbClient, TableSlice
from duckdb import CatalogException, DuckDBPyConnection

from rki_assets import checks
from rki_assets.defs.io_managers.tables import FrameHandler, table_io_manager
from rki_assets.errors import PlainError
from rki_assets.infections.silver import merging
from rki_assets.series.silver import merging as series_merging
from rki_assets.series.silver.shared_tables import was_tried
from rki_assets.storage import derived, ownership
from rki_assets.storage.derived import Renewal
from rki_assets.warehouse.opening import Warehouse

PUBLISH = "rki_assets/publish"
"""Metadata by which a user's asset asks for its table to be in published/."""


class _UsersFrames(FrameHandler):
    def handle_output(
        self,
        context: dg.OutputContext,
        table_slice: TableSlice,
        obj: pd.DataFrame,
        connection: DuckDBPyConnection,
    ) -> None:
        table = f"{table_slice.schema}.{table_slice.table}"
        if table.lower() in ownership.ours(connection):
            raise PlainError(f"{table} is one of our tables. Give your asset another key.")
        super().handle_output(context, table_slice, obj, connection)
        connection.execute("DELETE FROM meta.shared_tables WHERE name = ?", [table])
        if context.definition_metadata.get(PUBLISH):
            connection.execute("INSERT INTO meta.shared_tables VALUES (?)", [table])


class _OurOutputs(FrameHandler):
    """Each of them is written together with its entries in the record of freshness."""

    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse = warehouse

    @property
    def supported_types(self) -> list[type]:
        return [merging.Merge, series_merging.SeriesMerge, Renewal]

    def handle_output(
        self,
        context: dg.OutputContext,
        table_slice: TableSlice,
        obj: Any,
        connection: DuckDBPyConnection,
    ) -> None:
        table = f"{table_slice.schema}.{table_slice.table}"
        if not isinstance(obj, Renewal):
            self._warehouse.found_fresh.clear()
        if isinstance(obj, merging.Merge):
            merging.merge(self._warehouse.folder, connection, obj)
        elif isinstance(obj, series_merging.SeriesMerge):
            series_merging.merge(connection, obj)
        else:
            if obj.frame is not None:
                super().handle_output(context, table_slice, obj.frame, connection)
            derived.apply(connection, table, obj)
        # A series that has never had a version has no view to show.
        with suppress(CatalogException):
            if "preview" not in (context.output_metadata or {}):
                rows = connection.sql(f"FROM {table}")
                first = rows.limit(checks.PREVIEW_ROWS).to_arrow_table().to_pandas()
                context.add_output_metadata(checks.preview(first, len(rows)))


@dg.io_manager(
    required_resource_keys={"database"},
    description="Writes each output to warehouse.duckdb in one transaction.",
)
def warehouse_io_manager(context: dg.InitResourceContext) -> dg.IOManager:
    warehouse = context.resources.database

    def select(part: TableSlice) -> str:
        """A series' own view is not in published/rki.duckdb, which `rki-assets query` asks."""
        if part.schema == "silver" and was_tried(warehouse.connection, part.table):
            own = f"SELECT indicator FROM gold.indicators WHERE series = '{part.table}'"
            return f"SELECT * FROM silver.indicators WHERE indicator IN ({own})"
        return DuckDbClient.get_select_statement(part)

    return table_io_manager(warehouse, _UsersFrames(), _OurOutputs(warehouse), select=select)
