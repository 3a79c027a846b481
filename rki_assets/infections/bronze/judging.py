"""Asks for the verdicts on all known versions, and notes refusals in the ledger."""

import logging
from dataclasses import replace
from datetime import date
from functools import partial

from duckdb import DuckDBPyConnection

from rki_assets.days import day_ranges
from rki_assets.infections import ledger
from rki_assets.infections.bronze import counties
from rki_assets.infections.bronze.file_stats import FileStats, Totals
from rki_assets.infections.bronze.parquet import Footer
from rki_assets.infections.bronze.verdicts import Judge, Key, Verdict
from rki_assets.infections.ledger import Ledger, Load, Rejection
from rki_assets.storage import realness

# Totals that would cost more days than this are more likely wrong than all those files.
_MOST_WITHDRAWN_BY_TOTALS = 10
_log = logging.getLogger(__name__)


def verdicts(
    db: DuckDBPyConnection, known: Ledger, new: Footer | None = None
) -> dict[Key, Verdict]:
    """A `new` version is judged as the latest of its day."""
    judge = Judge(partial(counties.read_around, db))
    if new and not known.is_loaded(stats := new.stats):
        realness.refuse_a_mix(realness.is_simulated(db), stats.simulated)
        judge.counties[stats.key] = counties.matrix(new.counties)
        # The verdicts know a day's latest version from its rejection.
        latest = acceptance(known, stats) or _rejection(stats, Verdict(False, {}))
        known = replace(known, rejections=known.rejections | {stats.day: latest})
    return judge.verdicts(known)


def acceptance(known: Ledger, stats: FileStats) -> Rejection | None:
    """The refusal of this version, if the user has overridden it."""
    found = known.rejections.get(stats.day)
    return found if found and found.accepted and found.sha256 == stats.sha256 else None


def misfits(known: Ledger, judged: dict[Key, Verdict]) -> list[FileStats]:
    """The loaded versions that no longer belong in history."""
    return [load.stats for load in known.loads.values() if not judged[load.stats.key].belongs]


def judge(db: DuckDBPyConnection, version: Footer, accept: bool) -> Verdict:
    """Judges a day's latest version, and notes a refusal and whether the user overrides it."""
    stats = version.stats
    if is_loaded := ledger.read(db).is_loaded(stats):
        reject(db, stats.day, None)
    verdict = verdicts(db, ledger.read(db), version)[stats.key]
    if not (verdict.belongs or is_loaded):
        counties.store(db, stats, version.counties)
        reject(db, stats.day, _rejection(stats, verdict).model_copy(update={"accepted": accept}))
    elif accept and not verdict.belongs:
        ledger.set_load(db, stats.day, Load(stats=stats, overridden=verdict.reasons))
    return verdict


def reject(db: DuckDBPyConnection, day: date, rejection: Rejection | None) -> None:
    ledger.set_rejection(db, day, rejection)
    counties.drop_unused(db, day)


def take_totals(db: DuckDBPyConnection, totals: dict[date, Totals]) -> None:
    known = ledger.read(db)
    # RKI never revises its totals, but has published a wrong reference.
    confirmed = {day for day, load in known.loads.items() if known.agrees(load.stats)}
    news = {d: t for d, t in totals.items() if known.official.get(d) != t and d not in confirmed}
    if not news:
        return
    lost = misfits(known, verdicts(db, replace(known, official=known.official | news)))
    if len(lost) > _MOST_WITHDRAWN_BY_TOTALS:
        contradicted = day_ranges(stats.day for stats in lost)
        _log.warning(f"The totals are not used, as they contradict {contradicted}.")
        return
    ledger.add_official(db, news)
    restate_refusals(db)


def restate_refusals(db: DuckDBPyConnection) -> None:
    """A refusal's reason follows from all that is known now, whatever came first."""
    known = ledger.read(db)
    refused = {day: one for day, one in known.rejections.items() if one.stats and not one.accepted}
    judged = verdicts(db, known) if refused else {}
    for day, old in refused.items():
        if (reason := judged[day, old.sha256].reason) not in ("", old.reason):
            ledger.set_rejection(db, day, old.model_copy(update={"reason": reason}))


def _rejection(stats: FileStats, verdict: Verdict) -> Rejection:
    return Rejection(status="refused", sha256=stats.sha256, reason=verdict.reason, stats=stats)
