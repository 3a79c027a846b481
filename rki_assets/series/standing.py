"""How each series stands: what is loaded, and whether it is current, late, ended or failing."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from rki_assets.days import BERLIN
from rki_assets.series.declaration import Series
from rki_assets.series.raw import Look
from rki_assets.series.warehouse import Verdict

State = Literal["current", "late", "ended", "failing", "empty", "simulated"]
# A period, and the days by which RKI's weekday commonly slips.
LATE_AFTER_DAYS = {"week": 9, "day": 2}


@dataclass(frozen=True)
class Standing:
    series: str
    state: State
    loaded: int
    refused: int
    first_publication: date | None
    last_publication: date | None
    newest_date: date | None
    problem: str | None
    """Why the source could not be read, or why its newest version is not loaded."""


def standing(
    series: Series, verdicts: dict[date, Verdict], look: Look | None, today: date
) -> Standing:
    loaded = [verdict for _, verdict in sorted(verdicts.items()) if verdict.is_loaded]
    newest = verdicts[max(verdicts)] if verdicts else None
    problem = look.problem if look else None
    if newest and not newest.took_newest_file and not problem:
        problem = (
            f"Its newest version, of {newest.publication_date}, is not loaded. {newest.reason}"
        )
    return Standing(
        series.name,
        "failing" if problem else _state(series, loaded, look, today),
        len(loaded),
        sum(verdict.status == "refused" for verdict in verdicts.values()),
        loaded[0].publication_date if loaded else None,
        loaded[-1].publication_date if loaded else None,
        loaded[-1].newest_date if loaded else None,
        problem,
    )


def _state(series: Series, loaded: list[Verdict], look: Look | None, today: date) -> State:
    if not loaded:
        return "empty"
    if loaded[-1].simulated:
        return "simulated"
    last = loaded[-1].publication_date
    # Only a source that answered can show that nothing has come. Our own silence cannot.
    seen_until = look.at.astimezone(BERLIN).date() if look and look.newest_offered == last else last
    if (seen_until - last).days > series.ended_after_days:
        return "ended"
    return "late" if (today - last).days > LATE_AFTER_DAYS[series.period] else "current"
