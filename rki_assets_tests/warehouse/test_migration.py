"""A data folder of each released format opens whole.

`format_N.tar.xz` is what that release wrote from the simulated files beside it, less the report
and Dagster's history, and that release's worked queries. Of 2020-10-12 to 10-18, 10-12 and 10-13
are pruned, 10-14 is missing, 10-16 refused and 10-17 accepted although implausible. Format 2 also
has five versions each of influenza and RSV, one of them refused. So has format 3, with forecasts.
It loaded RSV at once, and influenza with the clock set back: its first two versions on the day of
the second, and the others 1, 9 and 3 days after theirs.
"""

import json
import re
import shutil
from collections import Counter
from datetime import date
from pathlib import Path

import duckdb
import pytest

from rki_assets.infections import ledger
from rki_assets.reasons import Reason
from rki_assets.report import sources
from rki_assets.series.gold import issued
from rki_assets.series.raw.shelf import Shelf
from rki_assets.storage.edition import read_edition
from rki_assets.storage.tables import columns
from rki_assets.warehouse import catalog
from rki_assets_tests import killer
from rki_assets_tests.series.versions import DAYS as THURSDAYS
from rki_assets_tests.series.versions import Store, notified
from rki_assets_tests.support import (
    Project,
    cleaned,
    fetch,
    german,
    tables_of,
    total,
    unpack,
    words_without_a_kind,
)

LOADED = [date(2020, 10, day) for day in (12, 13, 15, 17, 18)]

AS_IT_WAS = """SELECT indicator, region_id, age_group, date, value, is_partial
    FROM silver.indicators_as_of('2025-02-06') ORDER BY ALL"""
OF_THE_SERIES = [
    *("silver.indicator_history", "gold.indicators"),
    # Today's model makes the estimates again. Its medians of the total are the same to a case.
    """(SELECT indicator, region_id, age_group, publication_date, date, reported
        FROM gold.indicator_nowcasts)""",
    """(SELECT publication_date, date, round(q50) FROM gold.indicator_nowcasts
        WHERE (indicator, region_id, age_group) = ('influenza_cases', '00', 'all'))""",
    """(SELECT COLUMNS(lambda c: c NOT IN ('estimate', 'week_before', 'change', 'trend', 'basis'))
        FROM gold.season)""",
    """(SELECT COLUMNS(lambda c: c NOT IN ('is_new_normal', 'withdrawn_sha256'))
        FROM gold.series_publications)""",
]


@pytest.fixture(params=[1, 2, 3], ids="format {}".format)
def old(request, tmp_path):
    unpack(Path(__file__).with_name(f"format_{request.param}.tar.xz"), tmp_path)
    project = Project(tmp_path / "data", tmp_path / "source")
    project.format = request.param
    return project


def of_format(number):
    return pytest.mark.parametrize("old", [number], indirect=True)


def answers(project, like=None):
    """Columns that were added at the end since the answers `like` are left out."""
    queries = json.loads((project.source.parent / "queries.json").read_text())
    queries = [query.replace("value, estimate,", "value, round(estimate),") for query in queries]
    queries += [
        "FROM silver.changes",
        "FROM gold.revisions",
        "FROM gold.weekly_as_of('2020-10-14')",
    ]
    queries += [
        "FROM gold.demographics_as_of('2020-10-15')",
        "FROM gold.reporting_delay_as_of('2020-10-15')",
    ]
    if (project.source.parent / "series").exists():
        queries += [f"FROM {table}" for table in OF_THE_SERIES]
    widths = [len(next(iter(rows), ())) or None for rows in like or [()] * len(queries)]
    return [
        Counter(row[:width] for row in fetch(project.folder.published_database, query))
        for query, width in zip(queries, widths, strict=True)
    ]


def assert_whole(project):
    for day in LOADED:
        assert project.silver(day) == cleaned(project.rows(day))


