"""Which signals are new, and have not been posted. The record outlasts a rebuilt warehouse."""

from contextlib import suppress
from datetime import date, timedelta

from duckdb import DuckDBPyConnection
from pydantic import BaseModel, ValidationError

from rki_assets.report import news
from rki_assets.report.news import Told
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.staging import write_whole

# What a load brings from further back than this is history.
_NEWS_FOR = timedelta(28)


class _Record(BaseModel):
    reached: dict[str, date] = {}
    """Each series' newest publication, when all its signals were last dealt with."""
    done: set[str] = set()
    has_webhook: bool = False
    """Once a run has had one, a run without one leaves new signals to the next that has."""


class Outbox:
    """Its user holds the writer's lock."""

    def __init__(self, folder: DataFolder, db: DuckDBPyConnection, can_post: bool) -> None:
        self._folder, self._can_post, self._record = folder, can_post, _Record()
        # Without a record, all that is loaded counts as a first load.
        with suppress(FileNotFoundError, ValidationError):
            self._record = _Record.model_validate_json(folder.posted_signals.read_bytes())
        self._record.has_webhook |= can_post
        newest = """SELECT series, max(publication_date) FROM gold.series_publications
            WHERE status = 'loaded' GROUP BY series"""
        self._newest: dict[str, date] = dict(db.execute(newest).fetchall())
        self._first = max(self._newest.values(), default=date.max) - _NEWS_FOR
        self._recent = news.signals_since(db, self._first)

    def new(self) -> list[Told]:
        return [
            signal
            for signal in self._recent
            if signal.publication_date >= self._record.reached.get(signal.series, date.max)
            and signal.key not in self._record.done
        ]

    def is_due(self) -> bool:
        return (
            bool(self._can_post and self.new())
            or not self._newest.keys() <= self._record.reached.keys()
        )

    def mark(self, signals: list[Told]) -> None:
        self._record.done |= {signal.key for signal in signals}
        write_whole(self._folder.root, self._folder.posted_signals, self._record.model_dump_json())

    def settle(self) -> None:
        """Puts all behind us but what a webhook still waits for."""
        waiting = self.new() if self._record.has_webhook else []
        reached = self._record.reached
        for series in self._newest.keys() - {signal.series for signal in waiting}:
            reached[series] = max(self._newest[series], reached.get(series, date.min))
        # A key begins with its day.
        self._record.done = {key for key in self._record.done if key >= str(self._first)}
        self.mark([signal for signal in self._recent if signal not in waiting])
