"""What became of a day in a run."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from rki_assets.infections import records
from rki_assets.infections.receipts import Receipt
from rki_assets.infections.source import Source
from rki_assets.storage.folder import DataFolder

Status = Literal[
    "fetched", "parsed", "loaded", "missing", "unreachable", "refused", "withdrawn", "failed"
]
Problems = dict[str, list[str]]
"""By the name of the check. One that had nothing to compare with is absent."""

MATCHES_SCHEMA = "matches_schema"


@dataclass(frozen=True)
class Outcome:
    day: date
    status: Status
    reason: str = ""
    """For the operator: it can name a path."""
    receipt: Receipt | None = None
    problems: Problems = field(default_factory=dict)

    @property
    def is_trouble(self) -> bool:
        return self.status in ("unreachable", "refused", "withdrawn", "failed")


def explained(outcome: Outcome, folder: DataFolder, source: Source) -> str:
    """The reason, with where the file came from and what to do next."""
    day, reason = outcome.day, outcome.reason
    if outcome.status == "missing":
        return f"{reason} Looked in {source}."
    if outcome.status == "failed":
        return f"Loading {day} failed, and no figure has changed. {reason}"
    if outcome.status not in ("refused", "withdrawn"):
        return reason
    is_withdrawn = outcome.status == "withdrawn"
    said = [
        f"Withdrew {day}." if is_withdrawn else f"Refused {day}, so no figure has changed.",
        reason,
    ]
    if (file := records.read(folder, day).latest) and file.is_kept(folder):
        said.append(f"It came from {file.origin} and is kept as {file.path(folder)}.")
    said.append("Load the day again once the source has a good file.")
    # Forcing in a file that lacks counties is never the way.
    if outcome.receipt and "covers_all_counties" not in outcome.problems:
        said.append(
            "If this one is right, pass --accept-implausible (in the UI: accept_implausible)."
        )
    return " ".join(said)
