import os
import shutil
from collections import Counter

import pytest
from alembic.script import ScriptDirectory
from dagster import DailyPartitionsDefinition
from filelock import FileLock
from hypothesis import settings

import rki_assets
from rki_assets.infections.simulate import simulate
from rki_assets.sources import download
from rki_assets.storage.folder import DataFolder
from rki_assets_tests.series.versions import RESPIRATORY
from rki_assets_tests.server import serving
from rki_assets_tests.support import DAYS, SHARED, Project

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _isolated(tmp_path_factory):
    """No test may touch the user's data, or reach RKI's servers through a default."""
    nowhere = tmp_path_factory.mktemp("nowhere")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("RKI_") or name == "DAGSTER_HOME" or name.lower().endswith("_proxy"):
                patch.delenv(name)
        patch.setenv("RKI_DATA_DIR", str(nowhere / "data"))
        patch.setenv("RKI_SOURCE", str(nowhere))
        patch.setenv("DAGSTER_DISABLE_TELEMETRY", "1")
        yield


@pytest.fixture(scope="session", autouse=True)
def _remembered():
    """Dagster works both out again for every run, in a tenth of a small run's time."""
    from_config, list_keys = (
        ScriptDirectory.from_config,
        DailyPartitionsDefinition.get_partition_keys,
    )
    scripts, keys = {}, {}

    def migrations(config):
        folder = config.get_main_option("script_location"), config.config_file_name
        if folder not in scripts:
            scripts[folder] = from_config(config)
        return scripts[folder]

    def partition_keys(partitions, *arguments, **options):
        if arguments or options:
            return list_keys(partitions, *arguments, **options)
        span = partitions, partitions.get_last_partition_key()
        if span not in keys:
            keys[span] = list_keys(partitions)
        return list(keys[span])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ScriptDirectory, "from_config", migrations)
        patch.setattr(DailyPartitionsDefinition, "get_partition_keys", partition_keys)
        yield


@pytest.fixture(scope="session")
def built_once(tmp_path_factory):
    """Builds a folder for the whole test run, also when several processes share the tests."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def build(name, fill):
        with FileLock(base / f"{name}.lock"):
            if not (base / f"{name}.done").exists():
                fill(base / name)
                (base / f"{name}.done").touch()
        return base / name

    return build


@pytest.fixture(scope="session")
def simulated_source(built_once):
    return built_once("source", lambda folder: simulate(folder, len(DAYS), cases_a_day=150))


@pytest.fixture
def project(tmp_path, simulated_source):
    """An empty data folder, and six simulated publications that the test may change."""
    return Project(tmp_path / "data", shutil.copytree(simulated_source, tmp_path / "source"))


@pytest.fixture(scope="session")
def clean_load(built_once, simulated_source):
    """The six publications loaded in order. Read-only."""

    def load(root):
        Project(root, simulated_source).cli("run", DAYS[0], DAYS[-1])

    return Project(built_once("clean", load), simulated_source)


@pytest.fixture
def loaded(project, clean_load):
    """A copy of `clean_load` that the test may change."""
    shutil.copytree(clean_load.folder.root, project.folder.root)
    return project


@pytest.fixture
def after_first_day(project, built_once, simulated_source):
    """Leaves `project` as a run of the first day does."""
    once = built_once("first_run", lambda root: Project(root, simulated_source).cli("run", DAYS[0]))
    shutil.copytree(once, project.folder.root)


@pytest.fixture(scope="session")
def demo_folder(built_once):
    """What `rki-assets demo` leaves on a Thursday at the height of a winter. Read-only."""
    demo = "demo", "--until", "2021-02-04", "--days", 37
    return DataFolder(built_once("demo_run", lambda root: Project(root, root).cli(*demo)) / "demo")


@pytest.fixture(scope="session")
def real_series(built_once):
    """A data folder with all real versions of the respiratory series, published. Read-only."""

    def load(root):
        assert not rki_assets.load_series(root, *RESPIRATORY, source=SHARED / "series").failures

    return built_once("real_series", load)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(download, "FIRST_PAUSE_SECONDS", 0.001)
    with serving() as started:
        yield started


@pytest.fixture
def page():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_page(viewport={"width": 1400, "height": 1000})
        browser.close()


def pytest_collection_modifyitems(items):
    """Files with many slow tests go first, so that no worker is left alone with one at the end.

    The UI's take the longest of all.
    """
    slow = Counter(item.path for item in items if item.get_closest_marker("slow"))
    items.sort(key=lambda item: (item.path.name != "test_ui.py", -slow[item.path], item.path))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("FAIL_ON_SKIP"):
        report.outcome = "failed"
    return report
