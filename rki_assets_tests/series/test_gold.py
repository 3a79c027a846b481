from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import rki_assets
from rki_assets.series.gold import forecasts, nowcasts
from rki_assets_tests.made_up import DAY, START, empty_warehouse, estimate, seasons, store, weekly

VERSIONS = pd.concat(weekly(12, seed=n, region_id=f"0{n}") for n in range(2))
PUBLISHED = sorted(set(VERSIONS.publication_date))
NOWCASTS = "FROM gold.indicator_nowcasts ORDER BY ALL"


@settings(max_examples=6)
@given(st.lists(st.sets(st.sampled_from(PUBLISHED), min_size=5), min_size=2, max_size=3))
def test_whatever_was_loaded_before_the_nowcasts_are_those_of_the_versions(loads):
    db = empty_warehouse()
    for days in loads:
        versions = VERSIONS[VERSIONS.publication_date.isin(days)]
        store(db, "flu", versions)
        with patch.object(nowcasts, "_VERSIONS_AT_ONCE", 4):
            estimate(db)
    expected = rki_assets.nowcast(versions, 34, holidays="DE")
    stored = db.sql(NOWCASTS).df()[list(expected)]
    assert_frame_equal(stored, expected, check_dtype=False, atol=0.006)


def test_a_new_version_adds_its_own_rows_and_changes_no_other():
    db = empty_warehouse()
    store(db, "flu", VERSIONS[VERSIONS.publication_date < PUBLISHED[-1]])
    store(db, "water", weekly(), gets_nowcast=False)
    assert estimate(db) == {"flu": 2 * 11 * 5}
    before = set(db.sql(NOWCASTS).fetchall())
    store(db, "flu", VERSIONS)
    assert estimate(db) == {"flu": 2 * 5}
    assert estimate(db) == {}
    after = db.sql(NOWCASTS).fetchall()
    assert before < set(after)

    db.execute("DELETE FROM gold.indicator_nowcasts WHERE region_id = '00'")
    assert estimate(db) == {"flu": 2 * 12 * 5}
    assert db.sql(NOWCASTS).fetchall() == after
    db.execute(
        "DELETE FROM gold.indicators; DELETE FROM meta.builds WHERE table_name LIKE 'silver%'"
    )
    estimate(db)
    assert db.sql(NOWCASTS).fetchall() == []


def test_a_new_region_or_a_replaced_version_is_taken_in():
    db, first = empty_warehouse(), VERSIONS[VERSIONS.publication_date < PUBLISHED[-1]]
    store(db, "flu", first.query("region_id == '00'"))
    estimate(db)
    grown = VERSIONS.query("region_id == '00' or publication_date == @PUBLISHED[-1]")
    store(db, "flu", grown)
    assert estimate(db) == {"flu": 2 * 5}
    store(db, "flu", grown.assign(value=grown.value + (grown.publication_date == PUBLISHED[-2])))
    assert estimate(db) == {"flu": 3 * 5}
    store(db, "flu", grown.assign(value=grown.value * 2))
    assert estimate(db) == {"flu": 13 * 5}


def test_the_track_record_is_what_score_gives():
    db = empty_warehouse()
    store(db, "flu", VERSIONS)
    estimate(db)
    expected = rki_assets.score(db.sql(NOWCASTS).df(), VERSIONS, 34)
    final = VERSIONS[VERSIONS.publication_date == VERSIONS.date + 32 * DAY]
    assert set(expected.outcome) <= set(final.value)
    record = db.sql("FROM gold.indicator_nowcast_scores ORDER BY ALL").df()
    assert len(record) == 2 * (1 + 2 + 3 + 4 * 3)
    assert_frame_equal(record, expected[list(record)], check_dtype=False)


def forecast(db):
    estimate(db)
    return estimate(db, forecasts.FORECASTS)


