"""The outlook, its scores and the season's summary. The curves are simulated."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import rki_assets
from rki_assets.series import gold
from rki_assets.storage.database import FORMAT_VERSION
from rki_assets_tests import made_up

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
DATES = pd.date_range("2020-07-05", "2025-07-06", freq="7D")
DAYS = pd.to_datetime(["2024-08-01", "2024-11-07", "2025-01-09", "2025-03-27", "2025-07-10"])
PEAKS = pd.to_datetime(["2021-01-24", "2022-02-06", "2023-01-22", "2024-02-04", "2025-02-02"])
STRATA = {("00", "all"): 8, ("09", "all"): 1, ("00", "A60+"): 2}
QUANTILES = ["q025", "q10", "q25", "q50", "q75", "q90", "q975"]
OUTLOOK = "FROM gold.season_outlook ORDER BY indicator, region_id, age_group, publication_date"


def curve(scale=1, shift=0):
    """Waves on a floor of 50, of which the last is half as high again."""
    weeks = (DATES.to_numpy()[:, None] - PEAKS.to_numpy()) / np.timedelta64(7, "D") - shift
    wave = np.exp(-((weeks / 5) ** 2)) @ [1000, 900, 1100, 1000, 1500]
    noise = np.random.default_rng(scale).lognormal(0, 0.01, len(DATES))
    return pd.DataFrame({"date": DATES, "value": (scale * (50 + wave) * noise).round()})


def published(final, days=DAYS):
    return pd.concat(final[final.date < day].assign(publication_date=day) for day in days)


FINAL = pd.concat(
    curve(scale).assign(region_id=region, age_group=age) for (region, age), scale in STRATA.items()
)


def load(db, days=DAYS):
    cases = published(FINAL, days)
    made_up.store(db, "cases_a", cases, "own", unit_kind="count")
    rates = cases.assign(value=cases.value / 40)
    made_up.store(db, "rate_a", rates, "own", unit_kind="rate", cases="cases_a")
    made_up.store(db, "load_b", published(curve(), days), gets_forecast=False)
    made_up.store(db, "flat_c", published(curve(), days), gets_forecast=False, has_seasons=False)
    return made_up.derive(db, *gold.DERIVED)


@pytest.fixture(scope="module")
def db():
    return load(made_up.empty_warehouse())


@pytest.fixture(scope="module")
def data(db, tmp_path_factory):
    file = tmp_path_factory.mktemp("outlook") / "rki.duckdb"
    db.execute(f"ATTACH '{file}' AS copy; COPY FROM DATABASE memory TO copy; DETACH copy")
    with duckdb.connect(file) as copy:
        copy.execute(f"CREATE TABLE meta.format AS SELECT {FORMAT_VERSION} AS version")
    return rki_assets.open(file)


def of_the_whole(db, table, indicator="cases_a"):
    query = f"FROM {table} WHERE (indicator, region_id, age_group) = (?, '00', 'all') ORDER BY ALL"
    return db.execute(query, [indicator]).df()


def test_the_outlook_follows_the_winter(db):
    summer, autumn, rising, spring, _ = of_the_whole(db, "gold.season_outlook").itertuples()
    assert "week 40 to week 20" in summer.reason
    assert pd.isna([summer.chance_peak_passed, summer.peak_q50, summer.peak_date_q50]).all()
    assert (autumn.season, autumn.reason) == ("2024/25", None)
    assert max(autumn.chance_peak_passed, rising.chance_peak_passed) < 0.05
    assert autumn.peak_date_q10 < PEAKS[-1] < autumn.peak_date_q90
    assert autumn.last_season_peak == pytest.approx(8 * 1050, rel=0.02)
    assert 0.15 < autumn.chance_above_last_season < 0.85
    assert spring.chance_peak_passed > 0.97
    assert (spring.peak_date_q50, spring.chance_above_last_season) == (PEAKS[-1], 1)
    assert spring.peak_q50 == curve(8).value.max()


def test_a_rate_has_the_outlook_of_its_cases_and_others_a_reason_or_no_row(db):
    cases, rates = (of_the_whole(db, "gold.season_outlook", one) for one in ("cases_a", "rate_a"))
    assert list(rates.peak_q90[1:4] * 40) == pytest.approx(list(cases.peak_q90[1:4]), rel=0.001)
    assert_frame_equal(rates.filter(regex="chance|date"), cases.filter(regex="chance|date"))
    assert "no forecast" in of_the_whole(db, "gold.season_outlook", "load_b").reason[2]
    assert of_the_whole(db, "gold.season_outlook", "flat_c").empty


def test_a_load_that_stops_at_a_day_has_the_outlook_of_the_whole_load(db):
    whole = db.sql(OUTLOOK).df()
    stopped = load(made_up.empty_warehouse(), DAYS[:3])
    until = whole[whole.publication_date <= DAYS[2]].reset_index(drop=True)
    assert until.peak_q50.count() == 2 * 2 * len(STRATA)
    assert_frame_equal(stopped.sql(OUTLOOK).df(), until)
    assert_frame_equal(load(stopped).sql(OUTLOOK).df(), whole)


@pytest.mark.parametrize(
    ("final", "reason"),
    [
        (curve().query("date > '2023-03-01'"), "fewer than 2 earlier winters"),
        (curve(shift=26), "no higher in winter"),
        (curve().query("not '2024-10-01' < date < '2024-12-01'"), "Reports are missing"),
    ],
)
def test_a_reason_stands_where_the_past_supports_no_outlook(final, reason):
    rows = rki_assets.outlook(published(final), 34, as_of="2025-01-12", model=rki_assets.Flat())
    assert len(rows) == 1
    assert reason in rows.reason[0]
    assert rows.filter(regex="chance|peak").isna().all(axis=None)


@pytest.mark.parametrize(
    ("gap", "lacking"),
    [
        (("2024-11-03", "2024-11-10"), 2),
        (("2024-02-04", "2024-02-11"), 1),
        (("2024-07-07",) * 2, 0),
    ],
)
def test_missing_reports_take_away_the_chances_that_they_could_change(gap, lacking):
    day, first, last = (pd.Timestamp(one).value // (86_400 * 10**9) for one in (DAYS[2], *gap))
    versions = published(curve(), DAYS[2:3])
    versions.attrs["missing_reports"] = f'[[{day}, "00", "silent", {first}, {last}, false]]'
    rows = rki_assets.outlook(versions, 34, model=rki_assets.Flat())
    assert rows.filter(like="chance").isna().sum().sum() == lacking


def test_the_peak_carries_the_nowcasts_uncertainty():
    random, final = np.random.default_rng(0), curve()
    versions = published(final, pd.date_range("2024-09-05", "2025-02-06", freq="7D"))
    is_first = versions.publication_date - versions.date < pd.Timedelta("7D")
    versions.loc[is_first, "value"] *= random.uniform(0.5, 0.9, is_first.sum())

    def ebb(snapshot):
        return snapshot.targets.assign(**dict.fromkeys(QUANTILES, 10))

    (row,) = rki_assets.outlook(versions, 34, as_of="2025-02-06", model=ebb).itertuples()
    assert row.peak_q90 > 1.1 * row.peak_q10
    assert row.peak_q90 > final.value.max() > versions[is_first].value.max()


def test_scores_and_the_record_of_chances_equal_those_by_hand(db):
    assert db.sql("FROM gold.season_outlook_scores_as_of('2025-03-27')").fetchall() == []
    rows, peak = of_the_whole(db, "gold.season_outlook_scores"), curve(8).value.max()
    assert list(rows.had_passed) == [False, False, True]
    assert set(zip(rows.peak, rows.peak_date, rows.is_live, strict=True)) == {
        (peak, PEAKS[-1], False)
    }
    assert list(rows.brier_peak_passed) == pytest.approx((rows.chance_peak_passed - [0, 0, 1]) ** 2)
    assert list(rows.brier_above_last_season) == pytest.approx(
        (1 - rows.chance_above_last_season) ** 2
    )
    # The weighted interval score as Bracher et al. (2021) write it, for one interval.
    low, middle, high = rows.peak_q10, rows.peak_q50, rows.peak_q90
    interval = high - low + 10 * ((low - peak).clip(0) + (peak - high).clip(0))
    assert list(rows.peak_wis) == pytest.approx((abs(peak - middle) / 2 + 0.1 * interval) / 1.5)

    record = """SELECT stated_from, outlooks, seasons, came_true FROM gold.chance_record
        WHERE indicator = 'cases_a' AND question = 'peak passed' ORDER BY 1"""
    assert db.sql(record).fetchall() == [(0, 6, 1, 0), (0.9, 3, 1, 1)]
    frame = rki_assets.score(of_the_whole(db, "gold.season_outlook"), published(FINAL), 34)
    assert list(frame.peak_date_wis) == list(rows.peak_date_wis)


def test_the_summary_has_each_season_as_of_any_day(db):
    rows, final = of_the_whole(db, "gold.season_summary"), curve(8).set_index("date").value
    assert list(rows.season) == ["2019/20", "2020/21", "2021/22", "2022/23", "2023/24", "2024/25"]
    assert list(rows.is_complete) == [False, True, True, True, True, False]
    assert list(rows.weeks[1:3]) == [53, 52]
    season = final["2023-10-02":"2024-09-29"]
    assert tuple(rows.iloc[4][["peak_date", "peak", "total"]]) == (
        season.idxmax(),
        season.max(),
        season.sum(),
    )
    threshold = "SELECT low_above FROM gold.season WHERE indicator = 'cases_a' AND region_id = '00'"
    assert rows.onset_date[4] == season[season > db.sql(threshold).fetchall()[0][0]].index[0]
    then = of_the_whole(db, "gold.season_summary_as_of('2025-01-10')").iloc[-1]
    assert (then.peak_date, then.total) == (
        DAYS[2] - 4 * made_up.DAY,
        final["2024-10":"2025-01-05"].sum(),
    )


def test_age_groups_have_levels_and_trends_of_their_own(db):
    query = """SELECT age_group, value, level, low_above FROM gold.season_by_age_as_of('2025-01-10')
        WHERE indicator = 'cases_a'"""
    [(age, value, level, threshold)] = db.sql(query).fetchall()
    [(*whole,)] = db.sql("""SELECT level, low_above FROM gold.season_as_of('2025-01-10')
        WHERE indicator = 'cases_a' AND region_id = '00'""").fetchall()
    assert (age, value) == ("A60+", curve(2).set_index("date").value["2025-01-05"])
    assert [level, 4 * threshold] == [whole[0], pytest.approx(whole[1], rel=0.05)]

    rising = made_up.weekly(12, lambda week: 1000 * 1.3**week, age_group="A80+")
    other = made_up.empty_warehouse()
    made_up.store(other, "own", pd.concat([rising, made_up.weekly(12, 10**6, age_group="all")]))
    trends = "SELECT trend, change FROM gold.season_by_age_as_of('2030-01-01')"
    assert made_up.derive(other).sql(trends).fetchall() == [
        ("rising", pytest.approx(0.3, abs=0.05))
    ]


def test_a_chance_is_the_share_of_paths_and_agrees_with_the_stored_forecast(data):
    asked = {"region": "Bayern", "as_of": "2025-01-12"}
    stored = data.table("gold.indicator_forecasts", indicator="cases_a", **asked).iloc[-4:]
    assert data.chance("cases_a", above=stored.q75.iloc[0], weeks=1, **asked) == pytest.approx(
        0.25, abs=0.01
    )
    paths = data.paths("cases_a", until="2025-02-02", samples=500, **asked)
    assert paths.attrs["publication_date"] == "2025-01-09"
    weeks = paths.pivot(index="sample", columns="date", values="value").round()
    for total, values in ((False, weeks.max(axis=1)), (True, weeks.sum(axis=1))):
        limit = values.quantile(0.4)
        found = data.chance("cases_a", above=limit, total=total, samples=500, **asked)
        assert found == (values > limit).mean()
    rates = data.paths("RATE_A", until="2025-02-02", samples=500, **asked)
    assert list(rates.value * 40) == pytest.approx(list(paths.value), rel=0.001)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("load_b", {}, "gets no forecast.*cases_a, rate_a"),
        ("cases_b", {}, "Choose from cases_a"),
        ("cases_a", {"region": ["00", "09"]}, "one region"),
        ("cases_a", {"region": "Berlin"}, "no rows for Berlin"),
        ("cases_a", {"weeks": 31}, "from 1 to 30"),
        ("cases_a", {"above": "many"}, "must be a number"),
        ("cases_a", {"as_of": "2024-01-01"}, "first loaded version"),
    ],
)
def test_a_chance_without_an_answer_says_why(data, name, options, cause):
    with pytest.raises(rki_assets.PlainError, match=cause):
        data.chance(name, **{"above": 1} | options)
