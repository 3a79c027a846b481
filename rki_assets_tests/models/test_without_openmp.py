import sys

import pytest

import rki_assets
from rki_assets_tests.made_up import weekly
from rki_assets_tests.support import fetch
from rki_assets_tests.wards import DECLARATION, Wards


class _NoOpenMP:
    """Fails the import of LightGBM as the system's loader does."""

    @staticmethod
    def find_spec(name, *_):
        if name == "lightgbm":
            raise OSError("libgomp.so.1: cannot open shared object file: No such file or directory")


@pytest.fixture
def without_openmp():
    with pytest.MonkeyPatch.context() as patch:
        patch.delitem(sys.modules, "lightgbm", raising=False)
        patch.setattr(sys, "meta_path", [_NoOpenMP, *sys.meta_path])
        yield patch


def test_a_forecast_names_the_package_and_a_nowcast_needs_none(without_openmp):
    with pytest.raises(rki_assets.PlainError, match=r"libgomp1 .* libomp"):
        rki_assets.forecast(weekly(), 34)
    assert rki_assets.nowcast(weekly(), 34).q50.notna().any()


@pytest.mark.slow
def test_the_rest_is_published_and_the_forecasts_follow_with_openmp(tmp_path, without_openmp):
    wards = Wards(tmp_path, "").serve(20, 21)
    (tmp_path / "wards.py").write_text(DECLARATION.replace(", gets_forecast=False", ""))

    def published():
        query = "SELECT count(*), count(q50), max(reason) FROM gold.indicator_forecasts"
        return fetch(next(wards.folder.published.glob("*.duckdb")), query)[0]

    assert "libgomp1" in wards.cli("series", "wards")
    rows, with_figures, reason = published()
    assert rows >= 2 * 4 * 4 and with_figures == 0
    assert "libgomp1" in reason and "libomp" in reason

    without_openmp.undo()
    assert "libgomp1" not in wards.cli("series", "wards")
    assert published() == (rows, rows, None)
