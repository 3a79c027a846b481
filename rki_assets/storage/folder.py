"""Where everything lies in the data folder."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path


@dataclass(frozen=True)
class DataFolder:
    root: Path

    @property
    def raw(self) -> Path:
        return self.root / "raw" / "infections"

    @property
    def bronze(self) -> Path:
        return self.root / "bronze" / "infections"

    @property
    def warehouse(self) -> Path:
        return self.root / "warehouse.duckdb"

    @property
    def published(self) -> Path:
        return self.root / "published"

    @property
    def previously_published(self) -> Path:
        return self.root / "published.previous"

    @property
    def published_database(self) -> Path:
        return self.published / "rki.duckdb"

    @property
    def report(self) -> Path:
        return self.published / "report.html"

    @property
    def posted_signals(self) -> Path:
        return self.root / "posted-signals.json"

    @property
    def feed_id(self) -> Path:
        return self.root / "feed-id.txt"

    def raw_day(self, day: date) -> Path:
        return self.raw / str(day)

    def bronze_file(self, day: date) -> Path:
        return self.bronze / f"publication_date={day}" / "infections.parquet"

    def held_file(self, sha256: str) -> Path:
        """The rows of a day that was withdrawn after its files were pruned."""
        return self.root / "bronze" / "held" / f"{sha256}.parquet"

    @property
    def kept(self) -> Path:
        """What a run had to move out of its way, and may not delete."""
        return self.root / "kept"
