from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rki_assets.infections.gold.reproduction import seven_day_r

RKI_NOWCAST = Path(__file__).resolve().parents[2] / "../shared/data/official/Nowcast_R_aktuell.csv"


@pytest.mark.skipif(not RKI_NOWCAST.exists(), reason="needs RKI's nowcast in ../shared/data")
def test_gives_rkis_published_r():
    rki = pd.read_csv(RKI_NOWCAST, index_col="Datum")
    published = rki["PS_7_Tage_R_Wert"].iloc[9:].dropna()
    ours = seven_day_r(rki["PS_COVID_Faelle"])[published.index]
    assert len(published) > 1000
    np.testing.assert_allclose(ours, published, rtol=0, atol=0.006)


def test_daily_doubling_gives_sixteen_and_the_ends_are_undefined():
    cases = pd.Series(2 ** np.arange(14), index=pd.date_range("2024-01-01", periods=14))
    expected = pd.Series([np.nan] * 9 + [16.0] * 4 + [np.nan], index=cases.index)
    pd.testing.assert_series_equal(seven_day_r(cases), expected)


def test_is_undefined_after_a_week_without_cases():
    assert seven_day_r(pd.Series([0] * 10 + [5])).isna().all()


def test_is_zero_once_cases_stop():
    assert seven_day_r(pd.Series([5] + [0] * 10))[9] == 0


def test_accepts_an_empty_series():
    assert seven_day_r(pd.Series([], dtype=int)).empty
