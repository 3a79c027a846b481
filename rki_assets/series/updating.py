"""Takes a series from its source to silver."""

from collections.abc import Sequence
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


@dataclass(frozen=True)
class Outcome:
    series: str
    verdicts: Sequence[Verdict] = ()
    """Those that are new."""
    failure: str | None = None
    """Why the source could not be read, or the newest version was refused just now."""


def update(
    series: Series,
    shelf: raw.Shelf,
    origin: Origin | None,
    database: Database,
    options: Options,
    load: bool = True,
) -> Outcome:
    """What is kept already is loaded even if the source fails."""
    failure = None
    if origin and origin.has(series):
        try:
            if wanted := look(series, shelf, origin, options):
                if origin.is_remote:
                    # A download can take long, and others should not wait for it.
                    database.close()
                raw.fetch(series, shelf, origin, wanted)
        except PlainError as error:
            failure = str(error)
            shelf.note(raw.Look(problem=failure))
    new = _load(series, shelf, database, options) if load else []
    if new and not failure:
        verdicts = warehouse.verdicts(database.connection, series.name)
        failure = new[-1].as_newest if new[-1].publication_date == max(verdicts) else None
    return Outcome(series.name, new, failure)


def look(series: Series, shelf: raw.Shelf, origin: Origin, options: Options) -> dict[date, str]:
    """The versions to fetch, with their stamps."""
    stamps = origin.stamps(series)
    shelf.note(raw.Look(newest_offered=max(stamps)))
    return raw.to_fetch(series, shelf, origin, stamps, options.since, options.force)


def _load(series: Series, shelf: raw.Shelf, database: Database, options: Options) -> list[Verdict]:
    chosen = [day for day in shelf.entries() if day >= (options.since or date.min)]
    new = loading.load(database, shelf.folder, series, chosen if options.force else ())
    # One at a time: the later ones may be in doubt only because the first is not loaded.
    while options.accept_implausible and (doubted := _first_doubted(database, series, chosen)):
        raw.ask_override(shelf, doubted)
        new += loading.load(database, shelf.folder, series)
    last_words = {verdict.publication_date: verdict for verdict in new}
    return [last_words[day] for day in sorted(last_words)]


def _first_doubted(database: Database, series: Series, chosen: list[date]) -> date | None:
    verdicts = warehouse.verdicts(database.connection, series.name)
    doubted = (day for day, one in verdicts.items() if one.is_doubted and not one.override_asked)
    return next((day for day in doubted if day in chosen), None)
