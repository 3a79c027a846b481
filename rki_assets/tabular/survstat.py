"""Reads a download from RKI's SurvStat, in German or English, with the weeks on either axis.

Its first line names the attributes of the rows and of the columns, and its second labels the
columns. A cell without cases is empty, and a week without any may be left out.
"""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rki_assets.errors import BadFileError
from rki_assets.reasons import Reason, joined
from rki_assets.tabular.numbers import read_numbers
from rki_assets.tabular.reader import Row
from rki_assets.tabular.weeks import Week, read_week, read_week_number, read_year

_ATTRIBUTE = re.compile(
    r"melde(jahr|woche|monat|quartal)\b.*|saison(jahr|woche).*\(\d+\)|season .*\(\d+\)"
    r"|[\w ]+ of notification",
    re.IGNORECASE,
)
_CALENDAR_WEEK = re.compile(r"meldewoche|week of notification", re.IGNORECASE)
# An incidence has two decimals, so three digits after a mark are thousands in either language.
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,]\d{3})+")
_NO_LABEL = "unknown"


class Download(NamedTuple):
    attribute: str
    """What the curves are, such as `Krankheit`. Empty if the download has only weeks."""
    labels: list[str]
    dates: list[date]
    """Every Sunday from the first week with a case to the last."""
    values: NDArray[np.float64]
    """By (label, date)."""
    empty_weeks: int
    """How many weeks without any case follow those. They may not have been reported yet."""


class YearIsLackingError(BadFileError):
    """The download numbers its weeks, and only its Info.pdf says of which year."""


def is_download(rows: Sequence[Row]) -> bool:
    if len(rows) < 3:
        return False
    names, labels = rows[0].cells, rows[1].cells
    return any(map(_ATTRIBUTE.fullmatch, names[:2])) and not any([*names[2:], labels[0]])


def read_download(rows: Sequence[Row], year: int | None = None) -> Download:
    """`year` is for a download whose weeks have none."""
    if not is_download(rows):
        raise BadFileError(Reason.NO_SURVSTAT_DOWNLOAD())
    names = [*rows[0].cells, ""][:2]
    axes, values = [[row.cells[0] for row in rows[2:]], rows[1].cells[1:]], _values(rows)
    if _has_weeks(names[0], axes[0]):
        names, axes, values = names[::-1], axes[::-1], values.T
    if not _has_weeks(names[1], axes[1]):
        raise BadFileError(
            Reason.SURVSTAT_WITHOUT_WEEKS(attributes=" / ".join(filter(None, names)))
        )

    attribute, labels, weeks = names[0], axes[0], [read_week(text) for text in axes[1]]
    if not any(weeks):
        years = [read_year(label) for label in labels]
        if any(years):
            attribute, labels, values = "", [""], values.reshape(1, -1)
        elif year:
            years = [year]
        else:
            raise YearIsLackingError(Reason.SURVSTAT_WITHOUT_YEARS())
        numbers = [read_week_number(text) for text in axes[1]]
        weeks = [
            Week(one, number) if one and number else None for one in years for number in numbers
        ]
    is_kept = [bool(label) or row.any() for label, row in zip(labels, values, strict=True)]
    labels = [label or _NO_LABEL for label, kept in zip(labels, is_kept, strict=True) if kept]
    return Download(attribute, labels, *_week_by_week(weeks, values[is_kept]))


def _has_weeks(name: str, labels: list[str]) -> bool:
    weeks = filter(None, map(read_week, labels))
    return bool(_CALENDAR_WEEK.fullmatch(name)) or (
        any(week.is_named for week in weeks) and not name.lower().startswith(("saison", "season"))
    )


def _values(rows: Sequence[Row]) -> NDArray[np.float64]:
    width = len(rows[1].cells)
    for line, cells in rows[2:]:
        if any(cells[width:]) or len(cells) < width:
            raise BadFileError(Reason.LINE_IS_CUT(line=line, cells=len(cells), columns=width))
    texts = [cells[1:width] for _, cells in rows[2:]]
    plain = {
        text: re.sub("[.,]", "", text) if _GROUPED.fullmatch(text) else text or "0"
        for text in set().union(*texts)
    }
    numbers = read_numbers(plain.values())
    found = {}
    for text, spelled in plain.items():
        if (number := numbers[spelled]) is None:
            raise BadFileError(joined([Reason.NO_NUMBER(text=text), "."], ""))
        found[text] = float(number)
    return np.array([[found[text] for text in row] for row in texts])


def _week_by_week(
    weeks: Sequence[Week | None], values: NDArray[np.float64]
) -> tuple[list[date], NDArray[np.float64], int]:
    """Leaves out the totals, whose label is no week."""
    columns: dict[date, int] = {}
    for at, week in enumerate(weeks):
        if week and (end := week.end()):
            if columns.setdefault(end, at) != at:
                raise BadFileError(Reason.KEY_IS_REPEATED(value=f"{week.year}-W{week.number:02}"))
        elif week and values[:, at].any():
            raise BadFileError(Reason.UNKNOWN_WEEK(text=f"{week.year}-W{week.number:02}"))
    if not (filled := [end for end, at in columns.items() if values[:, at].any()]):
        raise BadFileError(Reason.NO_VALUES())
    first, last = min(filled), max(filled)
    grid = np.zeros((len(values), (last - first).days // 7 + 1))
    grid[:, [(end - first).days // 7 for end in filled]] = values[:, [columns[d] for d in filled]]
    dates = [first + timedelta(weeks=number) for number in range(grid.shape[1])]
    # A whole year without a column was not asked for.
    years = {week.year for week in weeks if week}
    grid[:, [day.isocalendar().year not in years for day in dates]] = np.nan
    return dates, grid, (max(columns) - last).days // 7
