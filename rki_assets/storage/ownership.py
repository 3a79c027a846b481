"""Which tables and views in the warehouse are ours. Every other one is the user's."""

import itertools
import logging
from collections.abc import Iterable

import duckdb
from duckdb import DuckDBPyConnection

from rki_assets.errors import PlainError
from rki_assets.storage.sql import has_table, identifier

_log = logging.getLogger(__name__)


def ours(db: DuckDBPyConnection) -> set[str]:
    return {name for (name,) in db.execute("FROM meta.our_tables").fetchall()}


def note(db: DuckDBPyConnection, names: Iterable[str]) -> None:
    db.execute("CREATE TABLE IF NOT EXISTS meta.our_tables (name VARCHAR)")
    db.execute("INSERT INTO meta.our_tables SELECT unnest(?::VARCHAR[])", [list(names)])


def claim(db: DuckDBPyConnection, names: Iterable[str]) -> None:
    """Makes these names ours. What the user keeps under one of them is renamed first."""
    listing = """SELECT lower(table_schema || '.' || table_name), table_type
        FROM information_schema.tables WHERE table_catalog = current_database()"""
    note(db, [])
    kinds, wanted = dict(db.execute(listing).fetchall()), sorted(set(names) - ours(db))
    for name in filter(kinds.__contains__, wanted):
        spare = (f"{name}_yours{number or ''}" for number in itertools.count())
        moved = next(other for other in spare if other not in kinds)
        kind = "VIEW" if kinds[name] == "VIEW" else "TABLE"
        old, new = ".".join(map(identifier, name.split("."))), moved.partition(".")[2]
        try:
            db.execute(f"ALTER {kind} {old} RENAME TO {identifier(new)}")
        except duckdb.Error as error:
            raise PlainError(
                f"rki-assets needs the name {name}, and cannot rename yours. Nothing has changed. "
                f"Give it another name, and run again. {error}"
            ) from None
        if has_table(db, "meta.shared_tables"):
            db.execute(
                "UPDATE meta.shared_tables SET name = ? WHERE lower(name) = ?", [moved, name]
            )
        _log.warning(f"Your {kind.lower()} {name} is now {moved}, as its name is needed.")
    note(db, wanted)
