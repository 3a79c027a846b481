"""dagster-duckdb-pandas made transactional: a write happens whole or not at all."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import dagster as dg
import pandas as pd
from dagster_duckdb.io_manager import DbIOManager, DuckDbClient, TableSlice
from dagster_duckdb_pandas import DuckDBPandasTypeHandler
from duckdb import DuckDBPyConnection

from rki_assets.checks import COLUMN_SCHEMA, plain_failures
from rki_assets.errors import PlainError
from rki_assets.storage import tables
from rki_assets.storage.database import Database
from rki_assets.storage.sql import has_table, identifier, literal

PUBLISH = "rki_assets/publish"
"""Metadata by which a user's asset asks for its table to be in published/."""
AS_OF = "rki_assets/as_of"
"""Metadata that names the macro which gives the rows of one of an asset's partitions."""


@dataclass(frozen=True)
class Write:
    """An asset's output where a bare frame, which replaces the table, is not enough."""

    frame: pd.DataFrame | None = None
    change: Callable[[DuckDBPyConnection], object] | None = None
    """Runs after the frame is written, in the same transaction."""


class _Handler(DuckDBPandasTypeHandler):
    """The stock handler. An asset that declares its columns gets those types, and back again."""

    def handle_output(
        self,
        context: dg.OutputContext,
        table_slice: TableSlice,
        obj: pd.DataFrame | Write,
        connection: DuckDBPyConnection,
    ) -> None:
        write = obj if isinstance(obj, Write) else Write(obj)
        table = f"{table_slice.schema}.{table_slice.table}"
        if write.frame is not None:
            declared = _declared_columns(context)
            exists = has_table(connection, table)
            keeps_table = table_slice.partition_dimensions or (write.frame.empty and not declared)
            if exists and keeps_table:
                DuckDbClient.delete_table_slice(context, table_slice, connection)
            elif declared:
                tables.create_table(connection, table, declared)
            elif exists:
                # The earlier frame's types would round or refuse this one's values.
                connection.execute(f"DROP TABLE {table}")
            frame = _in_stored_order(connection, table, write.frame)
            if not (declared and frame.empty):
                super().handle_output(context, table_slice, frame, connection)
        if write.change:
            write.change(connection)
        if has_table(connection, "meta.shared_tables"):
            connection.execute("DELETE FROM meta.shared_tables WHERE name = ?", [table])
            if context.definition_metadata.get(PUBLISH):
                connection.execute("INSERT INTO meta.shared_tables VALUES (?)", [table])

    def load_input(
        self, context: dg.InputContext, table_slice: TableSlice, connection: DuckDBPyConnection
    ) -> pd.DataFrame:
        upstream = context.upstream_output.definition_metadata if context.upstream_output else {}
        if not upstream.keys() & {COLUMN_SCHEMA, AS_OF}:
            return super().load_input(context, table_slice, connection)
        query = DuckDbClient.get_select_statement(table_slice)
        if macro := upstream.get(AS_OF):
            view = f"{table_slice.schema}.{table_slice.table}"
            days = _days_rows(context, connection, view, macro)
            query = f"SELECT {', '.join(table_slice.columns or '*')} FROM ({days})"
        # Through Arrow, so that decimals, dates and integers with gaps come back as they went in.
        rows = connection.sql(query).to_arrow_table()
        frame: pd.DataFrame = rows.to_pandas(types_mapper=pd.ArrowDtype)
        return frame

    @property
    def supported_types(self) -> list[type]:
        return [pd.DataFrame, Write]


def _days_rows(context: dg.InputContext, db: DuckDBPyConnection, newest: str, macro: str) -> str:
    """The loaded ones among the input's days, each with its `publication_date`."""
    keys = set(context.asset_partition_keys)
    loaded = [day for (day,) in db.execute("SELECT publication_date FROM meta.loads").fetchall()]
    # An asset without partitions asks for all days. Each restates those before it.
    if len(keys) == context.asset_partitions_def.get_num_partitions():
        days = sorted(loaded)[-1:]
    else:
        days = sorted(day for day in loaded if str(day) in keys)
    each = (
        f"SELECT *, {day} AS publication_date FROM {macro}({day})" for day in map(literal, days)
    )
    none = f"SELECT *, NULL::DATE AS publication_date FROM {newest} LIMIT 0"
    return " UNION ALL ".join(each) or none


def _declared_columns(context: dg.OutputContext) -> list[tables.Column]:
    # A table whose columns depend on its input declares them with its output.
    metadata = {**context.definition_metadata, **(context.output_metadata or {})}
    declared = metadata.get(COLUMN_SCHEMA, dg.TableSchema([]))
    return [
        tables.Column(
            column.name, column.type, column.constraints.nullable, column.description or ""
        )
        for column in getattr(declared, "schema", declared).columns
    ]


def _in_stored_order(db: DuckDBPyConnection, table: str, frame: pd.DataFrame) -> pd.DataFrame:
    """The stock handler inserts by position."""
    if not has_table(db, table):
        return frame
    quoted = ".".join(map(identifier, table.split(".")))
    stored = [row[0] for row in db.execute(f"DESCRIBE {quoted}").fetchall()]
    given = {str(name).lower(): name for name in frame.columns}
    if given.keys() == {name.lower() for name in stored}:
        return frame[[given[name.lower()] for name in stored]]
    if frame.empty:
        return frame
    raise PlainError(
        f"{table} has the columns {', '.join(stored)}, and the frame has "
        f"{', '.join(map(str, frame.columns))}. Nothing was written."
    )


class _Client(DuckDbClient):
    def __init__(self, database: Database) -> None:
        self._database = database

    @contextmanager
    def connect(self, *_: Any) -> Iterator[DuckDBPyConnection]:  # type: ignore[override]
        with plain_failures(), self._database.transaction() as db:
            yield db

    @staticmethod
    def delete_table_slice(*_: Any, **__: Any) -> None:
        """The handler deletes, as only it knows whether a frame replaces the rows."""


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
