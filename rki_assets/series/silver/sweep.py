"""Judges a series' versions in the order of their days, each against the last good one.

Whenever a day changes, all later ones are judged again, so the order of arrival leaves no trace.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from rki_assets.errors import BadFileError
from rki_assets.series.bronze import parquet
from rki_assets.series.bronze.parquet import Manifest, ParsedFile
from rki_assets.series.declaration import Indicator, Series
from rki_assets.series.silver import judging, shared_tables
from rki_assets.series.silver.history import Rewrite
from rki_assets.series.silver.merging import SeriesMerge
from rki_assets.series.silver.shared_tables import HISTORY, SIMULATED_CREDIT, Credit, TriedVersion
from rki_assets.series.silver.version import KeyedValues
from rki_assets.sources.progress import progress_bar
from rki_assets.storage import builds
from rki_assets.storage.builds import Build, Slice
from rki_assets.storage.folder import DataFolder

_REPLACEMENT = "A replacement was refused. "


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
    accepted: Collection[date] = (),
) -> SeriesMerge | None:
    """None if silver is up to date. Of the `accepted` days, implausible versions load too."""
    before = shared_tables.verdicts(db, series.name)
    doubted = {day for day, one in before.items() if one.failed_check == "is_plausible"}
    due = stale_days(db, series, bronze) | {*forced} | (doubted & {*accepted})
    if not due:
        return None
    since, names = min(due), shared_tables.indicator_names(db, series.name)
    history = Rewrite(db, names, since, weekly=series.period == "week")
    earlier = [day for day, version in before.items() if day < since and version.is_loaded]
    judge = _Sweep(series, folder, history, max(earlier, default=None), accepted)
    days = sorted(day for day in {*before, *bronze} if day >= since)
    versions, built = [], {}
    for day in progress_bar(iterable=days, desc=f"Loading {series.name}", unit=" versions"):
        versions.append(judge.take(day, bronze.get(day, []), before.get(day), day in due))
        values = history.strata.digest(history.current) if versions[-1].is_loaded else None
        output = builds.digest(values, series.period)
        built[Slice(series.name, day)] = _build(series, bronze.get(day, []), output)
    is_simulated = any(version.simulated for version in versions)
    return SeriesMerge(
        series.name,
        series.period,
        SIMULATED_CREDIT if is_simulated else Credit.of(series),
        judge.indicators.values(),
        history.intervals(),
        versions,
        built,
        [Slice(series.name, day) for day in forced],
    )


def _build(series: Series, files: list[ParsedFile], output: str = "") -> Build:
    return Build(builds.digest(files), series.code_version, output)


class _Candidate(NamedTuple):
    """A file that could be a day's version."""

    sha256: str | None
    override_asked: bool
    file: ParsedFile | None
    problem: str | None = None
    failed_check: str | None = "matches_schema"
    """The check that it fails if it cannot be read."""


class _Content(NamedTuple):
    values: KeyedValues
    row_count: int | None
    doubts: list[str]
    indicators: Collection[Indicator] = ()


@dataclass
class _Sweep:
    series: Series
    folder: DataFolder
    history: Rewrite
    last_good_day: date | None
    accepted: Collection[date]
    indicators: dict[str, Indicator] = field(default_factory=dict)

    def take(
        self, day: date, files: list[ParsedFile], old: TriedVersion | None, is_due: bool
    ) -> TriedVersion:
        """Adds the newest of the day's files that is good to the history."""
        candidates = list(_candidates(files, old))
        newest = candidates[0]
        tried = TriedVersion(
            series=self.series.name,
            publication_date=day,
            status="refused" if newest.sha256 else "missing",
            sha256=newest.sha256,
            simulated=any(file.simulated for file in files) or bool(old and old.simulated),
            tried_sha256=newest.sha256,
            override_asked=newest.override_asked,
        )
        refusals = []
        for candidate in candidates:
            try:
                content = self._content(day, candidate, old, is_due)
            except BadFileError as error:
                refusals.append((candidate.failed_check, str(error)))
                continue
            doubts = content.doubts + self._doubts(content.values)
            if doubts and candidate is newest and day in self.accepted:
                tried = replace(tried, override_asked=True)
            elif doubts and not candidate.override_asked:
                refusals.append(("is_plausible", " ".join(doubts)))
                continue
            self.history.add(day, content.values)
            self.last_good_day = day
            self.indicators |= {indicator.name: indicator for indicator in content.indicators}
            notes = [_REPLACEMENT + refusal for _, refusal in refusals[:1]]
            notes += ["Accepted on request.", *doubts] if doubts else []
            return replace(
                tried,
                status="loaded",
                reason=" ".join(notes) or None,
                sha256=candidate.sha256,
                row_count=content.row_count,
                newest_date=judging.newest_date(content.values),
                accepted_implausible=bool(doubts),
                failed_check=refusals[0][0] if refusals else None,
            )
        return replace(tried, failed_check=refusals[0][0], reason=refusals[0][1])

    def _content(
        self, day: date, candidate: _Candidate, old: TriedVersion | None, is_due: bool
    ) -> _Content:
        stored = old if old and old.is_loaded and old.sha256 == candidate.sha256 else None
        wants_file = not stored or is_due or stored.accepted_implausible
        file = candidate.file
        if wants_file and file and file.problem != parquet.GONE:
            rows = self.series.to_rows(parquet.rows(self.folder, self.series, file))
            values = self.history.strata.encode(rows)
            judging.refuse_the_future(self.series, day, values)
            doubts = [doubt for check in self.series.checks if (doubt := check(rows))]
            return _Content(values, file.row_count, doubts, list(rows))
        if stored:
            return _Content(self.history.stored(day), stored.row_count, [])
        raise BadFileError(candidate.problem or parquet.GONE)

    def _doubts(self, values: KeyedValues) -> list[str]:
        if self.last_good_day is None:
            return []
        strata, last_good = self.history.strata, self.history.current
        return list(judging.doubts(self.series, strata, values, last_good, self.last_good_day))


def _candidates(files: list[ParsedFile], old: TriedVersion | None) -> Iterator[_Candidate]:
    """Newest first. The warehouse stands in for files that bronze has lost."""
    stored = {}
    if old:
        why = (old.reason or "").removeprefix(_REPLACEMENT), old.failed_check
        asked = {old.tried_sha256: old.override_asked}
        asked.setdefault(old.sha256, old.accepted_implausible)
        stored = {sha256: _Candidate(sha256, asked[sha256], None, *why) for sha256 in asked}
    for file in files:
        before = stored.pop(file.sha256, None)
        is_asked = file.override_asked or bool(before and before.override_asked)
        yield _Candidate(file.sha256, is_asked, file)
    yield from stored.values()
