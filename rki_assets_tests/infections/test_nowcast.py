from datetime import date, timedelta
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rki_assets.infections.backtest import backtest, main, read_national_changes, summarise
from rki_assets.models.case_nowcast import HISTORY_DAYS, QUANTILES, nowcast, score
from rki_assets.models.offices import office_calendar

NATIONAL = Path(__file__).resolve().parents[2] / "../shared/data/official/national_changes.parquet"
needs_rki_data = pytest.mark.skipif(
    not NATIONAL.exists(), reason="needs RKI's national changes in ../shared/data"
)

START = date(2024, 6, 3)  # a Monday, with no nationwide holiday until October
DELAYS = {1: 500, 2: 300, 3: 100, 10: 100}


def day(number):
    return START + timedelta(number)


def days(count):
    return [day(number) for number in range(count)]


def frame(rows, loaded):
    """Make changes of (region, arrival, reporting day, cases); each shows in the next load."""
    changes = pd.DataFrame(
        rows, columns=["region_id", "publication_date", "reporting_date", "cases"]
    ).astype({"publication_date": "datetime64[ns]", "reporting_date": "datetime64[ns]"})
    publications = pd.to_datetime(loaded)
    changes = changes[changes["publication_date"] <= publications[-1]]
    shown_in = publications[publications.searchsorted(changes["publication_date"])]
    return changes.assign(publication_date=shown_in)


def steady(loaded, delays=DELAYS, region="00"):
    """Every reporting day has the same cases with the same delays."""
    rows = [
        (region, day(number + delay), day(number), cases)
        for number in range(-20, (loaded[-1] - START).days)
        for delay, cases in delays.items()
    ]
    return frame(rows, loaded)


def noisy(loaded, seed, daily_means):
    random = np.random.default_rng(seed)
    rows = [
        (region, day(number + delay), day(number), random.poisson(mean * cases / 1000))
        for region, mean in daily_means.items()
        for number in range(-20, (loaded[-1] - START).days)
        for delay, cases in DELAYS.items()
    ]
    return frame(rows, loaded)


def newest(changes, loaded, region="00"):
    return nowcast(changes, loaded, loaded[-1:]).set_index("region_id").loc[region]


@needs_rki_data
@pytest.mark.slow
def test_backtest_meets_its_targets():
    scores = backtest(read_national_changes(NATIONAL), date(2023, 1, 1), date(2025, 11, 15))
    measures = summarise(scores)
    assert len(scores) == 986
    assert measures["error as published"] == pytest.approx(0.116, abs=0.0005)
    assert measures["error of the median"] <= 0.025
    assert 0.42 <= measures["50% interval covers"] <= 0.58
    assert 0.90 <= measures["95% interval covers"] <= 0.98
    assert measures["95% interval's width"] < 0.16


@needs_rki_data
@pytest.mark.parametrize("year", [2023, 2024])
@pytest.mark.slow
def test_eleven_weeks_of_history_carry_a_winter(year):
    first = date(year, 11, 17)
    changes = read_national_changes(NATIONAL)
    measures = summarise(backtest(changes, first, date(year + 1, 3, 31), first - timedelta(77)))
    assert measures["error of the median"] <= 0.025
    assert measures["95% interval covers"] >= 0.90


def test_recovers_known_delays():
    loaded = days(60)
    germany = newest(steady(loaded), loaded)
    assert germany["reported_7d"] == 500 + 800 + 5 * 900
    assert germany["q50"] == pytest.approx(7000, rel=0.005)
    assert germany["q025"] < 7000 < germany["q975"]
    assert germany["reason"] is None


def test_withdrawn_cases_put_the_estimate_below_the_published_count():
    loaded = days(60)
    germany = newest(steady(loaded, {1: 1000, 9: -100}), loaded)
    assert germany["reported_7d"] == 7000
    assert germany["q50"] == pytest.approx(6300, rel=0.005)


def test_missing_publications_are_not_taken_for_quiet_ones():
    loaded = [d for n, d in enumerate(days(60)) if n % 5 != 2 and not 40 <= n <= 43]
    assert newest(steady(loaded), loaded)["q50"] == pytest.approx(7000, rel=0.01)


def test_a_week_sent_twice_and_withdrawn_does_not_spoil_later_estimates():
    loaded = days(60)
    changes = steady(loaded)
    extra = changes[changes["publication_date"] <= pd.Timestamp(day(48))]
    extra = extra[extra["reporting_date"] >= pd.Timestamp(day(41))]
    doubled = extra.assign(publication_date=pd.Timestamp(day(48)))
    undone = extra.assign(publication_date=pd.Timestamp(day(49)), cases=-extra["cases"])
    germany = newest(pd.concat([changes, doubled, undone]), loaded)
    assert germany["q50"] == pytest.approx(7000, rel=0.005)


