"""One step takes a series' new versions through raw, bronze and silver."""

import inspect
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

import dagster as dg
import pandas as pd
from duckdb import DuckDBPyConnection
from pydantic import Field

from rki_assets import checks, days
from rki_assets.checks import MATCHES_SCHEMA, Claim
from rki_assets.defs.resources import ListenerParam, OriginParam, WarehouseParam
from rki_assets.defs.series.deferred import defer
from rki_assets.errors import PlainError
from rki_assets.series import bronze, updating, warehouse
from rki_assets.series.declaration import Series
from rki_assets.series.models import Values
from rki_assets.series.raw import Shelf
from rki_assets.series.standing import LATE_AFTER_DAYS, standing
from rki_assets.series.updating import Outcome
from rki_assets.storage import tables
from rki_assets.storage.sql import first_row, identifier

LAYERS = RAW, BRONZE, SILVER = "raw", "bronze", "silver"
SERIES_TAG = "rki/series"

SOURCE_ANSWERS = Claim("source_answers", "The source gave its versions.")
IS_PLAUSIBLE = Claim(
    "is_plausible", "The parts add up, and the history and units of the last good version are kept."
)
IS_CURRENT = Claim("is_current", "The newest version is not late, or the series has ended.", False)
_CLAIMS = {RAW: [SOURCE_ANSWERS], BRONZE: [MATCHES_SCHEMA, IS_PLAUSIBLE], SILVER: [IS_CURRENT]}


class SeriesConfig(dg.Config):
    since: str | None = Field(default=None, description="Leave out versions before this ISO day.")
    force: bool = Field(default=False, description="Fetch and load again what is loaded already.")
    accept_implausible: bool = Field(
        default=False, description="Load implausible versions anyway, and record that."
    )


def step_name(series: Series) -> str:
    return f"series__{series.name}"


def series_assets(series: Series) -> dg.AssetsDefinition:
    keys = {layer: dg.AssetKey([layer, series.name]) for layer in LAYERS}

    @dg.multi_asset(
        name=step_name(series),
        specs=list(_specs(series, keys)),
        # Not Dagster's `blocking`: a refused version is never written, and must stop nothing.
        check_specs=[
            dg.AssetCheckSpec(claim.name, asset=keys[layer], description=claim.description)
            for layer, claims in _CLAIMS.items()
            for claim in claims
        ],
        can_subset=True,
    )
    def update(
        context: dg.AssetExecutionContext,
        config: SeriesConfig,
        series_origin: OriginParam,
        database: WarehouseParam,
        listener: ListenerParam,
    ) -> Iterator[Any]:
        chosen = [layer for layer in LAYERS if keys[layer] in context.selected_asset_keys]
        since = date.fromisoformat(config.since) if config.since else None
        options = updating.Options(since, config.force, config.accept_implausible)
        shelf = Shelf(database.folder, series.name)
        with checks.plain_failures():
            origin = series_origin.get() if RAW in chosen else None
            outcome = updating.update(
                series, shelf, origin, database, options, load=bool({BRONZE, SILVER} & {*chosen})
            )
            listener(outcome)
            for layer, finding in _findings(outcome, series, shelf, database.connection):
                check = dg.AssetCheckKey(keys[layer], finding.claim.name)
                if check in context.selected_asset_check_keys:
                    yield finding.result(keys[layer])
            failure = outcome.failure and f"{series.name}: {outcome.failure}"
            if failure and defer(context, keys[chosen[0]], failure):
                failure = None
            # What a failed look materializes would pass for fresh.
            for layer in () if failure and not outcome.verdicts else chosen:
                metadata = _metadata(layer, shelf, database.connection)
                yield dg.MaterializeResult(asset_key=keys[layer], metadata=metadata)
            if failure:
                raise PlainError(failure)

    return update


def _specs(series: Series, keys: dict[str, dg.AssetKey]) -> Iterator[dg.AssetSpec]:
    typed = bronze.columns(series)
    about = {
        RAW: f"{series.title} ({series.credit}): each version, byte for byte, with its sha256 "
        "and licence.",
        BRONZE: inspect.getdoc(series.model) or f"One row is a source row of {series.title}.",
        SILVER: f"This series' part of silver.indicators. {inspect.getdoc(Values)}",
    }
    columns = {
        RAW: [column._replace(sql_type="text") for column in typed[1:]],
        BRONZE: typed,
        SILVER: tables.columns(Values),
    }
    # It is fresh while its source is looked at. Whether that has news is up to `is_current`.
    fresh = dg.FreshnessPolicy.time_window(timedelta(LATE_AFTER_DAYS[series.period]))
    for place, (layer, kind) in enumerate(zip(LAYERS, ("csv", "parquet", "duckdb"), strict=True)):
        yield dg.AssetSpec(
            keys[layer],
            deps=[keys[earlier] for earlier in LAYERS[:place][-1:]],
            description=about[layer],
            group_name=layer,
            kinds={kind},
            tags={SERIES_TAG: "true"},
            skippable=True,
            freshness_policy=fresh if layer == SILVER else None,
            metadata={checks.COLUMN_SCHEMA: checks.column_schema(columns[layer])},
        )


def _findings(
    outcome: Outcome, series: Series, shelf: Shelf, db: DuckDBPyConnection
) -> Iterator[tuple[str, checks.Finding]]:
    verdicts, look = warehouse.verdicts(db, series.name), shelf.last_look()
    if look:
        yield RAW, SOURCE_ANSWERS.with_problems(look.problem)
    if not verdicts:
        return
    newest = verdicts[max(verdicts)]
    for claim in _CLAIMS[BRONZE]:
        failed = {
            v.publication_date: v
            for v in (*outcome.verdicts, newest)
            if v.failed_check == claim.name
        }
        problems = tuple(f"{day}: {verdict.reason}" for day, verdict in failed.items())
        is_past = newest.publication_date not in failed
        yield BRONZE, checks.Finding(claim, problems[-tables.MAX_VIOLATIONS :], waived=is_past)
    stands = standing(series, verdicts, look, days.today())
    late = f"The newest version is that of {stands.last_publication}."
    yield SILVER, IS_CURRENT.with_problems(late if stands.state == "late" else stands.problem)


def _metadata(layer: str, shelf: Shelf, db: DuckDBPyConnection) -> dict[str, Any]:
    loaded = [v for v in warehouse.verdicts(db, shelf.series).values() if v.is_loaded]
    if layer == RAW:
        kept = [entries[-1] for _, entries in sorted(shelf.entries().items(), reverse=True)]
        shown = {"publication_date", "file", "licence"}
        frame = pd.DataFrame(
            entry.model_dump(include=shown) for entry in kept[: checks.PREVIEW_ROWS]
        )
        newest = (
            kept[0].model_dump(mode="json", include={"sha256", "licence", "source"}) if kept else {}
        )
        path = dg.MetadataValue.path(shelf.path)
        return checks.preview(frame, len(kept)) | newest | {"path": path}
    if not loaded:
        return checks.preview(pd.DataFrame())
    view, day = f"{layer}.{identifier(shelf.series)}", loaded[-1].publication_date
    rows, count = (
        f"FROM {view} WHERE publication_date = '{day}'",
        sum(v.row_count or 0 for v in loaded),
    )
    if layer == SILVER:
        rows, count = f"FROM {view}", first_row(db, f"SELECT count(*) FROM {view}")[0]
    head = db.sql(f"{rows} LIMIT {checks.PREVIEW_ROWS}").to_arrow_table().to_pandas()
    return checks.preview(head, count) | {"versions": len(loaded), "publication_date": str(day)}
