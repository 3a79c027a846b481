"""Reads a version's file into the table that its series' model describes."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rki_assets.errors import BadFileError
from rki_assets.reasons import Reason, joined
from rki_assets.series import survstat
from rki_assets.series.declaration import Series
from rki_assets.storage import tables
from rki_assets.tabular import AmbiguousValueError, DateReader, DelimitedFile, read_numbers
from rki_assets.tabular.numbers import MISSING, MISSING_NUMBER

_MAY_BE_GROUPED = r"^[-+]?[1-9]\d{0,2}\.\d{3}$"


def read(path: Path, series: Series) -> tuple[pa.Table, str | None]:
    """Returns the model's columns, and what to say of any that the file lacks.

    A column of numbers may be gone or empty while others are there, and then holds nulls. Silver
    decides whether that ends an indicator. Any other fault raises `BadFileError`.
    """
    model = series.model
    if issubclass(model, survstat.SurvStat):
        return _checked(survstat.read(path, series), model), None
    columns, types = model.to_schema().columns, tables.arrow_schema(model)
    required = [name for name, column in columns.items() if column.required]
    figures = [name for name in required if _holds_numbers(types.field(name).type)]
    keys = [name for name in required if name not in figures]
    needed = keys if keys and figures[1:] else required
    others = [name for name in columns if name not in needed]
    file = DelimitedFile(path, needed, others, spellings=series.spellings)
    pieces = list(_texts(file, series))
    if not sum(map(len, pieces)):
        raise BadFileError(Reason.NO_ROWS())
    texts = pa.concat_tables(pieces).unify_dictionaries().combine_chunks()
    table = pa.table(
        {
            name: _typed(name, texts[name].chunk(0), types.field(name).type, series.marks)
            if name in texts.column_names
            else pa.nulls(len(texts), types.field(name).type)
            for name in columns
            if name in required or name in texts.column_names
        }
    )
    lacking = {}
    for name in figures:
        if name not in texts.column_names:
            lacking[name] = Reason.COLUMN_IS_LACKING(column=name)
        elif table[name].null_count and not columns[name].nullable:
            row = pc.index(table[name].is_null(), True).as_py() + 1
            lacking[name] = Reason.COLUMN_HAS_GAPS(column=name, row=row)
            if table[name].null_count < len(table):
                raise BadFileError(lacking[name])
    shortfall = joined(lacking.values()) or None
    if shortfall and len(lacking) == len(figures):
        raise BadFileError(shortfall)
    return _checked(table, model, *lacking), shortfall


def _checked(table: pa.Table, model: tables.Model, *lacking: str) -> pa.Table:
    if found := tables.violations(model, as_frame(table), lacking):
        raise BadFileError(joined(map(_worded, found)))
    return table


def _worded(violation: tables.Violation) -> str:
    row, column, value, rule = violation
    if row is None or column is None:
        return f"{violation}."
    return Reason.BREAKS_A_RULE(column=column, row=row + 1, value=repr(value), rule=rule)


def as_frame(table: pa.Table) -> pd.DataFrame:
    frame: pd.DataFrame = table.to_pandas(
        types_mapper=lambda type_: None if type_ == tables.CATEGORY else pd.ArrowDtype(type_),
        use_threads=False,
    )
    return frame


def _texts(file: DelimitedFile, series: Series) -> Iterator[pa.Table]:
    header, size = file.header, 0
    types = dict.fromkeys(header.positions, tables.CATEGORY)
    for block in file.blocks():
        size += len(block.data)
        if size > series.max_bytes:
            raise BadFileError(series.too_large)
        table = file.columns_in(block, types)
        # A row of bare separators is blank, which only the exact reader knows.
        if table is None or all(map(_has_blank, table.columns)):
            rows = list(file.rows_in(block))
            for line, cells in rows:
                if len(cells) != len(header.names):
                    raise BadFileError(
                        Reason.LINE_IS_CUT(line=line, cells=len(cells), columns=len(header.names))
                    )
            columns = {
                name: [row.cells[at] for row in rows] for name, at in header.positions.items()
            }
            table = pa.table(columns, pa.schema(types))
        yield table


def _has_blank(column: pa.ChunkedArray) -> bool:
    return any(
        pc.any(pc.equal(pc.utf8_trim_whitespace(chunk.dictionary), "")).as_py()
        for chunk in column.chunks
    )


def _holds_numbers(type_: pa.DataType) -> bool:
    return bool(pa.types.is_integer(type_) or pa.types.is_floating(type_))


def _typed(name: str, column: pa.DictionaryArray, type_: pa.DataType, marks: list[str]) -> pa.Array:
    """Converts each distinct text once."""
    texts = pc.utf8_trim_whitespace(column.dictionary)
    missing = pa.array(MISSING + (MISSING_NUMBER + marks) * _holds_numbers(type_))
    texts = pc.if_else(pc.is_in(pc.utf8_lower(texts), missing), pa.scalar(None, pa.string()), texts)
    try:
        if type_ == tables.CATEGORY:
            values = texts.dictionary_encode()
        elif pa.types.is_date(type_):
            values = _days(texts)
        elif pa.types.is_string(type_):
            values = texts
        else:
            values = _numbers(texts, whole=pa.types.is_integer(type_)).cast(type_)
    except (BadFileError, pa.ArrowInvalid) as error:
        cause = error if isinstance(error, BadFileError) else str(error).rstrip(".")
        said = [Reason.BAD_CELL(column=name, cause=cause)]
        if _holds_numbers(type_) and type(error) is BadFileError:
            said.append(Reason.IF_IT_IS_MISSING())
        raise BadFileError(joined(said)) from None
    return values.take(column.indices)


def _days(texts: pa.Array) -> pa.Array:
    try:
        return texts.cast(pa.date32())
    except pa.ArrowInvalid:
        days = DateReader().read(texts.drop_null().to_pylist())
    for text, day in days.items():
        if day is None:
            raise BadFileError(Reason.NO_DATE(text=text))
    return pa.array([days.get(text) for text in texts.to_pylist()], pa.date32())


def _numbers(texts: pa.Array, whole: bool) -> pa.Array:
    pointed = texts.filter(pc.match_substring(texts, "."))
    # 3.858 beside 969 may be a German spreadsheet's 3858. Beside 0.5 it cannot be.
    if not len(pointed) or not pc.all(pc.match_substring_regex(pointed, _MAY_BE_GROUPED)).as_py():
        try:
            numbers = texts.cast(pa.float64())
            return pc.if_else(pc.is_finite(numbers), numbers, None)
        except pa.ArrowInvalid:
            pass
    distinct = texts.drop_null().to_pylist()
    readings = [read_numbers(distinct, mark) for mark in ".,"]
    unread = [
        [text for text, value in reading.items() if value is None or (whole and value % 1)]
        for reading in readings
    ]
    if all(unread):
        reason = Reason.NO_WHOLE_NUMBER if whole else Reason.NO_NUMBER
        raise BadFileError(reason(text=min(unread, key=len)[0]))
    one, *other = (reading for reading, left in zip(readings, unread, strict=True) if not left)
    for text in distinct if other else ():
        if one[text] != other[0][text]:
            raise AmbiguousValueError(
                text, Reason.TWO_READINGS(one=one[text], other=other[0][text])
            )
    floats = {text: float(value) for text, value in one.items() if value is not None}
    return pa.array([floats.get(text) for text in texts.to_pylist()], pa.float64())
