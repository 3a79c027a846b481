"""Works through a series' versions in the order of their days, and builds silver's output.

Whenever a day changes, the few before it and all after it are judged again.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date

import pandas as pd
from duckdb import DuckDBPyConnection

from rki_assets.errors import BadFileError
from rki_assets.reasons import Reason, joined
from rki_assets.series.bronze import parquet
from rki_assets.series.bronze.parquet import Manifest, ParsedFile
from rki_assets.series.declaration import Series
from rki_assets.series.grid import day_number
from rki_assets.series.rki import RKI_SERIES
from rki_assets.series.silver import candidates, judging, shared_tables
from rki_assets.series.silver.candidates import CandidateFile, DayFiles
from rki_assets.series.silver.contents import Content, Contents
from rki_assets.series.silver.curves import Curves
from rki_assets.series.silver.decisions import Decisions, Request, resolve
from rki_assets.series.silver.history import Rewrite
from rki_assets.series.silver.merging import SeriesMerge
from rki_assets.series.silver.sequence import LOOK_AHEAD, Ruling, SequenceJudge
from rki_assets.series.silver.shared_tables import (
    HISTORY,
    SIMULATED_CREDIT,
    Credit,
    Traits,
    TriedVersion,
)
from rki_assets.sources.progress import progress_bar
from rki_assets.storage import builds, realness
from rki_assets.storage.builds import Build, Slice
from rki_assets.storage.folder import DataFolder


def stale_days(db: DuckDBPyConnection, series: Series, bronze: Manifest) -> set[date]:
    wanted = {Slice(series.name, day): build_of(series, files) for day, files in bronze.items()}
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
    noted = builds.read(db, HISTORY.name, series.name)
    recoded = {at.day for at, build in noted.items() if build.code_version != series.code_version}
    contents = Contents(series, folder, history, known)
    state = _Sweep(contents, offers, old, due, recoded, decisions.keys())
    if earlier := [one for day, one in old.items() if day < days[0] and one.is_loaded]:
        state.references.append(contents.stored(earlier[-1], history.current).curves)
        state.ended = earlier[-1].ended
    versions, built = [], {}
    for place, day in enumerate(progress_bar(iterable=days, desc=f"Loading {series.name}")):
        versions.append(state.take(day, days[place + 1 : place + 1 + LOOK_AHEAD]))
        output = builds.digest(state.output(versions[-1]) if versions[-1].is_loaded else None)
        built[Slice(series.name, day)] = build_of(series, bronze.get(day, []), output)
    is_simulated = any(version.simulated for version in versions)
    return SeriesMerge(
        Traits.of(series),
        SIMULATED_CREDIT if is_simulated else Credit.of(series),
        contents.indicators.values(),
        history.intervals(),
        versions,
        built,
        state.regions,
        [Slice(series.name, day) for day in forced],
        is_users=series not in RKI_SERIES,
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


def build_of(series: Series, files: list[ParsedFile], output: str = "") -> Build:
    return Build(builds.digest(files), series.code_version, output)


@dataclass
class _Sweep:
    contents: Contents
    offers: Mapping[date, DayFiles]
    old: Mapping[date, TriedVersion]
    due: Collection[date]
    recoded: Collection[date]
    """The days that other code judged last."""
    decided: Collection[date]
    """The days that a user accepts, withdraws or undoes now."""
    references: list[Curves] = field(default_factory=list)
    """The last loaded version. After an accepted one, also the last that loaded by itself."""
    ended: frozenset[str] = frozenset()
    """The indicators that the last loaded version has no values of."""
    regions: dict[date, pd.DataFrame] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._series, self._history = self.contents.series, self.contents.history
        self._judge = SequenceJudge(self._series)
        self._read_ahead: dict[date, dict[str | None, Content]] = {}

    def output(self, version: TriedVersion) -> object:
        """What gold takes from the version that was added last."""
        strata, values = self._history.strata, self._history.current
        names = sorted(strata.indicators_in(values))
        return (
            (strata.digest(values), version.ended_indicators, version.repeats_running_week),
            [self.contents.indicators[name].options for name in names],
            Traits.of(self._series),
        )

    def take(self, day: date, following: list[date]) -> TriedVersion:
        """Adds the newest of the day's files that belongs to the history."""
        offer, old = self.offers[day], self.old.get(day)
        self._read_ahead = {at: read for at, read in self._read_ahead.items() if at >= day}
        file = offer.newest.file
        tried = TriedVersion(
            series=self._series.name,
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
                content = self._as_repeated(self._content(day, candidate))
            except BadFileError as error:
                tried = _refused(tried, candidate.failed_check, str(error))
                continue
            if old and (content.problem or not _has_file(candidate)):
                # Its stored rows are all that can be read, so its verdict stands.
                ruling = Ruling(not old.accepted_implausible, is_new_normal=old.is_new_normal)
                version = self._add(tried, candidate, content, ruling)
                is_as_it_was = not (version.failed_check or old.failed_check)
                return replace(version, reason=old.reason) if is_as_it_was else version
            ruling = self._ruling(content, following)
            if (
                ruling.belongs
                or candidate.is_accepted
                or self._is_kept(candidate, content, following)
            ):
                return self._add(tried, candidate, content, ruling)
            tried = _refused(tried, "is_plausible", ruling.reason)
        return tried

    def _is_kept(self, candidate: CandidateFile, content: Content, following: list[date]) -> bool:
        """New files can withdraw a loaded version. New code alone cannot, now or in a later run."""
        day = content.curves.day
        if day in self.decided or not (loaded := self._loaded(day, candidate)):
            return False
        if loaded.accepted_implausible or day not in self.recoded:
            return loaded.accepted_implausible
        known = [
            later
            for later in following
            if later in self.old
            and self.old[later].tried_sha256 == self.offers[later].newest.sha256
        ]
        return not self._ruling(content, known).belongs

    def _ruling(self, content: Content, following: list[date]) -> Ruling:
        later = self._sound_versions(following if not content.own_doubts else [])
        ruling = self._judge.rule(self.references, content.curves, later)
        if content.own_doubts:
            return Ruling(False, joined([*content.own_doubts, ruling.reason]))
        return ruling

    def _sound_versions(self, days: list[date]) -> Iterator[Curves]:
        """Each day's newest file that is right on its own."""
        for day in days:
            for candidate in self.offers[day].candidates:
                with suppress(BadFileError):
                    if not (content := self._content(day, candidate)).own_doubts:
                        yield content.curves
                        break

    def _as_repeated(self, content: Content) -> Content:
        """A week that was running is still not whole if a later file only repeats it."""
        week = self._history.repeated_running_week(content.values)
        if week is None or week >= content.curves.running_from:
            return content
        return content._replace(curves=replace(content.curves, running_from=week))

    def _add(
        self, tried: TriedVersion, candidate: CandidateFile, content: Content, ruling: Ruling
    ) -> TriedVersion:
        day, before, strata = content.curves.day, self._history.current, self._history.strata
        self.contents.indicators |= {indicator.name: indicator for indicator in content.indicators}
        values, ended = content.values, self._ended_in(content)
        if self._series.is_moving_window:
            values = values.with_what_rolled_out(before)
        if ended:
            values = values.only(~strata.are_of(ended, values.keys))
            values = values.joined(before.only(strata.are_of(ended, before.keys)))
        self._history.add(day, values, content.curves.running_from, ended)
        if content.regions is not None:
            self.regions[day] = content.regions
        self.references = [content.curves, *(() if ruling.belongs else self.references[-1:])]

        notes = [Reason.REPLACEMENT_REFUSED(), tried.reason] if tried.failed_check else []
        if content.problem and not notes:
            notes = [content.problem, Reason.VALUES_STAND()]
            tried = replace(tried, failed_check="matches_schema")
        if not ruling.belongs:
            notes.append(Reason.ACCEPTED() if tried.override_asked else Reason.KEPT())
        if names := ", ".join(sorted(ended - self.ended)):
            empty = Reason.INDICATORS_ARE_EMPTY(indicators=names)
            notes += [content.shortfall, empty, Reason.OTHERS_GO_ON()]
        self.ended = ended
        return replace(
            tried,
            status="loaded",
            reason=joined([*notes, ruling.reason]) or None,
            sha256=candidate.sha256,
            row_count=content.row_count,
            newest_date=judging.newest_date(content.curves.keyed),
            accepted_implausible=not ruling.belongs,
            is_new_normal=ruling.is_new_normal,
            ended_indicators=" ".join(sorted(ended)) or None,
            repeats_running_week=content.curves.running_from < day_number(day),
        )

    def _ended_in(self, content: Content) -> frozenset[str]:
        """The indicators that earlier versions had values of, or whose column is lacking."""
        strata, about, empty = (
            self._history.strata,
            self.contents.indicators,
            content.curves.empty,
        )
        gone = strata.indicators_in(self._history.current) - strata.indicators_in(content.values)
        # A detail that the file no longer lists went with the publisher's method.
        ended = {name for name in gone if name in empty or not about[name].is_detail}
        ended |= {name for name in gone if about[name].detail_of in ended}
        is_stored = content.regions is None
        return frozenset(ended | (empty if content.shortfall or is_stored else set()))

    def _content(self, day: date, candidate: CandidateFile) -> Content:
        read = self._read_ahead.setdefault(day, {})
        if candidate.sha256 not in read:
            read[candidate.sha256] = self._read(day, candidate)
        return read[candidate.sha256]

    def _read(self, day: date, candidate: CandidateFile) -> Content:
        loaded = self._loaded(day, candidate)
        # History is quicker to read, where it holds just the file and nothing speaks against that.
        is_plain = loaded and not (
            day in self.due
            or self._series.is_moving_window
            or loaded.ended
            or loaded.accepted_implausible
            or loaded.failed_check
        )
        if not is_plain and candidate.file and _has_file(candidate):
            return self.contents.of_file(candidate.file, loaded)
        if loaded:
            return self.contents.stored(loaded)
        raise BadFileError(candidate.problem)

    def _loaded(self, day: date, candidate: CandidateFile) -> TriedVersion | None:
        """The day's verdict so far, if that loaded this very file."""
        old = self.old.get(day)
        return old if old and old.is_loaded and old.sha256 == candidate.sha256 else None


def _has_file(candidate: CandidateFile) -> bool:
    return candidate.file is not None and candidate.file.problem != parquet.GONE


def _refused(tried: TriedVersion, check: str, reason: str | None) -> TriedVersion:
    """The reason given is that of the day's newest file."""
    return tried if tried.failed_check else replace(tried, failed_check=check, reason=reason)
