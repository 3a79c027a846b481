"""Launches Dagster runs in this process. Dagster is imported only once a run is due."""

import logging
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Self

from rki_assets.importing import without_collecting
from rki_assets.infections import ledger
from rki_assets.infections.bronze import judging
from rki_assets.infections.ledger import Rejection
from rki_assets.infections.raw import fetch_log
from rki_assets.infections.raw.official import OfficialTotals
from rki_assets.reasons import Reason
from rki_assets.runs import planner
from rki_assets.runs.planner import REFRESH, PlannedRun
from rki_assets.series.own import known_series
from rki_assets.series.raw.origins import ChosenOrigin
from rki_assets.settings import Settings
from rki_assets.sources import webhook
from rki_assets.warehouse.freshness import BUILDS_ON_STALE
from rki_assets.warehouse.opening import Warehouse

if TYPE_CHECKING:
    from rki_assets.runs.execution import Executor, RunResult

_log = logging.getLogger(__name__)


class Launcher:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        # The runs share these two, so that a source is asked once.
        self.totals = OfficialTotals(settings.totals_location)
        self.origin = ChosenOrigin(settings)
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._stack.close()
        # No run records this error, as when the source cannot even be asked for its newest day.
        if isinstance(error, Exception) and (url := self.settings.webhook_url):
            try:
                webhook.post(url, "a command failed.", str(error))
            except webhook.NotDeliveredError as lost:
                _log.warning(str(lost))

    def launch(self, run: PlannedRun, tags: Mapping[str, str] | None = None) -> "RunResult":
        return self._executor.execute(run, tags)

    def finish(
        self, on_day: Callable[[PlannedRun, "RunResult"], object] = lambda *_: None
    ) -> str | None:
        """Launches every run that is due. Returns why publishing failed, if it did."""
        tried: set[str] = set()
        while run := self._next_run(tried):
            tried.add(run.reason)
            result = self.launch(run)
            if run.job == REFRESH.job:
                # Another process can load a day between the plan and the run.
                if run.spared and BUILDS_ON_STALE in (result.failure or ""):
                    result = self.launch(REFRESH)
                return result.failure
            if run.day:
                on_day(run, result)
            elif result.failure:
                _log.warning(f"{run.assets[0][1]}: {result.failure}")
        return None

    def _next_run(self, tried: set[str]) -> PlannedRun | None:
        folder = self.settings.folder
        with Warehouse(folder) as warehouse:
            db = warehouse.connection
            run = planner.next_run(self.settings, db, known_series(self.settings.own_series), tried)
            file = run and run.day and fetch_log.read(folder, run.day).latest
            if file and not ledger.read(db).has_judged(file.day, file.sha256):
                # Should this second try kill the process too, the day blocks no later command.
                reason = Reason.INTERRUPTED()
                failure = Rejection(status="failed", sha256=file.sha256, reason=reason)
                with warehouse.transaction():
                    judging.reject(db, file.day, failure)
        return run

    @cached_property
    def _executor(self) -> "Executor":
        with without_collecting():
            from rki_assets.runs.execution import Executor

        return Executor(self.settings, self._stack, totals=self.totals, series_origin=self.origin)
