import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import rki_assets
from rki_assets.models.archive import Archive
from rki_assets.models.facts import Facts
from rki_assets.models.nowcasts import nowcasts as continue_nowcasts
from rki_assets.models.versions import day_numbers
from rki_assets_tests.made_up import DAY, START, daily, weekly

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
QUANTILES = ["q025", "q10", "q25", "q50", "q75", "q90", "q975"]


def newest(nowcasts):
    return nowcasts[nowcasts.date == nowcasts.groupby("publication_date").date.transform("max")]


def continued(rows, final_after, country, learned):
    published = day_numbers(rows.publication_date)
    intervals = rows.assign(
        date=day_numbers(rows.date), valid_from=published, valid_to=published + 1
    )
    archive = Archive(intervals, sorted(set(published.tolist())), Facts(country=country))
    return continue_nowcasts(archive, final_after, learned)


def test_recovers_known_weekly_delays_while_numbers_rise():
    last = rki_assets.nowcast(weekly(level=lambda week: 1000 * 1.3**week), 34).tail(5)
    assert list(last)[:10] == ["publication_date", "date", "reported", *QUANTILES]
    assert list(last.q50) == pytest.approx([1000 * 1.3**week for week in range(15, 20)], rel=0.015)


def test_learns_that_weekends_bring_nothing():
    versions = daily(speed=lambda weekday: 0 if weekday in (6, 0) else 0.4)
    last_week = newest(rki_assets.nowcast(versions, 21)).tail(7)
    assert list(last_week.q50) == pytest.approx([1000] * 7, rel=0.02)


@pytest.mark.parametrize("weekdays", [[0, 1, 2, 3, 4], [2], [1, 4]])
def test_daily_dates_may_be_published_on_some_days_only(weekdays):
    versions = daily(100)
    nowcasts = rki_assets.nowcast(versions[versions.publication_date.dt.weekday.isin(weekdays)], 28)
    assert list(nowcasts.q50.tail(28)) == pytest.approx([1000] * 28, rel=0.05)


def test_follows_a_lasting_change_of_delays():
    versions = weekly(30, shares=lambda week: (0.9, 1) if week < 20 else (0.6, 1), seed=1)
    last = newest(rki_assets.nowcast(versions, 34, "DE")).tail(3)
    assert last.q50.mean() == pytest.approx(1000, 0.1)


@pytest.mark.parametrize("weeks_too_low", [range(12, 20), range(19, 20)])
def test_a_restatement_does_not_spoil_later_nowcasts(weeks_too_low):
    versions = weekly(25, shares=(0.97, 1), seed=2)
    week = (versions.publication_date - START).dt.days // 7
    too_low = week.isin(weeks_too_low) & (versions.date >= START + 70 * DAY)
    versions.loc[too_low, "value"] //= 17
    after = newest(rki_assets.nowcast(versions, 34)).tail(4)
    assert (after.q50 / after.reported).between(1, 1.1).all()
    assert (after.q975 / after.reported).max() < 1.25


def test_holidays_widen_the_interval_where_they_are_kept_and_their_effect_is_learned():
    # The weeks that end on 6 October, 29 December and 5 January.
    slow = {15, 27, 28}
    versions = weekly(29, shares=lambda week: (0.8, 1) if week in slow else (0.95, 1), seed=3)
    factor = newest(rki_assets.nowcast(versions, 34, "DE")).eval("q50 / reported").to_numpy()
    assert factor[27] > factor[25] + 0.05

    states = pd.concat(weekly(22, seed=4, region_id=state) for state in ("06", "14"))
    repentance_day = newest(rki_assets.nowcast(states, 34, "DE")).query(
        "date.dt.strftime('%F') == '2024-11-17'"
    )
    hesse, saxony = repentance_day.q975 - repentance_day.q025
    assert saxony > 1.15 * hesse


