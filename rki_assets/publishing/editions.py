"""The edition that publishing would make now, and whether published/ holds it already."""

from dataclasses import replace

from duckdb import DuckDBPyConnection

from rki_assets.infections import ledger, silver
from rki_assets.publishing import recomputed
from rki_assets.series.gold import issued
from rki_assets.series.silver import shared_tables as series
from rki_assets.storage import builds
from rki_assets.storage.code import code_version
from rki_assets.storage.edition import (
    Edition,
    fingerprint_of,
    is_whole,
    read_edition,
    standing_edition,
)
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.realness import is_simulated
from rki_assets.storage.sql import first_row
from rki_assets.warehouse import source_states
from rki_assets.warehouse.source_states import SourceState


def next_edition(folder: DataFolder, db: DuckDBPyConnection, states: list[SourceState]) -> Edition:
    known = ledger.read(db)
    rows = {
        str(day): fingerprint_of(load.stats.figures.fingerprint)
        for day, load in known.loads.items()
    }
    code = code_version("rki_assets.publishing.build")
    query = "SELECT table_name, md5(string_agg(b::VARCHAR ORDER BY b)) FROM meta.builds b"
    built = dict(db.execute(f"{query} GROUP BY 1 ORDER BY 1").fetchall())
    contents = builds.digest(
        code,
        built,
        # A user's accepting a version, or a new title, changes no value and no build.
        db.execute(f"FROM {series.VERDICTS.name} ORDER BY ALL").fetchall(),
        db.execute(f"FROM {series.INDICATORS.name} ORDER BY ALL").fetchall(),
        # A source that fails or falls silent changes no table either.
        states,
        issued.digest(db),
        [
            (name, first_row(db, f"SELECT count(*), sum(hash(t)) FROM {name} t"))
            for name in shared_tables(db)
        ],
    )
    written_by = code, is_simulated(db)
    tables = {one.name: builds.digest(written_by, built.get(one.name)) for one in recomputed.TABLES}
    tables[silver.INFECTIONS.name] = builds.digest(written_by, built.get(silver.HISTORY.name))
    counts, table_code = series.version_counts(db), recomputed.code_versions(db)
    before, edition = (
        standing_edition(folder),
        Edition(1, rows, contents, counts, table_code, tables),
    )
    if before is None:
        return edition
    return replace(edition, version=before.version + edition.has_other_data_than(before))


def shared_tables(db: DuckDBPyConnection) -> list[str]:
    """The user's own tables that are to be published."""
    query = """SELECT name FROM meta.shared_tables SEMI JOIN duckdb_tables()
        ON lower(name) = lower(schema_name || '.' || table_name)
            AND database_name = current_database()
        ORDER BY 1"""
    return [name for (name,) in db.execute(query).fetchall()]


def is_current(folder: DataFolder, db: DuckDBPyConnection) -> bool:
    return is_published(folder, next_edition(folder, db, source_states.current(folder, db)))


def is_published(folder: DataFolder, edition: Edition) -> bool:
    return edition == read_edition(folder.published) and is_whole(folder.published)
