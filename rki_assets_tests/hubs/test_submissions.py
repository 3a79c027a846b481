"""Submissions from frames, and the rule that ties a round to a version."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rki_assets import PlainError, hubs
from rki_assets.hubs.layouts import LAYOUTS
from rki_assets.hubs.rounds import round_of_version, version_of_round
from rki_assets_tests.support import ROOT, SHARED, needs_shared

SEVEN = {"q025": 1.0, "q10": 2.0, "q25": 3.0, "q50": 4.0, "q75": 5.0, "q90": 6.0, "q975": 7.0}
DAY = pd.Timedelta(days=1)


def estimates(published="2025-01-08", first="2025-01-11", **columns):
    dates = pd.date_range(first, periods=4, freq="7D")
    rows = {"publication_date": published, "date": dates, "horizon": [1, 2, 3, 4]}
    return pd.DataFrame(rows | SEVEN | columns)


@pytest.mark.parametrize(
    ("hub", "published", "first", "day", "horizons"),
    [
        ("flusight", "2025-01-08", "2025-01-11", "2025-01-11", [0, 1, 2, 3]),
        ("flusight", "2025-01-04", "2025-01-11", "2025-01-11", [0, 1, 2, 3]),
        ("respicast", "2025-01-10", "2025-01-12", "2025-01-15", [1, 2, 3, 4]),
        ("respinow", "2025-01-28", "2025-02-02", "2025-01-30", [1, 2, 3, 4]),
        ("respinow", "2025-02-01", "2025-02-02", "2025-01-30", [1, 2, 3, 4]),
        # These weeks are dated by their Mondays.
        ("hubverse", "2025-01-30", "2025-01-27", "2025-02-02", [0, 1, 2, 3]),
    ],
)
def test_a_round_is_dated_by_its_hubs_rule(hub, published, first, day, horizons):
    rows = hubs.submission(estimates(published, first), hub, target="x")
    assert set(rows[LAYOUTS[hub].round_column]) == {pd.Timestamp(day)}
    assert list(rows.horizon.unique()) == horizons
    lag = {"respicast": 10, "respinow": 4}.get(hub, 0)
    assert (rows.target_end_date == pd.Timestamp(day) + (7 * rows.horizon - lag) * DAY).all()


@given(st.sampled_from(list(LAYOUTS.values())), st.integers(0, 6), st.integers(0, 400))
def test_a_round_finds_the_version_that_it_was_made_from(layout, weekday, offset):
    day = pd.Timestamp("2025-01-01") + offset * DAY
    versions = pd.DatetimeIndex([day - 7 * DAY, day, day + 7 * DAY])
    assert (
        version_of_round(round_of_version(day, layout, weekday), layout, weekday, versions) == day
    )


@pytest.mark.parametrize(
    ("day", "expected"), [("2024-11-23", "2024-11-20"), ("2024-11-19", "2024-11-18")]
)
def test_a_round_gets_no_later_version_than_its_teams_had(day, expected):
    versions = pd.DatetimeIndex(["2024-11-18", "2024-11-20", "2024-11-21"])
    found = version_of_round(pd.Timestamp(day), LAYOUTS["flusight"], 5, versions)
    assert found == pd.Timestamp(expected)


def test_a_models_own_23_quantiles_are_kept():
    names = ["q01", "q025", *(f"q{n:02}" for n in range(5, 100, 5)), "q975", "q99"]
    own = estimates(**{name: float(at**2) for at, name in enumerate(names)})
    rows = hubs.submission(own, "flusight", target="x")
    assert rows.value.tolist() == [at**2 for at in range(23)] * 4


def test_the_chosen_days_forecast_stands_before_a_nowcast_and_a_gap_is_named(caplog):
    nowcast = estimates(region_id="06", q975=99.0)[:1].drop(columns="horizon")
    without = estimates(region_id="48", q50=np.nan, reason="Too few weeks.")
    later = estimates("2025-01-15", "2025-01-18", region_id="06")
    every = pd.concat([nowcast, estimates(region_id="06"), without, later])
    rows = hubs.submission(every, "flusight", target="x", as_of="2025-01-14")
    assert set(rows.location) == {"06"}
    assert rows.query("output_type_id == 0.975").value.tolist() == [7] * 4
    assert "4 estimates of 48 have no figure, and are left out. Too few weeks." in caplog.text


def test_a_sample_keeps_its_id_over_its_weeks_and_shares_it_with_no_other_place():
    rows = pd.concat([estimates(region_id=name) for name in ("00", "06")])
    paths = pd.concat([rows.assign(sample=n, value=10 * n + rows.horizon + 0.3) for n in range(3)])
    made = hubs.submission(rows, "flusight", target="x", paths=paths)
    samples = made.query("output_type == 'sample'").groupby("output_type_id")
    assert sorted(zip(samples.location.agg(tuple), samples.value.agg(list), strict=True)) == [
        ((place,) * 4, [10 * n + week for week in (1, 2, 3, 4)])
        for place in ("06", "US")
        for n in range(3)
    ]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (estimates(), {"hub": "other"}, "hub must be one of"),
        (estimates(), {"target": None}, "needs a target"),
        (estimates(), {"hub": "respicast"}, "end on Sundays, and these on Saturdays"),
        (estimates(), {"as_of": "2024-01-01"}, "no estimates up to 2024-01-01"),
        (estimates(), {"as_of": "soon"}, "as_of must hold days"),
        (estimates(), {"period": "day"}, "takes weekly estimates"),
        (estimates(), {"paths": estimates("2025-01-01", sample=1, value=1)}, "No path is of"),
        (estimates(first="2024-01-06"), {}, "horizons 0 to 3, and none is here"),
        (estimates(date=pd.date_range("2025-01-08", periods=4)), {}, "several weekdays"),
        (estimates(age_group="A80+"), {}, "has no age group A80"),
        (estimates(q50=0), {}, "quantiles fall"),
        (estimates(q50=np.nan, reason="Why."), {}, "have no figure. Why."),
        (estimates().drop(columns="q10"), {}, "lack q10"),
        (pd.concat([estimates()] * 2), {}, "two estimates"),
    ],
)
def test_what_makes_no_submission_is_refused_with_its_cause(rows, options, message):
    with pytest.raises(PlainError, match=message):
        hubs.submission(rows, **{"hub": "flusight", "target": "x"} | options)


@needs_shared
@pytest.mark.slow
def test_the_docs_lead_from_versions_to_the_hubs_real_rounds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("us_influenza_versions.parquet", "europe_ili_versions.parquet"):
        (tmp_path / name).symlink_to(SHARED / "hubs" / name)
    page = (ROOT / "docs" / "hubs.md").read_text("utf-8")
    flusight, with_samples, respicast = re.findall(r"```python\n(.*?)```", page, re.S)

    def real(hub, target):
        rows = pd.read_csv(SHARED / "hubs" / f"{hub}_one_round.csv.xz", dtype=str)
        return rows[(rows.target == target) & (rows.output_type == "quantile")]

    def keys(rows):
        return sorted(rows.drop(columns="value").astype(str).itertuples(index=False))

    names = {}
    exec(flusight, names)
    ours, theirs = (
        pd.read_csv("2025-01-11-team-model.csv", dtype=str),
        real("flusight", "wk inc flu hosp"),
    )
    assert list(ours) == list(theirs)
    assert len(theirs) == 53 * 4 * 23 and keys(ours) == keys(theirs)
    values = ours.value.astype(float).to_numpy().reshape(-1, 23)
    assert values.min() >= 0 and (np.diff(values) >= 0).all()
    both = ours.merge(theirs, on=list(ours)[:-1]).query(
        "output_type_id == '0.5' and horizon == '0'"
    )
    assert 0.8 < (both.value_x.astype(float) / both.value_y.astype(float)).median() < 1.25

    exec(with_samples, names)
    samples = names["with_samples"].query("output_type == 'sample'")
    assert set(samples.groupby(["location", "horizon"]).size()) == {100}
    assert len(samples) == 53 * 4 * 100 and (samples.value % 1 == 0).all()

    exec(respicast, names)
    ours, theirs = names["rows"], real("respicast", "ILI incidence")
    assert list(ours) == list(theirs)
    assert set(keys(ours.assign(location=""))) == set(keys(theirs.assign(location="")))
    assert len(set(ours.location) & set(theirs.location)) >= 15
