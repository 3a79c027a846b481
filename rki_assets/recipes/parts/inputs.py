"""Reads delimited files, sheets of workbooks and tables of SQLite files into `InputRows`."""

import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from rki_assets.errors import BadFileError, PlainError
from rki_assets.recipes.columns import MERGES_IF_EMPTY
from rki_assets.recipes.parts import sqlite_files
from rki_assets.recipes.parts.collector import RowCollector
from rki_assets.recipes.parts.rows import InputRows
from rki_assets.recipes.wording import setting
from rki_assets.storage import tables
from rki_assets.tabular import Columns, ColumnsError, DelimitedFile, Header, Row, Sheet, sheet_names
from rki_assets.tabular.header import name_key

_LISTED_NAMES = 40


@dataclass(frozen=True)
class InputFile:
    """A file, or one sheet of it, with the column names that the user chose."""

    path: Path
    sheet: str | None = None
    chosen: Mapping[str, str] = field(default_factory=dict)

    def label(self, short: bool = False) -> str:
        name = os.fsencode(self.path.name if short else self.path).decode(errors="replace")
        return name if self.sheet is None else f"{name}[{self.sheet}]"

    def lacks(self, columns: Columns) -> int:
        """How many of the columns it does not have."""
        try:
            self.open(columns)
        except BadFileError as error:
            return len(error.unsettled if isinstance(error, ColumnsError) else columns.required)
        return 0

    def header_names(self, columns: Columns) -> Sequence[str]:
        """The cells of the line that is most like a header with the columns."""
        try:
            return self.open(columns).header.names
        except ColumnsError as error:
            return error.names

    def open(self, columns: Columns) -> DelimitedFile | Sheet:
        columns = _with_choices(columns, self.chosen)
        if self.sheet is not None:
            return Sheet(self.path, self.sheet, columns)
        return DelimitedFile(
            self.path,
            columns.required,
            columns.optional,
            spellings=columns.spellings,
            chosen=columns.chosen,
        )


def input_files(
    paths: Sequence[Path], sheets: Sequence[str], chosen: Mapping[str, str]
) -> list[InputFile]:
    """A workbook gives those of `sheets` that it has, or else its only one."""
    files, wanted, seen = [], {name.strip().casefold(): name for name in sheets}, []
    for path in paths:
        with naming(str(path)):
            names = sheet_names(path)
            if names is None:
                files.append(InputFile(path, None, chosen))
                continue
            if not names:
                raise BadFileError("The workbook has no visible sheet with anything in it.")
            picked = [name for name in names if name.strip().casefold() in wanted]
            if not picked and len(names) > 1:
                raise BadFileError(
                    f"The workbook has the sheets {_listed(names)}. Say which to read, as in "
                    f"{setting('sheet', names[:1])}."
                )
        files += [InputFile(path, name, chosen) for name in picked or names]
        seen += names
    for key in wanted.keys() - {name.strip().casefold() for name in seen}:
        others = f"There are {_listed(seen)}." if seen else "None is a workbook."
        raise PlainError(f"No input has the sheet {wanted[key]!r}. {others}")
    return files


def read_files(files: Sequence[InputFile], columns: Columns, model: tables.Model) -> InputRows:
    """The rows of all files, which must have `columns`, to be cleaned into `model`."""
    return read_each([(file, columns) for file in files], model)


def read_each(files: Sequence[tuple[InputFile, Columns]], model: tables.Model) -> InputRows:
    """Like `read_files`, where each file has its own columns. Another file's are empty in it."""
    wanted = (name for _, columns in files for name in (*columns.required, *columns.optional))
    collector = RowCollector(Columns(list(dict.fromkeys(wanted))), tables.arrow_schema(model).names)
    names_differ = len({file.label(short=True) for file, _ in files}) == len(files)
    for file, columns in files:
        with naming(file.label()):
            table = file.open(columns)
            header = _avoiding_empty_columns(table, _with_choices(columns, file.chosen))
            collector.add(file.label(short=names_differ), header, table.rows())
    return collector.rows()


def empty_columns(table: DelimitedFile | Sheet) -> set[int]:
    """Where no row has anything. If all wanted columns are filled, the others are not looked at."""
    wanted, empty = set(table.header.positions.values()), set(range(len(table.header.names)))
    for _, cells in table.rows():
        empty -= {at for at, cell in enumerate(cells) if cell != ""}
        if not wanted & empty:
            return set()
    return empty


