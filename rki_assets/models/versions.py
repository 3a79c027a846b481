"""The checks that a frame of versions or estimates passes, and the words that all models share."""

from collections.abc import Sequence
from datetime import date
from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rki_assets.errors import PlainError

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]
Day = str | date | np.datetime64

DAYS = ["publication_date", "date"]
# The columns that make strata, each with the value that stands for the whole.
WHOLE = {"region_id": "00", "age_group": "all"}
QUANTILES = {
    "q025": 0.025,
    "q10": 0.1,
    "q25": 0.25,
    "q50": 0.5,
    "q75": 0.75,
    "q90": 0.9,
    "q975": 0.975,
}
LEVELS = np.array([*QUANTILES.values()])
PEAK_LEVELS = np.array([0.1, 0.5, 0.9])
PEAKS, PEAK_DATES = ([f"{of}_q{at}0" for at in (1, 5, 9)] for of in ("peak", "peak_date"))
CHANCES = ["chance_peak_passed", "chance_above_last_season"]
OUTLOOK = [
    "publication_date",
    "season",
    *CHANCES,
    *PEAKS,
    *PEAK_DATES,
    "last_season_peak",
    "reason",
]
"""The columns of an outlook, after its strata."""
LONGEST_WAIT = 730
WEEK, YEAR = 7, 365
_OFTEN, _A_FEW, _HARDLY_EVER = 0.15, 5, 0.01


def checked(frame: pd.DataFrame, name: str, numbers: Sequence[str]) -> pd.DataFrame:
    """The frame with days as datetime64, `numbers` as floats and strata as text."""
    if not isinstance(frame, pd.DataFrame):
        raise PlainError(f"The {name} must be a pandas DataFrame, not {type(frame).__name__}.")
    if missing := [column for column in [*DAYS, *numbers] if column not in frame]:
        raise PlainError(
            f"The {name} lack {', '.join(missing)}. They have {', '.join(map(str, frame))}."
        )
    typed: dict[str, object] = {}
    for column in [*DAYS, *strata_of(frame)]:
        codes, distinct = pd.factorize(frame[column])
        if (codes < 0).any():
            raise PlainError(f"The {name} have a row without {column}.")
        spelled = _days(distinct, column) if column in DAYS else _labels(distinct, column)
        typed[column] = np.asarray(spelled)[codes]
    for column in numbers:
        try:
            typed[column] = values = pd.to_numeric(frame[column]).to_numpy(float, na_value=np.nan)
        except (ValueError, TypeError) as error:
            raise PlainError(f"{column} must hold numbers: {error}.") from None
        if np.isinf(values).any():
            raise PlainError(f"{column} holds an infinite number. Leave a missing value empty.")
    return frame.reset_index(drop=True).assign(**typed)


def checked_versions(versions: pd.DataFrame, final_after: int) -> pd.DataFrame:
    if not isinstance(final_after, int | np.integer) or not 1 <= final_after <= LONGEST_WAIT:
        raise PlainError(f"final_after must be 1 to {LONGEST_WAIT} days, not {final_after!r}.")
    frame = checked(versions, "versions", ["value"])
    key = [*strata_of(frame), *DAYS]
    has_value = frame["value"].notna()
    if "is_partial" in versions:
        # What a week had reached while it ran does not stand for the whole week, once that is over.
        is_over = frame["publication_date"] > frame["date"]
        has_value &= ~(is_over & versions["is_partial"].isin([True]).to_numpy())
    frame = frame.loc[has_value, [*key, "value"]]
    if (repeated := frame.duplicated(key)).any():
        first = frame[repeated].iloc[0]
        raise PlainError(
            f"The version of {first.publication_date:%Y-%m-%d} has two values for "
            f"{first.date:%Y-%m-%d}. Give one measure, with its strata in region_id and age_group."
        )
    return frame


def refuse_changes_alone(frame: pd.DataFrame, final_after: int) -> None:
    """In a frame of changes no value is repeated, and many leave before they are final."""
    published, days = pd.factorize(day_numbers(frame["publication_date"]), sort=True)
    following = np.append(days[1:], np.iinfo(np.int32).max)[published]
    is_due = following <= day_numbers(frame["date"]) + final_after
    key = [*strata_of(frame), "date", "published"]
    is_young = days[published] <= day_numbers(frame["date"]) + final_after
    rows = frame[is_young].assign(published=published[is_young])
    pairs = rows[is_due[is_young]].merge(rows.eval("published = published - 1"), "left", on=key)
    is_gone, stays = pairs["value_y"].isna(), pairs["value_x"] == pairs["value_y"]
    if is_gone.sum() > max(len(pairs) * _OFTEN, _A_FEW) and stays.mean() < _HARDLY_EVER:
        raise PlainError(
            f"{is_gone.mean():.0%} of the values are missing from the next version before they are "
            "final. List every value of every publication, and not only those that changed."
        )


def strata_of(frame: pd.DataFrame) -> list[str]:
    return [column for column in WHOLE if column in frame]


def stratum_of_each(frame: pd.DataFrame) -> list[tuple[str, str]]:
    """The region and age group of each row."""
    columns = (
        frame[name].tolist() if name in frame else [WHOLE[name]] * len(frame) for name in WHOLE
    )
    return list(zip(*columns, strict=True))


def day_numbers(days: pd.Series) -> Integers:
    return np.asarray(days.to_numpy().astype("datetime64[D]").astype(np.int64))


def day_number_of(day: Day, name: str) -> int:
    """Of a user's argument."""
    return int(day_numbers(_days(pd.Index([day]), name).to_series())[0])


def whole_number(number: int, name: str, least: int = 0, most: int = 2**32) -> int:
    """A user's argument, checked."""
    if isinstance(number, bool) or not (isinstance(number, Integral) and least <= number <= most):
        raise PlainError(f"{name} must be a whole number from {least} to {most:,}, not {number!r}.")
    return int(number)


def as_days(numbers: Integers | Floats) -> np.ndarray:
    """NaN becomes NaT."""
    return numbers.astype("datetime64[D]").astype("datetime64[ns]")


def ratio(above: Floats, below: Floats) -> Floats:
    """Zero where there is nothing to divide by."""
    zeros = np.zeros(np.broadcast_shapes(above.shape, below.shape))
    quotient: Floats = np.divide(above, below, out=zeros, where=below > 0)
    return quotient


def _days(distinct: pd.Index, column: str) -> pd.DatetimeIndex:
    try:
        # As text, so that the number 20240107 is a day, and a time keeps the day of its own zone.
        texts = distinct.astype(str).str.strip().str.replace("[ T].*", "", regex=True)
        return pd.to_datetime(texts, format="ISO8601")
    except ValueError:
        raise PlainError(
            f"{column} must hold days like 2025-02-06, and starts with {distinct[0]!r}. "
            "Convert other spellings with pandas.to_datetime and their format."
        ) from None


def _labels(distinct: pd.Index, column: str) -> pd.Index:
    labels = distinct.astype(str)
    # A CSV reader takes the id 09 for the number 9.
    is_numeric_id = column == "region_id" and pd.api.types.is_integer_dtype(distinct)
    return labels.str.zfill(2) if is_numeric_id else labels
