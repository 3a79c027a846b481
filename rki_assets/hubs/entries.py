"""Reads other teams' estimates from a file or a folder, in a hub's layout or in ours."""

import logging
from collections.abc import Iterator
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection

from rki_assets.errors import PlainError
from rki_assets.hubs.files import Form, cells_of, files_in
from rki_assets.hubs.wording import listed
from rki_assets.models.versions import QUANTILES, WHOLE
from rki_assets.tabular import ColumnsError

_KEY = ["model", "target", "location", "ages", "round", "date", "has_horizon"]
# A query costs 20 ms however small its file, so files are read together up to so many rows.
_ROWS_AT_ONCE = 500_000
_log = logging.getLogger(__name__)


def read_entries(path: Path) -> pd.DataFrame:
    """A row for each estimate, with the seven quantiles as columns and all labels as written.

    `round` is the day in the column that `round_column` names. `target` is empty where neither a
    column nor the file's name tells it. `names_indicator` says that it is one of our names.
    """
    with duckdb.connect() as db:
        frames = [_estimates(db, form, tables) for form, tables in _batches(db, path)]
    if not (frames := [frame for frame in frames if len(frame)]):
        raise PlainError(f"{path} holds no quantiles or samples for a date.")
    entries = pd.concat(frames, ignore_index=True)
    quantiles = entries[list(QUANTILES)].to_numpy()
    _refuse(entries, np.isinf(quantiles).any(axis=1), "has an infinite quantile")
    _refuse(entries, (np.diff(quantiles) < 0).any(axis=1), "has quantiles that fall")
    if entries.duplicated(_KEY).any():
        entries = entries.drop_duplicates([*_KEY, *QUANTILES])
    is_doubled = entries.pop("is_doubled") | entries.duplicated(_KEY)
    _refuse(entries, is_doubled.to_numpy(), "has two different estimates")
    return entries


def _refuse(entries: pd.DataFrame, is_wrong: np.ndarray, fault: str) -> None:
    if is_wrong.any():
        first = entries[is_wrong].iloc[0]
        raise PlainError(
            f"{first.model} {fault} for {first.location} and {first.date:%Y-%m-%d}, in its round "
            f"of {first['round']:%Y-%m-%d}. That is so in {is_wrong.sum():,} of {len(entries):,} "
            "rows."
        )


def _batches(db: DuckDBPyConnection, path: Path) -> Iterator[tuple[Form, dict[Path, pa.Table]]]:
    waiting: dict[Form, dict[Path, pa.Table]] = {}
    skipped = []
    for file in files_in(path) if path.is_dir() else [path]:
        try:
            form, table = cells_of(db, file, path)
        except (PlainError, duckdb.Error, pa.ArrowException) as error:
            if not (path.is_dir() and isinstance(error, ColumnsError)):
                raise PlainError(f"{file}: {error}") from None
            skipped.append(file.name)
            continue
        waiting.setdefault(form, {})[file] = table
        if sum(map(len, waiting[form].values())) > _ROWS_AT_ONCE:
            yield form, waiting.pop(form)
    if skipped:
        _log.warning(f"Skipped, as they have no columns of estimates: {listed(skipped)}.")
    yield from waiting.items()


def _estimates(db: DuckDBPyConnection, form: Form, tables: dict[Path, pa.Table]) -> pd.DataFrame:
    db.register("cells", pa.concat_tables(tables.values()))
    try:
        frame = db.sql(_query(form)).df()
    except duckdb.Error as error:
        if len(tables) > 1:
            # One by one, so that the error names the file.
            return pd.concat(_estimates(db, form, {file: tables[file]}) for file in tables)
        cause = str(error).splitlines()[0].partition("Error: ")[2]
        raise PlainError(f"{next(iter(tables))}: {cause}") from None
    return frame.assign(round_column=form.round_column, names_indicator="indicator" in form.columns)


def _query(form: Form) -> str:
    has = form.columns.__contains__

    def text(column: str, otherwise: str) -> str:
        # CSV for German Excel writes the id 09 as ="09".
        cell = f"""nullif(trim({column}, ' ="'), '')"""
        return f"coalesce({cell}, {otherwise})" if has(column) else otherwise

    def number(column: str) -> str:
        cell = f"replace({column}, ',', '.')" if form.has_decimal_commas else column
        return f"if({column} IN ('', 'NA', 'NaN', 'nan', 'NULL'), NULL, {cell})::DOUBLE"

    location, ages = (text(column, f"'{whole}'") for column, whole in WHOLE.items())
    # Older hubs put the horizon into the target, as in "1 wk ahead inc hosp".
    target = text("indicator", text("target", "target_by_name"))
    keys = f"""{text("model", "model_by_name")} AS model,
        regexp_replace({target}, '^-?\\d+ \\w+ ahead ', '') AS target,
        {location} AS location, {ages} AS ages,
        {_day("publication_date")} AS round, {_day("date")} AS date,
        TRY_CAST({text("horizon", "NULL")} AS DOUBLE) IS NOT NULL AS has_horizon"""
    # A target without a date, such as a season's peak, is not scored.
    dated = "FROM cells WHERE coalesce(date, '') NOT IN ('', 'NA')"
    if all(map(has, QUANTILES)):
        quantiles = ", ".join(f"{number(name)} AS {name}" for name in QUANTILES)
        return f"SELECT {keys}, {quantiles}, false AS is_doubled {dated}"
    output = "lower(" + text("output_type", "'quantile'") + ")"
    return _as_columns(f"""
        SELECT {keys}, {number("value")} AS value, {output} = 'sample' AS is_sample,
            if(is_sample, NULL, round({number("output_type_id")}, 6)) AS level
        {dated} AND {output} IN ('quantile', 'sample')""")


def _as_columns(rows: str) -> str:
    """An estimate that has samples alone gets their quantiles."""
    levels = list(QUANTILES.values())
    given = ", ".join(f"max(value) FILTER (level = {level})" for level in levels)
    least = given.replace("max(", "min(")
    columns = ", ".join(f"chosen[{at}] AS {name}" for at, name in enumerate(QUANTILES, 1))
    return f"""
        SELECT {", ".join(_KEY)}, {columns}, is_doubled FROM (
            SELECT {", ".join(_KEY)}, [{given}] IS DISTINCT FROM [{least}] AS is_doubled,
                if(count(level) > 0, [{given}], quantile_cont(value, {levels}) FILTER (is_sample))
                    AS chosen
            FROM ({rows}) GROUP BY {", ".join(_KEY)})"""


def _day(column: str) -> str:
    spelled = f"try_strptime(trim({column}), ['%Y%m%d', '%d.%m.%Y'])::DATE"
    refusal = f"""error(concat('The cell "', {column}, '" is not a day like 2025-01-30.'))"""
    return f"coalesce(TRY_CAST(left(trim({column}), 10) AS DATE), {spelled}, {refusal})"
