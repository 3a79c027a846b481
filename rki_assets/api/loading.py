"""Loading from Python. It takes its settings as arguments, not from the environment."""

from collections.abc import Sequence
from datetime import date
from os import PathLike, fspath
from pathlib import Path

from rki_assets.api.choice import Day, day_of
from rki_assets.errors import PlainError
from rki_assets.runs import case_file, series
from rki_assets.runs.case_file import DayOptions
from rki_assets.runs.series import SeriesOptions
from rki_assets.settings import Settings

Location = str | PathLike[str]


def load(
    path: Location = "data",
    first: Day = None,
    last: Day = None,
    *,
    source: Location | None = None,
    totals: Location | None = None,
    force: bool = False,
    accept_implausible: bool = False,
) -> case_file.Summary:
    """Loads the newest case file, that of `first`, or all from `first` to `last`, and publishes.

    A day that is missing or refused raises nothing: the summary has its outcome and the `failure`.
    """
    if last and not first:
        raise PlainError("A last day needs a first one.")
    settings = Settings(Path(path), source=_text(source), totals=_text(totals))
    return case_file.load(
        settings, day_of(first), day_of(last), DayOptions(force, accept_implausible)
    )


def load_series(
    path: Location = "data",
    *names: str,
    since: Day = None,
    source: Location | None = None,
    own_series: Location | None = None,
    force: bool = False,
    accept_implausible: bool = False,
    withdraw: bool = False,
    undo: bool = False,
    days: Sequence[date | str] = (),
) -> series.SeriesSummary:
    """Loads the new versions of the named series, or of all that the source has, and publishes.

    A series that fails raises nothing, and holds back no other: the summary has its `failures`.
    `days` names the versions to accept, withdraw or undo, in place of the newest.
    """
    settings = Settings(Path(path), series_source=_text(source), own_series=_text(own_series))
    meant = list(filter(None, map(day_of, [days] if isinstance(days, str | date) else days)))
    options = SeriesOptions(day_of(since), force, accept_implausible, withdraw, undo, meant)
    return series.update_series(settings, names, options)


def _text(location: Location | None) -> str | None:
    return None if location is None else fspath(location)
