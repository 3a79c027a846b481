"""A series' raw, bronze and silver assets. Each takes all versions that are new to it."""

import inspect
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

import dagster as dg
import pandas as pd
from pydantic import Field

from rki_assets import checks, days
from rki_assets.checks import MATCHES_SCHEMA, Claim, Finding
from rki_assets.defs.io_managers.files import files_of
from rki_assets.defs.resources import OriginParam, StagingParam, WarehouseParam, step_config
from rki_assets.errors import PlainError
from rki_assets.series.bronze import parquet
from rki_assets.series.bronze.parquet import Manifest
from rki_assets.series.declaration import Series
from rki_assets.series.lateness import LATE_AFTER_DAYS
from rki_assets.series.raw import fetching
from rki_assets.series.raw.shelf import Shelf
from rki_assets.series.rki import RKI_SERIES
from rki_assets.series.schemas import Values
from rki_assets.series.silver import merging, shared_tables, sweep
from rki_assets.series.silver.decisions import Request
from rki_assets.series.silver.shared_tables import TriedVersion
from rki_assets.series.status import status_of
from rki_assets.storage import tables
from rki_assets.storage.derived import Renewal
from rki_assets.warehouse.holdings import holds_simulated

SERIES_TAG = "rki/series"

SOURCE_ANSWERS = Claim("source_answers", "The source gave its versions.")
IS_READABLE = Claim("matches_schema", "Each version meets the Pandera model of the series' file.")
IS_PLAUSIBLE = Claim(
    "is_plausible", "Each version fits its own past, and the versions before and after it."
)
IS_CURRENT = Claim("is_current", "The newest values are not late, or the series has ended.", False)


class SeriesConfig(dg.Config):
    """It is given to raw's step, `series__NAME`, and holds for all three layers."""

    since: str | None = Field(default=None, description="Leave out versions before this ISO day.")
    force: bool = Field(
        default=False, description="Fetch and load all versions again, and rebuild gold from them."
    )
    accept_implausible: bool = Field(
        default=False, description="Load the newest refused version, or those of `days`, anyway."
    )
    withdraw: bool = Field(
        default=False, description="Take the newest version, or those of `days`, out of history."
    )
    undo: bool = Field(
        default=False, description="Undo the last acceptance or withdrawal, or those of `days`."
    )
    days: list[str] = Field(default=[], description="The ISO days of the versions that are meant.")

    @property
    def first_day(self) -> date | None:
        return date.fromisoformat(self.since) if self.since else None

    @property
    def request(self) -> Request | None:
        named = [date.fromisoformat(day) for day in self.days]
        return Request.of(self.accept_implausible, self.withdraw, self.undo, named)


def series_assets(series: Series) -> list[dg.AssetsDefinition]:
    return [_raw(series), _bronze(series), _silver(series)]


def _raw(series: Series) -> Any:
    columns = [column._replace(sql_type="text") for column in parquet.columns(series)[1:]]
    about = f"{series.title} ({series.credit}): each version as served, packed, with its licence."
    out = dg.AssetOut(
        **_shown("raw", series, about, "csv", columns), io_manager_key="raw_series_io_manager"
    )

    # Unlike `asset`, `multi_asset` can give its step the name that run config uses.
    @dg.multi_asset(
        name=f"series__{series.name}",
        outs={"result": out},
        check_specs=_check_specs("raw", series, SOURCE_ANSWERS),
        # Downloads come first in a run, before any step takes the writer's lock.
        op_tags={"dagster/priority": "3"},
    )
    def fetch(
        config: SeriesConfig,
        series_origin: OriginParam,
        staging: StagingParam,
        database: WarehouseParam,
    ) -> checks.Events:
        shelf = Shelf(database.folder, series.name)
        with checks.plain_failures():
            try:
                origin, held = series_origin.get(), holds_simulated(shelf.folder)
                since = config.first_day
                new = fetching.fetch(series, shelf, origin, staging, held, since, config.force)
            except PlainError as error:
                yield SOURCE_ANSWERS.with_problems(str(error)).result()
                raise
            kept = {day: entries[-1] for day, entries in shelf.entries().items()}
            kept |= {entry.publication_date: entry for entry in new.entries}
            shown = {"publication_date", "file", "licence", "source"}
            newest = [kept[day].model_dump(include=shown) for day in sorted(kept, reverse=True)]
            metadata = checks.preview(pd.DataFrame(newest)) | {"fetched": len(new.entries)}
            metadata["path"] = dg.MetadataValue.path(shelf.path)
            is_asked = origin and origin.has(series)
            unasked = () if is_asked else ("No source with this series is set, so none was asked.",)
            yield from checks.audited(
                new, [Finding(SOURCE_ANSWERS, unasked, waived=True)], metadata
            )

    return fetch


