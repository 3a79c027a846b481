"""Input rows as text, each of which ends up kept, or rejected with a reason."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain, count
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandera.pandas import DataFrameModel

from rki_assets.errors import BadFileError, PlainError
from rki_assets.recipes.wording import setting
from rki_assets.storage import tables
from rki_assets.storage.tables import described, optional
from rki_assets.tabular import AmbiguousValueError, DateReader, Header, read_numbers

TEXT = pd.ArrowDtype(pa.string())
# These words mean a missing value in a column of numbers. Elsewhere they are ordinary text.
_NO_NUMBER = ["na", "n/a", "#n/a", "nan", "null", "none"]
DUPLICATE = "exact duplicate"
_TOTALS = r"(?i)((grand |sub)?totals?|sum|(gesamt|zwischen)?summe|gesamt(ergebnis)?|insgesamt):?"
_TOO_LARGE = Decimal(10) ** 12


class Rejected(DataFrameModel):
    """One row is an input row that was left out, followed by its cells as they were read."""

    source: tables.Text = described("The input file, or table.")
    line: tables.BigCount = described("Its line, or row number, there.", ge=1)
    reason: tables.Text = described("The first rule that the row broke.")
    surplus_cells: tables.Text = optional("Cells beyond the header's last column.")


REJECTED_COLUMNS = list(Rejected.to_schema().columns)


@dataclass
class InputRows:
    """`rows[name]` is a column of text. An empty cell is null, as is a column the input lacks."""

    _frame: pd.DataFrame
    """The columns of `Rejected`, then the input's."""
    _is_typed: pd.DataFrame
    _output_names: dict[str, str]
    headers: Mapping[str, Header]
    """By source."""
    wanted: Sequence[str]
    notes: list[str] = field(default_factory=list)
    """What the user should know of how the input was read."""
    _harmless_reasons: set[str] = field(default_factory=set)

    def __getitem__(self, column: str) -> pd.Series:
        if column in self.wanted and column not in self._frame:
            return pd.Series(pa.nulls(len(self._frame), pa.string()), dtype=TEXT)
        return self._frame[column]

    def spellings_of(self, column: str) -> list[str]:
        """What each source that has the column calls it."""
        found = (header for header in self.headers.values() if column in header.positions)
        return [header.names[header.positions[column]] for header in found]

    def pass_on(self, column: str) -> None:
        """Puts a wanted column among the `extra_columns`, if the input has it."""
        for written in self.spellings_of(column)[:1]:
            taken = {name.casefold() for name in self._output_names.values()}
            self._output_names = {column: free_name(written, taken), **self._output_names}

    def note_absent(self, *columns: str, stand_in: str) -> None:
        """Adds a note if a source lacks an optional column, but might have it by another name."""
        for source, header in self.headers.items():
            absent = [name for name in columns if name not in header.positions]
            if absent and sum(map(bool, header.names)) > len(header.positions):
                self.notes.append(
                    f"{source} has no column {' or '.join(absent)}, so that is {stand_in}. If it "
                    f"has another name there, use {setting('columns', {absent[0]: 'COLUMN'})}."
                )

    def note_gaps(self, column: str, stand_in: str) -> None:
        """Adds a note if kept rows have nothing in a column that another one could stand for."""
        gaps = (self[column].isna() & self.is_kept).sum()
        if gaps and self._output_names:
            self.notes.append(
                f"{column} is empty in {gaps:,} of {self.is_kept.sum():,} rows, which all count as "
                f"{stand_in}. To take another column, use {setting('columns', {column: 'COLUMN'})}."
            )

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

    def reject_totals(self, labels: pd.Series, reason: str) -> None:
        self.reject(labels.str.fullmatch(_TOTALS), reason)

    def set_aside(self, unwanted: pd.Series, reason: str) -> None:
        """Rejects rows that have no fault, and so give no cause for a warning."""
        self._harmless_reasons.add(reason)
        self.reject(unwanted, reason)

    def reject_repeats(self, values: pd.Series | pd.DataFrame, reason: str) -> None:
        """Of the rows still kept that share their values, the first stays."""
        self.reject(values[self.is_kept].duplicated(), reason)

    def reject_duplicates(self, *values: pd.Series, reason: str = DUPLICATE) -> None:
        """Like `reject_repeats`, for rows that share these values and all `extra_columns`."""
        group = pd.Series(0, self._frame.index[self.is_kept])
        # Comparing one column at a time, among rows still alike, keeps memory low for wide files.
        for column in chain(values, self.extra_columns.values()):
            if group.empty:
                return
            codes, distinct = column.loc[group.index].factorize()
            group[:] = pd.factorize(group * (len(distinct) + 1) + codes + 1)[0]
            group = group[group.duplicated(keep=False)]
        self.reject(group.duplicated(), reason)

    def reject_contradictions(self, key: pd.Series, values: pd.Series, reason: str) -> None:
        """Where the kept rows of one key differ in a value that they give, all of them go."""
        keys = key[self.is_kept]
        keys = keys[keys.duplicated(keep=False)]
        variants = values.loc[keys.index].groupby(keys.factorize()[0]).transform("nunique")
        self.reject(variants > 1, reason)

    def numbers(
        self, *columns: str, decimal_mark: str | None = None, unit: str | None = None
    ) -> list[pd.Series]:
        """Each column as `Decimal` or None. Rejects the rows where it holds anything else.

        The columns of one file settle its decimal mark together. `unit` is a pattern to drop.
        """
        if decimal_mark not in (None, ".", ","):
            raise PlainError(f"The decimal mark must be '.' or ',', not {decimal_mark!r}.")
        texts = self._frame[list(columns)].apply(_without_gaps_and_unit, unit=unit)
        is_typed = self._is_typed[list(columns)].fillna(False).astype(bool)
        values = self._read(
            texts.mask(is_typed),
            lambda distinct: read_numbers(distinct, decimal_mark),
            fix=f"Say which with {setting('decimal_mark', '.')} or {setting('decimal_mark', ',')}",
        )
        for name, numbers in zip(columns, values, strict=True):
            numbers[is_typed[name]] = list(map(Decimal, texts[name][is_typed[name]]))
            self.reject(texts[name].notna() & numbers.isna(), f"{name} is not a number")
            too_large = (numbers >= _TOO_LARGE) | (numbers <= -_TOO_LARGE)
            self.reject(too_large, f"{name} is too large")
            numbers[too_large] = None
        return values

    def dates(self, column: str, day_first: bool | None = None) -> pd.Series:
        """The column as `date`, or None where it names no day."""
        return self._read(
            self._frame[[column]],
            lambda distinct: DateReader(day_first).read(distinct),
            fix=f"Say which with {setting('day_first', True)} or {setting('day_first', False)}, "
            "or write dates as YYYY-MM-DD.",
        )[0]

    def times(self, column: str) -> pd.Series:
        """The time of day in a column of dates, as text in which 08:05:00 equals 8:05."""
        time = r"0?(?P<time>\d\d?:\d\d(?::(?:0[1-9]|[1-5]\d))?)"
        times = self._frame[column].str.extract(time, expand=False)
        return times.mask(times.isin(["0:00"]))

    def kept(self, model: tables.Model, **columns: pd.Series) -> pd.DataFrame:
        """The kept rows: the model's columns in its types, then the input's other columns."""
        kept, types = self.is_kept, tables.arrow_schema(model)
        arrays = {
            name: _as(types.field(name).type, columns[name].loc[kept]) for name in types.names
        }
        frame = tables.to_frame(model, pa.table(arrays))
        extra = _where(kept, self._frame[list(self._output_names)])
        return pd.concat([frame, extra.rename(columns=self._output_names)], axis="columns")

    def rejected(self) -> pd.DataFrame:
        return _where(~self.is_kept, self._frame)

    def faults(self) -> pd.DataFrame:
        """Source, line and reason of the rejected rows that were not just set aside."""
        rejected = _where(~self.is_kept, self._frame[REJECTED_COLUMNS])
        return rejected[~rejected.reason.isin(list(self._harmless_reasons))]

    def _read(
        self, texts: pd.DataFrame, read: Callable[[Iterable[str]], Mapping[str, Any]], fix: str
    ) -> list[pd.Series]:
        values = {name: np.full(len(texts), None) for name in texts}
        # Each file is read by itself, because each has its own way to write numbers and dates.
        for source in self._frame["source"].unique():
            here = ((self._frame["source"] == source) & self.is_kept).to_numpy(bool)
            coded = {name: texts[name][here].factorize() for name in texts}
            distinct = {name: uniques.to_numpy(object) for name, (_, uniques) in coded.items()}
            try:
                known = read(np.concatenate(list(distinct.values())))
            except AmbiguousValueError as error:
                column = next(name for name in texts if error.text in distinct[name])
                row = texts[column][here].isin([error.text]).idxmax()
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


