"""A user's table under a name that we come to need is kept, whole."""

import pytest

from rki_assets_tests.series.versions import DAYS as THURSDAYS
from rki_assets_tests.series.versions import Store, notified


@pytest.fixture
def user(loaded, tmp_path):
    """The first version of RSV is about to need the name silver.rsv."""
    source = Store(tmp_path / "series", simulated=True)
    source.serve("rsv", THURSDAYS[0], notified(0))
    loaded.environment["RKI_SERIES_SOURCE"] = str(source.source)
    return loaded


@pytest.mark.parametrize("kind", ["table", "view"])
@pytest.mark.slow
def test_it_is_moved_aside_and_the_run_says_so(user, kind):
    user.change(f"CREATE {kind} silver.RSV AS SELECT 7; CREATE TABLE silver.rsv_yours AS SELECT 8")
    assert f"Your {kind} silver.rsv is now silver.rsv_yours1" in user.cli("series", "rsv")
    assert user.sql("FROM silver.rsv_yours1, silver.rsv_yours") == [(7, 8)]
    assert user.sql("SELECT count(*) FROM silver.rsv") == [(2 * (len(notified(0)) - 1),)]


def test_one_that_cannot_be_renamed_stops_the_run(user):
    user.change("CREATE TABLE silver.rsv AS SELECT 7 AS n; CREATE INDEX mine ON silver.rsv (n)")
    assert "needs the name silver.rsv" in user.error("series", "rsv")
    assert user.sql("FROM silver.rsv") == [(7,)]
