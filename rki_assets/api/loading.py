"""Loading from Python. It takes its settings as arguments, not from the environment."""

from os import PathLike, fspath
from pathlib import Path

from rki_assets import loading
from rki_assets.api.choice import Day, day_of
from rki_assets.errors import PlainError
from rki_assets.infections.steps import Options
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
) -> loading.Summary:
    """Loads the newest case file, that of `first`, or all from `first` to `last`, and publishes.

    A day that is missing or refused raises nothing: the summary has its outcome and the `failure`.
    """
    if last and not first:
        raise PlainError("A last day needs a first one.")
    settings = Settings(Path(path), source=_text(source), totals=_text(totals))
    return loading.load(settings, day_of(first), day_of(last), Options(force, accept_implausible))


def _text(location: Location | None) -> str | None:
    return None if location is None else fspath(location)
