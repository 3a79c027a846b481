"""The ledger: which version of each day is loaded, and why the latest one is not."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from duckdb import DuckDBPyConnection
from pydantic import BaseModel, Field

from rki_assets.infections.bronze.file_stats import STATS_KEYS, FileStats, Totals
from rki_assets.storage.reasons import StoredReason
from rki_assets.storage.sql import literal

TABLES = {
    "meta.loads": "publication_date DATE, sha256 VARCHAR, entry VARCHAR",
    # `detail` can name a path, and stays out of published/.
    "meta.rejections": "publication_date DATE, sha256 VARCHAR, entry VARCHAR, detail VARCHAR",
    "meta.official_totals": "publication_date DATE, cases BIGINT, deaths BIGINT",
}


class Load(BaseModel):
    """The version of a day whose rows are in history."""

    stats: FileStats = Field(validation_alias=STATS_KEYS)
    overridden: list[StoredReason] = []
    """Why it would have been refused, had the user not accepted it."""


class Rejection(BaseModel):
    """The latest version of a day that was tried, if it is not the loaded one."""

    status: Literal["refused", "withdrawn", "failed"]
    """A withdrawn version counts as refused once bronze's checks have reported on it."""
    sha256: str
    reason: StoredReason
    stats: FileStats | None = Field(default=None, validation_alias=STATS_KEYS)
    """Only for a file that is merely implausible, which other evidence may yet let in."""
    accepted: bool = False
    """Whether the user has overridden the refusal, so that silver is to load the file."""
    detail: str = ""

    @property
    def public_status(self) -> str:
        return "failed" if self.status == "failed" else "refused"


@dataclass(frozen=True)
class Ledger:
    loads: dict[date, Load] = field(default_factory=dict)
    """In order."""
    rejections: dict[date, Rejection] = field(default_factory=dict)
    official: dict[date, Totals] = field(default_factory=dict)

    def official_for(self, stats: FileStats) -> Totals | None:
        return None if stats.simulated else self.official.get(stats.day)

    def agrees(self, stats: FileStats) -> bool | None:
        """Whether cases and deaths equal RKI's totals. None if there are none to compare with."""
        official = self.official_for(stats)
        return None if official is None else official == stats.figures.totals

    def is_loaded(self, stats: FileStats) -> bool:
        return stats.day in self.loads and self.loads[stats.day].stats.sha256 == stats.sha256

    def was_loaded(self, stats: FileStats) -> bool:
        """Whether the version is loaded, or has only just been withdrawn."""
        found = self.rejections.get(stats.day)
        is_withdrawn = found and (found.status, found.sha256) == ("withdrawn", stats.sha256)
        return bool(is_withdrawn) or self.is_loaded(stats)

    def has_judged(self, day: date, sha256: str) -> bool:
        load, rejection = self.loads.get(day), self.rejections.get(day)
        return sha256 in (load and load.stats.sha256, rejection and rejection.sha256)


def read(db: DuckDBPyConnection) -> Ledger:
    loads = db.execute("SELECT publication_date, entry FROM meta.loads ORDER BY 1").fetchall()
    rejections = db.execute(
        "SELECT publication_date, entry, detail FROM meta.rejections ORDER BY 1"
    ).fetchall()
    official = db.execute("FROM meta.official_totals").fetchall()
    return Ledger(
        {day: Load.model_validate_json(entry) for day, entry in loads},
        {
            day: Rejection.model_validate_json(entry).model_copy(update={"detail": detail or ""})
            for day, entry, detail in rejections
        },
        {day: Totals(cases, deaths) for day, cases, deaths in official},
    )


def set_load(db: DuckDBPyConnection, day: date, load: Load | None) -> None:
    db.execute("DELETE FROM meta.loads WHERE publication_date = ?", [day])
    if load:
        values = [day, load.stats.sha256, load.model_dump_json()]
        db.execute("INSERT INTO meta.loads VALUES (?, ?, ?)", values)


def set_rejection(db: DuckDBPyConnection, day: date, rejection: Rejection | None) -> None:
    db.execute("DELETE FROM meta.rejections WHERE publication_date = ?", [day])
    if rejection:
        entry = rejection.model_dump_json(exclude={"detail"})
        values = [day, rejection.sha256, entry, rejection.detail]
        db.execute("INSERT INTO meta.rejections VALUES (?, ?, ?, ?)", values)


def add_official(db: DuckDBPyConnection, totals: dict[date, Totals]) -> None:
    days = f"unnest(string_split({literal(','.join(map(str, totals)))}, ','))::DATE"
    cases, deaths = ([*column] for column in zip(*totals.values(), strict=True))
    db.execute(f"DELETE FROM meta.official_totals WHERE publication_date IN (SELECT {days})")
    db.execute(
        f"INSERT INTO meta.official_totals SELECT {days}, unnest(?), unnest(?)", [cases, deaths]
    )
