"""Finds the columns that hold the values, and those that tell the curves apart."""

import numpy as np
import pandas as pd

from rki_assets.errors import PlainError
from rki_assets.forecast_file.notes import listed, note
from rki_assets.forecast_file.reading import names
from rki_assets.forecast_file.reading.options import Options
from rki_assets.forecast_file.reading.table import Table, is_number, is_unnamed
from rki_assets.forecast_file.reading.times import is_mostly
from rki_assets.forecast_file.reading.values import is_no_value

# Where fewer rows than this share repeat a date, that is a slip, and no sign of several curves.
FEW_REPEATS = 0.05
# A column with fewer rows for each of its texts holds remarks or the ids of rows.
_ROWS_OF_A_CURVE = 3


def measures(table: Table, spent: set[str], options: Options) -> list[str]:
    """The columns that could be forecast, or else those that the user has named."""
    if options.value or options.rows == "count":
        return list(dict.fromkeys(table.named(name, "--value") for name in options.value))
    told = {table.named(name, "--region") for name in options.region} | {*table.labels}
    found = []
    for name, column in table.cells.items():
        texts = pd.Series([text for text in column.unique() if not is_no_value(text)], dtype=object)
        if name not in spent | told and is_mostly(column[column.isin(texts)], is_number):
            found.append(name)
    likely = [name for name in found if not _is_no_measure(name, table.cells[name])]
    # In `date, hospital` the only numbers are the values, whatever their column is called.
    if len(table.names) == 2 and not any(map(names.ID.are_in, found)):
        likely = likely or [name for name in found if not names.AGE.are_all_of(name)]
    if not likely:
        raise PlainError(
            f"No column of values was found. {table.listing} Name it with --value. If each row is "
            "one case, give --rows count."
        )
    return likely


def _is_no_measure(name: str, column: pd.Series) -> bool:
    if _is_label(name) or names.NO_MEASURE.are_all_of(name):
        return True
    if not (is_unnamed(name) or name == "#"):
        return False
    # Without a name it may number the rows, or hold a calculation beside the table.
    numbers = pd.to_numeric(column, errors="coerce")
    return bool((column == "").mean() > 0.5 or (numbers.diff() == 1).mean() > 0.9)


def labels(table: Table, key: list[str], taken: set[str], options: Options) -> list[str]:
    """The fewest columns that, with those of the `key`, tell all rows apart."""
    if options.region or table.labels:
        return [table.named(name, "--region") for name in options.region] or table.labels
    if options.rows:
        return []
    # Totals and footnotes are no rows of a curve.
    cells = table.cells[table.cells[key[0]].str.contains(r"\d")]
    codes = pd.DataFrame({name: pd.factorize(cells[name])[0] for name in key})
    candidates = {}
    for name in (name for name in table.names if name not in taken):
        column = cells[name]
        if _is_label(name) or not is_mostly(column, _is_figure):
            column = as_labels(column)
            if column.nunique() * _ROWS_OF_A_CURVE <= len(column) and (column != "").any():
                candidates[name] = column
                codes[name] = pd.factorize(column)[0]

    def repeats(columns: list[str]) -> int:
        return int(codes.duplicated([*key, *columns]).sum())

    # A region's name is a better label than its id.
    order = sorted(
        candidates,
        key=lambda one: (names.ID.are_in(one) and one != "region_id", not _is_label(one)),
    )
    chosen: list[str] = []
    if repeats([]) > FEW_REPEATS * len(codes):
        while order:
            best = min(order, key=lambda one: repeats([*chosen, one]))
            if repeats([*chosen, best]) == repeats(chosen):
                break
            chosen.append(best)
        for name in [*chosen]:
            if repeats(rest := [one for one in chosen if one != name]) == repeats(chosen):
                chosen = rest
    else:
        # Regions may never share a date, and a file of one region may still name it.
        chosen = [
            one
            for one in order
            if names.PLACE.are_all_of(one) and not any(map(is_no_value, candidates[one].unique()))
        ][:1]
    return sorted(chosen, key=table.names.index)


def _is_figure(text: str) -> bool:
    return is_number(text) or is_no_value(text)


def _is_label(name: str) -> bool:
    """Such a column labels its rows, even with numbers."""
    return names.ID.are_in(name) or names.PLACE.are_all_of(name) or names.AGE.are_all_of(name)


def as_labels(column: pd.Series) -> pd.Series:
    """`nord` among many `Nord` is that. A label merged over rows stands only in the first."""
    usual: dict[str, str] = {}
    counts = column.value_counts()
    column = column.map({text: usual.setdefault(text.casefold(), text) for text in counts.index})
    is_filled = (column != "").to_numpy()
    if len(column) and is_filled[0] and is_filled.mean() < 0.5 and column[is_filled].is_unique:
        above = np.maximum.accumulate(np.arange(len(column)) * is_filled)
        return column.iloc[above].set_axis(column.index)
    return column


def chosen_values(table: Table, found: list[str], is_long: bool, options: Options) -> list[str]:
    """In a table without labels each column of numbers is a curve, as one for each ward."""
    if options.value or len(found) < 2:
        return found
    plain = [name for name in found if names.VALUE.are_all_of(name)]
    # Cases and their incidence are one measure.
    others = [name for name in found if not names.RATE.are_in(name)]
    if is_long and not plain and len(others) == 1 and names.COUNT.are_in(others[0]):
        plain = others
    if len(plain) == 1:
        rest = listed([name for name in found if name not in plain])
        table.notes.append(note("--value can name another column, such as {names}.", names=rest))
        return plain
    if is_long:
        raise PlainError(
            f"Several columns have numbers: {listed(found, 60)}. Say which to forecast, as in "
            f'--value "{found[0]}".'
        )
    return found
