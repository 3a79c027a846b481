"""Trends and levels, on simulated versions."""

import math
import statistics

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rki_assets.models import levels
from rki_assets.models.seasons import season_start
from rki_assets.models.trends import trend_sql
from rki_assets_tests.made_up import DAY, START, derive, empty_warehouse, published, store, weekly

DB = duckdb.connect()
RULE = ", ".join(trend_sql("now", "before", "error", "one", "peak").values())


def season(db, day="9999-12-31"):
    return derive(db).sql(f"FROM gold.season_as_of('{day}') ORDER BY ALL").df().iloc[0]


def rule(*figures):
    names = ", ".join(f"?::DOUBLE AS {name}" for name in ("now", "before", "error", "one", "peak"))
    return DB.execute(f"SELECT {RULE} FROM (SELECT {names})", figures).fetchall()[0]


@pytest.mark.parametrize(
    ("now", "before", "error", "case", "peak", "expected"),
    [
        (1300, 1000, 50, 1, 5000, (0.3, "rising", None)),
        (700, 1000, None, 1, 5000, (-0.3, "falling", None)),
        (1080, 1000, 500, 1, 5000, (0.08, "steady", None)),
        (1300, 1000, 600, 1, 5000, (0.3, None, "too uncertain")),
        (3, 2, 0, 1, 20, (None, None, "too uncertain")),
        (3, 5, None, 1, 20, (None, None, "too uncertain")),
        (0.05, 0.0014, 0.01, 0.01, 12, (None, None, "too low")),
        (60, 0, 5, 1, 100, (None, "rising", None)),
        (0, 0, 0, 1, 100, (None, "steady", None)),
        (5, None, 0, 1, 100, (None, None, None)),
    ],
)
def test_the_rule(now, before, error, case, peak, expected):
    assert rule(now, before, error, case, peak) == expected


@settings(max_examples=40)
@given(st.integers(0, 500), st.integers(0, 500), st.integers(0, 200), st.integers(1, 200))
def test_more_doubt_never_makes_a_direction(now, before, error, more):
    sure, unsure = (rule(now, before, doubt, 1, 500)[1] for doubt in (error, error + more))
    assert unsure in (sure, None)
    assert sure not in ("rising", "falling") or (now > before) == (sure == "rising")


@pytest.mark.parametrize(
    ("weeks", "series", "gets_nowcast", "basis", "trend"),
    [
        (12, "sari", True, "nowcast", "steady"),
        (12, "covid", False, "same age", "steady"),
        (2, "sari", True, "same age", "steady"),
        (1, "sari", True, None, None),
        (1, "water", False, "same version", "falling"),
    ],
)
def test_late_reports_do_not_make_a_level_series_fall(weeks, series, gets_nowcast, basis, trend):
    db = empty_warehouse()
    store(db, "level", weekly(weeks), series, gets_nowcast=gets_nowcast)
    row = season(db)
    assert (row.value, row.basis, row.trend) == (600, basis, trend)


def test_the_season_skips_a_running_week_and_can_be_had_as_of_a_day():
    db, versions = empty_warehouse(), weekly(12, level=lambda week: 1000 * 1.2**week)
    running_week = versions.tail(1).assign(date=START + 84 * DAY, value=5)
    store(db, "rsv", pd.concat([versions, running_week]))
    now, then = season(db), season(db, (START + 62 * DAY).date())
    assert (now.date, now.trend) == (START + 77 * DAY, "rising")
    assert (now.estimate, now.change) == pytest.approx((1000 * 1.2**11, 0.2), rel=0.05)
    assert (then.publication_date, then.date) == (START + 60 * DAY, START + 56 * DAY)


def test_after_a_gap_there_is_no_week_of_the_same_age():
    db, versions = empty_warehouse(), weekly(5)
    kept = versions[versions.publication_date != START + 25 * DAY]
    store(db, "covid_cases", kept, "covid", gets_nowcast=False)
    row = season(db)
    assert (row.trend, row.reason) == (None, "no comparison")