def test_no_holidays_are_assumed():
    versions = weekly(32, 50, shares=(0.04, 0.5, 0.9, 1), seed=8, region_id="09")
    moved = versions.assign(**{name: versions[name] + 210 * DAY for name in list(versions)[:2]})
    assert_frame_equal(*(rki_assets.nowcast(one, 28)[QUANTILES] for one in (versions, moved)))
    american = rki_assets.nowcast(versions, 28, holidays="us")
    assert not american.q975.equals(rki_assets.nowcast(versions, 28).q975)


def test_a_batch_of_early_reports_is_not_multiplied():
    versions = weekly(20, 50, shares=(0.02, 0.6, 0.9, 1))
    versions.loc[versions.index[-1], "value"] = 8
    assert rki_assets.nowcast(versions, 34).q50.iloc[-1] == pytest.approx(57, rel=0.1)


def test_a_first_report_of_zero_follows_the_wave():
    def level(week):
        return 20 + 300 * np.exp(-(((week - 18) / 5) ** 2))

    versions = weekly(34, level, shares=(0, 0.6, 0.9, 1)).round({"value": 0})
    scores = rki_assets.score(rki_assets.nowcast(versions, 34), versions, 34).query("reported == 0")
    assert len(scores) > 20
    assert scores.within_95.mean() > 0.9
    assert (scores.q50 / scores.outcome).between(0.65, 1.5).all()


def test_months_may_be_the_dates():
    ends = pd.date_range("2018-01-31", periods=24, freq="ME")
    versions = pd.DataFrame(
        [
            (
                ends[now] + 10 * DAY,
                ends[month],
                (1000 + 7 * month) * min(0.4 * (now - month + 1), 1),
            )
            for now in range(24)
            for month in range(now + 1)
        ],
        columns=["publication_date", "date", "value"],
    )
    found = newest(rki_assets.nowcast(versions, 100)).q50.tail(12)
    assert list(found) == pytest.approx([1000 + 7 * month for month in range(12, 24)], rel=0.05)


@pytest.mark.parametrize("as_text", [False, True])
def test_a_time_in_a_zone_counts_for_its_day_there(as_text):
    # The clocks change on 27 October.
    clean = weekly(22, seed=9)
    zoned = (clean.publication_date + DAY / 48).dt.tz_localize("Europe/Berlin")
    given = clean.assign(publication_date=zoned.astype(str) if as_text else zoned)
    assert_frame_equal(rki_assets.nowcast(given, 34), rki_assets.nowcast(clean, 34))


def test_intervals_hold_what_they_claim():
    regions = pd.concat(weekly(45, 300, seed=n, region_id=f"r{n}") for n in range(12))
    scores = newest(rki_assets.score(rki_assets.nowcast(regions, 34), regions, 34))
    assert 0.9 < scores.within_95.mean() < 0.995
    assert 0.4 < scores.within_50.mean() < 0.68
    assert scores.wis.mean() < 0.1 * scores.reported_wis.mean()


def test_a_thin_stratum_borrows_from_germany_and_leaves_it_unchanged():
    germany = weekly(30, 5000, seed=5, region_id="00")
    thin = [weekly(30, 3, seed=n, region_id=f"r{n}") for n in range(8)]
    both = pd.concat([germany, *thin])
    together = rki_assets.nowcast(both, 34)
    alone = pd.concat(rki_assets.nowcast(one, 34) for one in thin)
    assert_frame_equal(together.query("region_id == '00'"), rki_assets.nowcast(germany, 34))
    borrowed = rki_assets.score(together.query("region_id != '00'"), both, 34)
    assert borrowed.wis.mean() < rki_assets.score(alone, both, 34).wis.mean()


def test_the_unit_does_not_matter():
    counts = weekly(seed=6)
    rates = rki_assets.nowcast(counts.assign(value=counts.value / 1024), 34)
    expected = rki_assets.nowcast(counts, 34)[QUANTILES]
    assert_frame_equal(rates[QUANTILES] * 1024, expected, rtol=0.005)


