"""The gold tables of what was issued, which are added to, and never built again."""

from typing import cast

import dagster as dg

from rki_assets import checks
from rki_assets.checks import MATCHES_SCHEMA, Claim
from rki_assets.defs.resources import WarehouseParam
from rki_assets.series.gold import issued
from rki_assets.storage.derived import Renewal, stage
from rki_assets.storage.sql import first_row
from rki_assets.warehouse import issued_copy
from rki_assets.warehouse.freshness import refuse_stale

KEEPS_WHAT_WAS_ISSUED = Claim(
    "keeps_what_was_issued", "It holds every row that published/ has as issued, unchanged."
)


def issued_asset(record: issued.Record) -> dg.AssetsDefinition:
    table = record.table

    @dg.asset(
        **checks.table_asset(table.key, table.model, KEEPS_WHAT_WAS_ISSUED),
        deps=[record.backtest.key],
    )
    def added_to(database: WarehouseParam) -> checks.Events:
        with checks.plain_failures():
            db = database.connection
            refuse_stale(database, [record.backtest.name])
            drafts = record.drafts_due(db)
            lacking = issued_copy.lacking(database.folder, db, record)
            staged, violations = stage(db, table, [drafts])
            findings = [
                MATCHES_SCHEMA.with_problems(*violations),
                KEEPS_WHAT_WAS_ISSUED.with_problems(
                    lacking
                    and f"It lacks {len(lacking):,} published rows. The next run takes them over."
                ),
            ]
            (kept,) = first_row(db, f"SELECT count(issued_at) FROM {table.name}")
            metadata = checks.preview(drafts.to_pandas(), kept + len(drafts))
            # Only drafts are replaced: those of an earlier run that never came to publish them.
            renewal = Renewal(staged=staged, outdated=issued.IS_DRAFT)
            yield from checks.audited(renewal, findings, metadata | {"rows_written": len(drafts)})

    return cast(dg.AssetsDefinition, added_to)


ASSETS = [*map(issued_asset, issued.RECORDS)]