@pytest.mark.slow
@pytest.mark.parametrize("without", [(), ("raw", "bronze"), ("warehouse.duckdb",)])
def test_every_day_and_every_answer_comes_back(old, without):
    before = answers(old)
    assert sum(map(bool, before)) >= 10
    changelog = old.folder.published / "CHANGELOG.md"
    logged = changelog.read_text().count("## Version")
    for name in without:
        path = old.folder.root / name
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert "to format 4" in old.cli("run", LOADED[-1])
    assert_whole(old)
    assert answers(old, before) == before
    assert old.tables() == tables_of(old.folder.published_database)
    statuses = "SELECT day(publication_date), status, accepted_implausible FROM gold.publications"
    assert sorted(old.sql(statuses)) == [
        (12, "loaded", False),
        (13, "loaded", False),
        *[(14, "missing", None)] * ("raw" not in without),
        (15, "loaded", False),
        (16, "refused", None),
        (17, "loaded", True),
        (18, "loaded", False),
    ]
    assert b"/srv/rki" not in old.folder.published_database.read_bytes()
    assert old.sql("FROM gold.publications WHERE reason LIKE '%--accept%'") == []
    # Only changed figures make a new version, and the changelog then says which.
    added = changelog.read_text().split("## Version")[1 : -logged or None]
    assert len(added) <= 1
    assert all("New code changed" in entry for entry in added)
    if old.format == 1:
        assert "gold.population" in added[0]
    assert read_edition(old.folder.published).version == logged + len(added)


@of_format(1)
@pytest.mark.slow
def test_status_upgrades_and_eisenach_is_set_apart_where_bronze_is_kept(old, tmp_path):
    status = old.cli("status")
    assert "Loaded: 5" in status
    assert "pruned: 2" in status
    old.cli("run", "2020-10-19")
    eisenach = """SELECT publication_date, cases_total FROM gold.incidence_as_published
        WHERE region_id = '16056'"""
    assert dict(old.sql(eisenach)) == {
        day: total(row for row in old.rows(day) if row["IdLandkreis"] == "16056")
        for day in [*LOADED[2:], date(2020, 10, 19)]
    }


def test_a_users_table_and_view_survive(old):
    with duckdb.connect(str(old.folder.warehouse)) as db:
        db.execute(
            """CREATE TABLE mine AS SELECT 1;
            CREATE VIEW net AS SELECT sum(change) FROM silver.changes"""
        )
    old.cli("status")
    assert old.sql("FROM mine, net") == [(1, len(old.rows(LOADED[-1])))]


@of_format(1)
@pytest.mark.slow
def test_a_users_table_under_a_new_name_of_ours_is_moved_aside(old):
    old.change("CREATE TABLE gold.season AS SELECT 'winter' AS name, 7 AS n")
    assert "Your table gold.season is now gold.season_yours" in old.cli("run", LOADED[-1])
    assert old.sql("FROM gold.season_yours") == [("winter", 7)]
    assert "gold.season_yours" not in tables_of(old.folder.published_database)


@pytest.mark.parametrize("old", [2, 3], indirect=True)
@pytest.mark.slow
def test_the_series_go_on_from_their_stored_versions(old, tmp_path):
    before = old.sql(AS_IT_WAS)
    source = Store(tmp_path / "later", simulated=True)
    source.serve("rsv", THURSDAYS[5], notified(5))
    old.cli("series", "rsv", "--source", source.source)
    assert old.sql(AS_IT_WAS) == before
    tried = (
        "SELECT status FROM gold.series_publications WHERE series = 'rsv' ORDER BY publication_date"
    )
    assert [status for (status,) in old.sql(tried)] == [*["loaded"] * 2, "refused", *["loaded"] * 3]


def test_every_table_has_todays_columns_before_any_is_built_again(old):
    old.change("""INSERT INTO gold.nowcast_scores
        VALUES ('2020-10-12', '00', 80, 90, 90, 90, 90, 90, 100, -0.1, -0.2, false, false)""")
    old.cli("prune", "--keep", 99)
    for table in catalog.TABLES:
        stored = [row[0] for row in old.sql(f"DESCRIBE {table.name}")]
        assert stored == [column.name for column in columns(table.model)], table.name
    assert old.sql("SELECT wis, reported_wis FROM gold.nowcast_scores") == [(10, 20)]


def reasons_on_the_page(project):
    """By source and day, in English and in German."""
    with duckdb.connect(str(project.folder.warehouse), read_only=True) as db:
        notes = [note for note in sources.notes(db) if note["text"]]
    assert [words_without_a_kind(note["text"]) for note in notes] == [[]] * len(notes)
    return {(one["series"], one["first"]): (one["text"], german(one["text"])) for one in notes}