def _bronze(series: Series) -> Any:
    about = inspect.getdoc(series.model) or f"One row is a source row of {series.title}."

    @dg.asset(
        **_shown("bronze", series, about, "parquet", parquet.columns(series)),
        ins={"raw": files_of("raw", series.name)},
        io_manager_key="bronze_series_io_manager",
        check_specs=_check_specs("bronze", series, IS_READABLE),
        op_tags=_priority(series),
    )
    def parse(
        context: dg.AssetExecutionContext, raw: Shelf, staging: StagingParam
    ) -> checks.Events:
        config = _config(context, series)
        with checks.plain_failures():
            again_since = (config.first_day or date.min) if config.force else None
            parsed = parquet.parse(series, raw, staging, again_since)
        files = [newest for newest, *_ in parsed.manifest.values()]
        listing = pd.DataFrame(
            one.model_dump(include={"day", "columns"}) for one in reversed(files)
        )
        rows = sum(one.row_count for one in files)
        yield dg.Output(parsed, metadata=checks.preview(listing, rows) | {"versions": len(files)})
        yield _on_newest(IS_READABLE, {one.day: one.problem for one in files}).result()

    return parse


def _silver(series: Series) -> Any:
    about = f"This series' part of silver.indicators. {inspect.getdoc(Values)}"

    @dg.asset(
        **_shown("silver", series, about, "duckdb", tables.columns(Values)),
        ins={"bronze": files_of("bronze", series.name)},
        check_specs=_check_specs("silver", series, MATCHES_SCHEMA, IS_PLAUSIBLE, IS_CURRENT),
        # It is fresh while its source is looked at. Whether that has news is up to `is_current`.
        freshness_policy=dg.FreshnessPolicy.time_window(timedelta(LATE_AFTER_DAYS[series.period])),
        op_tags=_priority(series),
    )
    def load(
        context: dg.AssetExecutionContext,
        bronze: Manifest,
        series_origin: OriginParam,
        staging: StagingParam,
        database: WarehouseParam,
    ) -> checks.Events:
        config, shelf = _config(context, series), Shelf(database.folder, series.name)
        with checks.plain_failures():
            if context.run.parent_run_id:
                # Re-executing leaves out the layers that did not fail, and they hold the bad copy.
                origin, held = series_origin.get(), holds_simulated(shelf.folder)
                fetching.keep(shelf.folder, fetching.fetch(series, shelf, origin, staging, held))
                parquet.keep(shelf.folder, parsed := parquet.parse(series, shelf, staging, None))
                bronze = parsed.manifest
            db, chosen = database.connection, [d for d in bronze if d >= (config.first_day or d)]
            change = sweep.sweep(
                db, shelf.folder, series, bronze, chosen * config.force, config.request
            )
            problems = [*merging.problems(db, change)] if change else []
            shelf.note_load(" ".join(problems) or None)
            if (audit := MATCHES_SCHEMA.with_problems(*problems)).blocks:
                yield from checks.audited(None, [audit], {})
            old = shared_tables.verdicts(db, series.name)
            tried = old | {one.publication_date: one for one in (change.versions if change else ())}
            news = [one for day, one in tried.items() if one != old.get(day)]
            refusal = tried[max(tried)].as_newest if tried else None
            if not refusal or any(one.took_newest_file for one in news):
                loaded = sum(one.is_loaded for one in tried.values())
                yield dg.Output(change or Renewal(), metadata={"versions": loaded})
            elif change:
                # An output would show the series as green, so the refusal alone is noted here.
                with database.transaction():
                    merging.merge(db, change)
            yield from (one.result() for one in (audit, *_findings(series, shelf, tried)))
            if refusal:
                raise PlainError(refusal)

    return load


def _priority(series: Series) -> dict[str, str]:
    """RKI's series come first, so that a user's cannot take one of their indicators' names."""
    return {"dagster/priority": "2" if series in RKI_SERIES else "1"}


def _findings(series: Series, shelf: Shelf, tried: dict[date, TriedVersion]) -> Iterator[Finding]:
    # The files that bronze could not read are reported there too.
    reasons = {day: one.reason if one.is_refused else None for day, one in tried.items()}
    yield _on_newest(IS_PLAUSIBLE, reasons)
    status = status_of(series, tried, shelf.last_look(), days.today())
    late = f"The newest values are those of {status.newest_date}."
    yield IS_CURRENT.with_problems(late if status.state == "late" else status.problem)


def _on_newest(claim: Claim, problems: dict[date, str | None]) -> Finding:
    """A problem of the newest version is an error. Those of earlier ones are warnings."""
    said = [f"{day}: {problem}" for day, problem in sorted(problems.items()) if problem]
    is_past = not (said and problems[max(problems)])
    return Finding(claim, tuple(said[-tables.MAX_VIOLATIONS :]), waived=is_past)


def _config(context: dg.AssetExecutionContext, series: Series) -> SeriesConfig:
    return SeriesConfig(**step_config(context, f"series__{series.name}"))


def _shown(
    layer: str, series: Series, about: str, kind: str, columns: list[tables.Column]
) -> dict[str, Any]:
    return {
        "key": [layer, series.name],
        "description": about,
        "group_name": layer,
        "kinds": {kind},
        "tags": {SERIES_TAG: "true"},
        "dagster_type": dg.Any,
        "metadata": {checks.COLUMN_SCHEMA: checks.column_schema(columns)},
    }


def _check_specs(layer: str, series: Series, *claims: Claim) -> list[dg.AssetCheckSpec]:
    """None is blocking for Dagster, as a refused version must not stop the good ones."""
    return checks.check_specs([layer, series.name], *(replace(c, blocking=False) for c in claims))
