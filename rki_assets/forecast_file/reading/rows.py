"""Turns a table into one row for each curve, version and day."""

import numpy as np
import pandas as pd

from rki_assets.errors import BadFileError, PlainError
from rki_assets.forecast_file.notes import listed, note
from rki_assets.forecast_file.reading import columns, names, times
from rki_assets.forecast_file.reading.options import Options
from rki_assets.forecast_file.reading.table import Table
from rki_assets.forecast_file.reading.values import has_figure, read_values
from rki_assets.forecast_file.reading.weekly import CURVE, as_day
from rki_assets.limits import MAX_FORECAST_CURVES
from rki_assets.models.versions import strata_of

_FEW_LINES = 5


def dated(
    table: Table, time: times.Time, labels: list[str], values: list[str], options: Options
) -> np.ndarray:
    """Takes totals and footnotes out of the table, and returns the days of the other rows."""
    cells = table.cells
    has_value = np.any([has_figure(cells[name]) for name in values or time.columns[:1]], axis=0)
    curves = cells.groupby(labels).ngroup().to_numpy() if labels else np.zeros(len(cells))
    day = times.read_time(table, time, curves, has_value, options).to_numpy()
    is_dated = ~np.isnan(day)
    if not is_dated.any():
        name = time.columns[0]
        raise BadFileError(
            f"The column {name!r} has no dates or weeks: {listed(list(cells[name].unique()), 3)}."
        )
    last, skipped = np.flatnonzero(is_dated)[-1], []
    for at in np.flatnonzero(~is_dated & has_value):
        row, text = cells.iloc[at], " ".join(cells.iloc[at][time.columns[::-1]]).strip()
        is_summary = any(names.SUMMARY.are_in(cell) for cell in row)
        if not (is_summary or (at > last and not any(map(str.isdigit, text[:4])))):
            what = (
                f"{text!r} is no date or week like the others" if text else "the value has no date"
            )
            raise BadFileError(f"Line {cells.index[at]}: {what}. Correct the row, or delete it.")
        skipped.append(str(cells.index[at]))
    if lines := list(dict.fromkeys(skipped)):
        shown = ", ".join(lines[:_FEW_LINES]) + ", \N{HORIZONTAL ELLIPSIS}" * (
            len(lines) > _FEW_LINES
        )
        table.notes.append(
            note("Lines without a date, such as totals, are left out: {lines}.", lines=shown)
        )
    table.cells = cells[is_dated]
    return np.asarray(day[is_dated])


def long_rows(
    table: Table,
    day: np.ndarray,
    labels: list[str],
    values: list[str],
    published: str | None,
    options: Options,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each value, and by the number of its curve the strata and the `disease`."""
    cells, width = table.cells, max(len(values), 1)
    groups = (
        cells.groupby(labels, sort=False).ngroup().to_numpy()
        if labels
        else np.zeros(len(cells), int)
    )
    if (count := (groups.max() + 1) * width) > MAX_FORECAST_CURVES:
        how = (
            f'--where "{labels[0]}={cells[labels[0]].iloc[0]}"'
            if labels
            else f'--value "{values[0]}"'
        )
        raise PlainError(
            f"The file has {count:,} curves, and the limit is {MAX_FORECAST_CURVES}. Take some of "
            f"them, as with {how}, which can be repeated."
        )
    version = np.zeros(len(cells))
    if published:
        version = times.read_days(table, published, options).to_numpy()
        for text in cells[published][np.isnan(version)][:1]:
            raise table.fault(published, text, f"{text!r} is not a date.")
    numbers = read_values(table, values, day, options) if values else np.ones((len(cells), 1))
    rows = pd.DataFrame(
        {
            "curve": (groups[:, None] * width + np.arange(width)).ravel(),
            "version": version.repeat(width).astype(int),
            "day": day.repeat(width).astype(int),
            "value": numbers.ravel(),
            "line": cells.index.repeat(width),
            "row": np.arange(len(cells)).repeat(width),
        }
    ).dropna()
    if rows.empty:
        raise BadFileError(f"There is no value in {listed(values)}.")

    first = cells.iloc[np.unique(groups, return_index=True)[1].repeat(width)]
    ages = [name for name in labels if names.AGE.are_all_of(name)][: len(labels) > 1]
    parts = [first[name].replace("", "unknown").tolist() for name in labels if name not in ages]
    parts += [values * (count // width)] * (width > 1)
    strata = pd.DataFrame(index=range(count))
    if parts:
        strata["region_id"] = [" / ".join(texts) for texts in zip(*parts, strict=True)]
    if ages:
        strata["age_group"] = first[ages[0]].replace("", "unknown").map(str).tolist()
    if parts and strata.duplicated().any():
        raise BadFileError(
            f"Two curves have the name {strata['region_id'][strata.duplicated()].iloc[0]!r}."
        )
    strata["disease"] = [
        " ".join(row) for row in first[[*filter(names.DISEASE.are_in, labels)]].to_numpy()
    ]
    return rows.sort_values([*CURVE, "day"], kind="stable"), strata


def without_repeats(
    table: Table, rows: pd.DataFrame, strata: pd.DataFrame, options: Options
) -> pd.DataFrame:
    key = [*CURVE, "day"]
    if options.rows:
        table.notes.append(note("Rows of the same date and curve are added up."))
        return rows.groupby(key, as_index=False).agg(value=("value", "sum"), line=("line", "min"))
    is_repeat = rows.duplicated(key)
    if not is_repeat.any():
        return rows
    is_copy = is_repeat & table.cells.duplicated().to_numpy()[rows["row"]]
    if is_copy.sum() == is_repeat.sum() and is_copy.mean() < columns.FEW_REPEATS:
        count = rows["row"][is_copy].nunique()
        table.notes.append(
            note("Rows that repeat an earlier one, and count once: {count}.", count=count)
        )
        return rows[~is_copy]
    at = int((is_repeat & ~is_copy if (is_repeat & ~is_copy).any() else is_repeat).argmax())
    first, second = rows.iloc[at - 1], rows.iloc[at]
    curve = "".join(f" of {label!r}" for label in strata[strata_of(strata)].iloc[int(second.curve)])
    raise PlainError(
        f"Lines {first.line:.0f} and {second.line:.0f} both have a value{curve} for "
        f"{as_day(second.day)}. {table.listing} Name what tells them apart with --region or "
        "--published, take some rows with --where COLUMN=TEXT, or add them up with --rows sum. If "
        "each row is one case, give --rows count."
    )
