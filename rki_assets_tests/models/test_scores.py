import pandas as pd
import pytest

import rki_assets
from rki_assets_tests.made_up import weekly

QUANTILES = {"q025": 70, "q10": 80, "q25": 90, "q50": 100, "q75": 110, "q90": 120, "q975": 130}
THEIRS = pd.DataFrame([{"model": "a", "publication_date": "2025-01-09", "date": "2025-01-05"}])
THEIRS = THEIRS.assign(**QUANTILES)


def versions(**values):
    days = {"first": "01-09", "day_32": "02-06", "day_34": "02-08", "day_39": "02-13"}
    return pd.DataFrame(
        {"publication_date": f"2025-{days[name]}", "date": "2025-01-05", "value": value}
        for name, value in values.items()
    )


def test_the_score_is_the_weighted_sum_of_interval_scores():
    (row,) = rki_assets.score(THEIRS, versions(first=60, day_32=115, day_39=999), 34).itertuples()
    # Half the median's error, and alpha / 2 times each interval's width and penalty.
    expected = (0.5 * 15 + 0.25 * (20 + 4 * 5) + 0.1 * 40 + 0.025 * 60) / 3.5
    assert (row.model, row.outcome, row.reported_wis) == ("a", 115, 55)
    assert row.wis == pytest.approx(expected)
    assert (row.within_50, row.within_95) == (False, True)


@pytest.mark.parametrize(
    ("published", "outcomes"),
    [
        ({"first": 60, "day_32": 115}, []),
        ({"day_32": 115, "day_34": 116}, [116]),
        ({"first": 60, "day_32": None, "day_39": 117}, []),
        ({"day_39": 117}, []),
    ],
)
def test_an_outcome_is_never_guessed(published, outcomes):
    assert list(rki_assets.score(THEIRS, versions(**published), 34).outcome) == outcomes


def test_strata_are_matched_and_never_mixed():
    states = pd.concat(versions(day_34=n).assign(region_id=f"0{n}") for n in (0, 1, 2))
    assert list(rki_assets.score(THEIRS.assign(region_id=2), states, 34).outcome) == [2]
    assert list(rki_assets.score(THEIRS, states, 34).outcome) == [0]
    with pytest.raises(rki_assets.PlainError, match="several values of region_id"):
        rki_assets.score(THEIRS, states.tail(2), 34)
    with pytest.raises(rki_assets.PlainError, match="lack q10"):
        rki_assets.score(THEIRS.drop(columns="q10"), states, 34)


def test_an_estimate_is_not_scored_against_the_version_that_it_was_made_from():
    late = THEIRS.assign(publication_date="2025-02-06")
    assert rki_assets.score(late, versions(first=60, day_32=115, day_39=117), 34).empty


def test_a_forecast_is_set_beside_the_newest_value_of_its_day():
    earlier = pd.DataFrame([{"publication_date": "2024-12-26", "date": "2024-12-22", "value": 40}])
    forecast = THEIRS.assign(publication_date="2024-12-26")
    scores = rki_assets.score(forecast, pd.concat([earlier, versions(day_34=115)]), 34)
    assert list(scores.reported_wis) == [75]


def test_crossed_quantiles_and_a_frame_of_changes_are_refused():
    with pytest.raises(rki_assets.PlainError, match="quantiles cross in 1 of 1 rows"):
        rki_assets.score(THEIRS.assign(q25=101), versions(day_34=115), 34)
    with pytest.raises(rki_assets.PlainError, match="not only those that changed"):
        rki_assets.score(THEIRS, weekly().drop_duplicates(["date", "value"]), 34)
