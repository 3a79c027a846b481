"""Silver's output, and how it is merged into history together with its ledger entries."""

from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from rki_assets.errors import PlainError
from rki_assets.infections import ledger
from rki_assets.infections.bronze import counties, judging, parquet
from rki_assets.infections.bronze.file_stats import FileStats
from rki_assets.infections.bronze.parquet import Footer
from rki_assets.infections.ledger import Load, Rejection
from rki_assets.infections.raw.fetching import kept_version
from rki_assets.infections.silver import HISTORY, cleaning, history
from rki_assets.infections.silver.history import CleanDay
from rki_assets.storage import builds
from rki_assets.storage.builds import CASE_FILE, Build, Builds, Slice
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.staging import move_into_place, staging_folder

# History may be the only copy of a pruned day, so new code changes it by a migration alone.
_CODE_VERSION = "1"


@dataclass(frozen=True)
class NewDay:
    footer: Footer
    rows: CleanDay


@dataclass(frozen=True)
class Merge:
    day: NewDay | None
    withdrawn: list[FileStats]
    """The loaded versions that the evidence now tells against."""
    is_forced: bool = False
    """Then all that was built from the day is built again, even if its rows are the same."""


def wrong_figures(db: DuckDBPyConnection, stats: FileStats, new: CleanDay | None) -> str | None:
    """Compares silver with bronze: as it stands, or as it will once `new` is stored."""
    stored = history.figures_on(db, stats.day, new)
    expected = stats.figures.model_dump(include=set(stored))
    return None if stored == expected else f"Silver would hold {stored}, and bronze {expected}."


def builds_of(*loaded: FileStats) -> Builds:
    return {Slice(CASE_FILE, one.day): Build.of(one.sha256, _CODE_VERSION) for one in loaded}


def merge(folder: DataFolder, db: DuckDBPyConnection, change: Merge) -> None:
    """Belongs in a transaction."""
    # The new day goes first, as its rows were chosen against history as it stands.
    if change.day:
        _add(db, change.day, change.is_forced)
    for stats in change.withdrawn:
        _withdraw(folder, db, stats)
    judging.restate_refusals(db)


def _add(db: DuckDBPyConnection, new: NewDay, is_forced: bool) -> None:
    known, stats = ledger.read(db), new.footer.stats
    history.store(db, new.rows, known.loads)
    if problem := wrong_figures(db, stats, None):
        raise PlainError(problem)
    if not known.is_loaded(stats):
        accepted = judging.acceptance(known, stats)
        counties.store(db, stats, new.footer.counties)
        load = Load(stats=stats, overridden=[accepted.reason] if accepted else [])
        ledger.set_load(db, stats.day, load)
        judging.reject(db, stats.day, None)
    if is_forced:
        builds.make_stale(db, builds_of(stats))
    builds.note(db, HISTORY.name, builds_of(stats))


def _withdraw(folder: DataFolder, db: DuckDBPyConnection, stats: FileStats) -> None:
    known, day = ledger.read(db), stats.day
    if not kept_version(folder, day, stats.sha256):
        # The day is pruned, so history is about to lose the last copy of its rows.
        with staging_folder(folder.root) as staging:
            held = staging / "withdrawn.parquet"
            parquet.write(map(cleaning.restore, history.rows_on(db, day)), stats, held)
            move_into_place(held, folder.held_file(stats.sha256))
    history.remove(db, day, known.loads)
    ledger.set_load(db, day, None)
    withdrawal = Rejection(status="withdrawn", sha256=stats.sha256, reason="", stats=stats)
    # A replacement that was tried since stays the day's latest version.
    judging.reject(db, day, known.rejections.get(day, withdrawal))
    builds.note(db, HISTORY.name, {Slice(CASE_FILE, day): None})
    folder.bronze_file(day).unlink(missing_ok=True)
