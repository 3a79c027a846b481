"""Picks one year from a table that has a row for each year."""

import pandas as pd

from rki_assets.errors import BadFileError, PlainError
from rki_assets.recipes.parts.rows import InputRows
from rki_assets.recipes.wording import setting

YEAR = "Year"
# Also in 2023.0, YR2023 and 31.12.2023.
_FOUR_DIGITS = r"(?:^|\D)(?P<year>[12]\d\d\d)(?:\D|$)"


def check_asked_year(asked: int | None, *inputs: InputRows) -> None:
    if asked is not None and all(rows[YEAR].isna().all() for rows in inputs):
        raise PlainError(
            f"{setting('year', asked)} needs a column of years, and no input has one. "
            f"Name it with {setting('columns', {YEAR: 'COLUMN'})}."
        )


def keep_one_year(rows: InputRows, key: pd.Series, values: pd.DataFrame, asked: int | None) -> None:
    """The year asked for, or else the newest in which each key has most values. Notes which."""
    rows.pass_on(YEAR)
    found = rows[YEAR].str.extract(_FOUR_DIGITS, expand=False)[rows.is_kept]
    if found.isna().all():
        return
    year, key, source = found.fillna("0").astype(int), key[rows.is_kept], next(iter(rows.headers))
    first, last = year[year > 0].min(), year.max()
    span = f"{source} has the " + (f"years {first} to {last}" if first < last else f"year {last}")
    if asked is not None:
        if asked not in year.to_numpy():
            raise BadFileError(f"{span}, and no row of {asked}.")
        rows.set_aside(year != asked, f"not the year {asked}")
        lost = key.nunique() - key[year == asked].nunique()
        without = f" Names without a row of it: {lost:,}." if lost else ""
        rows.notes.append(f"{span}. {asked} is used.{without}")
    elif year.nunique() > 1:
        # Any year with more values goes before any year with fewer.
        rank = year + values.loc[year.index].count(axis="columns") * 10_000
        best = rank.groupby(key).transform("max")
        needed = " and ".join(values) if values.shape[1] > 1 else "a value"
        rows.set_aside(rank < best, f"not the newest year with {needed}")
        used = year[rank == best]
        older = key[used.index][used < used.max()].nunique()
        but = f" Names that end earlier, and give their own newest: {older:,}." if older else ""
        rows.notes.append(
            f"{span}. The newest with values, {used.max()}, is used.{but} "
            f"Pick another with {setting('year', int(first))}."
        )
