"""Upgrades a warehouse of an earlier format. The caller's transaction makes it all or nothing."""

import logging

from duckdb import DuckDBPyConnection

from rki_assets.infections import ledger
from rki_assets.infections.gold import publications
from rki_assets.infections.gold.nowcasts import SCORES_TABLE
from rki_assets.infections.silver import HISTORY, merging
from rki_assets.models.case_nowcast import with_measures
from rki_assets.reasons import to_json
from rki_assets.series.declaration import RKI_ON_GITHUB
from rki_assets.series.rki import RKI_NAMES
from rki_assets.series.silver import shared_tables as series
from rki_assets.storage import builds, ownership, tables
from rki_assets.storage.database import FORMAT_VERSION, format_of
from rki_assets.storage.folder import DataFolder
from rki_assets.warehouse import catalog, format_1, format_3, old_reasons

# Formats 1 and 2 did not note which tables and views are ours. These they always had.
_OF_FORMAT_1 = """
    bronze.infections silver.changes silver.infections silver.infections_complete
    gold.demographics gold.incidence gold.incidence_as_published gold.nowcast gold.nowcast_scores
    gold.population gold.publications gold.regions gold.reporting_delay gold.reproduction
    gold.revisions gold.weekly meta.builds meta.fingerprints meta.loads"""
_NEW_IN_FORMAT_2 = """
    silver.history silver.indicator_history silver.indicators gold.cases_by_onset
    gold.county_ranking gold.county_ranking_berlin_as_one gold.delay_distribution
    gold.indicator_nowcast_scores gold.indicator_nowcasts gold.indicators gold.season
    gold.series_publications meta.counties meta.official_totals meta.rejections
    meta.shared_tables"""
# For each format, the tables that gained columns in it, with values for those that need one.
_WIDENED = {
    3: {
        "gold.series_publications": "false AS is_new_normal",
        "gold.indicators": """series NOT IN ('wastewater', 'covid') AS gets_nowcast,
            gets_nowcast AS gets_forecast, indicator NOT LIKE '%cov%' AS has_seasons,
            false AS is_stock, false AS may_be_negative,
            CASE series WHEN 'covid' THEN 28 WHEN 'hospitalisations' THEN 14 ELSE 42 END
                AS ended_after_days""",
        "gold.season": "value AS peak",
        "gold.county_ranking": "",
        "gold.county_ranking_berlin_as_one": "",
    },
    4: {
        "gold.series_publications": "false AS repeats_running_week",
        "gold.indicators": """'DE' AS country,
            series IN ('are', 'grippeweb', 'sari', 'wastewater') AS pauses_at_christmas,
            CASE WHEN unit LIKE '%100,000%' THEN 'rate' WHEN unit LIKE 'cases%' THEN 'count'
                ELSE 'amount' END AS unit_kind""",
    },
}
_log = logging.getLogger(__name__)


def migrate(folder: DataFolder, db: DuckDBPyConnection) -> None:
    if (old := format_of(db) or 1) == FORMAT_VERSION:
        return
    _log.warning(f"Upgrading {folder.warehouse} to format {FORMAT_VERSION}.")
    if old < 3:
        _from_before_format_3(folder, db, old)
    else:
        _widen(db, old)
        format_3.keep_issued(folder, db)
    _score_case_nowcasts(db)
    _widen_publications(db)
    _keep_regions_by_version(db)
    old_reasons.upgrade(folder, db)
    _make_reasons_private(db)
    _drop_assumed_credit(db)
    db.execute(f"UPDATE meta.format SET version = {FORMAT_VERSION}")


