"""Brings a series' bronze and silver up to its kept files.

Versions are judged in the order of their days, each against the last good one. Whenever a day
changes, all later ones are judged again, so the order of arrival leaves no trace.
"""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from duckdb import DuckDBPyConnection

from rki_assets.errors import BadFileError
from rki_assets.series import bronze, judging, reading, warehouse
from rki_assets.series.declaration import Indicator, Series
from rki_assets.series.history import Rewrite
from rki_assets.series.raw import Entry, Shelf
from rki_assets.series.version import Version
from rki_assets.series.warehouse import SIMULATED_CREDIT, Credit, Verdict
from rki_assets.sources.progress import progress_bar
from rki_assets.storage.database import Database
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.views import is_parquet

_REPLACEMENT = "A replacement was refused. "
_GONE = "The kept file is gone or damaged, and has to be fetched again with --force."


def to_load(shelf: Shelf, verdicts: dict[date, Verdict]) -> set[date]:
    def is_due(newest: Entry, verdict: Verdict | None) -> bool:
        tried = verdict and (verdict.tried_sha256, verdict.override_asked)
        if not verdict or tried != (newest.sha256, newest.override_asked):
            return True
        lacks_bronze = verdict.took_newest_file and not is_parquet(
            bronze.path(shelf.folder, verdict)
        )
        return (lacks_bronze or verdict.reason == _GONE) and _is_intact(
            shelf.file_of(newest), newest.sha256
        )

    return {day for day, held in shelf.entries().items() if is_due(held[-1], verdicts.get(day))}


def unfinished(folder: DataFolder, db: DuckDBPyConnection, known: Iterable[Series]) -> list[str]:
    """The series that have kept files to load."""
    names = [series.name for series in known if Shelf(folder, series.name).path.exists()]
    return [name for name in names if to_load(Shelf(folder, name), warehouse.verdicts(db, name))]


def load(
    database: Database, folder: DataFolder, series: Series, again: Collection[date] = ()
) -> list[Verdict]:
    """In one transaction. Returns the verdicts that are new, or were asked for `again`."""
    shelf = Shelf(folder, series.name)
    with database.transaction() as db:
        before = warehouse.verdicts(db, series.name)
        entries = shelf.entries()
        due = to_load(shelf, before) | (entries.keys() & again)
        if not due:
            return []
        since = min(due)
        names = warehouse.indicator_names(db, series.name)
        history = Rewrite(db, names, since, weekly=series.period == "week")
        earlier = [day for day, verdict in before.items() if day < since and verdict.is_loaded]
        sweep = _Sweep(
            series, shelf, history, database.locked_staging(), max(earlier, default=None)
        )
        days = sorted(day for day in before.keys() | entries.keys() if day >= since)
        with progress_bar(iterable=days, desc=f"Loading {series.name}", unit=" versions") as bar:
            after = {
                day: sweep.judge(day, entries.get(day, []), before.get(day), day in due)
                for day in bar
            }
        history.write()
        warehouse.replace_verdicts(db, series.name, since, after.values())
        simulated = any(verdict.simulated for verdict in after.values())
        credit = SIMULATED_CREDIT if simulated else Credit.of(series)
        warehouse.describe_indicators(
            db, series.name, series.period, credit, sweep.indicators.values()
        )
        bronze.renew_views(folder, db, series.name, bronze.columns(series))
    bronze.remove_others(
        folder, series, [one for one in (before | after).values() if one.is_loaded]
    )
    return [verdict for day, verdict in after.items() if day in due or verdict != before.get(day)]


class _Candidate(NamedTuple):
    """A file that could be a day's version."""

    sha256: str | None
    override_asked: bool
    path: Path | None
    problem: str | None = None
    failed_check: str | None = "matches_schema"
    """If it cannot be read."""


class _Content(NamedTuple):
    version: Version
    row_count: int | None
    doubts: list[str]
    source_rows: pa.Table | None = None
    indicators: Collection[Indicator] = ()


