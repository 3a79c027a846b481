"""Everything derived from a table's Pandera model: types, DDL, validation and writing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection
from pandera.engines import pyarrow_engine
from pandera.errors import SchemaErrors
from pandera.pandas import DataFrameModel, Field

from rki_assets.storage.sql import identifier, literal

Model = type[DataFrameModel]

# Arrow-backed columns cross between DuckDB, Parquet and pandas without a copy or a change of type.
Text = pyarrow_engine.ArrowString
Day = pyarrow_engine.ArrowDate32
Moment = pyarrow_engine.ArrowTimestamp
Flag = pyarrow_engine.ArrowInt8
Count = pyarrow_engine.ArrowInt32
BigCount = pyarrow_engine.ArrowInt64
Real = pyarrow_engine.ArrowFloat64
Truth = pyarrow_engine.ArrowBool
Exact = pyarrow_engine.ArrowDecimal128
Category = pd.CategoricalDtype

CATEGORY = pa.dictionary(pa.int32(), pa.string())
MAX_VIOLATIONS = 5
_SQL_TYPES = {
    CATEGORY: "VARCHAR",
    pa.string(): "VARCHAR",
    pa.date32(): "DATE",
    pa.timestamp("us"): "TIMESTAMP",
    pa.int8(): "TINYINT",
    pa.int32(): "INTEGER",
    pa.int64(): "BIGINT",
    pa.float64(): "DOUBLE",
    pa.bool_(): "BOOLEAN",
}


@dataclass(frozen=True)
class Table:
    """A documented table or view of the warehouse."""

    name: str
    model: Model
    stored_sql: str = ""
    """Views and macros that come with it. DuckDB 1.0 must run them: no WITH, and no if()."""
    is_view: bool = False
    """Then `stored_sql` creates it."""
    files: tuple[str, ...] = ("parquet",)
    """The formats in which it is published beside the database."""
    order: str | None = None
    """Of the rows in those files."""

    @property
    def key(self) -> list[str]:
        return self.name.split(".")

    def file(self, suffix: str = "parquet") -> str:
        """Its path in a published folder."""
        return f"{'/'.join(self.key)}.{suffix}"


class Column(NamedTuple):
    name: str
    sql_type: str
    nullable: bool
    description: str


class Violation(NamedTuple):
    row: int | None
    column: str | None
    value: object
    rule: str

    def __str__(self) -> str:
        row = "" if self.row is None else f" in row {self.row + 1}"
        return f"{self.column or 'the table'}{row}: {self.value!r} breaks {self.rule}"


@cache
def arrow_schema(model: Model) -> pa.Schema:
    return pa.schema(
        (name, getattr(column.dtype.type, "pyarrow_dtype", CATEGORY))
        for name, column in model.to_schema().columns.items()
    )


def columns(model: Model) -> list[Column]:
    types = arrow_schema(model)
    return [
        Column(name, _sql_type(types.field(name).type), column.nullable, column.description or "")
        for name, column in model.to_schema().columns.items()
    ]


def _sql_type(arrow_type: pa.DataType) -> str:
    if pa.types.is_decimal(arrow_type):
        return f"DECIMAL({arrow_type.precision}, {arrow_type.scale})"
    return _SQL_TYPES[arrow_type]


def to_frame(model: Model, rows: pa.Table | pd.DataFrame) -> pd.DataFrame:
    """The model's columns in the model's types. Raises rather than round or overflow."""
    schema = arrow_schema(model)
    table = rows if isinstance(rows, pa.Table) else pa.Table.from_pandas(rows, preserve_index=False)
    frame: pd.DataFrame = (
        table.select(schema.names)
        .cast(schema)
        .to_pandas(types_mapper=lambda type_: None if type_ == CATEGORY else pd.ArrowDtype(type_))
    )
    return frame


def violations(model: Model, frame: pd.DataFrame, skipped: Sequence[str] = ()) -> list[Violation]:
    """The first few places where the frame breaks the model, in row order."""
    schema = model.to_schema().remove_columns([*skipped]) if skipped else model.to_schema()
    try:
        schema.validate(frame, lazy=True, inplace=True)
    except SchemaErrors as errors:
        cases = errors.failure_cases
        cases["index"] = pd.to_numeric(cases["index"], errors="coerce")
        first = cases.sort_values("index", kind="stable", na_position="first").head(MAX_VIOLATIONS)
        return [
            Violation(
                None if pd.isna(case["index"]) else int(case["index"]),
                case["column"],
                case["failure_case"],
                str(case["check"]),
            )
            for case in first.to_dict("records")
        ]
    return []


def create_table(db: DuckDBPyConnection, table: str, table_columns: Sequence[Column]) -> None:
    """Creates it empty, in place of any table of that name."""
    definitions = ", ".join(
        f"{identifier(column.name)} {column.sql_type}{'' if column.nullable else ' NOT NULL'}"
        for column in table_columns
    )
    comments = "".join(
        f"COMMENT ON COLUMN {table}.{identifier(column.name)} IS {literal(column.description)};"
        for column in table_columns
        if column.description
    )
    db.execute(f"CREATE OR REPLACE TABLE {table} ({definitions}); {comments}")


def insert_frame(db: DuckDBPyConnection, table: str, frame: pd.DataFrame) -> None:
    db.register("incoming_rows", pa.Table.from_pandas(frame, preserve_index=False, nthreads=1))
    db.execute(f"INSERT INTO {table} BY NAME FROM incoming_rows")
    db.unregister("incoming_rows")


def described(description: str, **rules: Any) -> Any:
    return Field(description=description, **rules)


def optional(description: str, **rules: Any) -> Any:
    return Field(description=description, nullable=True, **rules)


def one_of(values: list[Any], description: str) -> Any:
    return Field(isin=values, n_failure_cases=MAX_VIOLATIONS, description=description)
