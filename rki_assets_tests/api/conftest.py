import shutil

import duckdb
import pandas as pd
import pytest

import rki_assets
from rki_assets_tests import made_up
from rki_assets_tests.support import DAYS, Project


@pytest.fixture(scope="session")
def with_gap(built_once, simulated_source):
    """The six simulated publications but the fourth. Read-only."""

    def load(root):
        source = root / "source"
        shutil.copytree(simulated_source, source, ignore=shutil.ignore_patterns(f"{DAYS[3]}*"))
        Project(root / "data", source).cli("run", DAYS[0], DAYS[-1])

    return Project(built_once("with_gap", load) / "data", simulated_source)


@pytest.fixture(scope="session")
def flu_versions():
    """Twelve weeks, of which the tenth was not published."""
    strata = [("00", "all", 1000), ("00", "A60+", 200), ("09", "all", 100)]
    versions = pd.concat(
        made_up.weekly(12, level, region_id=region, age_group=ages)
        for region, ages, level in strata
    )
    return versions.query("publication_date.dt.strftime('%F') != '2024-08-29'")


@pytest.fixture(scope="session")
def flu(built_once, clean_load, flu_versions):
    """A copied published folder, with the indicator `flu`. Read-only."""

    def fill(folder):
        folder.mkdir()
        with duckdb.connect(shutil.copy(clean_load.folder.published_database, folder)) as db:
            made_up.prepare(db)
            made_up.store(db, "flu", flu_versions)
            made_up.estimate(db)

    return rki_assets.open(built_once("flu", fill))