def office_hours(loaded, closed, region):
    """Offices send 70% on the day and 30% on the next working day; closed days have few cases."""
    rows = []
    for number in range(-20, (loaded[-1] - START).days):
        open_days = [
            d for d in map(day, range(number, number + 10)) if d.weekday() < 5 and d not in closed
        ]
        cases = 1000 if open_days[0] == day(number) else 100
        rows.append((region, open_days[0] + timedelta(1), day(number), cases * 7 // 10))
        rows.append((region, open_days[1] + timedelta(1), day(number), cases * 3 // 10))
    return frame(rows, loaded)


@pytest.mark.parametrize(
    ("region", "closed", "today", "final"),
    [
        ("00", [], date(2024, 9, 16), 5200),  # a Monday, whose publication has no rows
        ("00", [date(2024, 10, 3)], date(2024, 10, 4), 4300),
        ("00", [date(2024, 12, d) for d in (24, 25, 26)], date(2024, 12, 27), 2500),
        ("14", [date(2024, 10, 3), date(2024, 10, 31)], date(2024, 11, 1), 4300),  # Saxony
    ],
)
def test_cases_wait_for_the_next_working_day(region, closed, today, final):
    loaded = days((today - START).days + 1)[-70:]
    changes = pd.concat([office_hours(loaded, closed, r) for r in {"00", region}])
    assert newest(changes, loaded, region)["q50"] == pytest.approx(final, rel=0.02)


def test_a_publication_without_news_is_not_taken_for_a_day_without_cases():
    loaded = days(60)  # ends on a Thursday
    changes = office_hours(loaded, [], "00")
    stale = changes[changes["publication_date"] < pd.Timestamp(loaded[-1])]
    assert newest(stale, loaded)["q50"] == pytest.approx(5200, rel=0.03)


@pytest.mark.parametrize(
    ("holiday", "states"),
    [
        (date(2025, 4, 18), list(range(1, 17))),  # Good Friday
        (date(2025, 6, 19), [5, 6, 7, 8, 9, 10]),  # Corpus Christi
        (date(2025, 11, 19), [14]),  # Repentance Day
        (date(2023, 11, 22), [14]),
        (date(2025, 11, 20), []),
        (date(2020, 5, 8), [11]),  # Berlin alone, and in these two years only
        (date(2025, 5, 8), [11]),
        (date(2024, 5, 8), []),
        (date(2025, 8, 15), [9, 10]),  # Assumption
    ],
)
def test_calendar_knows_which_states_close(holiday, states):
    working, _ = office_calendar(holiday, holiday)
    assert list(np.flatnonzero(~working[0]) + 1) == states


def test_small_states_get_wider_intervals_that_still_cover():
    loaded = days(120)
    changes = noisy(loaded, 1, {"00": 2000, "04": 2})
    scores = backtest(changes, day(21), day(119))
    germany, bremen = (summarise(rows) for _, rows in scores.groupby("region_id"))
    assert bremen["95% interval's width"] > 5 * germany["95% interval's width"]
    assert bremen["95% interval covers"] >= 0.9


def test_a_region_without_rows_is_estimated_at_zero():
    loaded = days(40)
    bremen = newest(steady(loaded), loaded, "04")
    assert (bremen["reported_7d"], bremen["q50"]) == (0, 0)
    assert 1 <= bremen["q975"] < 4


def test_estimates_begin_after_three_weeks():
    loaded = days(23)
    result = nowcast(steady(loaded), loaded, loaded)
    early = result["publication_date"] < pd.Timestamp(day(21))
    assert len(result) == 23 * 17
    assert result.loc[early, list(QUANTILES)].isna().all(axis=None)
    assert result.loc[early, "reason"].str.contains("needs 21 days").all()
    assert result.loc[~early, list(QUANTILES)].notna().all(axis=None)
    assert result.loc[~early, "reason"].isna().all()
    assert (result.loc[result["region_id"] == "00", "reported_7d"] == 5800).all()


@pytest.mark.parametrize(
    ("loaded", "reason"),
    [([day(0), day(30), day(60)], "Too few"), (days(60), "not loaded")],
)
def test_says_why_there_is_no_estimate(loaded, reason):
    result = nowcast(steady(loaded), loaded, [day(60)])
    assert result["q50"].isna().all()
    assert result["reason"].str.contains(reason).all()


def test_no_days_give_empty_tables():
    changes = steady(days(5)).iloc[:0]
    assert score(nowcast(changes, [], []), changes, []).empty


def test_later_and_much_older_days_never_change_a_nowcast():
    loaded = days(HISTORY_DAYS + 60)
    changes = noisy(loaded, 2, {"00": 500, "09": 60})
    together = nowcast(changes, loaded, loaded[-40:][::-1])
    today = loaded[-20]
    oldest = today - timedelta(HISTORY_DAYS)
    needed = changes[
        (changes["publication_date"] <= pd.Timestamp(today))
        & (changes["reporting_date"] >= pd.Timestamp(oldest))
    ]
    alone = nowcast(needed[::-1], [d for d in loaded if oldest <= d <= today], [today])
    same_day = together[together["publication_date"] == pd.Timestamp(today)]
    assert alone["q50"].notna().all()
    pd.testing.assert_frame_equal(alone, same_day.reset_index(drop=True), check_exact=True)


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(
    seed=st.integers(0, 1000),
    largest=st.sampled_from([1, 30, 10**6]),
    row_count=st.sampled_from([1, 40, 3000]),
    gaps=st.sets(st.integers(1, 30), max_size=10),
)
def test_any_changes_give_ordered_quantiles_that_ignore_the_future(seed, largest, row_count, gaps):
    random = np.random.default_rng(seed)
    loaded = [day(number) for number in range(55) if number not in gaps]
    rows = [
        (random.choice(["00", "04", "99"]), day(int(number + delay)), day(int(number)), cases)
        for number, delay, cases in random.integers(
            [-10, -1, -largest], [50, 20, 2 * largest], (row_count, 3)
        )
    ]
    changes = frame(rows, loaded)
    result = nowcast(changes, loaded, [day(40)])
    quantiles = result[list(QUANTILES)].to_numpy()
    assert np.isfinite(quantiles).all()
    assert (np.diff(quantiles, prepend=0) >= 0).all()
    past = changes[changes["publication_date"] <= pd.Timestamp(day(40))]
    assert result.equals(nowcast(past, [d for d in loaded if d <= day(40)], [day(40)]))


def score_by_hand(loaded, region="00"):
    """Score one made-up estimate for day 10, whose window is days 3 to 9."""
    rows = [
        ("00", day(4), day(3), 80),
        ("00", day(17), day(3), 30),  # at exactly 14 days
        ("00", day(18), day(3), 1000),  # too late
        ("00", day(12), day(9), -10),
        ("00", day(11), day(10), 1000),  # after the window
        ("00", day(11), day(2), 1000),  # before it
    ]
    estimate = pd.DataFrame(
        [[pd.Timestamp(day(10)), region, 80, 90.0, 105.0, 110.0, 115.0, 130.0]],
        columns=["publication_date", "region_id", "reported_7d", *QUANTILES],
    )
    return score(estimate, frame(rows, loaded), loaded)


def test_score_takes_each_reporting_day_at_fourteen_days():
    row = score_by_hand(days(24)).iloc[0]
    assert row["final_7d"] == 100
    assert (row["error"], row["reported_error"]) == pytest.approx((0.1, -0.2))
    assert (row["within_50"], row["within_95"]) == (False, True)


def test_score_is_the_weighted_interval_score_of_bracher_et_al():
    row = score_by_hand(days(24)).iloc[0]
    outcome = row["final_7d"]

    def interval(low, high, alpha):
        return high - low + 2 / alpha * (max(low - outcome, 0) + max(outcome - high, 0))

    halves = interval(row["q25"], row["q75"], 0.5), interval(row["q025"], row["q975"], 0.05)
    expected = (abs(row["q50"] - outcome) / 2 + 0.25 * halves[0] + 0.025 * halves[1]) / 2.5
    assert row["wis"] == pytest.approx(expected)
    assert row["reported_wis"] == abs(row["reported_7d"] - outcome)


def test_score_falls_back_on_the_publication_before_a_missing_one():
    assert score_by_hand([d for d in days(24) if d != day(17)])["final_7d"].tolist() == [70]


@pytest.mark.parametrize("loaded", [days(23), [*days(11), day(60)]], ids=["too early", "long gap"])
def test_score_leaves_out_unknown_outcomes(loaded):
    assert score_by_hand(loaded).empty


def test_score_has_no_relative_error_without_cases():
    assert score_by_hand(days(24), "04")[["error", "reported_error"]].isna().all(axis=None)


def test_command_scores_a_parquet_file(tmp_path, capsys):
    steady(days(50)).to_parquet(tmp_path / "changes.parquet")
    main([str(tmp_path / "changes.parquet"), "--first", str(day(30)), "--last", str(day(34))])
    printed = capsys.readouterr().out
    assert "Germany: 5 nowcasts" in printed
    assert "17.14%" in printed  # 1,200 of 7,000 are late


def test_command_reads_a_warehouse(tmp_path, capsys):
    scores = pd.concat([score_by_hand(days(24), region) for region in ("00", "04", "05")])
    with duckdb.connect(tmp_path / "warehouse.duckdb") as connection:
        connection.execute("CREATE SCHEMA gold")
        connection.from_df(scores).create("gold.nowcast_scores")
    main([str(tmp_path / "warehouse.duckdb")])
    printed = capsys.readouterr().out
    assert "Germany: 1 nowcasts" in printed
    assert "States: 2 nowcasts" in printed


@pytest.mark.parametrize("name", ["absent.parquet", "absent.duckdb"])
def test_command_names_a_file_it_cannot_read(tmp_path, name):
    with pytest.raises(SystemExit, match=f"Cannot read .*{name}"):
        main([str(tmp_path / name)])
