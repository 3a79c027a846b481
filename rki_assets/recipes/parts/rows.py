"""Input rows as text, each of which ends up kept, or rejected with a reason."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pandera.pandas as pandera
import pyarrow as pa

from rki_assets.errors import BadFileError, PlainError
from rki_assets.storage import tables
from rki_assets.tabular import AmbiguousValueError, DateReader, read_numbers

TEXT = pd.ArrowDtype(pa.string())
# In a column of numbers only. Anywhere else these are text like any other.
_NO_NUMBER = ["na", "n/a", "#n/a", "nan", "null", "none"]
_TOO_LARGE = Decimal(10) ** 12


class Rejected(pandera.DataFrameModel):
    """One row is an input row that was left out, followed by its cells as they were read."""

    source: tables.Text = pandera.Field(description="The input file, or table.")
    line: tables.BigCount = pandera.Field(ge=1, description="Its line, or row number, there.")
    reason: tables.Text = pandera.Field(description="The first rule that the row broke.")
    surplus_cells: tables.Text = pandera.Field(
        nullable=True, description="Cells beyond the header's last column."
    )


REJECTED_COLUMNS = list(Rejected.to_schema().columns)


class InputRows:
    """`frame` has the columns of `Rejected`, then the input's. An empty cell is null."""

    def __init__(self, frame: pd.DataFrame, output_names: Mapping[str, str]) -> None:
        self._frame = frame
        self._output_names = output_names

    def __getitem__(self, column: str) -> pd.Series:
        return self._frame[column]

    @property
    def extra_columns(self) -> dict[str, pd.Series]:
        """The columns that the recipe did not ask for, by their names in the output."""
        return {name: self._frame[stored] for stored, name in self._output_names.items()}

    @property
    def is_kept(self) -> pd.Series:
        return self._frame["reason"].isna()

    def reject(self, broken: pd.Series, reason: str) -> None:
        """A row that is rejected already keeps its first reason."""
        newly = broken.reindex(self._frame.index, fill_value=False).fillna(False) & self.is_kept
        if newly.any():
            self._frame["reason"] = self._frame["reason"].mask(newly.astype(bool), reason)

    def reject_missing(self, **columns: pd.Series) -> None:
        for name, values in columns.items():
            self.reject(values.isna(), f"{name} is missing")

    def reject_repeats(self, values: pd.Series | pd.DataFrame, reason: str) -> None:
        """Of the rows still kept that share their values, the first stays."""
        self.reject(values[self.is_kept].duplicated(), reason)

    def numbers(
        self, *columns: str, decimal_mark: str | None = None, unit: str | None = None
    ) -> list[pd.Series]:
        """Each column as `Decimal` or None. Rejects the rows where it holds anything else.

        The columns of one file settle its decimal mark together. `unit` is a pattern to drop.
        """
        if decimal_mark not in (None, ".", ","):
            raise PlainError(f"The decimal mark must be '.' or ',', not {decimal_mark!r}.")
        texts = self._frame[list(columns)].apply(_without_gaps_and_unit, unit=unit)
        values = self._read(
            texts,
            lambda distinct: read_numbers(distinct, decimal_mark),
            fix="Say which with --decimal-mark . or --decimal-mark ,",
        )
        for name, numbers in zip(columns, values, strict=True):
            self.reject(texts[name].notna() & numbers.isna(), f"{name} is not a number")
            self.reject((numbers >= _TOO_LARGE) | (numbers <= -_TOO_LARGE), f"{name} is too large")
        return values

    def dates(self, column: str, day_first: bool | None = None) -> pd.Series:
        """The column as `date`, or None where it names no day."""
        return self._read(
            self._frame[[column]],
            lambda distinct: DateReader(day_first).read(distinct),
            fix="Say which with --day-first or --month-first, or write dates as YYYY-MM-DD.",
        )[0]

    def kept(self, model: tables.Model, **columns: pd.Series) -> pd.DataFrame:
        """The kept rows: the model's columns in its types, then the input's other columns."""
        kept, types = self.is_kept, tables.arrow_schema(model)
        arrays = {
            name: _as(types.field(name).type, columns[name].loc[kept]) for name in types.names
        }
        frame = tables.to_frame(model, pa.table(arrays))
        extra = {name: texts[kept].array for name, texts in self.extra_columns.items()}
        return frame.join(pd.DataFrame(extra)) if extra else frame

    def rejected(self) -> pd.DataFrame:
        return self._frame[~self.is_kept].reset_index(drop=True)

    def _read(
        self, texts: pd.DataFrame, read: Callable[[Iterable[str]], Mapping[str, Any]], fix: str
    ) -> list[pd.Series]:
        values = {name: np.full(len(texts), None) for name in texts}
        # File by file, as each has its own way to write numbers and dates.
        for source in self._frame["source"].unique():
            here = ((self._frame["source"] == source) & self.is_kept).to_numpy(bool)
            coded = {name: texts[name][here].factorize() for name in texts}
            distinct = {name: uniques.to_numpy(object) for name, (_, uniques) in coded.items()}
            try:
                known = read(np.concatenate(list(distinct.values())))
            except AmbiguousValueError as error:
                row, column = next(_places(texts[here], error.text))
                place = f"{source}, line {self._frame['line'][row]}, column {column}"
                raise BadFileError(f"{place}: {error}. {fix}") from None
            for name, (codes, _) in coded.items():
                # An empty cell has the code -1, which picks the None at the end.
                values[name][here] = np.array([*map(known.get, distinct[name]), None])[codes]
        return [pd.Series(column, index=texts.index, dtype=object) for column in values.values()]


