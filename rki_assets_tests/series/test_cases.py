"""Inputs that have given a wrong result, through the command line."""

import json
import shutil

import pytest

from rki_assets_tests.series.versions import DAYS, notified
from rki_assets_tests.support import SHARED, Project, fetch, needs_shared

pytestmark = pytest.mark.slow
CASES = SHARED / "cases"


@pytest.fixture
def user(store):
    return Project(store.folder.root, store.source)


@pytest.fixture
def after_first_version(store, built_once):
    """Leaves `user` as a load of RSV's first version does."""
    store.serve("rsv", DAYS[0], notified(0))

    def load(root):
        Project(root, store.source).cli("series", "--source", store.source)

    shutil.copytree(built_once("first_version", load), store.folder.root, dirs_exist_ok=True)


def published(user):
    query = "SELECT strftime(publication_date, '%m-%d') FROM gold.series_publications"
    rows = fetch(user.folder.published_database, f"{query} WHERE status = 'loaded' ORDER BY 1")
    return " ".join(day for (day,) in rows)


@needs_shared
@pytest.mark.parametrize(
    ("case", "loaded", "said"),
    [
        ("wastewater-cut", "01-21", "2026-01-28. History is gone"),
        ("newest-x100", "01-22", "rises from 1,520 to 147,800"),
        ("bad-base", "01-15 01-29 02-05", "sari 2026-01-22. Withdrawn"),
        (
            "wastewater-misdated",
            "05-13 05-27",
            "to Fridays. The last, 2026-05-22, is in the future",
        ),
    ],
)
def test_a_bad_version_stays_out(user, case, loaded, said):
    assert said in user.attempt("series", "--source", CASES / case).output
    assert published(user) == loaded


@needs_shared
def test_accepting_withdrawing_and_undoing(user):
    user.cli("series", "--source", CASES / "accept-all", "--accept-implausible")
    assert published(user) == "01-08 01-22 01-29"
    assert "Name one series" in user.error("series", "--withdraw")
    assert "Choose one of" in user.error("series", "rsv", "--withdraw", "--undo")
    assert "does not exist" in user.error("series", "rsv", "--withdraw", "--day", "2026-01-09")
    assert "Withdrawn on request" in user.cli("series", "rsv", "--withdraw", "--day", "22.01.2026")
    assert published(user) == "01-08 01-29"
    assert "2026-01-29, is not loaded" in user.error("series", "rsv", "--undo")
    user.error("series", "rsv", "--undo")
    assert published(user) == "01-08 01-22"
    user.cli("series", "rsv", "--withdraw", "--day", "2026-01-08", "--day", "2026-01-22")
    assert published(user) == "01-29"


def test_without_a_name_only_the_newest_refusal_is_accepted(user, store):
    for name, bad in (("rsv", 3), ("influenza", 1)):
        for number in range(4):
            store.serve(name, DAYS[number], notified(number, weeks=5 if number == bad else 12))
    user.cli("series", "--source", store.source, "--accept-implausible")
    query = "SELECT series, status FROM gold.series_publications WHERE reason NOT NULL ORDER BY 1"
    assert user.sql(query) == [("influenza", "refused"), ("rsv", "loaded")]


@pytest.mark.usefixtures("after_first_version")
def test_withdrawing_the_only_version_empties_what_is_published(user):
    whole = user.tables()
    assert "empty" in user.cli("series", "rsv", "--withdraw")
    for table in ("silver.indicators", "gold.season", "gold.indicator_nowcasts"):
        assert not fetch(user.folder.published_database, f"FROM {table}")
    user.cli("series", "rsv", "--undo")
    assert user.tables() == whole


def test_the_run_status_and_the_report_tell_of_a_new_normal(user, store, page):
    for number in range(5):
        store.serve("rsv", DAYS[number], notified(number, weeks=5 if number > 1 else 12))
    assert "Loaded: rsv 2025-01-23. A new normal" in user.cli("series", "--source", store.source)
    assert "rsv: 2025-01-23: A new normal" in user.cli("status")
    assert "History is gone" in json.loads(user.cli("status", "--json"))["series"][0]["new_normal"]
    page.goto(user.folder.report.as_uri())
    assert "On 23 Jan 2025 the source changed" in page.locator("#overview").inner_text()
    assert "A new normal" in page.locator("#log").text_content()


def test_the_report_calls_a_repeated_file_late(user, store, page):
    for day in DAYS[:3]:
        store.serve("rsv", day, notified(0))
    user.cli("series", "--source", store.source)
    page.goto(user.folder.report.as_uri())
    assert "Nothing newer than 9 Jan 2025 is loaded" in page.locator("#overview").inner_text()


@pytest.mark.parametrize("kept", ["published", "warehouse.duckdb", "raw"])
@pytest.mark.usefixtures("after_first_version")
def test_a_real_folder_takes_nothing_simulated(user, store, simulated_source, tmp_path, kept):
    copy = Project(tmp_path / "restored", simulated_source)
    copy.folder.root.mkdir()
    shutil.move(user.folder.root / kept, copy.folder.root / kept)

    made_up = store.serve("rsv", f"{DAYS[1]}_simulated", notified(1))
    (store.source / "rsv" / f"{DAYS[0]}.tsv").unlink()
    assert "holds real data" in copy.error("series", "--source", store.source)
    assert "holds real data" in copy.error("run", "2020-06-01")
    made_up.unlink()
    store.serve("rsv", DAYS[2], notified(2))
    copy.cli("series", "--source", store.source)
    assert published(copy) == "01-09 01-23"
    assert not json.loads(copy.cli("status", "--json"))["simulated"]


def test_a_simulated_folder_takes_no_real_series(loaded, store):
    store.serve("rsv", DAYS[0], notified(0))
    assert "holds simulated data" in loaded.error("series", "--source", store.source)
    assert not list(loaded.folder.root.glob("raw/rsv/*.gz"))
