"""What is still to do. The command line, the sensors and the cluster all ask here."""

import hashlib
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from importlib.metadata import version

from duckdb import DuckDBPyConnection

from rki_assets import days
from rki_assets.infections import counties, gold, ledger, records
from rki_assets.infections.gold import publications
from rki_assets.infections.ledger import Ledger
from rki_assets.infections.verdicts import Judge, candidates, due_changes
from rki_assets.series import covid
from rki_assets.series import gold as series_gold
from rki_assets.series import warehouse as series
from rki_assets.series.loading import unfinished
from rki_assets.series.own import known_series
from rki_assets.settings import Settings
from rki_assets.storage import builds
from rki_assets.storage.edition import (
    Edition,
    fingerprint_of,
    is_whole,
    read_edition,
    standing_edition,
)
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.sql import first_row


@dataclass(frozen=True)
class ToDo:
    days: list[date]
    """Fetched and never judged, or with a verdict that has changed."""
    tables: list[str]
    """The derived ones that lag behind what is loaded."""
    publishing: bool
    series: list[str]
    """Those with kept files to load."""

    def __bool__(self) -> bool:
        return bool(self.days or self.publishing or self.series)


def what_is_left(settings: Settings, db: DuckDBPyConnection) -> ToDo:
    folder, known, tables = settings.folder, ledger.read(db), lagging_tables(db)
    versions = candidates(known)
    verdicts = Judge(partial(counties.read_around, db)).verdicts(known, versions)
    rejudged = {version.receipt.day for version in due_changes(known, versions, verdicts)}
    edition = next_edition(folder, db, known)
    has_content = bool(edition.rows or edition.series) or folder.published.exists()
    return ToDo(
        sorted({*records.unjudged(folder, known), *rejudged}),
        tables,
        has_content and (bool(tables) or not is_published(folder, edition)),
        unfinished(folder, db, known_series(settings.own_series)),
    )


def lagging_tables(db: DuckDBPyConnection) -> list[str]:
    loaded = builds.loaded(db)
    names = (derived.table.name for derived in gold.DERIVED)
    behind = [name for name in names if builds.changed_days(db, name, loaded)]
    behind += [series.HISTORY.name] * bool(covid.changed_days(db, loaded))
    return behind + series_gold.lagging(db)


def next_edition(folder: DataFolder, db: DuckDBPyConnection, known: Ledger) -> Edition:
    """The edition that publishing would make now."""
    rows = {
        str(day): fingerprint_of(load.receipt.figures.fingerprint)
        for day, load in known.loads.items()
    }
    shown = [
        version("rki-assets"),
        list(publications.rows(known, folder)),
        db.execute(f"FROM {series.VERDICTS.name} WHERE series != 'covid' ORDER BY ALL").fetchall(),
        db.execute(f"FROM {series.INDICATORS.name} ORDER BY ALL").fetchall(),
        bool(known.loads) and days.has_ended(max(known.loads)),
        [
            (name, first_row(db, f"SELECT count(*), sum(hash(t)) FROM {name} t"))
            for name in shared_tables(db)
        ],
    ]
    before = standing_edition(folder)
    edition = Edition(1, rows, hashlib.sha256(repr(shown).encode()).hexdigest(), series.tallies(db))
    if before is None:
        return edition
    is_new = before.rows != rows or bool(edition.series_changed_since(before))
    return replace(edition, version=before.version + is_new)


def shared_tables(db: DuckDBPyConnection) -> list[str]:
    """The user's own tables that are to be published."""
    query = """SELECT name FROM meta.shared_tables SEMI JOIN duckdb_tables()
        ON lower(name) = lower(schema_name || '.' || table_name)
            AND database_name = current_database()
        ORDER BY 1"""
    return [name for (name,) in db.execute(query).fetchall()]


def is_published(folder: DataFolder, edition: Edition) -> bool:
    return edition == read_edition(folder.published) and is_whole(folder.published)