@dataclass
class _Sweep:
    series: Series
    shelf: Shelf
    history: Rewrite
    scratch: Path
    last_good_day: date | None
    indicators: dict[str, Indicator] = field(default_factory=dict)

    def judge(self, day: date, entries: list[Entry], old: Verdict | None, due: bool) -> Verdict:
        """Loads the newest of the day's files that is good."""
        candidates = list(self._candidates(entries, old))
        newest = candidates[0]
        verdict = Verdict(
            series=self.series.name,
            publication_date=day,
            status="refused" if newest.sha256 else "missing",
            sha256=newest.sha256,
            simulated=any(entry.simulated for entry in entries) or bool(old and old.simulated),
            tried_sha256=newest.sha256,
            override_asked=newest.override_asked,
        )
        refusals = []
        for candidate in candidates:
            try:
                content = self._content(day, candidate, old, due)
            except BadFileError as error:
                refusals.append((candidate.failed_check, str(error)))
                continue
            doubts = content.doubts + self._doubts(content.version)
            if doubts and not candidate.override_asked:
                refusals.append(("is_plausible", " ".join(doubts)))
                continue
            notes = [_REPLACEMENT + refusal for _, refusal in refusals[:1]]
            notes += ["Accepted on request.", *doubts] if doubts else []
            verdict = replace(
                verdict,
                status="loaded",
                reason=" ".join(notes) or None,
                sha256=candidate.sha256,
                row_count=content.row_count,
                newest_date=judging.newest_date(content.version),
                accepted_implausible=bool(doubts),
                failed_check=refusals[0][0] if refusals else None,
            )
            self._take(verdict, content)
            return verdict
        return replace(verdict, failed_check=refusals[0][0], reason=refusals[0][1])

    def _candidates(self, entries: list[Entry], old: Verdict | None) -> Iterator[_Candidate]:
        """Newest first. The warehouse stands in for files that raw/ has lost."""
        known = [
            _Candidate(entry.sha256, entry.override_asked, self.shelf.file_of(entry), entry.problem)
            for entry in reversed(entries)
        ]
        if old:
            why = (old.reason or "").removeprefix(_REPLACEMENT), old.failed_check
            known.append(_Candidate(old.tried_sha256, old.override_asked, None, *why))
            known.append(_Candidate(old.sha256, old.accepted_implausible, None, *why))
        seen = set()
        for candidate in known:
            if candidate.sha256 not in seen:
                seen.add(candidate.sha256)
                yield candidate

    def _content(self, day: date, file: _Candidate, old: Verdict | None, due: bool) -> _Content:
        stored = old if old and old.is_loaded and old.sha256 == file.sha256 else None
        wants_file = not stored or due or stored.accepted_implausible
        if wants_file and file.path and _is_intact(file.path, file.sha256):
            source_rows, frame = reading.read(file.path, self.series.model)
            rows = self.series.to_rows(frame)
            version = self.history.strata.encode(rows)
            judging.refuse_the_future(self.series, day, version)
            doubts = [doubt for check in self.series.checks if (doubt := check(rows))]
            return _Content(version, len(frame), doubts, source_rows, list(rows))
        if stored:
            return _Content(self.history.stored(day), stored.row_count, [])
        raise BadFileError(file.problem or _GONE)

    def _doubts(self, version: Version) -> list[str]:
        if self.last_good_day is None:
            return []
        strata, last_good = self.history.strata, self.history.current
        return list(judging.doubts(self.series, strata, version, last_good, self.last_good_day))

    def _take(self, verdict: Verdict, content: _Content) -> None:
        if content.source_rows is not None:
            bronze.write(self.shelf.folder, self.series, verdict, content.source_rows, self.scratch)
        self.history.add(verdict.publication_date, content.version)
        self.last_good_day = verdict.publication_date
        self.indicators |= {indicator.name: indicator for indicator in content.indicators}


def _is_intact(path: Path | None, sha256: str | None) -> bool:
    if path is None:
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == sha256
