"""bronze/infections: typed Parquet. Every refusal of a publication is decided here."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import dagster as dg
from pydantic import Field

from rki_assets import checks, settings
from rki_assets.checks import MATCHES_SCHEMA, Claim, Finding
from rki_assets.days import DAY
from rki_assets.defs import raw
from rki_assets.defs.attempts import noting_failure
from rki_assets.defs.resources import (
    Folder,
    Staging,
    Warehouse,
    day_of,
    publication_days,
    runs_too,
)
from rki_assets.errors import BadFileError
from rki_assets.infections import bronze, plausibility, records, warehouse
from rki_assets.infections.official import official_totals
from rki_assets.infections.records import OfficialTotals, RawFile, Receipt
from rki_assets.infections.schemas import Bronze
from rki_assets.storage import tables
from rki_assets.storage.folder import DataFolder

KEY = dg.AssetKey(["bronze", "infections"])

COVERS_ALL_COUNTIES = Claim("covers_all_counties", "All 411 counties have rows.")
FLAGS_MATCH_SIGNS = Claim("flags_match_signs", "Counts are negative just where their flag is -1.")
IS_OF_ITS_DAY = Claim("is_of_its_day", "Datenstand and reporting dates fit the publication day.")
FOLLOWS_DAY_BEFORE = Claim(
    "follows_the_day_before", "The flags explain the change since the day before, within 1%."
)
AGREES_WITH_RKI = Claim(
    "agrees_with_rki",
    "Cases and deaths equal RKI's official totals. Skipped if those are not at hand.",
    blocking=False,
)
HAS_NO_ODDITIES = Claim(
    "has_no_oddities", "No unknown county, odd date, falling total or mismatch.", blocking=False
)


class BronzeConfig(dg.Config):
    accept_implausible: bool = Field(
        default=False, description="Load an implausible publication anyway, and record that."
    )


@dataclass(frozen=True)
class Accepted:
    file: bronze.BronzeFile
    official: OfficialTotals | None


class BronzeIOManager(dg.IOManager):
    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder

    def handle_output(self, context: dg.OutputContext, obj: Accepted) -> None:
        with checks.plain_failures():
            path = bronze.keep(self._folder, obj.file, obj.official)
        context.add_output_metadata({"path": dg.MetadataValue.path(path)})

    def load_input(self, context: dg.InputContext) -> bronze.BronzeFile:
        with checks.plain_failures():
            return bronze.read(self._folder, day_of(context))


@dg.io_manager(required_resource_keys={"folder"}, description="Swaps in a day's Parquet file.")
def bronze_io_manager(context: dg.InitResourceContext) -> BronzeIOManager:
    return BronzeIOManager(context.resources.folder)


# A subsettable multi-asset is the one kind whose checks may stay unevaluated, and a comparison
# that was not made must show as neither passed nor failed.
@dg.multi_asset(
    name="bronze__infections",
    outs={
        "result": dg.AssetOut(
            key=KEY,
            group_name="bronze",
            description=inspect.getdoc(Bronze),
            kinds={"parquet"},
            io_manager_key="bronze_io_manager",
            is_required=False,
            metadata={checks.COLUMN_SCHEMA: checks.column_schema(tables.columns(Bronze))},
        )
    },
    ins={"file": dg.AssetIn(raw.KEY)},
    can_subset=True,
    partitions_def=publication_days,
    op_tags=raw.PARSE_QUEUE,
    check_specs=checks.check_specs(
        KEY.path,
        MATCHES_SCHEMA,
        COVERS_ALL_COUNTIES,
        FLAGS_MATCH_SIGNS,
        IS_OF_ITS_DAY,
        FOLLOWS_DAY_BEFORE,
        AGREES_WITH_RKI,
        HAS_NO_ODDITIES,
    ),
)
def bronze_infections(
    context: dg.AssetExecutionContext,
    config: BronzeConfig,
    file: RawFile,
    folder: Folder,
    staging: Staging,
    database: Warehouse,
) -> Iterator[Any]:
    day = file.day
    with checks.plain_failures(), noting_failure(folder, database, day):
        try:
            with bronze.draft(file.path(folder), day, staging) as draft:
                official = official_totals(settings.totals())
                totals = official.totals.get(day)
                before = records.read(folder, day - DAY).accepted
                findings = _judge(draft, day, before, totals)
                receipt = _receipt(file, draft, findings)
                sealed = draft.seal(receipt)
        except BadFileError as error:
            yield MATCHES_SCHEMA.with_problems(str(error)).result()
            raise
        if not config.accept_implausible and receipt.implausible:
            yield from (found.result() for found in findings)
            raise BadFileError(
                f"{' '.join(receipt.implausible)} If the file is right all the same, load it "
                "with --accept-implausible (in the UI: accept_implausible)."
            )

    rows = receipt.figures.row_count
    if KEY in context.selected_asset_keys:
        comparison = totals.equal(receipt.figures) if totals else None
        yield dg.Output(
            Accepted(sealed, totals),
            metadata={
                **checks.preview(tables.to_frame(Bronze, draft.first_rows), rows),
                **receipt.figures.model_dump(exclude={"row_count", "fingerprint"}),
                "agrees_with_rki": comparison if totals else f"not compared: {official.why_absent}",
            },
        )
        yield dg.AssetObservation(raw.KEY, partition=str(day), metadata={checks.ROW_COUNT: rows})
        if not runs_too(context, "silver", "infections"):
            # Silver would renew the view. Leaving that to it keeps parsing clear of the lock.
            with checks.plain_failures():
                warehouse.renew_bronze_view(folder, database.connection)
    yield from (replace(found, waived=config.accept_implausible).result() for found in findings)


def _judge(
    draft: bronze.Draft, day: date, before: Receipt | None, official: OfficialTotals | None
) -> list[Finding]:
    tally, figures = draft.tally, draft.tally.figures
    confirmed = official is not None and official.equal(figures)
    breaks = [] if confirmed else plausibility.breaks_from(before, figures)
    findings = [
        # The parser has run Pandera on every block, and would have raised.
        MATCHES_SCHEMA.with_problems(),
        COVERS_ALL_COUNTIES.with_problems(*plausibility.missing_counties(tally)),
        FLAGS_MATCH_SIGNS.with_problems(*plausibility.contradicting_flags(tally)),
        IS_OF_ITS_DAY.with_problems(
            *plausibility.signs_of_another_day(tally, draft.stated_days, day)
        ),
        FOLLOWS_DAY_BEFORE.with_problems(*breaks),
        HAS_NO_ODDITIES.with_problems(
            *plausibility.oddities(tally, day), *plausibility.oddities_since(before, figures)
        ),
    ]
    if official:
        # A small difference warns and a large one refuses.
        claim = replace(AGREES_WITH_RKI, blocking=any(plausibility.far_from(official, figures)))
        findings.append(claim.with_problems(*plausibility.different_from(official, figures)))
    return findings


def _receipt(file: RawFile, draft: bronze.Draft, findings: list[Finding]) -> Receipt:
    return Receipt(
        **file.model_dump(include={"day", "sha256", "licence", "simulated"}),
        figures=draft.tally.figures,
        warnings=list(plausibility.oddities(draft.tally, file.day)),
        implausible=[problem for found in findings if found.blocks for problem in found.problems],
    )
