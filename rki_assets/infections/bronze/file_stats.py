"""What parsing found out about one version of a publication. It depends on no other day."""

from datetime import date
from typing import NamedTuple

from pydantic import AliasChoices, BaseModel

from rki_assets.storage.reasons import StoredReason

# Ledgers and bronze files of formats 1 and 2 store a file's stats under the second key.
STATS_KEYS = AliasChoices("stats", "receipt")


class Totals(NamedTuple):
    cases: int
    deaths: int


class Figures(BaseModel):
    """The national figures. `new_cases` and `new_deaths` are what the flags claim."""

    row_count: int = 0
    cases_total: int = 0
    new_cases: int = 0
    deaths_total: int = 0
    new_deaths: int = 0
    recovered_total: int = 0
    unknown_age_cases: int = 0
    unknown_gender_cases: int = 0
    rows_flagged_as_news: int = 0
    fingerprint: int = 0
    """Equal for files with the same rows, in any order and spelling."""

    @property
    def totals(self) -> Totals:
        return Totals(self.cases_total, self.deaths_total)

    @property
    def news(self) -> Totals:
        return Totals(self.new_cases, self.new_deaths)


class FileStats(BaseModel):
    day: date
    sha256: str
    licence: str
    simulated: bool
    figures: Figures
    warnings: list[StoredReason]
    faults: dict[str, list[StoredReason]] = {}
    """By the name of the check, why the file is implausible on its own."""
    newest_report: date | None = None

    @property
    def key(self) -> tuple[date, str]:
        return self.day, self.sha256
