"""A series' raw, bronze and silver assets. Each takes all versions that are new to it."""

import inspect
from collections.abc import Collection, Iterator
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
from rki_assets.series.schemas import Values
from rki_assets.series.silver import merging, shared_tables, sweep
from rki_assets.series.silver.decisions import Request
from rki_assets.series.silver.shared_tables import Credit, TriedVersion
from rki_assets.series.status import refusal_of, refusals, status_of
from rki_assets.storage import tables
from rki_assets.storage.derived import Renewal
from rki_assets.warehouse.holdings import holds_simulated

SERIES_TAG = "rki/series"
# Gold has no step between it and the series, so only this makes a run take them first.
_BEFORE_GOLD = {"dagster/priority": "2"}

SOURCE_ANSWERS = Claim("source_answers", "The source gave its versions.", may_be_skipped=True)
IS_READABLE = Claim("matches_schema", "New versions meet the Pandera model of the series' file.")
IS_PLAUSIBLE = Claim(
    "is_plausible", "New versions fit their own past, and the versions before and after them."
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
        default=False, description="Withdraw the newest version, even a refused one, or `days`."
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
    about = f"{Credit.of(series).credit}: each version as served, packed, with its licence."
    out = dg.AssetOut(
        **_shown("raw", series, about, "csv", columns),
        io_manager_key="raw_series_io_manager",
        is_required=False,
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
        context: dg.AssetExecutionContext,
        config: SeriesConfig,
        series_origin: OriginParam,
        staging: StagingParam,
        database: WarehouseParam,
    ) -> checks.Events:
        shelf = Shelf(database.folder, series.name)
        with checks.plain_failures():
            request = config.request
            try:
                origin = None if request and request.is_about_the_past else series_origin.get()
                held, since = holds_simulated(shelf.folder), config.first_day
                new = fetching.fetch(series, shelf, origin, staging, held, since, config.force)
            except PlainError as error:
                yield SOURCE_ANSWERS.with_problems(str(error)).result()
                raise
            kept = {day: entries[-1] for day, entries in shelf.entries().items()}
            kept |= {entry.publication_date: entry for entry in new.entries}
            is_asked = origin is not None and origin.has(series)
            if not (request or (kept and (is_asked or config.force))):
                context.log.info(f"No source offers {series.name}, so its steps are skipped.")
                return
            shown = {"publication_date", "file", "licence", "source"}
            newest = [kept[day].model_dump(include=shown) for day in sorted(kept, reverse=True)]
            metadata = checks.preview(pd.DataFrame(newest)) | {"fetched": len(new.entries)}
            metadata["path"] = dg.MetadataValue.path(shelf.path)
            yield from checks.audited(new, [SOURCE_ANSWERS.with_problems()] * is_asked, metadata)

    checks.allow_skips(fetch, SOURCE_ANSWERS)
    return fetch


def _bronze(series: Series) -> Any:
    about = inspect.getdoc(series.model) or f"One row is a source row of {series.title}."

    @dg.asset(
        **_shown("bronze", series, about, "parquet", parquet.columns(series)),
        ins={"raw": files_of("raw", series.name)},
        io_manager_key="bronze_series_io_manager",
        check_specs=_check_specs("bronze", series, IS_READABLE),
        op_tags=_BEFORE_GOLD,
    )
    def parse(
        context: dg.AssetExecutionContext, raw: Shelf, staging: StagingParam
    ) -> checks.Events:
        config = _config(context, series)
        with checks.plain_failures():
            before = parquet.manifest(raw.folder, series.name)
            again_since = (config.first_day or date.min) if config.force else None
            parsed = parquet.parse(series, raw, staging, again_since)
            if not (parsed.manifest or before or config.request):
                raise PlainError(f"raw/{series.name} has no version yet. Materialize it first.")
        files, look = [newest for newest, *_ in parsed.manifest.values()], raw.last_look()
        listing = pd.DataFrame(
            one.model_dump(include={"day", "columns"}) for one in reversed(files)
        )
        rows = sum(one.row_count for one in files)
        yield dg.Output(parsed, metadata=checks.preview(listing, rows) | {"versions": len(files)})
        pruned = {day for day, entries in raw.entries().items() if entries[-1].is_pruned}
        kept = (one for one in files if one.day not in pruned)
        offered = (one for one in kept if not (look and look.ends_before(one.day)))
        news = [one.day for one in files if before and one not in before.get(one.day, [])]
        yield _on_newest(IS_READABLE, {one.day: one.problem for one in offered}, news).result()

    return parse


def _silver(series: Series) -> Any:
    about = f"This series' part of silver.indicators. {inspect.getdoc(Values)}"

    @dg.asset(
        **_shown("silver", series, about, "duckdb", tables.columns(Values)),
        ins={"bronze": files_of("bronze", series.name)},
        check_specs=_check_specs("silver", series, MATCHES_SCHEMA, IS_PLAUSIBLE, IS_CURRENT),
        # It is fresh while its source is looked at. Whether that has news is up to `is_current`.
        freshness_policy=dg.FreshnessPolicy.time_window(timedelta(LATE_AFTER_DAYS[series.period])),
        op_tags=_BEFORE_GOLD,
    )
    def load(
        context: dg.AssetExecutionContext, bronze: Manifest, database: WarehouseParam
    ) -> checks.Events:
        config, shelf = _config(context, series), Shelf(database.folder, series.name)
        with checks.plain_failures():
            db, chosen = database.connection, [d for d in bronze if d >= (config.first_day or d)]
            old = shared_tables.verdicts(db, series.name)
            _refuse_stale_bronze(series, shelf, bronze, is_known=bool(old))
            request = _request(context, config, old)
            change = sweep.sweep(db, shelf.folder, series, bronze, chosen * config.force, request)
            problems = [*merging.problems(db, change)] if change else []
            shelf.note_load(" ".join(problems) or None)
            if (audit := MATCHES_SCHEMA.with_problems(*problems)).blocks:
                yield from checks.audited(None, [audit], {})
            tried = old | {one.publication_date: one for one in (change.versions if change else ())}
            news = [one for day, one in tried.items() if one != old.get(day)]
            refusal = refusal_of(tried, shelf.last_look())
            if not refusal or any(one.took_newest_file for one in news):
                loaded = sum(one.is_loaded for one in tried.values())
                yield dg.Output(change or Renewal(), metadata={"versions": loaded})
            elif change:
                # An output would show the series as green, so the refusal alone is noted here.
                with database.transaction():
                    merging.merge(db, change)
            # What a first load refuses of the past is history, and no news.
            changed = [one.publication_date for one in news if old]
            yield from (one.result() for one in (audit, *_findings(series, shelf, tried, changed)))
            if refusal:
                raise checks.refusal(context, refusal)

    return load


def _refuse_stale_bronze(series: Series, shelf: Shelf, bronze: Manifest, is_known: bool) -> None:
    series.refuse_if_faulty()
    if not (bronze or is_known):
        raise PlainError(f"bronze/{series.name} has no version yet. Materialize it first.")
    code = {file.code_version for files in bronze.values() for file in files}
    if code - {series.code_version} and parquet.to_parse(series, shelf):
        raise PlainError(f"bronze/{series.name} was parsed by other code. Materialize it first.")


def _request(
    context: dg.AssetExecutionContext, config: SeriesConfig, seen: dict[date, TriedVersion]
) -> Request | None:
    if context.run.parent_run_id and config.withdraw and not config.days:
        raise PlainError("Name the `days` to withdraw: the newest may have changed since that run.")
    return config.request and config.request.with_its_day(seen)


def _findings(
    series: Series, shelf: Shelf, tried: dict[date, TriedVersion], news: Collection[date]
) -> Iterator[Finding]:
    # The files that bronze could not read are reported there too.
    look = shelf.last_look()
    reasons = {day: one.reason if one else None for day, one in refusals(tried, look).items()}
    yield _on_newest(IS_PLAUSIBLE, reasons, news)
    status = status_of(series, tried, look, days.today())
    said = {
        "late": f"The newest values are those of {status.newest_date}.",
        "empty": "No version is loaded.",
    }
    yield IS_CURRENT.with_problems(said.get(status.state, status.problem))


def _on_newest(claim: Claim, problems: dict[date, str | None], news: Collection[date]) -> Finding:
    """A problem of the newest version is an error, and one of an earlier version a warning.

    It warns once, while its day is among the `news`. After that the check only mentions it.
    """
    said = [f"{day}: {problem}" for day, problem in sorted(problems.items()) if problem]
    said = said[-tables.MAX_VIOLATIONS :]
    is_past = not (said and problems[max(problems)])
    if said and is_past and not any(map(problems.get, news)):
        overtaken = " ".join(["Later versions have overtaken those that were refused.", *said])
        return replace(claim, description=overtaken).with_problems()
    return Finding(claim, tuple(said), waived=is_past)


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
