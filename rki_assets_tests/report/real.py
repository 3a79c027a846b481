"""Two years of RKI's real versions, and their tables as they stood on any day of them."""

import shutil
import tarfile
from datetime import date, timedelta

import duckdb

from rki_assets.report.page import render
from rki_assets.series import gold
from rki_assets_tests.made_up import derive
from rki_assets_tests.series.versions import Store
from rki_assets_tests.support import SHARED

FIRST, LAST = date(2024, 7, 4), date(2026, 6, 25)
THURSDAYS = [FIRST + timedelta(weeks=week) for week in range(104)]


def load(root):
    """Without Dagster, and with age groups only for hospital admissions, which is far quicker."""
    store = Store(root)
    with store.database:
        for name in ("influenza", "rsv", "are", "sari"):
            for path in SHARED.glob(f"[slo]*/{name}.tar.xz"):
                with tarfile.open(path) as archive:
                    for member in filter(tarfile.TarInfo.isfile, archive):
                        if FIRST <= (day := date.fromisoformat(member.name[-14:-4])) <= LAST:
                            store.serve(name, day, archive.extractfile(member).read())
            store.update(name)
        db = store.database.connection
        db.execute("""DELETE FROM silver.indicator_history
            WHERE age_group <> 'all' AND indicator <> 'sari_incidence'""")
        derive(db, *gold.DERIVED)


def publish_on(day, database, folder):
    """No table looks ahead, so dropping the later rows gives what a run on that day published."""
    folder.mkdir(exist_ok=True)
    with duckdb.connect(str(shutil.copyfile(database, folder / "rki.duckdb"))) as db:
        dated = db.execute("""SELECT table_name FROM duckdb_columns() JOIN duckdb_tables()
                USING (schema_name, table_name)
            WHERE schema_name = 'gold' AND column_name = 'publication_date'""").fetchall()
        for (table,) in dated:
            db.execute(f"DELETE FROM gold.{table} WHERE publication_date > '{day}'")
        db.execute(f"""
            DELETE FROM silver.indicator_history WHERE valid_from > '{day}';
            UPDATE silver.indicator_history SET valid_to = NULL WHERE valid_to > '{day}';
            DELETE FROM gold.season;
            INSERT INTO gold.season FROM gold.season_as_of('{day}');
            DELETE FROM gold.season_summary;
            INSERT INTO gold.season_summary FROM gold.season_summary_as_of('{day}');
            DELETE FROM meta.source_states;
            INSERT INTO meta.source_states
                SELECT series, if(is_past, 'late', 'current'), false, news, is_past FROM (
                    SELECT series, max(publication_date) AS news, '{day}' - news > 42 AS is_past
                    FROM gold.series_publications WHERE status = 'loaded' GROUP BY 1)""")
        (folder / "report.html").write_text(render(db), encoding="utf-8")
