import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import rki_assets
from rki_assets_tests.made_up import DAY, START, daily, seasons, weekly

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
QUANTILES = ["q025", "q10", "q25", "q50", "q75", "q90", "q975"]


def last(forecasts):
    return forecasts[forecasts.publication_date == forecasts.publication_date.max()]


def test_steady_growth_goes_on_from_the_nowcast_and_not_from_the_first_report():
    rows = last(rki_assets.forecast(weekly(30, level=lambda week: 1000 * 1.1**week), 34))
    assert list(rows) == ["publication_date", "date", "horizon", "reported", *QUANTILES, "reason"]
    assert list((rows.date - rows.publication_date).dt.days) == [3, 10, 17, 24]
    assert list(rows.horizon) == [1, 2, 3, 4]
    assert list(rows.reported) == pytest.approx([600 * 1.1**29] * 4)
    # The model damps growth, so the median may fall behind by 3% for each week ahead.
    final = 1000 * 1.1 ** (29 + rows.horizon)
    assert ((rows.q50 / final - 1).abs() < 0.03 * rows.horizon).all()
    assert final.between(rows.q025, rows.q975).all()


def test_states_of_another_country_beat_the_last_value_with_honest_intervals():
    versions = seasons(["AL", "AK", "AZ", "CA", "CO", "NY", "TX", "WY"], weeks=52)
    scores = rki_assets.score(rki_assets.forecast(versions, 34), versions, 34)
    assert scores.wis.mean() < 0.4 * scores.reported_wis.mean()
    assert 0.88 < scores.within_95.mean() < 0.995
    assert 0.38 < scores.within_50.mean() < 0.62


def test_a_first_winter_gets_honest_intervals_and_does_not_run_away():
    final = seasons([str(number) for number in range(6)], weeks=48).query("date >= '2024-06'")
    scores = []
    for _, versions in final.query("publication_date >= '2024-10'").groupby("region_id"):
        rows = rki_assets.forecast(versions, 34)
        assert rows.q975.max() < 12 * versions.value.max()
        scores.append(rki_assets.score(rows, versions, 34))
    assert pd.concat(scores).within_95.mean() > 0.82


def test_a_dip_at_the_turn_of_each_year_is_foreseen():
    def level(day):
        working = [day - back * DAY for back in range(2, 7)]
        return 1000 * 0.85 ** sum(not "0102" <= f"{one:%m%d}" < "1223" for one in working)

    dates = pd.date_range("2014-01-05", "2024-12-15", freq="7D")
    version = pd.DataFrame({"publication_date": "2024-12-19", "date": dates})
    rows = rki_assets.forecast(version.assign(value=[*map(level, dates)]), 34)
    assert list(rows.q50) == pytest.approx([*map(level, rows.date)], rel=0.08)
    assert rows.q50[1] < 500


def test_an_uncertain_nowcast_widens_the_forecast():
    def width(first_share):
        random = np.random.default_rng(0)
        shares = {week: (first_share(random), 1) for week in range(-6, 40)}
        rows = last(rki_assets.forecast(weekly(40, 10**5, shares.get, seed=1), 34)).iloc[0]
        return (rows.q975 - rows.q025) / rows.q50

    assert width(lambda random: random.uniform(0.7, 1)) > 3 * width(lambda _: 0.85)


def test_neither_the_unit_nor_the_order_of_rows_nor_german_ids_matter():
    counts = seasons(["02", "09"], weeks=3)
    expected = rki_assets.forecast(counts, 34)
    assert_frame_equal(rki_assets.forecast(counts.sample(frac=1, random_state=0), 34), expected)
    other = counts.assign(value=counts.value / 1024, region_id="x" + counts.region_id)
    rates = rki_assets.forecast(other, 34)
    assert_frame_equal(rates[QUANTILES] * 1024, expected[QUANTILES], rtol=0.02)


def test_a_reason_stands_where_there_is_no_figure():
    young = weekly(20, region_id="young").query("date > '2024-09-21'")
    lagging = weekly(20, region_id="lagging").query("date <= '2024-10-13'")
    rows = last(rki_assets.forecast(pd.concat([weekly(20, region_id="a"), young, lagging]), 34))
    assert rows.q50.isna().equals(rows.reason.notna())
    reasons = rows.reason.str[:16].fillna("").groupby(rows.region_id).agg(list).to_dict()
    assert reasons == {
        "a": [""] * 4,
        "lagging": ["", "", "", "The newest value"],
        "young": ["Too little histo"] * 4,
    }
    assert rki_assets.forecast(young.head(0), 34).empty


def test_what_cannot_be_forecast_is_refused_by_name():
    with pytest.raises(rki_assets.PlainError, match="needs weekly values"):
        rki_assets.forecast(daily(5), 21)
    with pytest.raises(rki_assets.PlainError, match="code like DE or US, not 'ATLANTIS'"):
        rki_assets.forecast(weekly(), 34, holidays="Atlantis")


@settings(max_examples=8)
@given(st.integers(0, 999), st.sampled_from([1, 2, 50, 10**9]))
def test_later_versions_change_no_earlier_forecast(seed, largest):
    random = np.random.default_rng(seed)
    weeks = np.sort(random.choice(24, 12, replace=False))
    rows = pd.DataFrame(
        [
            (START + (7 * week + 4) * DAY, START + 7 * past * DAY, region, random.integers(largest))
            for week in weeks
            # Later versions go further back, and bring the whole and another region.
            for past in range(-20 - week, week + 2)
            for region in ["b", "c", "00", "a"][: 2 + 2 * (week > weeks[7])]
            if random.random() < 0.95
        ],
        columns=["publication_date", "date", "region_id", "value"],
    )
    cut = START + (7 * random.choice(weeks[2:-2]) + 4) * DAY
    everything = rki_assets.forecast(rows, 34)
    earlier = rki_assets.forecast(rows[rows.publication_date <= cut], 34)
    assert_frame_equal(everything.query("publication_date <= @cut").reset_index(drop=True), earlier)
    figures = everything[QUANTILES].dropna().to_numpy()
    assert len(figures) and np.isfinite(figures).all()
    assert (np.diff(figures, prepend=0) >= 0).all()
