"""A data folder is real or simulated. The first file that it takes decides which."""

from contextlib import suppress

from duckdb import BinderException, CatalogException, DuckDBPyConnection

from rki_assets.errors import PlainError
from rki_assets.storage.sql import first_row

SIMULATED = "simulated"
"""A file with this in its name is simulated."""
NOTICE = "SIMULATED DATA: these figures are made up, and are not RKI's."
NOTICE_VIEW = "main.SIMULATED_DATA"
"""Holds the notice in a published database, where `SHOW TABLES` lists it."""


def is_simulated(db: DuckDBPyConnection) -> bool | None:
    """For the warehouse and for published/ alike. None if it has taken no file yet."""
    labels = {_any(db, table) for table in ("gold.publications", "gold.series_publications")}
    # The ledger knows of a first day before gold is built.
    in_the_ledger = """entry LIKE '%"simulated":true%'"""
    return any(labels) if labels - {None} else _any(db, "meta.loads", in_the_ledger)


def _any(db: DuckDBPyConnection, table: str, condition: str = "simulated") -> bool | None:
    # A published folder of the first release has no series, and another ledger.
    with suppress(BinderException, CatalogException):
        found: bool | None = first_row(db, f"SELECT bool_or({condition}) FROM {table}")[0]
        return found
    return None


def refuse_a_mix(held: bool | None, *arriving: bool) -> None:
    """Each argument says whether something is simulated."""
    if len({held, *arriving} - {None}) > 1:
        holds = "" if held is None else f", and this one holds {SIMULATED if held else 'real'} data"
        raise PlainError(
            f"Simulated and real publications cannot share a data folder{holds}. "
            "Set RKI_DATA_DIR to another folder."
        )
