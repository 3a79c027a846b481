"""Takes a series from its source to silver. The command line, Dagster and the API all use this."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

from rki_assets.errors import PlainError
from rki_assets.series import loading, raw, warehouse
from rki_assets.series.declaration import Series
from rki_assets.series.origins import Origin
from rki_assets.series.warehouse import Verdict
from rki_assets.storage.database import Database


@dataclass(frozen=True)
class Options:
    since: date | None = None
    force: bool = False
    accept_implausible: bool = False


def fetch(series: Series, shelf: raw.Shelf, origin: Origin, options: Options) -> Collection[date]:
    """Keeps what is new at the source, and notes how that went. Returns the days fetched."""
    try:
        stamps = origin.stamps(series)
        wanted = raw.to_fetch(series, shelf, origin, stamps, options.since, options.force)
        raw.fetch(series, shelf, origin, wanted)
    except PlainError as error:
        shelf.note(raw.Look(problem=str(error)))
        raise
    shelf.note(raw.Look(newest_offered=max(stamps)))
    return wanted


def load(series: Series, shelf: raw.Shelf, database: Database, options: Options) -> list[Verdict]:
    """Returns the verdicts that are new."""
    chosen = [day for day in shelf.entries() if day >= (options.since or date.min)]
    changed = loading.load(database, shelf.folder, series, chosen if options.force else ())
    # One at a time: the later ones may be in doubt only because the first is not loaded.
    while options.accept_implausible and (doubted := _first_doubted(database, series, chosen)):
        raw.ask_override(shelf, doubted)
        changed += loading.load(database, shelf.folder, series)
    return sorted(
        {v.publication_date: v for v in changed}.values(), key=lambda v: v.publication_date
    )


def _first_doubted(database: Database, series: Series, chosen: list[date]) -> date | None:
    verdicts = warehouse.verdicts(database.connection, series.name).values()
    return next(
        (
            verdict.publication_date
            for verdict in verdicts
            if verdict.publication_date in chosen
            and not (verdict.took_newest_file or verdict.override_asked)
        ),
        None,
    )
