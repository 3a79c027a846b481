"""Which published figures new code has changed, although the data behind them is the same."""

from datetime import date
from pathlib import Path

from duckdb import DuckDBPyConnection

from rki_assets.infections import gold
from rki_assets.series import gold as series_gold
from rki_assets.series.silver.shared_tables import HISTORY, VERDICTS
from rki_assets.storage.edition import Edition, is_as_listed
from rki_assets.storage.sql import first_row, identifier, literal, row_hash, without_wildcards
from rki_assets.storage.tables import Table, columns

_OF_CASE_FILE = [derived.table for derived in gold.DERIVED]
TABLES = [*_OF_CASE_FILE, *(derived.table for derived in series_gold.DERIVED)]
# Other words for the same thing are no other figure.
_WORDING = ("reason",)


def code_versions(db: DuckDBPyConnection) -> dict[str, str]:
    """For each derived table, the code that its rows were built by."""
    query = """SELECT table_name, string_agg(DISTINCT code_version, ' ' ORDER BY code_version)
        FROM meta.builds WHERE list_contains(?, table_name) GROUP BY 1 ORDER BY 1"""
    return dict(db.execute(query, [[table.name for table in TABLES]]).fetchall())


def changed_rows(
    db: DuckDBPyConnection, published: Path, before: Edition, now: Edition
) -> dict[str, int]:
    """How many rows differ from the published ones, for each table in which any do."""
    tables = [one for one in TABLES if before.code.get(one.name) != now.code.get(one.name)]
    days = (date.fromisoformat(day) for day, _ in before.rows.items() ^ now.rows.items())
    case_news = series_news = min(days, default=None)
    if tables:
        series_news = min(
            filter(None, [_first_series_news(db, published), case_news]), default=None
        )
    counts = {
        one.name: _differing(db, published, one, case_news if one in _OF_CASE_FILE else series_news)
        for one in tables
    }
    return {name: count for name, count in counts.items() if count}


def has_same_series(db: DuckDBPyConnection, published: Path) -> bool:
    """Whether the same files give the same values. New code may still give them another digest."""
    if _first_series_news(db, published) or not _published(published, HISTORY):
        return False
    return not _differing(db, published, HISTORY, None)


def _first_series_news(db: DuckDBPyConnection, published: Path) -> date | None:
    """The first day for which a series' file was added, withdrawn or replaced."""
    if not (then := _published(published, VERDICTS)):
        return date.min
    loaded = "SELECT series, publication_date, sha256 FROM {} WHERE status = 'loaded'"
    old, new = loaded.format(then), loaded.format(VERDICTS.name)
    query = f"SELECT min(publication_date) FROM (({old} EXCEPT {new}) UNION ({new} EXCEPT {old}))"
    day: date | None = first_row(db, query)[0]
    return day


def _differing(db: DuckDBPyConnection, published: Path, table: Table, news: date | None) -> int:
    """`news` is the first day with new data. Only rows of earlier days can then be compared."""
    if not (old := _published(published, table)):
        return 0
    new, had = table.name, db.sql(f"FROM {old}").columns
    shared = [one for one in columns(table.model) if one.name in had and one.name not in _WORDING]
    if news:
        if "publication_date" not in had:
            return 0
        # Some tables hold the newest version alone, so a version must be on both sides.
        keys = ", ".join(key for key in ("indicator", "publication_date") if key in had)
        old, new = (
            f"""(FROM {one} AS one SEMI JOIN (SELECT DISTINCT {keys} FROM {other}) USING ({keys})
            WHERE publication_date < {literal(news)})"""
            for one, other in ((old, new), (new, old))
        )
    # Sums in another order differ in a double's last digits, which a float drops.
    digest = row_hash(
        f"{identifier(one.name)}::{one.sql_type.replace('DOUBLE', 'FLOAT')}" for one in shared
    )
    query = f"""SELECT greatest(count(old), count(new))
        FROM (SELECT {digest} AS old FROM {old}) FULL JOIN (SELECT {digest} AS new FROM {new})
            ON old = new WHERE old IS NULL OR new IS NULL"""
    return int(first_row(db, query)[0])


def _published(published: Path, table: Table) -> str | None:
    """A relation of the table's published rows. None if the folder has none that are whole."""
    path = literal(without_wildcards(published / table.file()))
    whole = is_as_listed(published, table.file())
    return f"read_parquet({path}, hive_partitioning = false)" if whole else None