def test_forecasts_of_a_load_that_stops_at_a_day_are_those_of_the_whole_load(monkeypatch):
    # Unrounded, the figures are exactly those that a frame gives.
    monkeypatch.setattr(nowcasts, "rounded", lambda rows: rows)
    versions, query = seasons(["00", "09"], weeks=14), f"FROM {forecasts.NAME} ORDER BY ALL"
    whole, stepwise, days = empty_warehouse(), empty_warehouse(), versions.publication_date.unique()
    store(whole, "flu", versions)
    store(whole, "daily", versions, period="day")
    assert forecast(whole) == {"flu": 14 * 2 * 4}
    rows = whole.sql(query).fetchall()
    for count, added in ((3, 3), (11, 8), (12, 1), (14, 2)):
        store(stepwise, "flu", versions[versions.publication_date <= days[count - 1]])
        assert forecast(stepwise) == {"flu": added * 2 * 4}
        known = [row for row in rows if row[3] <= days[count - 1].date()]
        assert stepwise.sql(query).fetchall() == known

    expected = rki_assets.forecast(versions, 34, holidays="DE")
    assert_frame_equal(
        whole.sql(query).df()[list(expected)], expected, check_dtype=False, rtol=1e-9
    )
    scores = rki_assets.score(whole.sql(query).df(), versions, 34)
    query = "SELECT * EXCLUDE (is_live) FROM gold.indicator_forecast_scores ORDER BY ALL"
    record = whole.sql(query).df()
    assert len(record) == 2 * (8 + 7 + 6 + 5)
    assert_frame_equal(record, scores[list(record)], check_dtype=False)


