"""The nowcasts of the series, and the season that rests on them."""

from functools import partial

import dagster as dg

from rki_assets import checks
from rki_assets.checks import MATCHES_SCHEMA
from rki_assets.defs.resources import WarehouseParam
from rki_assets.infections.gold import reference
from rki_assets.series import warehouse
from rki_assets.series.gold import nowcasts, season
from rki_assets.storage import builds, tables
from rki_assets.storage.io_managers import Write
from rki_assets.storage.sql import first_row

_SERIES = [table.key for table in (warehouse.HISTORY, warehouse.INDICATORS, warehouse.VERDICTS)]


@dg.asset(**checks.table_asset(nowcasts.TABLE.key, nowcasts.TABLE.model), deps=_SERIES)
def indicator_nowcasts(database: WarehouseParam) -> checks.Events:
    with checks.plain_failures():
        db, model = database.connection, nowcasts.TABLE.model
        finding, renewed = MATCHES_SCHEMA.with_problems(), 0
        # Each piece is audited and then written, so a first load needs no room for all of them.
        for renewal in nowcasts.renewals(db):
            if renewal.rows is not None:
                finding, renewed = (
                    checks.matches_schema(model, renewal.rows),
                    renewed + len(renewal.rows),
                )
            if finding.blocks:
                break
            with database.transaction():
                nowcasts.write(db, renewal)
        head = db.sql(f"FROM {nowcasts.NAME} WHERE q50 IS NOT NULL LIMIT {checks.PREVIEW_ROWS}")
        count = first_row(db, f"SELECT count(*) FROM {nowcasts.NAME}")[0]
        metadata = checks.preview(head.df(), count) | {"rows_renewed": renewed}
        yield from checks.audited(Write(), [finding], metadata)


@dg.asset(
    **checks.table_asset(season.TABLE.key, season.TABLE.model),
    deps=[indicator_nowcasts, *_SERIES, reference.REGIONS.key],
)
def newest_periods(database: WarehouseParam) -> checks.Events:
    with checks.plain_failures():
        db, model = database.connection, season.TABLE.model
        frame = tables.to_frame(model, season.rows(db))
        note = partial(builds.note_build, table=season.NAME, upstream=season.basis(db))
        findings = [checks.matches_schema(model, frame)]
        yield from checks.audited(Write(frame, note), findings, checks.preview(frame))


ASSETS = [indicator_nowcasts, newest_periods]