def test_too_little_history_gives_a_reason_and_no_figure():
    versions = weekly(10)
    running_week = versions.tail(1).assign(date=START + 70 * DAY, value=100)
    nowcasts = rki_assets.nowcast(pd.concat([versions, running_week]), 34)
    without = nowcasts.q50.isna()
    is_early = nowcasts.publication_date < START + 28 * DAY
    assert without.equals(is_early | (nowcasts.date > nowcasts.publication_date))
    assert nowcasts.reason.str.startswith("Too little history", na=False).equals(without)
    assert rki_assets.nowcast(versions.head(0), 34).empty


def test_a_repeated_file_is_not_taken_for_a_day_without_reports():
    versions = daily(60).query("publication_date.dt.strftime('%F') != '2024-08-20'")
    again = versions.query("publication_date.dt.strftime('%F') == '2024-08-19'")
    repeated = pd.concat([versions, again.assign(publication_date=again.publication_date + DAY)])
    assert list(rki_assets.nowcast(repeated, 21).q50.tail(41)) == pytest.approx([1000] * 41, 0.01)


@settings(max_examples=25)
@given(st.integers(0, 999), st.sampled_from([1, 7]), st.sampled_from([2, 50, 10**9]))
def test_later_versions_change_no_earlier_nowcast(seed, step, largest):
    random = np.random.default_rng(seed)
    days = np.sort(random.choice(40, 25, replace=False)) * step
    rows = pd.DataFrame(
        [
            (START + day * DAY, START + (day - age) * DAY, region, ages, random.integers(largest))
            for day in days
            for age in range(-step + 1, 30, step)
            # Strata come and go, the whole among them.
            for region, ages in [("00", "all"), ("09", "all"), ("09", "A80+"), ("x", "A80+")]
            if random.random() < 0.9 and (day > days[8] or random.random() < 0.5 * (region > "00"))
        ],
        columns=["publication_date", "date", "region_id", "age_group", "value"],
    )
    cut = START + random.choice(days[4:-2]) * DAY
    everything = continued(rows.sample(frac=1, random_state=seed), 20, "DE", None)[0]
    earlier, learned = continued(rows[rows.publication_date <= cut], 20, "DE", None)
    is_later = everything.publication_date > cut
    assert_frame_equal(everything[~is_later].reset_index(drop=True), earlier, rtol=1e-9)
    estimated = everything[QUANTILES].dropna().to_numpy()
    assert len(estimated) and np.isfinite(estimated).all()
    assert (np.diff(estimated, prepend=0) >= 0).all()
    if (earlier.region_id == "00").any():
        later = continued(rows[rows.publication_date > cut], 20, "DE", learned)[0]
        assert_frame_equal(everything[is_later].reset_index(drop=True), later, check_exact=True)


def test_days_and_ids_may_come_as_a_csv_reader_leaves_them():
    clean = weekly(8, seed=7, region_id="09")
    read = clean.assign(
        publication_date=clean.publication_date.dt.strftime("%Y-%m-%d"),
        date=clean.date.dt.date,
        region_id=9,
        value=clean.value.astype("Int64"),
    )
    assert_frame_equal(rki_assets.nowcast(read, 34), rki_assets.nowcast(clean, 34))


@pytest.mark.parametrize(
    ("change", "final_after", "message"),
    [
        (lambda rows: rows.drop(columns="value"), 34, "lack value"),
        (lambda rows: pd.concat([rows, rows]), 34, "two values for"),
        (lambda rows: rows.assign(date="03.04.2024"), 34, "days like 2025-02-06"),
        (lambda rows: rows.assign(date=None), 34, "a row without date"),
        (lambda rows: rows.assign(value="1,5"), 34, "must hold numbers"),
        (lambda rows: rows.assign(value=np.inf), 34, "infinite"),
        (lambda _: weekly().drop_duplicates(["date", "value"]), 34, "not only those that changed"),
        (lambda rows: rows, 10**6, "1 to 730 days"),
    ],
)
def test_bad_versions_are_refused_by_name(change, final_after, message):
    with pytest.raises(rki_assets.PlainError, match=message):
        rki_assets.nowcast(change(weekly(3)), final_after)
