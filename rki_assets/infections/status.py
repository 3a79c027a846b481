"""How the case file stands: which days are in trouble, and its state as a source."""

from datetime import date

from rki_assets import days
from rki_assets.infections.ledger import Ledger
from rki_assets.infections.raw.fetch_log import Record
from rki_assets.sources.states import State

# A day, and another by which the file commonly slips.
_LATE_AFTER_DAYS = 2


def troubles(known: Ledger, logs: list[Record]) -> dict[date, tuple[str, str]]:
    """The kind of trouble and its reason, for each day that has one."""
    found = {
        record.day: (str(record.absence.kind), record.absence.reason)
        for record in logs
        if record.absence and record.day not in known.loads
    }
    for day, rejection in known.rejections.items():
        stays = "The version loaded before stays. " if day in known.loads else ""
        found[day] = rejection.public_status, stays + (rejection.detail or rejection.reason)
    return found


def newest_trouble(known: Ledger, logs: list[Record]) -> str | None:
    """Its kind, unless a later day is loaded. A day that the source lacks is no failure."""
    newest = max(known.loads, default=date.min)
    found = sorted(troubles(known, logs).items(), reverse=True)
    return next((kind for day, (kind, _) in found if day >= newest and kind != "missing"), None)


def state_of(known: Ledger, logs: list[Record]) -> State:
    if newest_trouble(known, logs):
        return "failing"
    if not known.loads:
        return "empty"
    newest = max(known.loads)
    if known.loads[newest].stats.simulated:
        return "simulated"
    if days.has_ended(newest):
        return "ended"
    return "late" if (days.today() - newest).days > _LATE_AFTER_DAYS else "current"
