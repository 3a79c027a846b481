"""Reads the cells of the values as numbers."""

import re
from decimal import Decimal

import numpy as np
import pandas as pd

from rki_assets.forecast_file.notes import note
from rki_assets.forecast_file.reading.options import Options
from rki_assets.forecast_file.reading.table import Table
from rki_assets.reasons import Reason
from rki_assets.tabular import AmbiguousValueError, TypedNumber, read_numbers
from rki_assets.tabular.numbers import MISSING, MISSING_NUMBER

_UNKNOWN = {*MISSING, *MISSING_NUMBER, "#div/0!", "#value!", "#wert!", "#ref!", "#bezug!"}
# A dash is 0 in German statistics, and no value elsewhere. `<5` hides a small number.
_DASH, _HIDDEN = re.compile("[-\N{EN DASH}\N{EM DASH}]+"), re.compile(r"[<≤]=? ?\d+")
# A mark of a footnote, or the sign of a share.
_SUFFIX = re.compile(r"(?<=\d) ?(?:\*+|[¹²³⁴]|%)$")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")


def is_no_value(text: str) -> bool:
    return text.lower() in _UNKNOWN or bool(_DASH.fullmatch(text) or _HIDDEN.fullmatch(text))


def has_figure(column: pd.Series) -> np.ndarray:
    """True where a cell starts like a number that is not 0."""
    known = {text: bool(re.match(r"[-+]?[0.,]*[1-9][^a-zA-Z]*$", text)) for text in column.unique()}
    return np.asarray(column.map(known), bool)


def read_values(table: Table, columns: list[str], days: np.ndarray, options: Options) -> np.ndarray:
    """By (row, column), with NaN for no value."""
    texts = {text: name for name in columns for text in table.cells[name].unique()}
    typed = {text: float(text) for text in texts if isinstance(text, TypedNumber)}
    written = {
        text: _SUFFIX.sub("", text) for text in texts if not (text in typed or is_no_value(text))
    }
    try:
        numbers = _numbers(table, list(written.values()), options.decimal_mark)
    except AmbiguousValueError as error:
        text = next(text for text, bare in written.items() if bare == error.text)
        why = f"{error}. Say which is the decimal mark, with --decimal-mark . or --decimal-mark ,"
        raise table.fault(texts[text], text, why) from None
    known = dict.fromkeys(texts, np.nan) | typed
    for text, bare in written.items():
        if (number := numbers[bare]) is None:
            why = f"{Reason.NO_NUMBER(text=text)}. Correct it, or leave the cell empty."
            raise table.fault(texts[text], text, why)
        known[text] = float(number)
    values = np.column_stack([table.cells[name].map(known).to_numpy(float) for name in columns])

    # Rows that wait for the weeks to come need no explanation.
    is_due = days <= days.max(where=~np.isnan(values).all(axis=1), initial=-np.inf)
    for text, name in texts.items() if options.gaps is None else ():
        is_unclear = _DASH.fullmatch(text) or _HIDDEN.fullmatch(text)
        if is_unclear and (is_due & (table.cells[name] == text).to_numpy()).any():
            why = f"{text!r} could stand for 0 or for no value. Give --gaps zero or --gaps unknown."
            raise table.fault(name, text, why)
    if options.gaps == "zero":
        values[np.isnan(values) & is_due[:, None]] = 0
    return values


def _numbers(table: Table, texts: list[str], mark: str | None) -> dict[str, Decimal | None]:
    try:
        return read_numbers(texts, mark)
    except AmbiguousValueError as error:
        # Whole numbers that rise to 969, and go on with 1.034, have a mark for thousands.
        whole = [int(text) for text in texts if text.isdecimal()]
        grouped = [match for text in texts if (match := _GROUPED.fullmatch(text))]
        marks = {match[1] for match in grouped}
        if not whole or len(whole) + len(grouped) < len(texts) or len(marks) != 1:
            raise
        if (
            not min(int(match[0].replace(match[1], "")) for match in grouped) / 2
            < max(whole)
            < 1000
        ):
            raise
        numbers = read_numbers(texts, "," if marks == {"."} else ".")
        said = note(
            "{text} is read as {number}, like the whole numbers around it.",
            text=repr(error.text),
            number=str(numbers[error.text]),
        )
        table.notes.append(said)
        return numbers
