"""Curves that help each other, and curves that must not. All are simulated."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from rki_assets import Flat, PlainError, WithCompanion, forecast
from rki_assets.models.archive import Archive
from rki_assets.models.forecasting.groups import InGroups
from rki_assets_tests.forecast_file.files import sundays, winters

DATES = pd.to_datetime(sundays(260))
COUNTRY = winters(260, 20_000, seed=0)
# The ward's first wave peaks in week 238, and it is forecast three weeks before.
WARD, NOW = winters(260, 200, seed=1), 235
DAY = DATES[NOW] + timedelta(4)


def version(values, first=0, last=NOW):
    rows = pd.DataFrame({"date": DATES, "value": values})[first : last + 1]
    return rows.assign(publication_date=DATES[last] + timedelta(4))


def of_ward(model=None, **options):
    return forecast(version(WARD, first=210), 7, model=model, **options)


def error(rows):
    return np.abs(rows.q50 - WARD[NOW + 1 : NOW + 5]).mean()


@pytest.mark.parametrize("lag", [0, 2])
def test_a_companion_shows_a_first_winter_its_peak(lag):
    helped = of_ward(WithCompanion(version(COUNTRY, last=NOW - lag)))
    assert error(helped) < error(of_ward()) / 3


def test_a_companion_is_used_as_it_was_known():
    later = version(COUNTRY * np.linspace(1, 9, 260), last=NOW + 1)
    both = pd.concat([version(COUNTRY), later])
    assert of_ward(WithCompanion(both)).equals(of_ward(WithCompanion(version(COUNTRY))))


@pytest.mark.parametrize(
    "companion",
    [
        version(winters(260, 20_000, 0, peak=10)),
        version(COUNTRY, last=NOW + 1),
        version(COUNTRY, last=NOW - 5),
    ],
    ids=["unrelated", "not yet published", "ended"],
)
def test_a_companion_that_cannot_help_changes_nothing(companion):
    assert of_ward(WithCompanion(companion)).equals(of_ward())


def test_a_steady_curve_is_not_drawn_into_a_wave():
    steady = version(np.random.default_rng(0).poisson(300, 260), first=215)
    assert forecast(steady, 7, model=WithCompanion(version(COUNTRY))).equals(forecast(steady, 7))


def test_a_companion_serves_further_weeks_and_other_models():
    assert of_ward(WithCompanion(version(COUNTRY), model=Flat()), weeks=8).q50.count() == 8


def test_a_companion_is_one_weekly_curve():
    with pytest.raises(PlainError, match="one curve"):
        WithCompanion(pd.concat(version(COUNTRY).assign(region_id=name) for name in "AB"))
    with pytest.raises(PlainError, match="weekly"):
        WithCompanion(version(COUNTRY)[::4])


def test_a_noisy_county_joins_the_many_that_it_follows():
    heights = [*[300] * 8, 5]
    curves = (
        version(winters(260, height, at)).assign(region_id=f"c{at}")
        for at, height in enumerate(heights)
    )
    (snapshot,) = Archive.of(pd.concat(curves), 7)
    assert [*map(len, InGroups().groups(snapshot))] == [9]


def test_only_related_curves_are_forecast_together():
    rare = np.arange(260) % 8 == 0
    curves = {"A": COUNTRY, "B": WARD, "C": winters(260, 500, 2, peak=5), "D": rare * 1}
    rows = pd.concat(version(values).assign(region_id=name) for name, values in curves.items())
    (snapshot,) = Archive.of(rows, 7)
    assert [[name for name, _ in group] for group in InGroups().groups(snapshot)] == [
        ["A", "B"],
        ["C"],
    ]
    assert len(InGroups(kinds={("A", "all"): "influenza"}).groups(snapshot)) == 3

    found = forecast(rows, 7, model=InGroups()).set_index("region_id")
    alone = forecast(rows[rows.region_id == "C"], 7).set_index("region_id")
    assert found.loc["C"].equals(alone)
    # It has a case in one week of eight.
    assert found.loc["D", ["q025", "q75", "q90", "q975"]].values.tolist() == [[0, 0, 1, 1]] * 4