def _avoiding_empty_columns(table: DelimitedFile | Sheet, columns: Columns) -> Header:
    """An empty column gives way to a filled one in another spelling, unless the user chose it.

    Shops export a column such as `SKU` whether or not it is used. So if such a spelling would
    merge all rows, and another column could be meant, the user has to say which to take.
    """
    header, empty = table.header, empty_columns(table)
    positions = dict(header.positions)
    for ours, at in header.positions.items():
        if at not in empty or name_key(columns.chosen.get(ours, "")) == name_key(header.names[at]):
            continue
        unused = set(range(len(header.names))) - empty - set(positions.values())
        spare = {place: header.names[place] for place in sorted(unused) if header.names[place]}
        spellings = set(map(name_key, columns.spellings.get(ours, ())))
        fitting = [place for place, name in spare.items() if name_key(name) in spellings]
        if len(fitting) == 1:
            positions[ours] = fitting[0]
        elif spare and ours in MERGES_IF_EMPTY and name_key(header.names[at]) != name_key(ours):
            message = f"{header.names[at]!r} would be {ours}, but is empty in every row."
            raise ColumnsError(message, [ours], header.names, list(spare.values()))
    return replace(header, positions=positions)


def read_database(
    files: Sequence[InputFile], columns: Mapping[str, Columns], model: tables.Model
) -> list[InputRows]:
    """Some tables of one SQLite file, opened read-only, which are to be joined into `model`."""
    if len(files) != 1:
        raise PlainError(f"The recipe takes one SQLite file, not {len(files)}.")
    path, reserved, found = files[0].path, tables.arrow_schema(model).names, []
    with sqlite_files.reading(path) as db:
        present = {name for (name,) in db.execute("SELECT lower(name) FROM sqlite_master")}
        if missing := [table for table in columns if table not in present]:
            raise BadFileError(f"{path} lacks the table {' and the table '.join(missing)}.")
        for table, wanted in columns.items():
            # A cursor left half read by an error would keep the user's file locked.
            with naming(table), closing(db.execute(f"SELECT * FROM {table}")) as records:
                names = [column[0] for column in records.description]
                header = _with_choices(wanted, files[0].chosen).find([(1, "", names)])
                collector = RowCollector(wanted, reserved)
                collector.add(table, header, _rows(records))
            found.append(collector.rows())
            # The tables are joined later, so their extra columns need distinct names.
            reserved = [*reserved, *found[-1].extra_columns]
    return found


def check_choices(chosen: Mapping[str, str], *inputs: InputRows, also: Sequence[str] = ()) -> None:
    """Refuses a `columns` setting that fits nothing, so that a typing error is not ignored.

    `also` has the recipe's columns that only other inputs would need.
    """
    wanted = list(dict.fromkeys([*(name for rows in inputs for name in rows.wanted), *also]))
    for ours, theirs in chosen.items():
        asked = setting("columns", {ours: theirs})
        if name_key(ours) not in map(name_key, wanted):
            raise PlainError(
                f"{asked} names no column of this recipe. Ours come first: {', '.join(wanted)}."
            )
        name = next(name for name in wanted if name_key(name) == name_key(ours))
        taken = {name_key(found) for rows in inputs for found in rows.spellings_of(name)}
        if name_key(theirs) not in taken:
            names = [n for rows in inputs for header in rows.headers.values() for n in header.names]
            raise PlainError(f"{asked} fits no input. The columns are {_listed(names)}.")


def _with_choices(columns: Columns, chosen: Mapping[str, str]) -> Columns:
    ours = {name_key(name): name for name in (*columns.required, *columns.optional)}
    fitting = {
        ours[key]: theirs for name, theirs in chosen.items() if (key := name_key(name)) in ours
    }
    return replace(columns, chosen=fitting)


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Starts a file's error with its place, and ends one about columns with the fix."""
    try:
        yield
    except ColumnsError as error:
        # The message suggests a column only if exactly one is left over.
        guess = error.spare[0] if len(error.spare) == len(error.unsettled) == 1 else "COLUMN"
        fix = setting("columns", dict.fromkeys(error.unsettled, guess))
        raise BadFileError(
            f"{place}: {error} Its columns are {_listed(error.names)}. "
            f"Say which to take, as in {fix}"
        ) from None
    except BadFileError as error:
        raise BadFileError(f"{place}: {error}") from None


def _listed(names: Sequence[str]) -> str:
    distinct = [repr(name[:60]) for name in dict.fromkeys(names) if name]
    more = len(distinct) - _LISTED_NAMES
    return ", ".join(distinct[:_LISTED_NAMES]) + (f" and {more:,} more" if more > 0 else "")


def _rows(records: sqlite3.Cursor) -> Iterator[Row]:
    return (Row(number, list(map(_text, record))) for number, record in enumerate(records, 1))


def _text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace").strip()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).strip()
