"""Where data comes from and goes. Passed as a value, and never part of Dagster's run records."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from rki_assets.errors import PlainError
from rki_assets.storage.folder import DataFolder

RKI_TOTALS_URL = (
    "https://raw.githubusercontent.com/robert-koch-institut/COVID-19-Todesfaelle_in_Deutschland"
    "/main/COVID-19-Todesfaelle_Deutschland.csv"
)
# The sensors read the last few runs to tell whether another would be in vain.
_RUNS_KEPT, _FEWEST_RUNS_KEPT = 100, 20


@dataclass(frozen=True)
class Settings:
    """The addresses can hold credentials, so none is shown."""

    data_dir: Path = Path("data")
    source: str | None = field(default=None, repr=False)
    """A folder, file or URL of case files. None is RKI itself."""
    totals: str | None = field(default=None, repr=False)
    dagster_home: str | None = None
    report_url: str | None = field(default=None, repr=False)
    webhook_url: str | None = field(default=None, repr=False)
    series_source: str | None = field(default=None, repr=False)
    """A folder of versions, or the base URL of git mirrors."""
    own_series: str | None = None
    """Python files that declare further series, separated as in PATH."""
    definitions: str | None = None
    """A Python file or module with the user's own assets, for the UI to serve."""
    runs_kept: int = _RUNS_KEPT
    """How many runs of `load_series` and `refresh` stay in Dagster's history."""

    @classmethod
    def from_environment(cls) -> Self:
        return cls(
            data_dir=Path(_variable("RKI_DATA_DIR") or "data"),
            source=_variable("RKI_SOURCE"),
            totals=_variable("RKI_TOTALS"),
            dagster_home=_variable("DAGSTER_HOME"),
            report_url=_variable("RKI_REPORT_URL"),
            webhook_url=_variable("RKI_WEBHOOK_URL"),
            series_source=_variable("RKI_SERIES_SOURCE"),
            own_series=_variable("RKI_OWN_SERIES"),
            definitions=_variable("RKI_DEFINITIONS"),
            runs_kept=_runs_kept(),
        )

    @property
    def folder(self) -> DataFolder:
        return DataFolder(self.data_dir.expanduser().resolve())

    @property
    def totals_location(self) -> str | None:
        """Whoever names their own source expects no request to go anywhere else."""
        return self.totals or (None if self.source else RKI_TOTALS_URL)

    @property
    def has_series_source(self) -> bool:
        """As with the totals, a source of one's own for the case file rules out RKI."""
        return bool(self.series_source or not self.source)


def _runs_kept() -> int:
    text = _variable("RKI_RUNS_KEPT") or str(_RUNS_KEPT)
    if not text.isdecimal() or int(text) < _FEWEST_RUNS_KEPT:
        raise PlainError(f"RKI_RUNS_KEPT is {text!r}. Give a number from {_FEWEST_RUNS_KEPT} up.")
    return int(text)


def _variable(name: str) -> str | None:
    return os.environ.get(name, "").strip() or None