@pytest.mark.slow
def test_stored_reasons_read_in_both_languages_after_every_one_is_reworded(old, monkeypatch):
    published = "SELECT publication_date, reason FROM gold.publications WHERE reason NOT NULL"
    stored = dict(old.sql(published))
    old.cli("run", LOADED[-1])
    before = reasons_on_the_page(old)
    assert {("covid", day) for day in stored} <= before.keys() and len(stored) == 3
    assert any(series == "rsv" for series, _ in before) == (old.format > 1)
    assert all(english != in_german for english, in_german in before.values())
    if old.format == 3:
        singular = {
            day: re.sub(r"\b(1 of 411 counties) are", r"\1 is", text)
            for day, text in stored.items()
        }
        assert dict(old.sql(published)) == singular != stored

    for kind in Reason:
        monkeypatch.setattr(kind, "_value_", f"<{kind.value}>")
    after = reasons_on_the_page(old)
    assert after.keys() == before.keys()
    for key, (english, in_german) in after.items():
        assert english.startswith("<") and re.sub("[<>]", "", english) == before[key][0]
        assert in_german == before[key][1]
    with duckdb.connect(str(old.folder.warehouse), read_only=True) as db:
        assert ledger.read(db).rejections[date(2020, 10, 16)].reason.startswith("<")


@of_format(3)
def test_an_old_logs_problem_gets_its_kind_once(old):
    shelf = Shelf(old.folder, "rsv")
    lack = {"file": None, "sha256": None, "problem": "The tag 2025-02-13 has no file a.tsv."}
    first = shelf.entries()[THURSDAYS[0]][0]
    shelf.log(first.model_copy(update=lack | {"publication_date": THURSDAYS[5]}))
    for _ in range(2):
        old.cli("prune", "--keep", 99)
    _, newest = shelf.entries()[THURSDAYS[5]]
    assert german(newest.problem) == "Der Tag 13.02.2025 im Repository hat keine Datei a.tsv."


ISSUES = """SELECT DISTINCT publication_date, is_live FROM gold.issued_forecasts
    WHERE indicator = 'influenza_cases' ORDER BY 1"""


def upgrade_as_if_real(old):
    old.change("UPDATE gold.indicators SET simulated = false")
    old.cli("prune", "--keep", 99)


@of_format(3)
def test_forecasts_made_at_the_time_are_kept_as_issued(old):
    made = set(old.sql("FROM gold.indicator_forecasts"))
    upgrade_as_if_real(old)
    # The first was never the newest. The fourth came late, and is in published.previous/.
    assert old.sql(ISSUES) == list(zip(THURSDAYS[1:5], [True, True, False, True], strict=True))
    assert set(old.sql(f"SELECT {issued.FIGURES} FROM gold.issued_forecasts")) == {
        row for row in made if row[3] >= THURSDAYS[1 if row[0].startswith("influenza") else 4]
    }


def fetch_the_first_again(old):
    log = old.folder.root / "raw" / "influenza" / "log.jsonl"
    entries = [json.loads(line) for line in log.read_text().splitlines()]
    min(entries, key=lambda entry: entry["publication_date"])["fetched_at"] = "2025-06-01T00:00:00Z"
    log.write_text("".join(f"{json.dumps(entry)}\n" for entry in entries))


def change_the_code(old):
    for place in (old.folder.published, old.folder.previously_published):
        with duckdb.connect(str(place / "rki.duckdb")) as db:
            db.execute("UPDATE meta.builds SET code_version = 'edited'")


@of_format(3)
@pytest.mark.parametrize("doubt", [fetch_the_first_again, change_the_code])
def test_forecasts_that_may_have_been_rewritten_stay_a_backtest(old, doubt):
    doubt(old)
    upgrade_as_if_real(old)
    assert old.sql(ISSUES) == [(THURSDAYS[3], False), (THURSDAYS[4], False)]


@pytest.mark.slow
def test_a_kill_at_any_step_of_the_upgrade_loses_nothing(old, tmp_path):
    before = answers(old)
    victims = killer.left_by_kills(old, tmp_path, "prune", "--keep", 99)
    assert victims
    for victim in [*victims, old]:
        assert_whole(victim)
        victim.cli("run", LOADED[-1])
        assert_whole(victim)
        assert answers(victim, before) == before
