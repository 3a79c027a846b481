"""Leaves a trace of a day that did not load. Dagster skips everything after the failed step."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date

from rki_assets.errors import BadFileError, PlainError
from rki_assets.infections import records
from rki_assets.infections.gold_schemas import Publications
from rki_assets.infections.publications import publications
from rki_assets.infections.records import Problem
from rki_assets.sources.download import NotPublishedError, UnreachableError
from rki_assets.storage import tables
from rki_assets.storage.database import Database
from rki_assets.storage.folder import DataFolder

REFUSED = "Refused"


@contextmanager
def noting_failure(folder: DataFolder, database: Database, day: date) -> Iterator[None]:
    try:
        yield
    except NotPublishedError as error:
        _note(folder, database, day, Problem(kind="missing", reason=str(error)))
        raise
    except UnreachableError as error:
        _note(folder, database, day, Problem(kind="unreachable", reason=str(error)))
        raise
    except BadFileError as error:
        _note(folder, database, day, Problem(kind="refused", reason=str(error)))
        kept = records.read(folder, day).files[-1:]
        where = "".join(f" The raw file is kept in {file.path(folder)}" for file in kept)
        raise BadFileError(f"{REFUSED} {day}, so no figure has changed. {error}{where}") from None


def _note(folder: DataFolder, database: Database, day: date, problem: Problem) -> None:
    with records.editing(folder, day) as record:
        record.note(problem)
    # A busy warehouse must not hide why the day failed. The next run reads the record.
    with suppress(PlainError), database.transaction() as db:
        frame = publications(db, folder)
        if not tables.violations(Publications, frame):
            db.execute("DELETE FROM gold.publications")
            tables.insert_frame(db, "gold.publications", frame)
