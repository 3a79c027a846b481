"""Paths, further weeks and other quantiles. The curves are simulated."""

from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import rki_assets
from rki_assets.models.quantiles import at_levels
from rki_assets_tests.made_up import DAY, seasons, weekly

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
SEVEN = {"q025": 0.025, "q10": 0.1, "q25": 0.25, "q50": 0.5, "q75": 0.75, "q90": 0.9, "q975": 0.975}


@pytest.fixture(scope="module")
def versions():
    """The newest is of 2025-01-02, about three weeks before the usual peak."""
    rows = seasons(["A", "B", "C"], weeks=28)
    return rows[rows.publication_date > "2024-10-15"]


@pytest.fixture(scope="module")
def drawn(versions):
    return rki_assets.paths(versions, 34)


def newest(rows):
    return rows[rows.publication_date == rows.publication_date.max()].reset_index(drop=True)


def wide(paths, region="A"):
    return paths[paths.region_id == region].pivot(index="sample", columns="date", values="value")


def test_the_first_four_weeks_have_the_forecasts_quantiles(versions, drawn):
    assert list(drawn) == ["region_id", "publication_date", "sample", "date", "value"]
    assert wide(drawn).shape == (1000, 30)
    forecast = newest(rki_assets.forecast(versions, 34)).set_index(["region_id", "date"])
    assert drawn.date.min() == pd.Timestamp("2025-01-05")
    for name, level in SEVEN.items():
        found = drawn.groupby(["region_id", "date"]).value.quantile(level)[forecast.index]
        assert list(found) == pytest.approx(list(forecast[name]), rel=0.005)


def test_weeks_and_regions_go_together_but_not_in_step(drawn):
    between = wide(drawn).corr("spearman").to_numpy()
    assert 0.6 < between[2, 3] < 0.97
    assert 0.2 < between[0, 3] < between[2, 3]
    assert 0.1 < wide(drawn).iloc[:, 3].corr(wide(drawn, "B").iloc[:, 3], "spearman") < 0.7


def test_a_wave_ends_but_may_pass_all_before_it_or_peak_twice(versions, drawn):
    paths, record = wide(drawn), versions.query("region_id == 'A'").value.max()
    assert paths.iloc[:, -1].median() < 0.15 * paths.max(axis=1).median()
    assert 0.02 < (paths.max(axis=1) > record).mean() < 0.9
    fell = paths < 0.7 * paths.cummax(axis=1)
    assert (fell.cummax(axis=1) & (paths == paths.cummax(axis=1))).any(axis=None)


def test_a_seed_gives_the_same_paths_whatever_comes_later(versions):
    options = {"as_of": "2024-12-14", "samples": 20, "model": rki_assets.Flat()}
    whole = rki_assets.paths(versions, 34, **options)
    assert set(whole.publication_date) == {pd.Timestamp("2024-12-12")}
    cut = versions[versions.publication_date <= "2024-12-12"]
    assert_frame_equal(rki_assets.paths(cut, 34, **options), whole)
    shorter = rki_assets.paths(versions, 34, until="2025-02-04", **options)
    assert_frame_equal(shorter, whole[whole.date <= "2025-02-02"].reset_index(drop=True))
    assert not rki_assets.paths(versions, 34, seed=1, **options).value.equals(whole.value)


def test_an_unreported_week_is_drawn_and_a_short_curve_is_left_out(versions, caplog):
    rows = newest(versions)
    rows = rows[(rows.region_id != "B") | (rows.date < rows.date.max())]
    rows = rows[(rows.region_id != "C") | (rows.date > "2024-11-01")]
    paths = rki_assets.paths(rows, 34, samples=50, model=rki_assets.Flat())
    assert paths.groupby("region_id").date.min().dt.day.to_dict() == {"A": 5, "B": 29}
    assert wide(paths, "B").iloc[:, 0].std() > 0
    assert "fewer than 16 weeks" in paths.attrs["left_out"]["C"]
    assert "1 of 3 strata have no paths" in caplog.text
    assert rki_assets.paths(rows[rows.region_id == "C"], 34).empty