def test_a_new_week_takes_the_stored_fit_until_the_versions_behind_it_change():
    versions, query = seasons(["00", "09"], weeks=14), f"FROM {forecasts.NAME} ORDER BY ALL"
    days = versions.publication_date.unique()
    begins = np.diff((days - pd.Timestamp(0)).days // (13 * 7), prepend=0) > 0
    db, fit = empty_warehouse(), rki_assets.Ensemble.fit
    for day, is_new_period in zip(days, begins, strict=True):
        store(db, "flu", versions[versions.publication_date <= day])
        with patch.object(rki_assets.Ensemble, "fit", autospec=True, side_effect=fit) as fitted:
            forecast(db)
        assert fitted.call_count == is_new_period

    # The version of the last fit is withdrawn, and only then do the later ones come.
    left, whole = versions[versions.publication_date != days[begins][-1]], empty_warehouse()
    store(db, "flu", left[left.publication_date < days[begins][-1]])
    forecast(db)
    for one in (db, whole):
        store(one, "flu", left)
        forecast(one)
    assert db.sql(query).fetchall() == whole.sql(query).fetchall()
    assert days[begins][-1] < days[-1]


def test_a_series_that_is_weekly_in_name_alone_stops_nothing():
    db, days = empty_warehouse(), pd.date_range("2019-01-01", periods=36, freq="2MS")
    versions = pd.DataFrame(
        {"publication_date": days[-1] + late * DAY, "date": day, "value": 5 + late}
        for late in (3, 10, 17)
        for day in [*days, *([days[-1] + 9 * DAY] if late > 3 else [])]
    )
    for last in versions.publication_date.unique():
        store(db, "own", versions[versions.publication_date <= last])
        assert forecast(db) == {"own": 4}
    assert db.sql(f"SELECT count(q50) FROM {forecasts.NAME}").fetchall() == [(0,)]


def test_negative_values_and_stray_dates_stop_no_other_forecast():
    db, good = empty_warehouse(), weekly(20, region_id="01")
    stray = good.tail(1).assign(date=START + 3 * DAY)
    balance = weekly(20, region_id="02").eval("value = value - 700")
    store(db, "own", pd.concat([good, stray, balance]))
    forecast(db)
    newest = f"""SELECT region_id, count(q50), any_value(reason) FROM {forecasts.NAME}
        WHERE publication_date = '{good.publication_date.max()}' GROUP BY 1 ORDER BY 1"""
    negative = "The values are negative in some weeks."
    assert db.sql(newest).fetchall() == [("01", 4, None), ("02", 0, negative)]


def test_cases_and_their_incidence_are_one_estimate_in_two_units():
    cases = seasons(["00", "09"], weeks=8)
    # Bavaria's population is another from the second-newest week on.
    per_case = cases.region_id.map({"00": 1 / 830, "09": 1 / 130})
    per_case = per_case.mask((cases.region_id == "09") & (cases.date >= START + 42 * DAY), 1 / 140)
    incidence, days = (
        cases.assign(value=(cases.value * per_case).round(2)),
        set(cases.publication_date),
    )

    def loaded(db, last):
        for name, rows, options in (("n", cases, {}), ("r", incidence, {"cases": "n"})):
            kind = "rate" if options else "count"
            store(db, name, rows[rows.publication_date <= last], "flu", unit_kind=kind, **options)
        forecast(db)
        return [db.sql(f"FROM {table.NAME} ORDER BY ALL").df() for table in (nowcasts, forecasts)]

    stepwise = empty_warehouse()
    loaded(stepwise, sorted(days)[-3])
    for whole, again in zip(
        *(loaded(db, max(days)) for db in (empty_warehouse(), stepwise)), strict=True
    ):
        assert_frame_equal(whole, again)
        newest = whole[(whole.publication_date == max(days)) & (whole.date >= START + 42 * DAY)]
        counts, rates = (newest[newest.indicator == name] for name in "nr")
        people = counts.region_id.map({"00": 830, "09": 140}).to_numpy(float)
        for name in ("reported", "q025", "q50", "q975"):
            assert list(rates[name]) == pytest.approx(list(counts[name] / people), abs=0.012)


def test_a_rate_whose_cases_have_ended_is_estimated_by_itself():
    cases = seasons(["00", "09"], weeks=8)
    incidence, days = cases.eval("value = value / 128"), sorted(set(cases.publication_date))

    def loaded(db, last):
        for name, rows, options in (
            ("n", cases[cases.publication_date < days[5]], {}),
            ("r", incidence[incidence.publication_date <= last], {"cases": "n"}),
        ):
            store(db, name, rows, "flu", unit_kind="rate" if options else "count", **options)
        if last >= days[5]:
            db.execute("UPDATE gold.indicators SET ended_on = ? WHERE indicator = 'n'", [days[5]])
        forecast(db)
        rows = "FROM {} WHERE indicator = 'r' ORDER BY ALL"
        return [db.sql(rows.format(table.NAME)).df() for table in (nowcasts, forecasts)]

    stepwise = empty_warehouse()
    loaded(stepwise, days[4]), loaded(stepwise, days[6])
    whole = loaded(empty_warehouse(), days[7])
    for rows, again in zip(whole, loaded(stepwise, days[7]), strict=True):
        assert_frame_equal(rows, again)
    assert whole[1].groupby("publication_date").q50.count().tolist() == [2 * 4] * 8
    alone = rki_assets.forecast(incidence, 34, holidays="DE").query("publication_date == @days[7]")
    newest = whole[1].query("publication_date == @days[7]")
    assert list(newest.q50) == pytest.approx(list(alone.q50), abs=0.01)


def test_a_running_week_that_is_repeated_after_its_end_is_not_taken_for_whole():
    db, versions = empty_warehouse(), seasons(["00"], weeks=8).assign(is_partial=False)
    newest = versions[versions.publication_date == versions.publication_date.max()]
    running = newest.tail(1).assign(date=newest.date.max() + 7 * DAY, value=9, is_partial=True)
    repeat = pd.concat([newest, running]).assign(publication_date=running.date.max() + 4 * DAY)
    versions = pd.concat([versions, running, repeat], ignore_index=True)
    store(db, "flu", versions.drop(columns="is_partial"))
    db.execute("UPDATE silver.indicator_history SET is_partial = date = ?", [running.date.max()])
    forecast(db)
    for rows in (db.sql(f"FROM {forecasts.NAME}").df(), rki_assets.forecast(versions, 34)):
        rows = rows[rows.publication_date == repeat.publication_date.max()]
        assert set(rows.reported) == {newest.value.iloc[-1]}
        assert rows.q50.min() > newest.value.iloc[-1] / 2


def test_tiny_values_keep_their_digits():
    db = empty_warehouse()
    store(db, "own", weekly(20, 4e-6))
    forecast(db)
    for table in (nowcasts, forecasts):
        query = f"SELECT q50 FROM {table.NAME} ORDER BY publication_date DESC, date DESC LIMIT 1"
        assert db.sql(query).fetchall()[0][0] == pytest.approx(4e-6, rel=0.02)


@pytest.mark.parametrize("ended", ["n", "r"])
def test_an_indicator_that_has_ended_gets_no_further_rows(ended):
    db, cases = empty_warehouse(), weekly(20)
    *_, before_last, last = cases.publication_date.unique()
    for day in (before_last, last):
        rows = cases[cases.publication_date <= day]
        store(db, "n", rows, "flu", unit_kind="count")
        store(db, "r", rows.assign(value=rows.value / 8), "flu", cases="n")
        db.execute(f"""UPDATE gold.series_publications SET ended_indicators = '{ended}'
            WHERE publication_date = '{last}'""")
        written = estimate(db), estimate(db, forecasts.FORECASTS)
    assert written == (({"n": 5}, {"n": 4}) if ended == "r" else ({}, {}))
