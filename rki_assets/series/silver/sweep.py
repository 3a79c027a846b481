"""Works through a series' versions in the order of their days, and builds silver's output.

Whenever a day changes, the few before it and all after it are judged again.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from typing import NamedTuple

import pandas as pd
from duckdb import DuckDBPyConnection

from rki_assets.errors import BadFileError
from rki_assets.reasons import Reason
from rki_assets.series.bronze import parquet
from rki_assets.series.bronze.parquet import Manifest, ParsedFile
from rki_assets.series.declaration import Indicator, Series
from rki_assets.series.faults import DeclarationError, blaming
from rki_assets.series.silver import candidates, judging, shared_tables
from rki_assets.series.silver.candidates import REPLACEMENT, Candidate, Offer
from rki_assets.series.silver.decisions import Decisions, Request, resolve
from rki_assets.series.silver.history import Rewrite
from rki_assets.series.silver.merging import OWN_REGION, SeriesMerge
from rki_assets.series.silver.sequence import LOOK_AHEAD, Judge, Ruling
from rki_assets.series.silver.shared_tables import HISTORY, SIMULATED_CREDIT, Credit, TriedVersion
from rki_assets.series.silver.snapshot import Snapshot
from rki_assets.series.silver.version import KeyedValues
from rki_assets.sources.progress import progress_bar
from rki_assets.storage import builds, realness
from rki_assets.storage.builds import Build, Slice
from rki_assets.storage.folder import DataFolder


def stale_days(db: DuckDBPyConnection, series: Series, bronze: Manifest) -> set[date]:
    wanted = {Slice(series.name, day): _build(series, files) for day, files in bronze.items()}
    stale = builds.stale(builds.read(db, HISTORY.name, series.name), wanted)
    # History outlasts its files, so a version that bronze lacks is not gone.
    return {at.day for at in stale if at in wanted}


def sweep(
    db: DuckDBPyConnection,
    folder: DataFolder,
    series: Series,
    bronze: Manifest,
    forced: Collection[date] = (),
    request: Request | None = None,
) -> SeriesMerge | None:
    """None if silver is up to date."""
    series.refuse_if_faulty()
    if request is None:
        return _sweep(db, folder, series, bronze, forced, {})
    # Which version is meant shows only once the new ones are judged.
    tried = shared_tables.verdicts(db, series.name)
    if undecided := _sweep(db, folder, series, bronze, (), {}):
        tried |= {one.publication_date: one for one in undecided.versions}
    return _sweep(db, folder, series, bronze, forced, resolve(request, tried, bronze))


def _sweep(
    db: DuckDBPyConnection,
    folder: DataFolder,
    series: Series,
    bronze: Manifest,
    forced: Collection[date],
    decisions: Decisions,
) -> SeriesMerge | None:
    old = shared_tables.verdicts(db, series.name)
    due = stale_days(db, series, bronze) | {*forced, *decisions}
    if not due:
        return None
    arriving = (file.simulated for day in bronze.keys() - old.keys() for file in bronze[day])
    realness.refuse_a_mix(realness.is_simulated(db), *arriving)
    days = _days_to_judge(sorted({*old, *bronze}), min(due), old)
    known = shared_tables.indicators(db, series.name)
    history = Rewrite(db, list(known), days[0], weekly=series.period == "week")
    offers = {d: candidates.offer(bronze.get(d, []), old.get(d), decisions.get(d)) for d in days}
    state = _Sweep(series, folder, history, offers, old, due, known)
    if earlier := [day for day, one in old.items() if day < days[0] and one.is_loaded]:
        state.references.append(state.snapshot(earlier[-1], history.current))
    versions, built = [], {}
    for place, day in enumerate(progress_bar(iterable=days, desc=f"Loading {series.name}")):
        versions.append(state.take(day, days[place + 1 : place + 1 + LOOK_AHEAD]))
        output = builds.digest(state.output() if versions[-1].is_loaded else None)
        built[Slice(series.name, day)] = _build(series, bronze.get(day, []), output)
    is_simulated = any(version.simulated for version in versions)
    return SeriesMerge(
        series.name,
        series.period,
        series.ended_after_days,
        SIMULATED_CREDIT if is_simulated else Credit.of(series),
        state.indicators.values(),
        history.intervals(),
        versions,
        built,
        state.regions,
        [Slice(series.name, day) for day in forced],
    )


def _days_to_judge(
    days: list[date], first_due: date, old: Mapping[date, TriedVersion]
) -> list[date]:
    start = max(days.index(first_due) - LOOK_AHEAD, 0)
    # What follows an accepted version is also compared with the one before that.
    for place in reversed(range(start)):
        if old[days[place]].accepted_implausible:
            start = place
        elif old[days[place]].is_loaded:
            break
    return days[start:]


def _build(series: Series, files: list[ParsedFile], output: str = "") -> Build:
    return Build(builds.digest(files), series.code_version, output)


class _Content(NamedTuple):
    values: KeyedValues
    snapshot: Snapshot
    row_count: int | None
    own_doubts: list[str]
    indicators: Collection[Indicator] = ()
    regions: pd.DataFrame | None = None


@dataclass
class _Sweep:
    series: Series
    folder: DataFolder
    history: Rewrite
    offers: Mapping[date, Offer]
    old: Mapping[date, TriedVersion]
    due: Collection[date]
    indicators: dict[str, Indicator]
    references: list[Snapshot] = field(default_factory=list)
    """The last loaded version. After an accepted one, also the last that loaded by itself."""
    regions: list[pd.DataFrame] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._judge = Judge(self.series)
        self._read_ahead: dict[date, dict[str | None, _Content]] = {}

    def snapshot(
        self, day: date, values: KeyedValues, read: Collection[Indicator] = ()
    ) -> Snapshot:
        """What is judged. Details come and go with a method, except what is expected."""
        strata = self.history.strata
        about = self.indicators | {indicator.name: indicator for indicator in read}
        details = {name for name, one in about.items() if one.detail_of and one.role != "expected"}
        signed = {name for name, indicator in about.items() if indicator.may_be_negative}
        whole = Snapshot(day, self.series.period_days, strata, values.keys, values.values, signed)
        return whole.without(details)

    def output(self) -> object:
        """What gold takes from the version that was added last."""
        strata, values = self.history.strata, self.history.current
        options = [self.indicators[name].options for name in sorted(strata.indicators_in(values))]
        return strata.digest(values), options, self.series.period, self.series.ended_after_days

    def take(self, day: date, following: list[date]) -> TriedVersion:
        """Adds the newest of the day's files that belongs to the history."""
        offer, old = self.offers[day], self.old.get(day)
        self._read_ahead = {at: read for at, read in self._read_ahead.items() if at >= day}
        file = offer.newest.file
        tried = TriedVersion(
            series=self.series.name,
            publication_date=day,
            status="refused" if offer.newest.sha256 else "missing",
            reason=Reason.WITHDRAWN(),
            sha256=offer.newest.sha256,
            simulated=bool(file and file.simulated) or bool(old and old.simulated),
            tried_sha256=offer.newest.sha256,
            override_asked=offer.newest.is_accepted,
            withdrawn_sha256=offer.withdrawn_sha256,
        )
        for candidate in offer.candidates:
            try:
                content = self._content(day, candidate)
            except BadFileError as error:
                is_loaded = old and old.is_loaded and old.sha256 == candidate.sha256
                if old and is_loaded and isinstance(error, DeclarationError):
                    self._add(self._stored(day, old), old.accepted_implausible)
                    kept = f"{error} {Reason.VALUES_STAND()}"
                    return replace(old, failed_check=candidate.failed_check, reason=kept)
                tried = _refused(tried, candidate.failed_check, str(error))
                continue
            if old and not _has_file(candidate):
                # Its rows are the only copy, so its verdict stands.
                self._add(content, old.accepted_implausible)
                if not tried.failed_check:
                    return old
                ruling = Ruling(True, is_new_normal=old.is_new_normal)
                return _loaded(tried, candidate, content, ruling)
            ruling = self._ruling(content, following)
            if ruling.belongs or candidate.is_accepted:
                self._add(content, is_accepted=not ruling.belongs)
                return _loaded(tried, candidate, content, ruling)
            tried = _refused(tried, "is_plausible", ruling.reason)
        return tried

    def _ruling(self, content: _Content, following: list[date]) -> Ruling:
        later = self._sound_versions(following if not content.own_doubts else [])
        ruling = self._judge.rule(self.references, content.snapshot, later)
        if content.own_doubts:
            return Ruling(False, " ".join(filter(None, [*content.own_doubts, ruling.reason])))
        return ruling

    def _sound_versions(self, days: list[date]) -> Iterator[Snapshot]:
        """Each day's newest file that is right on its own."""
        for day in days:
            for candidate in self.offers[day].candidates:
                with suppress(BadFileError):
                    if not (content := self._content(day, candidate)).own_doubts:
                        yield content.snapshot
                        break

    def _add(self, content: _Content, is_accepted: bool) -> None:
        day, values = content.snapshot.day, content.values
        if self.series.is_moving_window:
            values = values.with_what_rolled_out(self.history.current)
        self.history.add(day, values)
        if content.regions is not None:
            self.regions.append(content.regions.assign(publication_date=day))
        self.references = [content.snapshot, *(self.references[-1:] if is_accepted else ())]
        self.indicators |= {indicator.name: indicator for indicator in content.indicators}

    def _content(self, day: date, candidate: Candidate) -> _Content:
        read = self._read_ahead.setdefault(day, {})
        if candidate.sha256 not in read:
            read[candidate.sha256] = self._read(day, candidate)
        return read[candidate.sha256]

    def _read(self, day: date, candidate: Candidate) -> _Content:
        old = self.old.get(day)
        stored = old if old and old.is_loaded and old.sha256 == candidate.sha256 else None
        wants_file = not stored or day in self.due or stored.accepted_implausible
        # A window's stored rows are more than its file, and a failure must be met again.
        wants_file = wants_file or self.series.is_moving_window or bool(old and old.failed_check)
        if wants_file and candidate.file and _has_file(candidate):
            series, file = self.series, parquet.rows(self.folder, self.series, candidate.file)
            with blaming(series):
                rows = series.rows_of(file)
                values = self.history.strata.encode(rows)
                snapshot = self.snapshot(day, values, rows.keys())
                judging.refuse_the_future(snapshot)
                doubts = judging.own_doubts(series, rows, snapshot)
                regions = series.to_regions(file)[OWN_REGION] if series.to_regions else None
            return _Content(values, snapshot, len(file), doubts, list(rows), regions)
        if stored:
            return self._stored(day, stored)
        raise BadFileError(candidate.problem)

    def _stored(self, day: date, version: TriedVersion) -> _Content:
        values = self.history.stored(day)
        return _Content(values, self.snapshot(day, values), version.row_count, [])


def _has_file(candidate: Candidate) -> bool:
    return candidate.file is not None and candidate.file.problem != parquet.GONE


def _refused(tried: TriedVersion, check: str, reason: str | None) -> TriedVersion:
    """The reason given is that of the day's newest file."""
    return tried if tried.failed_check else replace(tried, failed_check=check, reason=reason)


def _loaded(
    tried: TriedVersion, candidate: Candidate, content: _Content, ruling: Ruling
) -> TriedVersion:
    notes = [f"{REPLACEMENT}{tried.reason}"] if tried.failed_check else []
    notes += [] if ruling.belongs else [Reason.ACCEPTED()]
    return replace(
        tried,
        status="loaded",
        reason=" ".join(filter(None, [*notes, ruling.reason])) or None,
        sha256=candidate.sha256,
        row_count=content.row_count,
        newest_date=judging.newest_date(content.snapshot.keyed),
        accepted_implausible=not ruling.belongs,
        is_new_normal=ruling.is_new_normal,
    )
