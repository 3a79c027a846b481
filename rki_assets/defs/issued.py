"""gold/issued_forecasts: the one gold table that is added to, and never built again."""

import dagster as dg

from rki_assets import checks
from rki_assets.checks import MATCHES_SCHEMA, Claim
from rki_assets.defs.resources import WarehouseParam
from rki_assets.series.gold import forecasts, issued
from rki_assets.storage.derived import Renewal, stage
from rki_assets.storage.sql import first_row
from rki_assets.warehouse import issued_copy
from rki_assets.warehouse.freshness import refuse_stale

KEEPS_WHAT_WAS_ISSUED = Claim(
    "keeps_what_was_issued", "It holds every forecast that published/ has as issued, unchanged."
)


@dg.asset(
    **checks.table_asset(issued.TABLE.key, issued.IssuedForecasts, KEEPS_WHAT_WAS_ISSUED),
    deps=[forecasts.TABLE.key],
)
def issued_forecasts(database: WarehouseParam) -> checks.Events:
    with checks.plain_failures():
        db = database.connection
        refuse_stale(db, [forecasts.NAME])
        drafts, lacking = issued.drafts_due(db), issued_copy.lacking(database.folder, db)
        staged, violations = stage(db, issued.TABLE, [drafts])
        findings = [
            MATCHES_SCHEMA.with_problems(*violations),
            KEEPS_WHAT_WAS_ISSUED.with_problems(
                lacking
                and f"It lacks {len(lacking):,} published rows. The next run takes them over."
            ),
        ]
        (kept,) = first_row(db, f"SELECT count(issued_at) FROM {issued.NAME}")
        metadata = checks.preview(drafts.to_pandas(), kept + len(drafts))
        # Only drafts are replaced: those of an earlier run that never came to publish them.
        renewal = Renewal(staged=staged, outdated=issued.IS_DRAFT)
        yield from checks.audited(renewal, findings, metadata | {"rows_written": len(drafts)})
