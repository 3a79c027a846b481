"""Finds the teams' files in a folder, and reads their cells as text."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from duckdb import DuckDBPyConnection
from pyarrow import parquet

from rki_assets.errors import BadFileError
from rki_assets.hubs.layouts import BY_ROUND_COLUMN
from rki_assets.hubs.wording import listed
from rki_assets.models.versions import QUANTILES
from rki_assets.tabular import Columns, ColumnsError, DelimitedFile, Header, Row, Sheet, sheet_names
from rki_assets.tabular.header import name_key

_COLUMNS = Columns(
    required=["publication_date", "date"],
    optional=[
        *("model", "indicator", "target", "region_id", "age_group", "horizon"),
        *("output_type", "output_type_id", "value", *QUANTILES),
    ],
    spellings={
        "publication_date": list(BY_ROUND_COLUMN),
        "date": ["target_end_date"],
        "model": ["model_id"],
        "region_id": ["location"],
        "output_type": ["type"],
        "output_type_id": ["quantile"],
    },
)
_SUFFIXES = (".csv", ".csv.gz", ".csv.xz", ".zip", ".parquet", ".xlsx")
# Where a hub's repository keeps its teams' files, apart from its own data.
_TEAMS_FOLDERS = ("model-output", "submissions", "data-processed")
_DAY_IN_NAME = re.compile(r"[-_]?\d{4}-\d\d-\d\d[-_]?")


class Form(NamedTuple):
    """Files of one form can be read by one query."""

    columns: tuple[str, ...]
    round_column: str
    """The hub's name for the round's day. Empty in our layout."""
    has_decimal_commas: bool


def cells_of(db: DuckDBPyConnection, file: Path, root: Path) -> tuple[Form, pa.Table]:
    """The table has our names for the columns, and `model_by_name` and `target_by_name`.

    Raises `ColumnsError` for a table of something else.
    """
    header, table = _read(db, file)
    has = header.positions.__contains__
    lacking = [name for name in QUANTILES if not has(name)]
    if lacking and not (has("output_type_id") and has("value")):
        message = (
            f"It lacks {', '.join(lacking)}, and has no column quantile or output_type_id with its "
            f"value either. It has {listed(header.names, 20)}."
        )
        raise ColumnsError(message, lacking, header.names, [])
    spelled = name_key(header.names[header.positions["publication_date"]])
    round_column = next((one for one in BY_ROUND_COLUMN if name_key(one) == spelled), "")
    for column, name in zip(("model_by_name", "target_by_name"), _named(file, root), strict=True):
        table = table.append_column(column, pa.repeat(name, len(table)))
    return Form(tuple(header.positions), round_column, header.delimiter == ";"), table


def files_in(folder: Path) -> list[Path]:
    root = next((folder / name for name in _TEAMS_FOLDERS if (folder / name).is_dir()), folder)
    return [
        file
        for file in sorted(root.rglob("*"))
        if file.name.lower().endswith(_SUFFIXES) and file.is_file()
        if not any(part.startswith(".") for part in file.relative_to(root).parts)
    ]


def _named(file: Path, root: Path) -> tuple[str, str]:
    """The model and the target, from a name like MODEL/2025-01-30-TARGET-MODEL.csv."""
    suffix = next((one for one in _SUFFIXES if file.name.lower().endswith(one)), file.suffix)
    name = _DAY_IN_NAME.sub("-", file.name[: len(file.name) - len(suffix)]).strip("-")
    folder = file.absolute().parent.name
    if not name or name == folder or name.endswith(f"-{folder}"):
        return folder, name.removesuffix(folder).strip("-")
    is_in_own_folder = root.is_dir() and file.parent != root and _DAY_IN_NAME.sub("", folder)
    return f"{folder}/{name}" if is_in_own_folder else name, ""


def _read(db: DuckDBPyConnection, file: Path) -> tuple[Header, pa.Table]:
    if file.suffix.lower() == ".parquet":
        table = parquet.ParquetFile(file).read()
        header = _COLUMNS.find([(1, "", table.column_names)])
        wanted = table.select(list(header.positions.values())).rename_columns([*header.positions])
        return header, db.from_arrow(wanted).select("COLUMNS(*)::VARCHAR").to_arrow_table()
    if sheets := sheet_names(file):
        sheet = Sheet(file, sheets[0], _COLUMNS)
        return sheet.header, _table(sheet.header, sheet.rows())
    csv = DelimitedFile(file, _COLUMNS.required, _COLUMNS.optional, spellings=_COLUMNS.spellings)
    types, parts = dict.fromkeys(csv.header.positions, pa.string()), [_table(csv.header, [])]
    for block in csv.blocks():
        quick = csv.columns_in(block, types)
        parts.append(_table(csv.header, csv.rows_in(block)) if quick is None else quick)
    return csv.header, pa.concat_tables(parts)


def _table(header: Header, rows: Iterable[Row]) -> pa.Table:
    rows = list(rows)
    for row in rows:
        if header.delimiter and len(row.cells) != len(header.names):
            raise BadFileError(
                f"Line {row.line} has {len(row.cells)} cells, and the header {len(header.names)}."
            )
    columns = {name: [row.cells[at] for row in rows] for name, at in header.positions.items()}
    return pa.table(columns, pa.schema(dict.fromkeys(columns, pa.string())))
