"""Which versions a user means who accepts or withdraws one, or undoes that."""

from collections.abc import Mapping, Sequence
from datetime import date
from itertools import compress
from typing import Literal, NamedTuple, Self, get_args

from rki_assets.errors import PlainError
from rki_assets.series.bronze.parquet import GONE, Manifest
from rki_assets.series.silver.shared_tables import TriedVersion

Action = Literal["accept_implausible", "withdraw", "undo"]
Decisions = Mapping[date, Action]


class Request(NamedTuple):
    action: Action
    days: Sequence[date] = ()
    """Empty for the newest version that the action could mean."""

    @classmethod
    def of(
        cls, accept_implausible: bool, withdraw: bool, undo: bool, days: Sequence[date]
    ) -> Self | None:
        actions = list(compress(get_args(Action), (accept_implausible, withdraw, undo)))
        if len(actions) > 1:
            raise PlainError("Choose one of --accept-implausible, --withdraw and --undo.")
        if days and not actions:
            raise PlainError("--day goes with --accept-implausible, --withdraw or --undo.")
        return cls(actions[0], days) if actions else None

    @property
    def is_about_the_past(self) -> bool:
        """Withdrawing and undoing mean a version that the user has seen, so they fetch nothing."""
        return self.action != "accept_implausible"

    def with_its_day(self, seen: Mapping[date, TriedVersion]) -> Self:
        """Names the version that is meant among those `seen`, so that no newer one is hit."""
        if self.days or not self.is_about_the_past:
            return self
        if (day := default_day(self.action, seen)) is None:
            raise PlainError(f"There is nothing to {self.action}.")
        newest = seen[day]
        if self.action == "withdraw" and newest.is_loaded and newest.sha256 != newest.tried_sha256:
            raise PlainError(
                f"The newest file of {day} is refused already, and an earlier one is loaded. "
                f"To withdraw that too, name the day: --day {day} (in the UI: days)."
            )
        return self._replace(days=[day])


def default_day(action: Action, tried: Mapping[date, TriedVersion]) -> date | None:
    """The newest that the action could mean. Asking twice does not move on to an older one."""

    def is_meant(one: TriedVersion) -> bool:
        if action == "accept_implausible":
            return bool(one.failed_check and one.tried_sha256) or one.accepted_implausible
        # A refused version counts for a withdrawal, which would else hit the good one before it.
        return one.is_decided or action == "withdraw"

    return max((day for day, one in tried.items() if is_meant(one)), default=None)


def resolve(request: Request, tried: Mapping[date, TriedVersion], bronze: Manifest) -> Decisions:
    action, days = request.with_its_day(tried)
    if not days:
        day = default_day(action, tried)
        return {day: action} if day and tried[day].failed_check != "matches_schema" else {}
    for day in days:
        if obstacle := _obstacle(action, tried.get(day), bronze):
            raise PlainError(f"The version of {day} {obstacle}")
    return dict.fromkeys(days, action)


def _obstacle(action: Action, version: TriedVersion | None, bronze: Manifest) -> str | None:
    if version is None:
        return "does not exist. gold.series_publications lists those that do."
    if action == "withdraw" and not (version.tried_sha256 or version.is_loaded):
        return f"has no file to withdraw. {version.reason}"
    if action == "undo" and not version.is_decided:
        return "was neither accepted nor withdrawn on request."
    if action == "accept_implausible":
        is_broken = version.failed_check == "matches_schema"
        return f"cannot be read, so it cannot be accepted. {version.reason}" if is_broken else None
    files = bronze.get(version.publication_date, [])
    kept = {file.sha256 for file in files if file.problem != GONE}
    if version.is_loaded and version.sha256 not in kept:
        return "has no kept file, so taking it out could not be undone. Fetch it again first."
    return None