def test_a_smoothed_curve_decides_over_two_raw_weeks():
    db = empty_warehouse()
    curves = {"smoothed": [100, 130, 170], "lower": [90, 120, 150], "upper": [110, 140, 190]}
    for name in ("load", "unsmoothed"):
        raw = published(pd.DataFrame({"00": [100, 220, 120]}), -1)
        store(db, name, raw, "water", gets_nowcast=False)
    for role, values in curves.items():
        curve = published(pd.DataFrame({"00": values}), -1)
        store(db, f"load_{role}", curve, "water", detail_of="load", role=role)
    query = "SELECT indicator, value, estimate, week_before, trend, basis FROM gold.season"
    assert derive(db).sql(query).fetchall() == [
        ("load", 120, 170, 130, "rising", "smoothed"),
        ("unsmoothed", 120, None, None, None, None),
    ]


def by_the_book(seasons):
    """The moving epidemic method for one region, step by step."""
    before, during, each = [], [], round(30 / len(seasons))
    for weeks in seasons:
        best = [
            max((sum(weeks[at : at + length]), -at) for at in range(len(weeks) - length + 1))
            for length in range(1, len(weeks) + 1)
        ]
        length = next(n for n in range(1, 33) if best[n][0] - best[n - 1][0] < 0.028 * sum(weeks))
        start = -best[length - 1][1]
        before += sorted(weeks[:start])[::-1][:each]
        during += map(math.log, sorted(weeks[start : start + length])[::-1][:each])
    upper = [statistics.NormalDist.from_samples(during).inv_cdf(p) for p in (0.4, 0.9, 0.975)]
    return [statistics.NormalDist.from_samples(before).inv_cdf(0.95), *map(math.exp, upper)]


def winters(years, seed):
    random, week = np.random.default_rng(seed), np.arange(33)
    shapes = {
        year: 2 + random.random(33) + random.uniform(40, 90) * np.exp(-(((week - peak) / 4) ** 2))
        for year, peak in zip(years, random.uniform(14, 22, len(years)), strict=True)
    }
    dates = np.concatenate([season_start(year) + 6 + 7 * week for year in years])
    return shapes, dates, np.concatenate([*shapes.values()])[None]


@settings(max_examples=15)
@given(st.integers(0, 1000), st.integers(2010, 2017))
def test_thresholds_are_the_methods_from_earlier_seasons_but_the_pandemics(seed, first):
    shapes, dates, values = winters(range(first, 2024), seed)
    used = [list(shapes[year]) for year in range(first, 2023) if year not in (2020, 2021)][-10:]
    found = levels.thresholds(dates, values, np.zeros(values.shape, bool))
    assert found[0] == pytest.approx(by_the_book(used))


@pytest.mark.parametrize(
    ("earlier", "spoiled", "known"),
    [(0, 0, 0), (1, 0, 0), (2, 0, 1), (2, 1, 0), (3, 0, 4), (3, 1, 1)],
)
def test_too_few_seasons_give_no_levels(earlier, spoiled, known):
    _, dates, values = winters(range(2018 - earlier, 2019), 0)
    found = levels.thresholds(dates, values, np.arange(len(dates))[None] < spoiled)
    assert (~np.isnan(found)).sum() == known


@settings(max_examples=25)
@given(st.integers(0, 1000), st.floats(0.2, 0.7))
def test_every_level_can_occur_on_a_plateau_with_a_dip_at_christmas(seed, dip):
    """As with visits to the doctor, which are high from October and drop over the holidays."""
    week = np.arange(-12, 40)
    usual = 900 + 1000 * np.exp(-(((week - 13) / 12) ** 4))
    usual[np.isin(week, (12, 13))] *= dip
    dates = np.concatenate([season_start(year) + 6 + 7 * week for year in range(2014, 2018)])
    values = (np.tile(usual, 4) * np.random.default_rng(seed).lognormal(0, 0.1, len(dates)))[None]
    (found,) = levels.thresholds(dates, values, np.zeros(values.shape, bool))
    assert (np.diff(found) > 0).all()
    assert found[0] < 2100
