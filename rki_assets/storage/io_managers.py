"""dagster-duckdb-pandas made transactional: a write happens whole or not at all."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import dagster as dg
import pandas as pd
from dagster._core.storage.db_io_manager import DbIOManager, TableSlice
from dagster_duckdb.io_manager import DuckDbClient
from dagster_duckdb_pandas import DuckDBPandasTypeHandler
from duckdb import DuckDBPyConnection

from rki_assets.checks import COLUMN_SCHEMA, plain_failures
from rki_assets.storage import tables
from rki_assets.storage.database import Database


@dataclass(frozen=True)
class Write:
    """An asset's output where a bare frame, which replaces the table, is not enough."""

    frame: pd.DataFrame | None = None
    replacing: str | None = None
    """A condition for the rows that the frame replaces. None is all of them."""
    statements: Sequence[str] = ()
    """SQL to run in the same transaction."""
    mostly_unchanged: bool = False
    """For a large table of distinct rows that exists already: write only what differs."""


class _Handler(DuckDBPandasTypeHandler):
    """Takes the types from the asset's declared columns, and inserts by name."""

    def handle_output(
        self,
        context: dg.OutputContext,
        table_slice: TableSlice,
        obj: pd.DataFrame | Write,
        connection: DuckDBPyConnection,
    ) -> None:
        write = obj if isinstance(obj, Write) else Write(obj)
        table = f"{table_slice.schema}.{table_slice.table}"
        if write.frame is not None and not (
            write.mostly_unchanged and tables.patch_table(connection, table, write.frame)
        ):
            if write.replacing is None:
                tables.create_table(connection, table, _declared_columns(context))
            else:
                connection.execute(f"DELETE FROM {table} WHERE {write.replacing}")
            tables.insert_frame(connection, table, write.frame)
        for statement in write.statements:
            # A SELECT only runs when its result is fetched.
            connection.execute(statement).fetchall()

    def load_input(
        self, context: dg.InputContext, table_slice: TableSlice, connection: DuckDBPyConnection
    ) -> pd.DataFrame:
        # Through Arrow, so that decimals, dates and integers with gaps come back as they went in.
        rows = connection.sql(DuckDbClient.get_select_statement(table_slice)).to_arrow_table()
        frame: pd.DataFrame = rows.to_pandas(types_mapper=pd.ArrowDtype)
        return frame

    @property
    def supported_types(self) -> list[type]:
        return [pd.DataFrame, Write]


def _declared_columns(context: dg.OutputContext) -> list[tables.Column]:
    # A table whose columns depend on its input declares them with its output.
    declared = {**context.definition_metadata, **(context.output_metadata or {})}[COLUMN_SCHEMA]
    return [
        tables.Column(
            column.name, column.type, column.constraints.nullable, column.description or ""
        )
        for column in getattr(declared, "schema", declared).columns
    ]


class _Client(DuckDbClient):
    def __init__(self, database: Database) -> None:
        self._database = database

    @contextmanager
    def connect(self, *_: Any) -> Iterator[DuckDBPyConnection]:  # type: ignore[override]
        with plain_failures(), self._database.transaction() as db:
            yield db

    @staticmethod
    def get_select_statement(table_slice: TableSlice) -> str:
        """Shown in the UI. Not every partitioned table has a column for its partition."""
        return f"SELECT * FROM {table_slice.schema}.{table_slice.table}"

    @staticmethod
    def delete_table_slice(*_: Any, **__: Any) -> None:
        """The handler deletes, as one write can renew several partitions."""


@dg.io_manager(
    required_resource_keys={"database"},
    description="Writes each output to DuckDB in one transaction.",
)
def duckdb_io_manager(context: dg.InitResourceContext) -> DbIOManager:
    database: Database = context.resources.database
    return DbIOManager(
        type_handlers=[_Handler()],
        db_client=_Client(database),
        database=database.path.stem,
        default_load_type=pd.DataFrame,
    )
