"""Raw, bronze and silver as Dagster shows them: a partition for each day, with its checks."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any

import dagster as dg
import pandas as pd

from rki_assets import checks
from rki_assets.checks import MATCHES_SCHEMA, Claim
from rki_assets.days import BERLIN, DAY, FIRST_PUBLICATION
from rki_assets.errors import PlainError
from rki_assets.infections import bronze, cleaning, plausibility, records
from rki_assets.infections.ledger import Ledger
from rki_assets.infections.outcomes import Outcome
from rki_assets.infections.parse import SPELLINGS
from rki_assets.infections.receipts import Receipt
from rki_assets.infections.schemas import Bronze, Silver
from rki_assets.infections.verdicts import AGREES, FOLLOWS
from rki_assets.storage import tables
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.io_managers import AS_OF
from rki_assets.tabular import DelimitedFile

# The offset makes today a partition, since RKI publishes in the morning.
publication_days = dg.DailyPartitionsDefinition(
    start_date=str(FIRST_PUBLICATION), timezone=BERLIN.key, end_offset=1
)
RAW, BRONZE, SILVER = LAYERS = [
    dg.AssetKey([layer, "infections"]) for layer in ("raw", "bronze", "silver")
]
Findings = dict[dg.AssetCheckKey, checks.Finding]

IS_PUBLISHED = Claim("is_published", "The source has a file for this day.", blocking=False)
AGREES_WITH_RKI = Claim(AGREES, "Cases and deaths equal RKI's official totals.")
FOLLOWS_NEIGHBOURS = Claim(FOLLOWS, "It fits the nearest loaded days, nationally and by county.")
HAS_NO_ODDITIES = Claim(
    "has_no_oddities", "No unknown county, odd date, falling total or mismatch.", blocking=False
)
_ON_ITS_OWN = [
    Claim("covers_all_counties", "All 411 counties have rows."),
    Claim("flags_match_signs", "Counts are negative just where their flag is -1, and few are."),
    Claim("is_of_its_day", "Datenstand and reporting dates fit the publication day."),
]
CARRIES_ROWS = Claim(
    "carries_rows_and_totals", "Rows, cases, deaths and recoveries are those of bronze."
)
CLAIMS = {
    RAW: [IS_PUBLISHED],
    BRONZE: [MATCHES_SCHEMA, *_ON_ITS_OWN, FOLLOWS_NEIGHBOURS, AGREES_WITH_RKI, HAS_NO_ODDITIES],
    SILVER: [MATCHES_SCHEMA, CARRIES_ROWS],
}
WITHOUT_A_FILE = {
    dg.AssetCheckKey(key, claim.name): checks.Finding(
        claim, ("Not checked, as the day is not published.",), waived=True
    )
    for key in (BRONZE, SILVER)
    for claim in CLAIMS[key]
}
_RAW_COLUMNS = [column._replace(sql_type="text") for column in tables.columns(Bronze)]


def _spec(
    key: dg.AssetKey, about: str | None, kind: str, columns: list[tables.Column], **metadata: str
) -> dg.AssetSpec:
    return dg.AssetSpec(
        key,
        deps=LAYERS[: LAYERS.index(key)][-1:],
        description=about,
        group_name=key.path[0],
        kinds={kind},
        partitions_def=publication_days,
        skippable=True,
        metadata={
            checks.COLUMN_SCHEMA: checks.column_schema(columns),
            "partition_expr": "publication_date",
            **metadata,
        },
    ).with_io_manager_key("io_manager")


SPECS = {
    RAW: _spec(
        RAW,
        "One day's publication, byte for byte, with its sha256, size, origin and licence.",
        "csv",
        _RAW_COLUMNS,
    ),
    BRONZE: _spec(BRONZE, inspect.getdoc(Bronze), "parquet", tables.columns(Bronze)),
    SILVER: _spec(
        SILVER,
        inspect.getdoc(Silver),
        "duckdb",
        tables.columns(Silver),
        **{AS_OF: "silver.infections_as_of"},
    ),
}


def check_specs(key: dg.AssetKey) -> list[dg.AssetCheckSpec]:
    # Not Dagster's `blocking`: a day that fails is never written, and must not stop the others.
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return [
            dg.AssetCheckSpec(
                claim.name,
                asset=key,
                description=claim.description,
                partitions_def=publication_days,
            )
            for claim in CLAIMS[key]
        ]


def raw_metadata(folder: DataFolder, file: records.RawFile) -> dict[str, Any]:
    provenance = file.model_dump(include={"sha256", "size", "origin", "licence", "simulated"})
    return (
        provenance
        | {"path": dg.MetadataValue.path(file.path(folder))}
        | _raw_preview(file.path(folder))
    )


def table_metadata(folder: DataFolder, key: dg.AssetKey, receipt: Receipt) -> dict[str, Any]:
    metadata = receipt.figures.model_dump(exclude={"row_count", "fingerprint"})
    with suppress(PlainError):
        rows = bronze.first_rows(folder.bronze_file(receipt.day), checks.PREVIEW_ROWS)
        metadata |= checks.preview((cleaning.clean(rows) if key == SILVER else rows).to_pandas())
    return metadata | {checks.ROW_COUNT: receipt.figures.row_count}


def findings(outcome: Outcome, known: Ledger) -> Findings:
    """Of the checks that the day got as far as."""
    return {dg.AssetCheckKey(key, f.claim.name): f for key, f in _findings(outcome, known)}


def late_agreement(known: Ledger, day: date) -> Findings:
    """For a loaded day whose official totals have come since."""
    return {dg.AssetCheckKey(BRONZE, AGREES): _agreement(known, known.loads[day].receipt, True)}


def _findings(outcome: Outcome, known: Ledger) -> Iterator[tuple[dg.AssetKey, checks.Finding]]:
    if outcome.status == "unreachable":
        return
    yield RAW, IS_PUBLISHED.with_problems(outcome.reason if outcome.status == "missing" else None)
    if outcome.receipt or outcome.problems:
        yield BRONZE, MATCHES_SCHEMA.with_problems(*outcome.problems.get(MATCHES_SCHEMA.name, []))
    if (receipt := outcome.receipt) is None:
        return
    is_waived = not outcome.is_trouble
    for claim in _ON_ITS_OWN:
        yield BRONZE, checks.Finding(claim, tuple(outcome.problems.get(claim.name, [])), is_waived)
    if FOLLOWS in outcome.problems:
        yield (
            BRONZE,
            checks.Finding(FOLLOWS_NEIGHBOURS, tuple(outcome.problems[FOLLOWS]), is_waived),
        )
    else:
        why = (
            "it is implausible on its own"
            if any(outcome.problems.values())
            else "no other day is loaded"
        )
        yield BRONZE, _not_compared(FOLLOWS_NEIGHBOURS, why)
    yield BRONZE, _agreement(known, receipt, is_waived or not outcome.problems.get(AGREES))
    before = known.loads.get(receipt.day - DAY)
    since = (
        plausibility.oddities_since(before.receipt.figures.totals, receipt.figures)
        if before and not before.overridden
        else []
    )
    yield BRONZE, HAS_NO_ODDITIES.with_problems(*receipt.warnings, *since)
    if outcome.status == "loaded":
        # The loader audits both before it commits. A day that breaks either has failed instead.
        yield from ((SILVER, claim.with_problems()) for claim in CLAIMS[SILVER])


def _agreement(known: Ledger, receipt: Receipt, is_waived: bool) -> checks.Finding:
    if official := known.official_for(receipt):
        differences = plausibility.different_from(official, receipt.figures)
        return checks.Finding(AGREES_WITH_RKI, tuple(differences), is_waived)
    why = (
        "the file is simulated"
        if receipt.simulated
        else "RKI's totals for this day are not at hand"
    )
    return _not_compared(AGREES_WITH_RKI, why)


def _not_compared(claim: Claim, why: str) -> checks.Finding:
    return checks.Finding(claim, (f"Not compared, as {why}.",), waived=True)


def _raw_preview(path: Path) -> dict[str, Any]:
    # Bronze says what is wrong with a bad file. It also counts the rows, as it unpacks them all.
    with suppress(PlainError, OSError):
        file = DelimitedFile(path, [column.name for column in _RAW_COLUMNS], spellings=SPELLINGS)
        positions, width = file.header.positions, len(file.header.names)
        first = [row.cells for row in islice(file.rows(), checks.PREVIEW_ROWS)]
        whole = [cells for cells in first if len(cells) == width]
        frame = pd.DataFrame({name: [row[at] for row in whole] for name, at in positions.items()})
        return {"preview": checks.preview(frame)["preview"]}
    return {}