def why_nothing_is_kept(
    kept: pd.DataFrame, rejected: pd.DataFrame, source: str = "The input"
) -> str | None:
    if len(kept):
        return None
    if rejected.empty:
        return f"{source} has no rows."
    return f"Every row was rejected: {commonest_reasons(rejected)}."


def commonest_reasons(rejected: pd.DataFrame, how_many: int = 3) -> str:
    by_reason = rejected[REJECTED_COLUMNS].groupby("reason", sort=False)
    groups = sorted(by_reason, key=lambda group: -len(group[1]))
    return "; ".join(
        f"{reason} ({len(rows):,}, first in {rows['source'].iloc[0]}, line {rows['line'].iloc[0]})"
        for reason, rows in groups[:how_many]
    )


def _without_gaps_and_unit(texts: pd.Series, unit: str | None) -> pd.Series:
    texts = texts.mask(texts.str.lower().isin(_NO_NUMBER))
    return texts.str.replace(unit, "", regex=True) if unit else texts


def _where(wanted: pd.Series, frame: pd.DataFrame) -> pd.DataFrame:
    if wanted.all():
        return frame
    mask = pa.array(wanted.to_numpy(bool))
    # Arrow filters piece by piece, where pandas would first join each column's pieces.
    columns = {
        name: pd.arrays.ArrowExtensionArray(pa.array(cells).filter(mask))
        for name, cells in frame.items()
    }
    return pd.DataFrame(columns, pd.RangeIndex(mask.true_count))


def _as(arrow_type: pa.DataType, values: pd.Series) -> pa.Array:
    if values.dtype != object:
        return pa.array(values)
    if pa.types.is_floating(arrow_type):
        values = values.astype(float)
    elif pa.types.is_integer(arrow_type):
        return pa.array([None if pd.isna(value) else int(value) for value in values], arrow_type)
    return pa.array(values, pa.string() if arrow_type == tables.CATEGORY else arrow_type)


def free_name(name: str, taken: set[str]) -> str:
    """Takes `name`, with a number if need be. `taken` is folded, as databases ignore case."""
    candidates = chain([name], (f"{name}_{number}" for number in count(2)))
    free = next(candidate for candidate in candidates if candidate.casefold() not in taken)
    taken.add(free.casefold())
    return free