@settings(max_examples=15, derandomize=True, deadline=None)
@given(
    st.sampled_from([0, 1e-6, 0.4, 30, 1e7]),
    st.floats(0.7, 1.4),
    st.integers(17, 120),
    st.booleans(),
)
def test_any_curve_has_paths_within_its_units_range(level, growth, weeks, is_share):
    dates = pd.date_range(end="2025-01-05", periods=weeks, freq="7D")
    noise = np.random.default_rng(weeks).lognormal(0, 0.1, weeks)
    values = level * noise * growth ** np.arange(1 - weeks, 1).clip(-10)
    version = pd.DataFrame({"publication_date": "2025-01-09", "date": dates, "value": values})
    if is_share:
        version["value"] = 100 * values / (1 + values)
    kind = "share" if is_share else None
    found = rki_assets.paths(version, 34, samples=50, model=rki_assets.Flat(), unit_kind=kind).value
    assert len(found) == 50 * 30
    assert found.between(0, 100 if is_share else 1e5 * (values.max() or 1)).all()


def test_further_weeks_leave_the_first_four_alone_and_come_from_the_paths(versions, drawn):
    rows = newest(rki_assets.forecast(versions, 34, weeks=8))
    four = newest(rki_assets.forecast(versions, 34))
    assert_frame_equal(rows[rows.horizon <= 4].reset_index(drop=True), four)
    eighth = rows[rows.horizon == 8].iloc[0]
    assert eighth.date == four.date.max() + 28 * DAY
    of_paths = wide(drawn)[eighth.date].quantile([0.1, 0.5, 0.9])
    assert [eighth.q10, eighth.q50, eighth.q90] == pytest.approx(list(of_paths), rel=0.02)


def test_a_steady_trend_is_not_pulled_back_to_earlier_years():
    dates = pd.date_range(end="2025-01-05", periods=260, freq="7D")
    version = pd.DataFrame({"publication_date": "2025-01-09", "date": dates})
    rows = rki_assets.forecast(version.assign(value=100 * 1.01 ** np.arange(260)), 34, weeks=8)
    assert list(rows.q50) == pytest.approx(list(100 * 1.01 ** np.arange(260, 268)), rel=0.02)


def test_any_model_gives_any_weeks_at_any_levels():
    def mine(snapshot):
        quantiles = {name: NormalDist(1000, 50).inv_cdf(level) for name, level in SEVEN.items()}
        return snapshot.targets.assign(**quantiles)

    levels = [0.99, 0.01, 0.05, 0.5, 0.333]
    rows = newest(rki_assets.forecast(weekly(20), 34, model=mine, weeks=7, quantiles=levels))
    assert list(rows)[4:] == ["q01", "q05", "q333", "q50", "q99", "reason"]
    assert list(rows.horizon) == [1, 2, 3, 4, 5, 6, 7]
    expected = [NormalDist(1000, 50).inv_cdf(level) for level in sorted(levels)]
    assert list(rows.iloc[-1, 4:9]) == pytest.approx(expected, rel=0.003)


@settings(max_examples=60, derandomize=True)
@given(st.lists(st.sampled_from([0, 1e-9, 1, 1.5, 40, 1e9]), min_size=7, max_size=7))
def test_interpolated_quantiles_never_cross_and_keep_the_seven(values):
    levels = sorted({0.001, *SEVEN.values(), *(step / 20 for step in range(1, 20)), 0.999})
    found = at_levels(np.array([sorted(values)], float), levels)[0]
    assert (np.diff([0, *found]) >= 0).all()
    assert [found[levels.index(level)] for level in SEVEN.values()] == sorted(values)


@pytest.mark.parametrize(
    ("function", "options", "cause"),
    [
        ("forecast", {"weeks": 9}, "from 1 to 8"),
        ("forecast", {"weeks": 2.5}, "whole number"),
        ("forecast", {"quantiles": [5, 95]}, "such as"),
        ("forecast", {"quantiles": 0.5}, "a list"),
        ("paths", {"until": "2025-09-01"}, "to 2025-06-01, which is 30 weeks"),
        ("paths", {"until": "2024-11-01"}, "from 2024-11-10"),
        ("paths", {"as_of": "2020-01-01"}, "No version"),
        ("paths", {"as_of": "soon"}, "as_of must"),
        ("paths", {"samples": 0}, "samples must"),
    ],
)
def test_a_wrong_argument_is_named(function, options, cause):
    with pytest.raises(rki_assets.PlainError, match=cause):
        getattr(rki_assets, function)(weekly(20), 34, model=rki_assets.Flat(), **options)


def test_too_many_rows_are_refused():
    many = pd.concat(newest(weekly(20, region_id=str(number))) for number in range(7))
    with pytest.raises(rki_assets.PlainError, match="limit of 20,000,000 rows"):
        rki_assets.paths(many, 34, samples=100_000, model=rki_assets.Flat())
