"""The assets after silver. None has partitions: each renews the slices that are stale."""

from dataclasses import replace
from datetime import timedelta
from typing import Any, cast

import dagster as dg
import pandas as pd
from duckdb import DuckDBPyConnection

from rki_assets import checks
from rki_assets.checks import MATCHES_SCHEMA, Claim, Finding
from rki_assets.days import BERLIN
from rki_assets.defs.resources import WarehouseParam
from rki_assets.infections import gold, silver
from rki_assets.infections.gold import publications
from rki_assets.series import gold as series_gold
from rki_assets.series.gold import errata, issued, nowcasts, outlook_scores, revisions, scores
from rki_assets.series.silver.shared_tables import HISTORY
from rki_assets.storage import builds, tables
from rki_assets.storage.builds import WHOLE
from rki_assets.storage.derived import Changes, Derived, Renewal, Update, stage
from rki_assets.storage.sql import first_row
from rki_assets.storage.tables import Table
from rki_assets.warehouse.freshness import refuse_stale

CARRIES_TOTALS = Claim("carries_totals", "Germany's cases and deaths add up to those of silver.")
_SAMPLE_ROWS = 20_000


def derived_asset(derived: Derived) -> dg.AssetsDefinition:
    table, claims = derived.table, [CARRIES_TOTALS] if derived.wrong_totals else []
    # The reference tables wait for silver too, or a run would take the writer's lock early.
    inputs = derived.inputs or [silver.HISTORY]

    @dg.asset(
        **checks.table_asset(table.key, table.model, *claims),
        deps=[silver.INFECTIONS.key if one is silver.HISTORY else one.key for one in inputs],
        code_version=derived.code_version,
    )
    def renewed(database: WarehouseParam) -> checks.Events:
        with checks.plain_failures():
            db = database.connection
            refuse_stale(database, (one.name for one in derived.inputs))
            renewal, findings, metadata = renewal_of(db, derived, derived.changes(db))
            if any(finding.blocks for finding in findings):
                # The fault may lie in stored rows, so the next run starts from scratch.
                builds.make_stale(db, [WHOLE], table.name)
            yield from checks.audited(renewal, findings, metadata)
            # Dagster goes on here only once the IO manager has stored the output.
            database.found_fresh.add(table.name)

    return cast(dg.AssetsDefinition, renewed)


def renewal_of(
    db: DuckDBPyConnection, derived: Derived, changes: Changes | None
) -> tuple[Renewal, list[Finding], dict[str, Any]]:
    """Pandera sees every new row. The totals are those of the table as it is about to be."""
    table, result = derived.table, derived.compute(db, changes) if changes else Update([], "false")
    if isinstance(result, Update):
        staged, violations = stage(db, table, result.pieces)
        outdated = "true" if changes and not changes.built else result.outdated.format(new=staged)
        renewal = Renewal(staged=staged, outdated=outdated, states=result.states)
        findings = [MATCHES_SCHEMA.with_problems(*violations)]
        rows = f"(FROM {staged} UNION ALL FROM {table.name} WHERE NOT ({outdated}))"
        if derived.wrong_totals:
            findings.append(CARRIES_TOTALS.with_problems(*derived.wrong_totals(db, rows)))
        frame, count = _first_rows(db, table, rows, checks.PREVIEW_ROWS), _count(db, rows)
        written = _count(db, staged)
    else:
        frame = tables.to_frame(table.model, result)
        renewal, findings = Renewal(frame=frame), [checks.matches_schema(table.model, frame)]
        count = written = len(frame)
    if changes:
        noted = {at: changes.wanted.get(at) for at in changes.stale}
        for at, digest in result.outputs.items() if isinstance(result, Update) else ():
            noted[at] = changes.wanted[at]._replace(output_digest=digest)
        renewal = replace(renewal, builds=noted | {WHOLE: derived.whole(count)})
    return renewal, findings, checks.preview(frame, count) | {"rows_written": written}


def view_asset(table: Table, *deps: list[str], is_counted: bool = True) -> dg.AssetsDefinition:
    """For rows that an earlier asset has audited and stored. It tests what is read back.

    Views that join large tables are not counted, which would take a second on real data.
    """

    @dg.asset(**checks.table_asset(table.key, table.model), deps=deps)
    def read_back(database: WarehouseParam) -> checks.Events:
        with checks.plain_failures():
            db = database.connection
            refuse_stale(database, map(".".join, deps))
            sample = _first_rows(db, table, table.name, _SAMPLE_ROWS)
            findings = [checks.matches_schema(table.model, sample)]
            metadata = checks.preview(sample, _count(db, table.name) if is_counted else None)
            if not is_counted:
                metadata["rows_checked"] = metadata.pop(checks.ROW_COUNT)
            yield from checks.audited(Renewal(), findings, metadata)

    return cast(dg.AssetsDefinition, read_back)


def _first_rows(db: DuckDBPyConnection, table: Table, rows: str, limit: int) -> pd.DataFrame:
    return tables.to_frame(table.model, db.sql(f"FROM {rows} LIMIT {limit}").to_arrow_table())


def _count(db: DuckDBPyConnection, rows: str) -> int:
    return int(first_row(db, f"SELECT count(*) FROM {rows}")[0])


@dg.asset(
    **checks.table_asset(publications.TABLE.key, publications.Publications),
    deps=[silver.INFECTIONS.key],
    # RKI's file is out by 07:40 on 95% of days, and the sensor collects stragglers.
    freshness_policy=dg.FreshnessPolicy.cron(
        deadline_cron="0 12 * * *", lower_bound_delta=timedelta(hours=12), timezone=BERLIN.key
    ),
)
def tried_days(database: WarehouseParam) -> checks.Events:
    with checks.plain_failures():
        db, folder = database.connection, database.folder
        renewal = Renewal(publications.wanted(db, folder), frame := publications.frame(db, folder))
        findings = [checks.matches_schema(publications.Publications, frame)]
        yield from checks.audited(renewal, findings, checks.preview(frame))


ASSETS = [
    *(view_asset(one, silver.INFECTIONS.key) for one in silver.READ_BACK),
    tried_days,
    *map(derived_asset, [*gold.DERIVED, *series_gold.DERIVED]),
    view_asset(scores.TABLES[0], nowcasts.TABLE.key, HISTORY.key, is_counted=False),
    # Each depends on the stored tables that it reads, as only those can be stale.
    *(
        view_asset(table, record.backtest.key, record.table.key, HISTORY.key, is_counted=False)
        for table, record in [
            (scores.TABLES[1], issued.FORECASTS),
            (outlook_scores.SCORES, issued.OUTLOOKS),
            (outlook_scores.RECORD, issued.OUTLOOKS),
        ]
    ),
    view_asset(revisions.TABLE, HISTORY.key, is_counted=False),
    # The errata come with the package. They wait so that a run takes the writer's lock late.
    view_asset(errata.TABLE, HISTORY.key),
]
