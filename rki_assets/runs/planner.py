"""Says which run comes next. The command line, the sensors and the cluster all ask here."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection

from rki_assets.infections import ledger
from rki_assets.infections.bronze import judging
from rki_assets.infections.ledger import Ledger
from rki_assets.infections.raw import fetch_log
from rki_assets.publishing import editions
from rki_assets.publishing.outbox import Outbox
from rki_assets.series import Series
from rki_assets.series.bronze import parquet
from rki_assets.series.raw.shelf import Shelf
from rki_assets.series.silver import sweep
from rki_assets.settings import Settings
from rki_assets.storage.folder import DataFolder
from rki_assets.warehouse.freshness import fresh_case_tables, stale_tables

LAYERS = ("raw", "bronze", "silver")
BACKFILL_TAG = "rki/backfill"
"""Marks a run as one of many, so that a day without a file does not fail it."""


class PlannedRun(NamedTuple):
    reason: str
    """No two runs that can be due together have the same."""
    job: str
    day: date | None = None
    assets: Sequence[tuple[str, str]] = ()
    """Empty for all that the job has."""
    ops: dict[str, Any] | None = None
    """The run config of its steps."""
    spared: Collection[str] = ()
    """Tables whose steps would find nothing to do, and so may be left out."""


REFRESH = PlannedRun("Gold or published/ is stale.", "refresh")


def day_run(day: date, reason: str, layers: Sequence[str] = (), **config: object) -> PlannedRun:
    assets = [(layer, "infections") for layer in layers]
    ops = {"bronze__infections": {"config": config}}
    return PlannedRun(f"{day} {reason}.", "load_day", day, assets, ops)


def series_run(
    names: Sequence[str], layers: Sequence[str] = LAYERS, **config: object
) -> PlannedRun:
    assets = [(layer, name) for name in names for layer in layers]
    ops = {f"series__{name}": {"config": config} for name in names}
    return PlannedRun(f"{', '.join(names)}: files are to load.", "load_series", None, assets, ops)


def from_kept_files(day: date, reason: str) -> PlannedRun:
    return day_run(day, reason, LAYERS[1:], force=False)


def days_to_load(asked: Sequence[date], known: Ledger, accept: bool = False) -> list[date]:
    """Accepting a replacement that was just refused should not also need `--force`."""
    return [day for day in asked if day not in known.loads or (accept and day in known.rejections)]


def next_run(
    settings: Settings, db: DuckDBPyConnection, series: Sequence[Series], tried: Collection[str]
) -> PlannedRun | None:
    """Leaves out the reasons that were `tried`, so that a run which fails holds no other back."""
    return next((run for run in _due_runs(settings, db, series) if run.reason not in tried), None)


def has_content(folder: DataFolder, db: DuckDBPyConnection) -> bool:
    """Whether there is anything to publish."""
    tried = "SELECT 1 FROM meta.loads UNION SELECT 1 FROM gold.series_publications"
    return folder.published.exists() or bool(db.execute(tried).fetchall())


def _due_runs(
    settings: Settings, db: DuckDBPyConnection, series: Sequence[Series]
) -> Iterator[PlannedRun]:
    folder, known = settings.folder, ledger.read(db)
    for day in fetch_log.unjudged(folder, known):
        yield from_kept_files(day, "is fetched and has no verdict")
    judged = judging.verdicts(db, known)
    for day, rejection in known.rejections.items():
        if rejection.stats and judged[rejection.stats.key].belongs:
            yield from_kept_files(day, "was refused, and fits now")
    for stats in judging.misfits(known, judged):
        yield day_run(stats.day, "is loaded, and no longer fits", ["silver"], force=False)
    for day, rejection in known.rejections.items():
        if rejection.status == "withdrawn":
            # This run fails at bronze's checks, which is how Dagster comes to show the day.
            yield from_kept_files(day, "was withdrawn")
    for one in (one for one in series if not one.fault):
        is_parsed = not parquet.to_parse(one, Shelf(folder, one.name))
        if not is_parsed or sweep.stale_days(db, one, parquet.manifest(folder, one.name)):
            yield series_run([one.name], LAYERS[1:])
    if has_content(folder, db) and (
        not editions.is_current(folder, db)
        or stale_tables(folder, db)
        or Outbox(folder, db, bool(settings.webhook_url)).is_due()
    ):
        yield REFRESH._replace(spared=fresh_case_tables(db))
