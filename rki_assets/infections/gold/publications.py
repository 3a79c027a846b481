"""gold.publications: the ledger and raw's log, as people read them."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection
from pandera.pandas import DataFrameModel

from rki_assets.days import DAY
from rki_assets.infections import ledger
from rki_assets.infections.bronze import plausibility
from rki_assets.infections.bronze.file_stats import Totals
from rki_assets.infections.gold.columns import PUBLISHED
from rki_assets.infections.gold.kinds import BOTH_FORMATS
from rki_assets.infections.ledger import Ledger, Load
from rki_assets.infections.raw import fetch_log
from rki_assets.reasons import Reason, joined, to_json
from rki_assets.storage import tables
from rki_assets.storage.builds import WHOLE, Build, Builds
from rki_assets.storage.code import code_version
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.reasons import PARTS
from rki_assets.storage.tables import (
    BigCount,
    Day,
    Table,
    Text,
    Truth,
    described,
    one_of,
    optional,
)


class Publications(DataFrameModel):
    """One row is a publication day that was tried. The figures are those of the loaded file."""

    publication_date: Day = described(PUBLISHED, unique=True)
    status: Text = one_of(["loaded", "refused", "missing", "failed"], "The outcome.")
    reason: Text = optional("Why it is not loaded, or why a replacement was refused.")
    sha256: Text = optional("Of the raw file, as served.", str_matches=r"^[0-9a-f]{64}$")
    row_count: BigCount = optional("Rows in the file.", gt=0)
    cases_total: BigCount = optional("Cases since the pandemic began.")
    new_cases: BigCount = optional(
        "The change since the calendar day before or, if its total is unknown, what the flags say."
    )
    deaths_total: BigCount = optional("Deaths since the pandemic began.")
    new_deaths: BigCount = optional("The same for deaths.")
    recovered_total: BigCount = optional("Recoveries, as RKI estimates them.")
    agrees_with_rki: Truth = optional(
        "Whether cases and deaths equal RKI's official totals; empty if not compared."
    )
    rows_added: BigCount = optional("Against the loaded publication before.", ge=0)
    rows_removed: BigCount = optional("Against the loaded publication before.", ge=0)
    unknown_age_cases: BigCount = optional("Cases of unknown age.")
    unknown_gender_cases: BigCount = optional("Cases of unknown gender.")
    accepted_implausible: Truth = optional("Whether a user overrode a refusal; see reason.")
    warnings: Text = optional("What is odd about the file, one sentence per line.")
    simulated: Truth = optional("Whether the file is simulated and not RKI's.")
    reason_parts: Text = optional(f"The reason {PARTS}")
    warnings_parts: Text = optional("The warnings, in the same way.")


TABLE = Table("gold.publications", Publications, files=BOTH_FORMATS, order="ALL")
# The log has the details, which can name the operator's paths and servers.
_ABSENCES = {
    "missing": ("missing", Reason.NOT_PUBLISHED()),
    "unreachable": ("missing", Reason.UNREACHABLE()),
    "failed": ("failed", Reason.NOT_FETCHED()),
}


def frame(db: DuckDBPyConnection, folder: DataFolder) -> pd.DataFrame:
    counted = "SELECT {0}, count(*) FROM silver.history WHERE {0} IS NOT NULL GROUP BY 1"
    churn = {
        name: dict(db.execute(counted.format(bound)).fetchall())
        for name, bound in (("rows_added", "valid_from"), ("rows_removed", "valid_to"))
    }
    found = [
        row | {name: counts.get(row["publication_date"], 0) for name, counts in churn.items()}
        if row["status"] == "loaded"
        else row
        for row in rows(ledger.read(db), folder)
    ]
    return tables.to_frame(
        Publications, pa.Table.from_pylist(found, tables.arrow_schema(Publications))
    )


def wanted(db: DuckDBPyConnection, folder: DataFolder) -> Builds:
    inputs = list(rows(ledger.read(db), folder))
    return {WHOLE: Build.of(inputs, code_version(__name__))}


def rows(known: Ledger, folder: DataFolder) -> Iterator[dict[str, Any]]:
    """All but the counts of rows added and removed, which need history."""
    absences = {record.day: record.absence for record in fetch_log.each(folder) if record.absence}
    for day in sorted({*known.loads, *known.rejections, *absences}):
        row: dict[str, Any] = {"publication_date": day}
        if day in known.loads:
            yield row | _loaded(known, known.loads[day])
        elif rejection := known.rejections.get(day):
            row |= {"status": rejection.public_status, "sha256": rejection.sha256}
            yield row | _with_parts(reason=rejection.reason)
        else:
            status, reason = _ABSENCES[absences[day].kind]
            yield row | {"status": status} | _with_parts(reason=reason)


def _with_parts(**texts: str | None) -> dict[str, str | None]:
    return texts | {f"{column}_parts": to_json(text) for column, text in texts.items()}


def _loaded(known: Ledger, load: Load) -> dict[str, Any]:
    stats, figures = load.stats, load.stats.figures
    # Worked out here and not when the day was loaded, so that the order of loading plays no part.
    news, warnings = figures.news, list(stats.warnings)
    if before := _totals_of_the_day_before(known, load):
        news = Totals(figures.cases_total - before.cases, figures.deaths_total - before.deaths)
        warnings += plausibility.oddities_since(before, figures)
    if official := known.official_for(stats):
        warnings += plausibility.different_from(official, figures)
    reasons = [Reason.ACCEPTED_ALTHOUGH_IMPLAUSIBLE(), *load.overridden] if load.overridden else []
    if rejection := known.rejections.get(stats.day):
        said = (
            Reason.REPLACEMENT_FAILED
            if rejection.status == "failed"
            else Reason.REPLACEMENT_REFUSED
        )
        reasons += [said(), rejection.reason]
    told = _with_parts(reason=joined(reasons) or None, warnings=joined(warnings, "\n") or None)
    return figures.model_dump() | {
        **told,
        "status": "loaded",
        "sha256": stats.sha256,
        "new_cases": news.cases,
        "new_deaths": news.deaths,
        "agrees_with_rki": known.agrees(stats),
        "accepted_implausible": bool(load.overridden),
        "simulated": stats.simulated,
    }


def _totals_of_the_day_before(known: Ledger, load: Load) -> Totals | None:
    stats = load.stats
    official, before = known.official.get(stats.day - DAY), known.loads.get(stats.day - DAY)
    if official and known.agrees(stats):
        return official
    if before and not (before.overridden or load.overridden):
        return before.stats.figures.totals
    return None
