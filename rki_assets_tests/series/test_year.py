"""What a year without an operator needs: a monitor's check, pruning, and restoring from a site."""

import json
import re
import shutil
from datetime import timedelta
from importlib.metadata import version
from urllib.parse import quote
from uuid import uuid4

import pytest

from rki_assets import days
from rki_assets.series.raw.shelf import Look, Shelf
from rki_assets.storage.staging import lock
from rki_assets_tests.series.versions import DAYS, notified, text
from rki_assets_tests.server import Answer
from rki_assets_tests.support import Project, fetch, files_of

pytestmark = pytest.mark.slow
WEEKS = [DAYS[0] + timedelta(weeks=number) for number in range(11)]
LOADED = 10
ISSUED = "FROM gold.issued_forecasts ORDER BY ALL"


def serve(project, number):
    (project.source / "rsv").mkdir(parents=True, exist_ok=True)
    (project.source / "rsv" / f"{WEEKS[number]}.tsv").write_text(text(notified(number, 30)))


def project_at(root, source):
    project = Project(root, source)
    project.environment["RKI_SERIES_SOURCE"] = str(source)
    return project


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """Ten versions of RSV, but for the second. Read-only."""
    root = tmp_path_factory.mktemp("year")
    project = project_at(root / "data", root / "source")
    for number in {*range(LOADED)} - {1}:
        serve(project, number)
    project.cli("series")
    return project


@pytest.fixture
def copy(first, tmp_path):
    """Its source has links to the same files, which so keep their stamps."""
    (tmp_path / "source" / "rsv").mkdir(parents=True)
    for file in first.source.glob("rsv/*"):
        (tmp_path / "source" / "rsv" / file.name).symlink_to(file)
    return project_at(shutil.copytree(first.folder.root, tmp_path / "data"), tmp_path / "source")


@pytest.fixture
def empty(copy, tmp_path):
    return project_at(tmp_path / "empty", copy.source)


def host(server, project):
    """As the Site workflow assembles it."""
    folder = project.folder
    files = {path.relative_to(folder.published): path for path in folder.published.rglob("*.*")}
    for name, path in (files | {"feed-id.txt": folder.feed_id}).items():
        server.answers[f"/rki/{quote(str(name))}"] = [Answer(path.read_bytes())]
    return f"{server.url}/rki"


def kept_days(project, layer):
    return sorted(path.name[:10] for path in project.folder.root.glob(f"{layer}/rsv/2*"))


def test_what_is_issued_names_the_release(first):
    release = version("rki-assets")
    assert first.cli("--version").split()[-1] == release
    ((found,),) = first.sql("SELECT DISTINCT model_version FROM gold.issued_forecasts")
    assert re.fullmatch(rf"{re.escape(release)}\+[0-9a-f]{{16}}", found)


def test_the_check_fails_while_a_source_is_late_and_not_once_it_has_ended(copy, monkeypatch):
    newest, shelf = WEEKS[LOADED - 1], Shelf(copy.folder, "rsv")
    # The source was asked long after its last version.
    assert "ended" in copy.cli("status", "--check")
    shelf.note(Look(at=f"{newest}T12:00:00Z", newest_offered=newest))
    assert "rsv is late." in copy.error("status", "--check")
    assert "late" in copy.cli("status")
    monkeypatch.setattr(days, "today", lambda: newest + timedelta(9))
    assert "current" in copy.cli("status", "--check")
    with lock(copy.folder.root, "writer"):
        assert "A run is writing" in copy.cli("status", "--check")


def test_the_check_fails_for_a_failing_source_unless_that_is_ignored(copy):
    Shelf(copy.folder, "rsv").note(Look(problem="The repository is gone."))
    result = copy.attempt("status", "--check", "--json")
    assert (result.exit_code, result.stderr) == (1, "Error: rsv is failing.\n")
    assert json.loads(result.stdout)["series"][0]["state"] == "failing"
    copy.cli("status", "--check", "--ignore", "rsv")
    assert "no source rvs" in copy.error("status", "--check", "--ignore", "rvs")


def test_the_check_fails_without_a_warehouse(copy, empty):
    assert "Nothing is loaded" in empty.error("status", "--check")
    copy.folder.warehouse.unlink()
    assert "Error: The warehouse is missing" in copy.error("status", "--check")


