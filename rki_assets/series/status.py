"""How each series stands: what is loaded, and whether it is current, late, ended or failing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from tabulate import tabulate

from rki_assets import days
from rki_assets.series.declaration import Series
from rki_assets.series.lateness import Rhythm, last_news, late_after
from rki_assets.series.own import known_series
from rki_assets.series.raw.shelf import Look, Shelf
from rki_assets.series.silver.shared_tables import TriedVersion
from rki_assets.settings import Settings
from rki_assets.sources.states import State


@dataclass(frozen=True)
class SeriesStatus:
    series: str
    state: State
    loaded: int
    refused: int
    first_publication: date | None
    last_publication: date | None
    newest_date: date | None
    problem: str | None
    """Why the source could not be read, or why its newest version is not loaded."""
    new_normal: str | None = None
    """The last change that three versions in a row agreed on."""
    ended_indicators: Sequence[str] = ()
    """Those that the newest loaded version has no values of."""


def statuses(settings: Settings, tried: Sequence[Mapping[str, Any]]) -> list[SeriesStatus]:
    """Of each series that was ever looked for. `tried` are rows of gold.series_publications."""
    found = []
    for series in known_series(settings.own_series):
        verdicts = {
            row["publication_date"]: TriedVersion.of_row(row)
            for row in tried
            if row["series"] == series.name
        }
        look = last_look(settings, series)
        if verdicts or look:
            found.append(status_of(series, verdicts, look, days.today()))
    return found


def last_look(settings: Settings, series: Series) -> Look | None:
    """A declaration that cannot be run fails before any look."""
    if series.fault:
        return Look(problem=series.fault)
    return Shelf(settings.folder, series.name).last_look()


def status_of(
    series: Rhythm, verdicts: dict[date, TriedVersion], look: Look | None, today: date
) -> SeriesStatus:
    loaded = [verdict for _, verdict in sorted(verdicts.items()) if verdict.is_loaded]
    changed = [verdict for verdict in loaded if verdict.is_new_normal]
    problem = (look and (look.problem or look.load_problem)) or refusal_of(verdicts, look)
    return SeriesStatus(
        series.name,
        "failing" if problem else _state(series, loaded, look, today),
        len(loaded),
        sum(verdict.status == "refused" for verdict in verdicts.values()),
        loaded[0].publication_date if loaded else None,
        loaded[-1].publication_date if loaded else None,
        loaded[-1].newest_date if loaded else None,
        problem,
        f"{changed[-1].publication_date}: {changed[-1].reason}" if changed else None,
        sorted(loaded[-1].ended) if loaded else [],
    )


def refusals(
    verdicts: Mapping[date, TriedVersion], look: Look | None
) -> dict[date, TriedVersion | None]:
    """Each day's version if it is refused. A refused file that has left the source is ignored."""
    found = {}
    for day, one in verdicts.items():
        has_left = look is not None and look.ends_before(day)
        if one.is_loaded or not has_left:
            is_refused = one.is_refused and not (has_left and one.sha256 != one.tried_sha256)
            found[day] = one if is_refused else None
    return found


def refusal_of(verdicts: Mapping[date, TriedVersion], look: Look | None) -> str | None:
    """Why the newest version is not loaded, or why a loaded one cannot be read any more."""
    if unreadable := [one for _, one in sorted(verdicts.items()) if one.is_unreadable]:
        day = unreadable[-1].publication_date
        return (
            f"The declaration cannot read {len(unreadable)} of the loaded versions, such as that "
            f"of {day}. {unreadable[-1].reason} If a column was renamed, give its other name in "
            "also_called."
        )
    found = refusals(verdicts, look)
    newest = found[max(found)] if found else None
    return newest.as_newest if newest else None


def _state(series: Rhythm, loaded: list[TriedVersion], look: Look | None, today: date) -> State:
    if not loaded:
        return "empty"
    if loaded[-1].simulated:
        return "simulated"
    last, news = loaded[-1].publication_date, last_news(series, loaded)
    # Only a source that answered can show that nothing has come. Our own silence cannot.
    seen_until = (
        look.at.astimezone(days.BERLIN).date() if look and look.newest_offered == last else last
    )
    if (seen_until - news).days > series.ended_after_days:
        return "ended"
    return "late" if (today - news).days > late_after(series, news) else "current"


def status_table(statuses: Sequence[SeriesStatus], new: Mapping[str, int] | None = None) -> str:
    """With a column for the versions that are `new`, if given."""
    rows = [
        {"Series": one.series}
        | ({} if new is None else {"New": new.get(one.series, 0)})
        | {"Versions": one.loaded, "Refused": one.refused, "Newest": one.last_publication}
        | {"Values up to": one.newest_date, "State": one.state}
        for one in statuses
    ]
    return str(tabulate(rows, "keys", intfmt=","))
