"""The files that could be a day's version, with what a user has decided about them."""

from itertools import takewhile
from typing import NamedTuple

from rki_assets.reasons import Reason, without
from rki_assets.series.bronze.parquet import GONE, ParsedFile
from rki_assets.series.silver.decisions import Action
from rki_assets.series.silver.shared_tables import TriedVersion


class CandidateFile(NamedTuple):
    sha256: str | None
    is_accepted: bool
    file: ParsedFile | None
    """None if the warehouse alone knows of it."""
    problem: str = GONE
    failed_check: str = "matches_schema"
    """The check that it fails if it cannot be read."""


class DayFiles(NamedTuple):
    newest: CandidateFile
    candidates: list[CandidateFile]
    """Newest first, without those that a user has withdrawn."""
    withdrawn_sha256: str | None


def offer(files: list[ParsedFile], old: TriedVersion | None, action: Action | None) -> DayFiles:
    """A decision is about the day's files as they are, and not about a later replacement."""
    found = {file.sha256: CandidateFile(file.sha256, file.override_asked, file) for file in files}
    if old:
        accepted = {old.tried_sha256: old.override_asked}
        accepted.setdefault(old.sha256, False)
        reason = without(Reason.REPLACEMENT_REFUSED, old.reason or "")
        why = (reason, old.failed_check) if old.failed_check else ()
        for sha256 in accepted:
            found.setdefault(sha256, CandidateFile(sha256, False, None, *why))
        found = {k: one._replace(is_accepted=accepted.get(k, False)) for k, one in found.items()}
    listed, withdrawn = list(found.values()), old.withdrawn_sha256 if old else None
    if action:
        listed = [one._replace(is_accepted=False) for one in listed]
        listed[0] = listed[0]._replace(is_accepted=action == "accept_implausible")
        withdrawn = listed[0].sha256 if action == "withdraw" else None
    standing = takewhile(lambda one: not withdrawn or one.sha256 != withdrawn, listed)
    return DayFiles(listed[0], list(standing), withdrawn)
