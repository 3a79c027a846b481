import shutil
from datetime import date

import duckdb
import pandas as pd
import pytest

import rki_assets
from rki_assets.series.gold import forecasts
from rki_assets_tests import made_up
from rki_assets_tests.support import DAYS, Project


@pytest.fixture(scope="session")
def with_gap(built_once):
    """Eight simulated publications but the fourth and the seventh. Read-only."""

    def load(root):
        files = rki_assets.simulate(root / "source", 8, cases_a_day=150)
        files[3].unlink()
        files[6].unlink()
        outcome = rki_assets.load(root / "data", DAYS[0], "2020-06-08", source=root / "source")
        assert (outcome.failure, outcome.days("missing")) == (None, [DAYS[3], date(2020, 6, 7)])

    root = built_once("with_gap", load)
    return Project(root / "data", root / "source")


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
            made_up.store(db, "flu", flu_versions)
            made_up.estimate(db)

    return rki_assets.open(built_once("flu", fill))


@pytest.fixture(scope="session")
def incidence(built_once, clean_load):
    """A published folder with nowcasts and forecasts of `sari`. Read-only.

    That is 10 per 100,000 in the first week, and 1 more in each. One version came a day late.
    Two series of the US date their weeks by Saturdays and by Mondays.
    """

    def fill(folder):
        folder.mkdir()
        strata = [("00", ages) for ages in ("all", "A60+", "A00-A14", "A07-A09")]
        strata += [("09", "A80+"), *((region, "all") for region in ("09", "11", "12", "south"))]
        versions = pd.concat(
            made_up.weekly(26, lambda week: 10 + week, region_id=region, age_group=ages)
            for region, ages in strata
        ).replace({"publication_date": {pd.Timestamp("2024-09-26"): pd.Timestamp("2024-09-27")}})
        with duckdb.connect(shutil.copy(clean_load.folder.published_database, folder)) as db:
            made_up.store(db, "sari", versions)
            db.execute("UPDATE gold.indicators SET unit = 'per 100,000' WHERE series = 'sari'")
            made_up.store(db, "share", made_up.weekly(2, 0.5))
            for name, earlier in (("admissions", 1), ("by_monday", 6)):
                rows = pd.concat(made_up.weekly(26, 500, region_id=id_) for id_ in ("00", "06"))
                rows["date"] -= earlier * made_up.DAY
                made_up.store(db, name, rows, country="US")
            made_up.estimate(db)
            made_up.estimate(db, forecasts.FORECASTS)

    return rki_assets.open(built_once("incidence", fill))
