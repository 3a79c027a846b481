"""meta.source_states: each source's state when the folder was published, as `status` gives it."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from rki_assets import days
from rki_assets.infections import ledger
from rki_assets.infections import status as case_status
from rki_assets.infections.raw import fetch_log
from rki_assets.series.lateness import last_news
from rki_assets.series.raw.shelf import Shelf
from rki_assets.series.silver.shared_tables import Traits, traits, verdicts
from rki_assets.series.status import status_of
from rki_assets.sources.states import State
from rki_assets.storage.builds import CASE_FILE
from rki_assets.storage.folder import DataFolder

NAME = "meta.source_states"
TABLES = {
    NAME: "series VARCHAR, state VARCHAR, is_unreadable BOOLEAN, last_news DATE, is_past BOOLEAN"
}


class SourceState(NamedTuple):
    series: str
    state: State
    is_unreadable: bool
    """The reason stays out of published/, as it can name the operator's paths and servers."""
    last_news: date | None
    is_past: bool
    """Whether its figures are too old to speak of the present. A failing source can be so too."""


def current(folder: DataFolder, db: DuckDBPyConnection) -> list[SourceState]:
    """Of every source that was ever looked for."""
    return sorted([*_of_case_file(folder, db), *_of_series(folder, db)])


def write(db: DuckDBPyConnection, states: list[SourceState]) -> None:
    db.execute(f"DELETE FROM {NAME}")
    for state in states:
        db.execute(f"INSERT INTO {NAME} VALUES (?, ?, ?, ?, ?)", list(state))


def _of_case_file(folder: DataFolder, db: DuckDBPyConnection) -> Iterator[SourceState]:
    known, logs = ledger.read(db), list(fetch_log.each(folder))
    if known.loads or case_status.troubles(known, logs):
        newest = max(known.loads, default=None)
        yield SourceState(
            CASE_FILE,
            case_status.state_of(known, logs),
            case_status.newest_trouble(known, logs) == "unreachable",
            newest,
            bool(newest and days.has_ended(newest) and not known.loads[newest].stats.simulated),
        )


def _of_series(folder: DataFolder, db: DuckDBPyConnection) -> Iterator[SourceState]:
    rhythms = traits(db)
    tried = db.execute("SELECT DISTINCT series FROM gold.series_publications").fetchall()
    looked_for = (path.parent.name for path in folder.root.glob("raw/*/last-look.json"))
    today = days.today()
    for name in {*(name for (name,) in tried), *looked_for} - {CASE_FILE}:
        # A series has no indicators until a version is loaded, and until then no rhythm matters.
        rhythm = rhythms.get(name, Traits(name))
        versions, look = verdicts(db, name), Shelf(folder, name).last_look()
        loaded = [version for version in versions.values() if version.is_loaded]
        news = last_news(rhythm, loaded) if loaded else None
        is_old = bool(news and (today - news).days > rhythm.ended_after_days)
        yield SourceState(
            name,
            status_of(rhythm, versions, look, today).state,
            bool(look and look.problem),
            news,
            is_old and not loaded[-1].simulated,
        )