def _from_before_format_3(folder: DataFolder, db: DuckDBPyConnection, old: int) -> None:
    db.execute("""CREATE TEMP TABLE old_builds AS FROM meta.builds;
        DROP TABLE meta.builds; DROP TABLE meta.macros;
        DROP MACRO TABLE IF EXISTS meta.revisions_by_week""")
    ownership.note(db, _OF_FORMAT_1.split())
    if old == 1:
        format_1.upgrade(folder, db)
    else:
        views = """SELECT DISTINCT unnest(['bronze.' || series, 'silver.' || series])
            FROM gold.series_publications WHERE series != 'covid'"""
        ownership.note(db, [*_NEW_IN_FORMAT_2.split(), *db.sql(views).df().iloc[:, 0]])
        db.execute("""ALTER TABLE meta.counties DROP COLUMN new_cases;
            DROP TABLE IF EXISTS meta.nowcast_progress""")
        for macro in ("outcomes", "whole_periods", "newest_periods", "week_on_week"):
            db.execute(f"DROP MACRO TABLE IF EXISTS meta.{macro}")
        db.execute("ALTER TABLE silver.indicator_history ADD is_estimate BOOLEAN DEFAULT false")
        _widen(db, old)
    loaded = [load.stats for load in ledger.read(db).loads.values()]
    builds.note(db, HISTORY.name, merging.builds_of(*loaded))
    # Builds without a code version are stale, so the next run renews them.
    db.execute("""
        INSERT INTO meta.builds
        SELECT table_name, 'covid', publication_date, '', '', sha256 FROM old_builds
        WHERE table_name = 'gold.revisions' UNION ALL
        SELECT 'silver.indicator_history', series, publication_date, '', '', coalesce(sha256, '')
        FROM gold.series_publications;
        DROP TABLE temp.old_builds""")


def _widen(db: DuckDBPyConnection, old: int) -> None:
    added: dict[str, list[str]] = {}
    for format_ in range(old + 1, FORMAT_VERSION + 1):
        for table, values in _WIDENED[format_].items():
            added.setdefault(table, ["*"]).extend(filter(None, [values]))
    for number, table in enumerate(added):
        db.execute(f"CREATE TEMP TABLE old_{number} AS FROM {table}; DROP TABLE {table}")
    catalog.complete(db)
    for number, (table, columns) in enumerate(added.items()):
        db.execute(f"""INSERT INTO {table} BY NAME SELECT {", ".join(columns)} FROM old_{number};
            DROP TABLE temp.old_{number}""")


def _score_case_nowcasts(db: DuckDBPyConnection) -> None:
    """Before format 4 they had no weighted interval score."""
    name, model = SCORES_TABLE.name, SCORES_TABLE.model
    rows = with_measures(db.sql(f"FROM {name}").df())
    tables.create_table(db, name, tables.columns(model))
    tables.insert_frame(db, name, tables.to_frame(model, rows))


def _widen_publications(db: DuckDBPyConnection) -> None:
    """Unlike the tables in `_WIDENED`, format 1 had it too."""
    name, model = publications.TABLE.name, publications.TABLE.model
    db.execute(f"CREATE TEMP TABLE old AS FROM {name}")
    tables.create_table(db, name, tables.columns(model))
    db.execute(f"INSERT INTO {name} BY NAME FROM old; DROP TABLE temp.old")


def _keep_regions_by_version(db: DuckDBPyConnection) -> None:
    """Format 3 had each region's newest row alone, even that of a withdrawn version."""
    db.execute(f"""DELETE FROM gold.series_regions WHERE (series, publication_date) NOT IN (
            SELECT series, publication_date FROM gold.series_publications WHERE status = 'loaded');
        INSERT INTO {series.REGION_VERSIONS} BY NAME FROM gold.series_regions""")


def _drop_assumed_credit(db: DuckDBPyConnection) -> None:
    """Earlier formats credited a user's series to RKI. What a declaration states comes back."""
    db.execute(
        """UPDATE gold.indicators SET url = if(starts_with(url, $host), NULL, url),
            licence = if(starts_with(credit, $rki), nullif(licence, 'CC-BY-4.0'), licence),
            credit = if(starts_with(credit, $rki), credit[length($rki) + 1:], credit)
        WHERE doi IS NULL AND NOT list_contains($ours, series)""",
        {"host": RKI_ON_GITHUB, "rki": "Robert Koch-Institut, ", "ours": sorted(RKI_NAMES)},
    )


def _make_reasons_private(db: DuckDBPyConnection) -> None:
    """Earlier formats published what a refusal quoted of a user's file."""
    for name in series.loaded_files(db).keys() - RKI_NAMES:
        for one in series.verdicts(db, name).values():
            if one.reason != (public := one.for_the_public.reason):
                series.keep_private(db, one)
                db.execute(
                    """UPDATE gold.series_publications SET reason = ?, reason_parts = ?
                    WHERE series = ? AND publication_date = ?""",
                    [public, to_json(public), name, one.publication_date],
                )
