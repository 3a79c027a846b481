"""dagster-duckdb-pandas made transactional: a write happens whole or not at all."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast

import dagster as dg
import pandas as pd
from dagster._core.storage.db_io_manager import DbTypeHandler
from dagster_duckdb.io_manager import DbIOManager, DuckDbClient, TableSlice
from dagster_duckdb_pandas import DuckDBPandasTypeHandler
from duckdb import CatalogException, DuckDBPyConnection

from rki_assets.checks import COLUMN_SCHEMA, plain_failures
from rki_assets.errors import PlainError
from rki_assets.storage import tables
from rki_assets.storage.database import Database
from rki_assets.storage.sql import has_table, identifier, literal

# A partition of this view is no subset of its rows: a macro gives it, for one day.
_MACROS = {"silver.infections": "silver.infections_as_of"}


class FrameHandler(DuckDBPandasTypeHandler):
    """The stock handler. An asset that declares its columns gets those types, and back again."""

    def handle_output(
        self,
        context: dg.OutputContext,
        table_slice: TableSlice,
        obj: pd.DataFrame,
        connection: DuckDBPyConnection,
    ) -> None:
        table, declared = f"{table_slice.schema}.{table_slice.table}", _declared_columns(context)
        exists = has_table(connection, table)
        if exists and (table_slice.partition_dimensions or (obj.empty and not declared)):
            DuckDbClient.delete_table_slice(context, table_slice, connection)
        elif declared:
            tables.create_table(connection, table, declared)
        elif exists:
            # The earlier frame's types would round or refuse this one's values.
            connection.execute(f"DROP TABLE {table}")
        if not (declared and obj.empty):
            frame = _in_stored_order(connection, table, obj)
            super().handle_output(context, table_slice, frame, connection)

    def load_input(
        self, context: dg.InputContext, table_slice: TableSlice, connection: DuckDBPyConnection
    ) -> pd.DataFrame:
        upstream = context.upstream_output.definition_metadata if context.upstream_output else {}
        try:
            connection.sql(f"FROM {table_slice.schema}.{table_slice.table}")
        except CatalogException:
            name = context.asset_key.to_user_string()
            raise PlainError(f"{name} has no table yet. Materialize it first.") from None
        if COLUMN_SCHEMA not in upstream:
            return super().load_input(context, table_slice, connection)
        query = DuckDbClient.get_select_statement(table_slice)
        view = f"{table_slice.schema}.{table_slice.table}"
        if macro := _MACROS.get(view):
            days = _days_rows(context, connection, view, macro)
            query = f"SELECT {', '.join(table_slice.columns or '*')} FROM ({days})"
        # Through Arrow, so that decimals, dates and integers with gaps come back as they went in.
        rows = connection.sql(query).to_arrow_table()
        frame: pd.DataFrame = rows.to_pandas(types_mapper=pd.ArrowDtype)
        return frame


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
    def __init__(self, database: Database, select: Callable[[TableSlice], str]) -> None:
        self._database, self._select = database, select

    @contextmanager
    def connect(self, *_: Any) -> Iterator[DuckDBPyConnection]:  # type: ignore[override]
        with plain_failures(), self._database.transaction() as db:
            yield db

    @staticmethod
    def delete_table_slice(*_: Any, **__: Any) -> None:
        """The handler deletes, as only it knows whether a frame replaces the rows."""

    def get_select_statement(self, table_slice: TableSlice) -> str:  # type: ignore[override]
        """The "Query" on an asset's page."""
        macro = _MACROS.get(f"{table_slice.schema}.{table_slice.table}")
        if macro and table_slice.partition_dimensions:
            day = cast(dg.TimeWindow, table_slice.partition_dimensions[0].partitions).start.date()
            return f"SELECT * FROM {macro}('{day}')"
        return self._select(table_slice)


def table_io_manager(
    database: Database,
    *handlers: DbTypeHandler[Any],
    select: Callable[[TableSlice], str] = DuckDbClient.get_select_statement,
) -> DbIOManager:
    """It hands each output to the handler of its type, inside one transaction."""
    return DbIOManager(
        type_handlers=handlers,
        db_client=_Client(database, select),
        database=database.path.stem,
        default_load_type=pd.DataFrame,
    )
