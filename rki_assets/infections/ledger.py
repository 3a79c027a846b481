"""The one record of what is loaded, kept in the warehouse beside the evidence for it."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from duckdb import DuckDBPyConnection
from pydantic import BaseModel

from rki_assets.infections.receipts import Receipt, Totals
from rki_assets.storage.sql import literal

TABLES = {
    "meta.loads": "publication_date DATE, sha256 VARCHAR, entry VARCHAR",
    # `detail` can name a path, and stays out of published/.
    "meta.rejections": "publication_date DATE, sha256 VARCHAR, entry VARCHAR, detail VARCHAR",
    "meta.official_totals": "publication_date DATE, cases BIGINT, deaths BIGINT",
}


class Load(BaseModel):
    """The version of a day whose rows are in history."""

    receipt: Receipt
    overridden: list[str] = []
    """Why it would have been refused, had the user not accepted it."""


class Rejection(BaseModel):
    """The latest version of a day that was tried, if it is not the loaded one."""

    status: Literal["refused", "failed"]
    sha256: str
    reason: str
    receipt: Receipt | None = None
    """Of a file that is merely implausible, and that other evidence may yet let in."""
    detail: str = ""


@dataclass(frozen=True)
class Ledger:
    loads: dict[date, Load] = field(default_factory=dict)
    """In order."""
    rejections: dict[date, Rejection] = field(default_factory=dict)
    official: dict[date, Totals] = field(default_factory=dict)

    def official_for(self, receipt: Receipt) -> Totals | None:
        return None if receipt.simulated else self.official.get(receipt.day)

    def agrees(self, receipt: Receipt) -> bool | None:
        """Whether cases and deaths equal RKI's totals. None if there are none to compare with."""
        official = self.official_for(receipt)
        return None if official is None else official == receipt.figures.totals

    def has_judged(self, day: date, sha256: str) -> bool:
        load, rejection = self.loads.get(day), self.rejections.get(day)
        return sha256 in (load and load.receipt.sha256, rejection and rejection.sha256)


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
        values = [day, load.receipt.sha256, load.model_dump_json()]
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
