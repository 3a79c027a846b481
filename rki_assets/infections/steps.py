"""One run over many days: the next is fetched and parsed while this one is loaded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from rki_assets.infections import arrivals, records
from rki_assets.infections.arrivals import GIVE_UP_AFTER
from rki_assets.infections.ledger import Ledger
from rki_assets.infections.loader import Loader
from rki_assets.infections.outcomes import Outcome
from rki_assets.infections.prune import prune
from rki_assets.infections.source import Source
from rki_assets.storage.database import Database
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.staging import move_into_place


@dataclass(frozen=True)
class Options:
    force: bool = False
    """Fetch and load again what is loaded already."""
    accept_implausible: bool = False
    prune_keep: int | None = None

    def wanted(self, days: Sequence[date], known: Ledger) -> list[date]:
        """Accepting a replacement that was just refused should not also need `force`."""
        again = known.rejections if self.accept_implausible else {}
        return [day for day in days if self.force or day not in known.loads or day in again]


def fetch_only(
    folder: DataFolder, source: Source, days: Sequence[date], parse_in: Path | None
) -> Iterator[Outcome]:
    """Leaves the warehouse alone. With `parse_in`, it spares the loading step the parsing."""
    coming = arrivals.fetched(folder, source, days)
    for arrival in arrivals.parsed(folder, parse_in, coming) if parse_in else coming:
        if arrival.parsed:
            move_into_place(arrival.parsed.path, folder.held_file(arrival.parsed.receipt.sha256))
        yield arrival.outcome


@dataclass(frozen=True)
class Loading:
    folder: DataFolder
    database: Database
    staging: Path
    source: Source
    loader: Loader
    options: Options
    head_start: dict[object, Any] = field(default_factory=dict)

    def of(self, days: Sequence[date], fetch: bool, store: bool) -> Iterator[Outcome]:
        """Without `fetch`, it takes the kept files. Without `store`, it stops at bronze."""
        folder, failures = self.folder, 0
        coming = (
            arrivals.fetched(folder, self.source, days) if fetch else arrivals.kept(folder, days)
        )
        begun = self.head_start.pop(tuple(days), None)
        for arrival in begun or arrivals.parsed(folder, self.staging, coming):
            for outcome in self.loader.take(arrival, self.options.accept_implausible, store):
                failures = failures + 1 if outcome.status == "failed" else 0
                yield outcome
            if self.options.prune_keep is not None and arrival.parsed:
                list(prune(folder, self.database, self.options.prune_keep, self.source))
            if arrival.day != days[-1]:
                # Others get their turn, and DuckDB gives its memory back.
                self.database.close()
            if failures == GIVE_UP_AFTER:
                return

    def of_the_unjudged(self) -> Iterator[Outcome]:
        """What a killed run, or a restored warehouse, left to do."""
        for day in records.unjudged(self.folder, self.loader.ledger):
            if latest := records.read(self.folder, day).latest:
                self.loader.note_interruption(day, latest.sha256)
            kept = arrivals.kept(self.folder, [day])
            for arrival in arrivals.parsed(self.folder, self.staging, kept):
                yield from self.loader.take(arrival)