def has_more_decimals(numbers: pd.Series, places: int) -> pd.Series:
    """Where a column with that many decimal places could not hold the number exactly."""
    fits = [pd.isna(number) or 10**places % number.as_integer_ratio()[1] == 0 for number in numbers]
    return ~pd.Series(fits, numbers.index, dtype=bool)


def stacked(*rejected: pd.DataFrame) -> pd.DataFrame:
    """The rejected rows of inputs with different columns, in one table."""
    spelling = {name.casefold(): name for frame in reversed(rejected) for name in frame}
    parts = [
        pa.Table.from_pandas(frame.rename(columns=lambda name: spelling[name.casefold()]))
        for frame in rejected
    ]
    table = pa.concat_tables(parts, promote_options="default")
    return table.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)


def why_nothing_is_kept(
    kept: pd.DataFrame, rejected: pd.DataFrame, source: str = "The input"
) -> str | None:
    if len(kept):
        return None
    if rejected.empty:
        return f"{source} has no rows."
    return f"Every row was rejected: {commonest_reasons(rejected)}."


def commonest_reasons(rejected: pd.DataFrame) -> str:
    groups = sorted(rejected.groupby("reason", sort=False), key=lambda group: -len(group[1]))
    return "; ".join(
        f"{reason} ({len(rows):,}, first in {rows['source'].iloc[0]}, line {rows['line'].iloc[0]})"
        for reason, rows in groups[:3]
    )


def _without_gaps_and_unit(texts: pd.Series, unit: str | None) -> pd.Series:
    texts = texts.mask(texts.str.lower().isin(_NO_NUMBER))
    return texts.str.replace(unit, "", regex=True) if unit else texts


def _places(texts: pd.DataFrame, text: str) -> Iterator[tuple[int, str]]:
    for column in texts:
        for row in texts.index[texts[column].isin([text])]:
            yield row, column


def _as(arrow_type: pa.DataType, values: pd.Series) -> pa.Array:
    if values.dtype != object:
        return pa.array(values)
    if pa.types.is_floating(arrow_type):
        values = values.astype(float)
    elif pa.types.is_integer(arrow_type):
        return pa.array([None if pd.isna(value) else int(value) for value in values], arrow_type)
    return pa.array(values, pa.string() if arrow_type == tables.CATEGORY else arrow_type)


def free_name(name: str, taken: Sequence[str]) -> str:
    """`name`, numbered if it is taken. Databases ignore the case of column names."""
    folded = {other.casefold() for other in taken}
    candidates = [name, *(f"{name}_{number}" for number in range(2, len(taken) + 2))]
    return next(candidate for candidate in candidates if candidate.casefold() not in folded)
