"""Missing reports and signals, on simulated versions of series that are not RKI's."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rki_assets.reasons import Reason
from rki_assets.series import gold
from rki_assets_tests.made_up import DAY, START, derive, empty_warehouse, published, store, weekly

SHARES = {"01": 0.5, "02": 0.3, "03": 0.19, "04": 0.01}


def counts(weeks=70, level=4000):
    random = np.random.default_rng(0)
    curve = level * (1 + 0.5 * np.sin(np.arange(weeks) / 5))
    return pd.DataFrame({name: random.poisson(curve * share) for name, share in SHARES.items()})


def with_total(parts):
    return parts.assign(**{"00": parts.sum(axis=1)})


def day(weeks_back):
    return (START + (4 - 7 * weeks_back) * DAY).date()


def signals(db, kind="reports%"):
    query = f"""SELECT publication_date, kind, string_agg(region_id, ' ' ORDER BY region_id)
        FROM gold.signals WHERE kind LIKE '{kind}' GROUP BY ALL ORDER BY ALL"""
    return derive(db).sql(query).fetchall()


def with_silence(region, is_made_up):
    """The region reports nothing for five weeks, and is back in the fourth version from the end."""
    true, lacking = counts(), counts()
    lacking.loc[61:65, region] = 0
    later = with_total(true if is_made_up else lacking)
    return pd.concat([published(with_total(lacking), -16, -4), published(later, -4)])


@pytest.mark.parametrize(("region", "told"), [("02", "00 02"), ("04", "04")])
def test_a_silent_region_is_told_once_and_spoils_the_total_if_it_is_large(region, told):
    db = empty_warehouse()
    store(db, "own", with_silence(region, is_made_up=True))
    assert signals(db) == [(day(8), "reports_missing", told), (day(3), "reports_resumed", told)]
    derive(db, gold.forecasts.FORECASTS)
    for table, lacks in [
        ("season_history", "trend IS NULL AND reason = 'reports missing'"),
        ("indicator_nowcasts", "q50 IS NULL AND reason = 'Reports are missing.'"),
        ("indicator_forecasts", "q50 IS NULL AND reason = 'Reports are missing.'"),
    ]:
        query = f"""SELECT region_id FROM gold.{table} WHERE publication_date = '{day(5)}'
            GROUP BY 1 HAVING bool_and({lacks}) ORDER BY 1"""
        assert [one for (one,) in db.sql(query).fetchall()] == told.split()
    others = f"SELECT count(q50) FROM gold.indicator_nowcasts WHERE publication_date = '{day(5)}'"
    assert db.sql(others).fetchall() == [(5 * (5 - len(told.split())),)]


def test_the_correction_is_a_large_revision_and_teaches_the_nowcast_nothing():
    db = empty_warehouse()
    store(db, "own", with_silence("01", is_made_up=True))
    assert signals(db, "large%") == [(day(3), "large_revision", "00")]
    worst = f"""SELECT max(q975 / reported) FROM gold.indicator_nowcasts
        WHERE publication_date >= '{day(3)}' AND region_id <> '04'"""
    assert db.sql(worst).fetchall()[0][0] < 1.01
    assert not db.sql(f"FROM gold.missing_reports WHERE publication_date >= '{day(3)}'").fetchall()


def test_a_gap_that_is_never_filled_stays_on_record_and_makes_no_rise():
    db = empty_warehouse()
    store(db, "own", with_silence("01", is_made_up=False))
    assert signals(db)[-1] == (day(3), "reports_resumed", "00 01")
    newest = f"""SELECT region_id, first_date + 4, last_date + 4, is_ongoing
        FROM gold.missing_reports WHERE publication_date = '{day(0)}' ORDER BY 1"""
    assert db.sql(newest).fetchall() == [(one, day(8), day(4), False) for one in ("00", "01")]
    trend = "SELECT reason FROM gold.season_as_of(?) WHERE region_id = '01'"
    assert db.execute(trend, [day(3)]).fetchall() == [("reports missing",)]
    assert db.execute(trend, [day(2)]).fetchall() != [("reports missing",)]


def test_zeros_are_ordinary_where_few_cases_are_expected():
    db, summer = empty_warehouse(), counts(level=3)
    assert (summer.tail(20) == 0).to_numpy().mean() > 0.4
    store(db, "own", published(with_total(summer), -20))
    assert signals(db) == []


def test_a_region_that_gets_no_new_rows_is_absent_but_not_one_that_always_lags():
    db, versions = empty_warehouse(), published(with_total(counts()), -9)
    lags = (versions.region_id == "03") & (versions.publication_date - versions.date < 35 * DAY)
    stops = (versions.region_id == "02") & (versions.date > START - 35 * DAY)
    stops &= versions.publication_date < START
    store(db, "own", versions[~(lags | stops)])
    assert signals(db) == [(day(3), "reports_missing", "02"), (day(0), "reports_resumed", "02")]


def test_a_daily_series_is_judged_by_whole_weeks():
    db, dates = empty_warehouse(), pd.date_range(end=START, periods=120)
    final = pd.DataFrame({"01": 200, "02": 200 * (dates.weekday < 5), "03": 200}, dates)
    final.loc[dates[-12] :, "03"] = 0
    rows = (
        final.rename_axis(index="date", columns="region_id").stack().rename("value").reset_index()
    )
    versions = pd.concat(rows[rows.date <= one].assign(publication_date=one) for one in dates[-25:])
    store(db, "own", versions, period="day", gets_nowcast=False)
    assert signals(db) == [(dates[-6].date(), "reports_missing", "03")]


def test_a_series_that_parts_from_its_sister_is_told_when_the_sister_shows_it():
    db, parts = empty_warehouse(), counts()
    sister = published(pd.DataFrame({"00": parts.sum(axis=1) // 50}), -12)
    parts.loc[66:] //= 20
    store(db, "own", published(with_total(parts), -12), sister="admissions")
    assert signals(db) == []
    store(db, "admissions", sister)
    assert signals(db) == [(day(3), "reports_missing", "00 01 02 03 04")]
    assert db.sql("FROM gold.season WHERE indicator = 'own' AND trend IS NOT NULL").fetchall() == []
    estimated = "SELECT max(publication_date) FROM gold.indicator_nowcasts WHERE q50 IS NOT NULL"
    assert db.sql(f"{estimated} AND indicator = 'own'").fetchall() == [(day(4),)]


def test_a_sisters_new_version_renews_nothing_that_it_does_not_change():
    db, parts = empty_warehouse(), counts()
    sister = pd.DataFrame({"00": parts.sum(axis=1) // 50})
    store(db, "own", published(with_total(parts), -5), sister="admissions")
    store(db, "admissions", published(sister, -5, -1))
    derive(db)
    store(db, "admissions", published(sister, -5))
    derive(db, gold.missing_reports.MISSING_REPORTS)
    assert {at.source for at in gold.nowcasts.NOWCASTS.changes(db).stale} == {"admissions"}


def winters(weeks=245):
    """A wave a year. The last peaks 18 weeks before the end."""
    week = np.arange(-weeks, 1)
    return 20 + week % 3 + 1000 * np.exp(-((((week + 44) % 52 - 26) / 4) ** 2))


def waves(*versions):
    db = empty_warehouse()
    store(db, "own", pd.concat(versions), gets_nowcast=False)
    return [signal[:2] for signal in signals(db, "wave%")]


def total(curve):
    return pd.DataFrame({"00": curve.round()})


def test_a_wave_starts_and_ends_once_however_it_wobbles():
    curve = winters()
    # A rise, a dip at Christmas, the main wave, and an echo in spring.
    curve[-29:-21] = [200, 400, 600, 10, 10, 10, 500, 700]
    curve[-4:-2] = 300, 500
    (start, started), (end, ended) = waves(published(total(curve), -36))
    # The tenfold first week is unconfirmed, so the second starts the wave.
    assert (start, started, ended) == (day(27), "wave_started", "wave_ended")
    assert day(14) < end < day(4)


def test_one_week_just_above_the_threshold_does_not_use_up_the_seasons_wave():
    db, curve = empty_warehouse(), winters()
    store(db, "own", published(total(curve), -36), gets_nowcast=False)
    [(threshold,)] = derive(db).sql("SELECT low_above FROM gold.season").fetchall()
    expected = waves(published(total(curve), -36))
    curve[-33] = 1.3 * threshold
    assert len(expected) == 2 and waves(published(total(curve), -36)) == expected


def test_a_wave_ends_although_the_earlier_seasons_have_left_the_file():
    whole, short = total(winters()), total(winters()[-40:])
    expected = waves(published(whole, -36))
    assert waves(published(whole, -36, -18), published(short, -18)) == expected


def test_a_wave_whose_end_was_not_loaded_does_not_hide_the_next():
    curve = total(winters(354))
    first, *second = waves(published(curve, -88, -70), published(curve, -26))
    assert first[1] == "wave_started" and first[0] < day(70)
    assert [kind for _, kind in second] == ["wave_started", "wave_ended"]


def test_a_source_has_ended_only_if_it_still_answers_without_news():
    db, versions = empty_warehouse(), weekly(14)
    store(db, "goes_on", versions)
    store(db, "unreachable", versions[versions.publication_date < START + 28 * DAY])
    reached = versions[versions.publication_date < START + 28 * DAY].date.max()
    store(db, "repeats", versions[versions.date <= reached])
    query = "SELECT series, kind, publication_date - date, value FROM gold.signals ORDER BY 3, 1"
    assert derive(db).sql(query).fetchall() == [
        ("repeats", "source_late", 14, 14),
        ("unreachable", "source_late", 14, 14),
        ("repeats", "source_ended", 49, 49),
    ]


def test_a_source_whose_versions_are_refused_is_late_and_has_not_ended():
    db, versions = empty_warehouse(), weekly(14)
    store(db, "goes_on", versions)
    store(db, "fails", versions[versions.publication_date < START + 28 * DAY])
    db.execute(f"""INSERT INTO gold.series_publications
        SELECT * REPLACE ('fails' AS series, 'refused' AS status) FROM gold.series_publications
        WHERE series = 'goes_on' AND publication_date >= '{START + 28 * DAY}'""")
    signals = derive(db).sql("SELECT series, kind FROM gold.signals").fetchall()
    assert signals == [("fails", "source_late")]


@pytest.mark.slow
@settings(max_examples=4)
@given(st.sets(st.integers(1, 14), min_size=2, max_size=2), st.booleans())
def test_a_load_that_stops_at_a_day_gives_what_the_whole_one_gives_as_of_it(stops, is_made_up):
    whole, stepwise, versions = empty_warehouse(), empty_warehouse(), with_silence("01", is_made_up)
    store(whole, "own", versions)
    derive(whole)
    for last in map(day, [*sorted(stops, reverse=True), 0]):
        store(stepwise, "own", versions[versions.publication_date.dt.date <= last])
        derive(stepwise)
        for table in ("signals", "missing_reports", "season_history"):
            query = f"FROM gold.{table} WHERE publication_date <= '{last}' ORDER BY ALL"
            assert stepwise.sql(query).fetchall() == whole.sql(query).fetchall()


def test_revisions_are_the_differences_between_versions():
    db, versions = empty_warehouse(), weekly(6, seed=1)
    versions = versions.drop(versions.query("publication_date == publication_date.max()").index[0])
    store(db, "own", versions)
    grid = versions.pivot(index="publication_date", columns="date", values="value")
    expected = {
        (published_on.date(), date.date(), before, None if pd.isna(now) else now)
        for (published_on, row), earlier in zip(grid[1:].iterrows(), grid.values, strict=False)
        for (date, now), before in zip(row.items(), earlier, strict=True)
        if pd.notna(before) and now != before
    }
    query = "SELECT publication_date, date, value_before, value FROM gold.indicator_revisions"
    found = db.sql(query).fetchall()
    assert set(found) == expected
    assert len(found) == len(expected) > 10


def test_a_source_that_returns_is_told():
    db, versions = empty_warehouse(), weekly(14)
    days = sorted(set(versions.publication_date))
    store(db, "goes_on", versions)
    store(db, "pauses", versions[~versions.publication_date.isin(days[4:7])])
    query = "SELECT kind, publication_date, date, value FROM gold.signals ORDER BY 2"
    assert derive(db).sql(query).fetchall() == [
        ("source_late", days[5].date(), days[3].date(), 14),
        ("source_resumed", days[7].date(), days[3].date(), 28),
    ]


@pytest.mark.parametrize(
    ("last", "pause", "pauses", "is_told"),
    [
        ("2023-12-21", 35, True, False),
        ("2023-12-21", 49, True, True),
        ("2023-12-21", 21, False, True),
        ("2023-11-16", 21, True, True),
    ],
)
def test_the_usual_pause_at_christmas_is_no_signal(last, pause, pauses, is_told):
    db, versions = empty_warehouse(), published(total(np.full(40, 100.0)), -20)
    versions[["date", "publication_date"]] += pd.Timestamp("2024-02-29") - (START + 4 * DAY)
    silent = (versions.publication_date - pd.Timestamp(last)).dt.days.between(1, pause - 1)
    store(db, "goes_on", versions, gets_nowcast=False)
    store(db, "pauses", versions[~silent], pauses=pauses, gets_nowcast=False)
    assert bool(signals(db, "source%")) == is_told


@pytest.mark.parametrize(("weeks", "regions"), [(2, ["01"]), (5, ["01"]), (2, ["01", "02"])])
def test_reports_that_stall_end_no_wave(weeks, regions):
    true = pd.DataFrame({"01": winters().round(), "02": (10 * winters()).round()})
    stalled, back = true.copy(), -19 + weeks
    stalled.loc[stalled.index[-19:back], regions] = [15, 150][: len(regions)]

    def ends(*versions):
        db = empty_warehouse()
        store(db, "own", pd.concat(versions), gets_nowcast=False)
        return signals(db, "wave_ended")

    expected = ends(published(with_total(true), -36))
    assert [where for *_, where in expected] == ["00 01 02"]
    found = ends(published(with_total(stalled), -36, back), published(with_total(true), back))
    assert found == expected


@pytest.mark.parametrize("factor", [4, 0.25])
def test_a_total_far_outside_its_past_is_unconfirmed_until_the_next_week(factor):
    db, true = empty_warehouse(), with_total(counts(140))
    wrong = true.astype(float)
    wrong.iloc[-2] = (wrong.iloc[-2] * factor).round()
    store(
        db,
        "own",
        pd.concat([published(true, -9, -2), published(wrong, -2, -1), published(true, -1)]),
    )
    derive(derive(db), gold.forecasts.FORECASTS)
    season = """SELECT value, estimate, trend, level, reason FROM gold.season_as_of(?)
        ORDER BY region_id"""
    reported = wrong.iloc[-2].sort_index()
    assert db.execute(season, [day(1)]).fetchall() == [
        (value, None, None, None, "unconfirmed") for value in reported
    ]
    forecasts = """SELECT DISTINCT q50 IS NULL, reason FROM gold.indicator_forecasts
        WHERE publication_date = ?"""
    assert db.execute(forecasts, [day(1)]).fetchall() == [(True, Reason.UNCONFIRMED())]
    assert db.execute(forecasts, [day(0)]).fetchall() == [(False, None)]
    assert "unconfirmed" not in {row[-1] for row in db.execute(season, [day(0)]).fetchall()}
    assert not db.sql(f"FROM gold.signals WHERE publication_date >= '{day(1)}'").fetchall()


@pytest.mark.parametrize(("steep", "doubted"), [("a", "a"), ("a b", "a b c")])
def test_a_version_is_unconfirmed_whole_if_half_of_its_indicators_are(steep, doubted):
    db = empty_warehouse()
    for name in "abc":
        curve = with_total(counts(140))
        curve.iloc[-1] *= 4 if name in steep else 1
        store(db, name, published(curve, -3), "own", gets_nowcast=False)
    told = "SELECT string_agg(DISTINCT indicator, ' ' ORDER BY indicator) FROM gold.missing_reports"
    assert derive(db).sql(told).fetchall() == [(doubted,)]


def test_an_unconfirmed_sister_makes_no_reports_missing():
    db, parts = empty_warehouse(), counts(140)
    sister = pd.DataFrame({"00": parts.sum(axis=1) // 50})
    sister.iloc[-1] *= 10
    store(db, "own", published(with_total(parts), -12), sister="admissions")
    store(db, "admissions", published(sister, -12))
    told = "SELECT DISTINCT indicator, cause FROM gold.missing_reports"
    assert derive(db).sql(told).fetchall() == [("admissions", "unconfirmed")]


def test_a_steep_wave_that_is_like_earlier_ones_is_not_doubted():
    db = empty_warehouse()
    store(db, "own", published(total(winters()), -36), gets_nowcast=False)
    assert derive(db).sql("FROM gold.missing_reports").fetchall() == []