def test_pruning_changes_no_table_and_a_late_version_brings_the_files_back(copy, empty):
    before = copy.tables()
    assert "3 of the versions of rsv" in copy.cli("prune", "--keep", 0)
    newest_six = [str(day) for day in WEEKS[4:LOADED]]
    assert kept_days(copy, "raw") == kept_days(copy, "bronze") == newest_six
    assert "nothing to prune" in copy.cli("prune", "--keep", 0)
    copy.cli("series")
    assert copy.tables() == before
    assert copy.sql("SELECT count(DISTINCT publication_date) FROM bronze.rsv") == [(6,)]

    serve(copy, LOADED)
    copy.cli("series")
    assert kept_days(copy, "raw") == [*newest_six, str(WEEKS[LOADED])]
    serve(copy, 1)
    copy.cli("series")
    assert kept_days(copy, "raw") == kept_days(copy, "bronze") == [*map(str, WEEKS)]
    empty.cli("series")
    history = "FROM silver.indicator_history ORDER BY ALL"
    assert copy.sql(history) == empty.sql(history)


def test_pruning_keeps_what_the_source_has_lost_or_history_does_not_hold(copy):
    (copy.source / "rsv" / f"{WEEKS[0]}.tsv").unlink()
    copy.change(f"""UPDATE silver.indicator_history SET value = value + 1
        WHERE valid_from = '{WEEKS[2]}' AND valid_to = '{WEEKS[3]}'""")
    assert f"1 of the versions of rsv, up to {WEEKS[3]}" in copy.cli("prune", "--keep", 0)
    assert kept_days(copy, "raw")[:3] == [str(WEEKS[number]) for number in (0, 2, 4)]


def test_pruning_keeps_all_while_the_source_cannot_be_read(copy):
    for link in copy.source.glob("rsv/*"):
        link.unlink()
    assert "The files of rsv were kept" in copy.cli("prune", "--keep", 0)
    assert len(kept_days(copy, "raw")) == LOADED - 1


def test_a_site_gives_back_what_was_issued_to_an_empty_and_to_an_older_folder(
    first, copy, empty, server
):
    assert "Restored version 1" in empty.cli("restore", host(server, first))
    assert files_of(empty.folder.published) == files_of(first.folder.published)
    serve(empty, LOADED)
    empty.cli("series")
    issued = fetch(empty.folder.published_database, ISSUED)
    assert set() < set(first.sql(ISSUED)) < set(issued)
    assert empty.folder.feed_id.read_text() == first.folder.feed_id.read_text()
    assert "nothing to restore" in empty.cli("restore", host(server, first))

    assert "Restored version 2" in copy.cli("restore", host(server, empty))
    copy.cli("series")
    assert fetch(copy.folder.published_database, ISSUED) == issued


@pytest.mark.parametrize(
    ("path", "answer", "message"),
    [
        ("datapackage.json", Answer(status=503), "unreachable"),
        ("datapackage.json", Answer(b"<html>Sign in</html>"), "not one that rki-assets wrote"),
        ("rki.duckdb", Answer(status=404), "does not exist"),
        ("rki.duckdb", Answer(b"other bytes"), "is not the file"),
        ("rki.duckdb", Answer(b"other bytes", cut=True), "unreachable"),
        ("feed-id.txt", Answer(status=500), "unreachable"),
        ("feed-id.txt", Answer(str(uuid4()).encode()), "not that of its feed"),
    ],
)
def test_a_site_that_cannot_be_read_whole_is_never_taken_for_new(
    first, empty, server, path, answer, message
):
    site = host(server, first)
    server.answers[f"/rki/{path}"] = [answer]
    assert message in empty.error("restore", site, "--may-be-new")
    assert not list(empty.folder.root.glob("[!.]*"))


def test_a_site_without_a_folder_is_new_only_on_request(copy, empty, server):
    assert "--may-be-new" in empty.error("restore", server.url)
    assert "nothing to restore" in empty.cli("restore", server.url, "--may-be-new")
    assert "nothing to restore" in copy.cli("restore", server.url)


def test_restoring_writes_neither_over_other_data_nor_outside_the_folder(copy, empty, server):
    site = host(server, copy)
    copy.folder.feed_id.write_text(str(uuid4()))
    assert "empty data folder" in copy.error("restore", site)
    package = json.loads((copy.folder.published / "datapackage.json").read_bytes())
    package["resources"][0]["path"] = "../../../outside"
    server.answers["/rki/datapackage.json"] = [Answer(json.dumps(package).encode())]
    assert "outside its folder" in empty.error("restore", site)
