"""Flaws that real tables have, put into simulated curves. The clean curve has the answer."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import rki_assets
from rki_assets_tests.made_up import DAY, START, published, weekly
from rki_assets_tests.support import SHARED, Project, needs_shared

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
QUANTILES = ["q025", "q10", "q25", "q50", "q75", "q90", "q975"]


def wave(seed=0, weeks=170, regions=("a",)):
    """One version of yearly waves from about 40 to 1,000, which ends at a random time of year."""
    random = np.random.default_rng(seed)
    level = 40 * 25 ** (
        0.5 + 0.5 * np.sin((np.arange(weeks) / 52.18 + random.random()) * 2 * np.pi)
    )
    final = pd.DataFrame({region: random.poisson(level) for region in regions}, dtype=float)
    return published(final, -1).reset_index(drop=True)


def forecast(versions, **options):
    rows = rki_assets.forecast(versions, 34, **options)
    return rows[rows.publication_date == rows.publication_date.max()].reset_index(drop=True)


def damaged(clean, flaw, random):
    length = random.integers(1, 5)
    # Half of the flaws lie in the newest weeks, where they do most harm.
    end = len(clean) - random.integers(0, random.choice([3, 100]))
    is_hit = clean.index.isin(range(end - length, end))
    if flaw == "gap":
        return clean[~is_hit]
    if flaw == "retraction":
        wrong = clean.assign(value=clean.value.mask(is_hit, clean.value * 90))
        later = clean[~is_hit].assign(publication_date=clean.publication_date + DAY)
        return pd.concat([wrong, later])
    stand_in = {"placeholder": random.choice([99999, 1e5, 1e9]), "zero": 0, "negative": -12}[flaw]
    return clean.assign(value=clean.value.mask(is_hit, stand_in))


@pytest.mark.parametrize("flaw", ["gap", "placeholder", "zero", "negative", "retraction"])
@pytest.mark.parametrize("seeds", [range(3), pytest.param(range(3, 20), marks=pytest.mark.slow)])
def test_a_flaw_gives_a_forecast_near_the_clean_one_or_a_reason(flaw, seeds):
    answered = 0
    for seed in seeds:
        clean = wave(seed)
        expected, found = (
            forecast(clean),
            forecast(damaged(clean, flaw, np.random.default_rng(seed))),
        )
        assert found.date.equals(expected.date)
        assert found.q50.isna().equals(found.reason.notna())
        assert (found.q50 / expected.q50).dropna().between(1 / 1.5, 1.5).all(), seed
        assert (found.q975 / expected.q975).dropna().between(1 / 2, 2).all(), seed
        answered += found.q50.count()
    assert answered > 0.5 * 4 * len(seeds)


def test_a_leap_is_held_back_until_the_next_week_confirms_it():
    def rows(*newest):
        return forecast(published(pd.DataFrame({"a": [20, 23, 18] * 10 + [*newest]}), -1))

    assert rows(400).reason.str.contains("may be a placeholder").all()
    assert rows(400, 450).q50[0] > 200


def test_a_steep_wave_is_no_placeholder():
    curve = [0] * 30 + [4, 30, 150, 700, 2500, 800, 140, 20, 3] + [0] * 10
    seen = []
    forecast(published(pd.DataFrame({"a": curve}), -1), model=lambda s: seen.append(s) or flat(s))
    assert list(seen[0].values.value) == curve


def flat(snapshot):
    return rki_assets.Flat()(snapshot)


def test_a_constant_stays_and_a_lone_spike_leaves_no_trace():
    for level in (5000, 0.37):
        rows = forecast(published(pd.DataFrame({"a": [level] * 100}), -1))
        assert rows[QUANTILES].to_numpy() == pytest.approx(level, rel=0.01)
    rows = forecast(published(pd.DataFrame({"a": [0] * 10 + [300] + [0] * 190}), -1))
    assert rows.q50.max() < 0.01 and rows.q975.max() < 2.5


def test_a_share_stays_below_100():
    rising = 100 / (1 + np.exp(-(np.arange(40) - 30) / 3.75))
    versions = published(pd.DataFrame({"a": rising}), -1)
    rows = forecast(versions, unit_kind="share")
    assert list(rows.q50) == pytest.approx(100 / (1 + np.exp(-np.arange(10, 14) / 3.75)), abs=2)
    assert rows.q975.max() <= 100 < forecast(versions).q975.max()
    late = weekly(12, 99.9, seed=0).eval("value = value.clip(0, 100)")
    assert rki_assets.nowcast(late, 34, unit_kind="share").q975.max() == 100


def test_a_declaration_that_the_values_contradict_does_no_harm():
    counts = wave()
    rates = counts.assign(value=counts.value / 830)
    assert_frame_equal(forecast(rates, unit_kind="count"), forecast(rates))
    assert_frame_equal(forecast(counts, unit_kind="share"), forecast(counts))


def test_each_stratum_keeps_its_own_weekday():
    sundays = wave(regions=("a", "b"))
    is_b = sundays.region_id == "b"
    rows = forecast(sundays.assign(date=sundays.date - is_b * DAY))
    assert list(rows.date.dt.day_name()) == ["Sunday"] * 4 + ["Saturday"] * 4
    assert_frame_equal(rows[QUANTILES], forecast(sundays)[QUANTILES], rtol=0.05)


def moved(versions, days):
    return versions.assign(date=versions.date + days * DAY)


@pytest.mark.parametrize(("earlier", "dated_by"), [(0, None), (1, "first_day")])
def test_a_running_week_is_left_out_when_weeks_are_dated_by_their_first_day(earlier, dated_by):
    by_last = moved(wave(), -earlier)
    running = moved(by_last.tail(1), 7).eval("value = 0.4 * value")
    by_first = moved(pd.concat([by_last, running]), -6)
    expected = forecast(by_last)
    found = forecast(by_first, dated_by=dated_by)
    assert_frame_equal(moved(found, 6), expected)


def test_weeks_may_be_declared_to_end_on_mondays():
    mondays = moved(wave(), 1)
    assert forecast(mondays, dated_by="last_day").date[0] == START + 8 * DAY
    assert forecast(mondays.tail(1)).empty


def test_a_negative_value_gets_a_reason_and_stops_no_other_nowcast():
    versions = pd.concat([weekly(region_id="a"), weekly(region_id="b")], ignore_index=True)
    versions.loc[versions.index[-1], "value"] = -12
    rows = rki_assets.nowcast(versions, 34).groupby("region_id").tail(1)
    assert list(rows.reason) == [None, "The values are negative in some weeks."]
    assert rows.q50.iloc[0] == pytest.approx(1000, rel=0.05)


def test_a_stratum_that_is_never_revised_keeps_its_values():
    never = weekly(25, shares=(1,), seed=1, region_id="never")
    rows = rki_assets.nowcast(pd.concat([weekly(25, seed=0, region_id="late"), never]), 34)
    rows = rows.dropna(subset="q50").query("region_id == 'never'")
    assert len(rows) > 90 and rows[QUANTILES].eq(rows.reported, axis=0).all(axis=None)


def test_a_frame_whose_region_falls_silent_gets_reasons():
    final = pd.DataFrame(np.random.default_rng(0).poisson(200, (40, 3)), columns=["01", "02", "03"])
    final.loc[37:, "02"] = 0
    versions = published(final.assign(**{"00": final.sum(axis=1)}), -10)
    for rows in (rki_assets.nowcast(versions, 34), rki_assets.forecast(versions, 34)):
        newest = rows[rows.publication_date == rows.publication_date.max()]
        assert set(newest.query("reason == 'Reports are missing.'").region_id) == {"00", "02"}
        assert newest.q50.isna().equals(newest.region_id.isin(["00", "02"]))


def case(name):
    return pd.read_csv(SHARED / "cases" / name / "versions.csv")


@needs_shared
@pytest.mark.parametrize(
    ("name", "horizon", "medians", "interval"),
    [
        ("gap-forecast", 4, (30_000, 46_000), (10_000, 120_000)),
        ("retracted-value", 4, (950, 1050), (750, 1300)),
        ("forecast-wild-past", 4, (156, 231), (130, 330)),
        ("forecast-last-week-zero", 2, (550, 800), (400, 1100)),
        ("forecast-constant", 4, (4990, 5010), (4950, 5050)),
        ("one-negative-value", 1, (200, 290), (150, 350)),
        ("weeks-dated-by-first-day", 2, (380, 445), (300, 600)),
    ],
)
def test_frames_that_once_gave_absurd_figures(name, horizon, medians, interval):
    rows = forecast(case(name)).query("horizon == @horizon")
    assert len(rows) and rows.q50.between(*medians).all()
    assert interval[0] < rows.q025.min() and rows.q975.max() < interval[1]


@needs_shared
def test_unrevised_regions_cost_the_revised_one_nothing():
    versions = case("nowcast-unrevised-strata")
    scores = rki_assets.score(rki_assets.nowcast(versions, 34), versions, 34)
    assert list(scores.groupby("region_id").wis.mean()) == pytest.approx([27, 0, 0, 0], abs=1)


@needs_shared
def test_on_ecdcs_versions_a_nowcast_is_hardly_anywhere_worse_than_none():
    versions = pd.read_parquet(SHARED / "hubs" / "europe_ili_versions.parquet")
    scores = rki_assets.score(rki_assets.nowcast(versions, 34), versions, 34)
    sums = scores.groupby("region_id")[["wis", "reported_wis", "outcome"]].sum()
    assert sums.wis.sum() < sums.reported_wis.sum()
    assert ((sums.wis - sums.reported_wis) / sums.outcome).max() < 0.001


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "regions", "least", "most"),
    [
        ("tiny-values", 2, 3e-6, 2e-5),
        ("spike", 1, 0, 2.5),
        ("regions-on-other-weekdays", 2, 150, 1000),
    ],
)
def test_own_series_that_once_gave_absurd_figures(tmp_path, name, regions, least, most):
    project = Project(tmp_path / "data", SHARED)
    project.environment["RKI_OWN_SERIES"] = str(SHARED / "cases" / name / "own.py")
    project.cli("series", "--source", SHARED / "cases" / name / "versions")
    ((count, lowest, highest),) = project.sql("""
        SELECT count(q50), min(q25), max(q975) FROM gold.indicator_forecasts
        GROUP BY publication_date ORDER BY publication_date DESC LIMIT 1""")
    assert count == 4 * regions and least <= lowest and highest < most
