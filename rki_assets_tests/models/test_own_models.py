import re
from dataclasses import FrozenInstanceError

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import rki_assets
from rki_assets_tests.made_up import DAY, START, published, seasons, weekly
from rki_assets_tests.support import ROOT

QUANTILES = ["q025", "q10", "q25", "q50", "q75", "q90", "q975"]
VERSIONS = pd.concat([weekly(14, region_id="a"), weekly(14, 2000, region_id="b")])


def last_value(snapshot):
    newest = snapshot.values.groupby("region_id").value.last()
    return snapshot.targets.assign(
        **dict.fromkeys(QUANTILES, snapshot.targets.region_id.map(newest))
    )


def test_a_model_gets_the_nowcast_past_and_nothing_later():
    seen = []
    rows = rki_assets.forecast(VERSIONS, 34, model=lambda s: seen.append(s) or last_value(s))
    assert list(rows.dropna(subset="q50").q50) == pytest.approx([1000] * 20 + [2000] * 20, rel=0.01)
    for snapshot in seen:
        assert list(snapshot.values) == ["region_id", "date", "value"]
        assert list(snapshot.targets) == ["region_id", "date", "horizon"]
        assert snapshot.values.date.is_monotonic_increasing
        assert snapshot.values.date.max() == snapshot.publication_date - 4 * DAY
        version = VERSIONS[VERSIONS.publication_date == snapshot.publication_date]
        assert snapshot.reported.ravel().tolist() == version.value.tolist()


def test_an_answer_may_come_in_any_order_and_leave_targets_out():
    rows = rki_assets.forecast(VERSIONS, 34, model=lambda s: last_value(s)[:3:-1]).tail(60)
    expected = rki_assets.forecast(VERSIONS, 34, model=last_value).tail(60)
    assert_frame_equal(rows.tail(56), expected.tail(56))
    assert list(rows.head(4).reason) == ["The model gave no figure."] * 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "flat"}, "must be a function"),
        ({"model": rki_assets.Flat}, "must be a function"),
        ({"model": lambda s: None}, "must be a DataFrame, not NoneType"),
        ({"model": lambda s: s.targets.assign(q50=1)}, "lacks q025, q10, q25, q75"),
        ({"model": lambda s: last_value(s).assign(q10=1e6)}, "quantiles that fall"),
        ({"model": lambda s: last_value(s).assign(q10="low")}, "one row of numbers a target"),
        ({"model": lambda s: pd.concat([last_value(s)] * 2)}, "one row of numbers a target"),
        ({"unit_kind": "percent"}, "count, rate, share, amount, not 'percent'"),
        ({"dated_by": "monday"}, "first_day, last_day"),
    ],
)
def test_a_bad_model_or_fact_is_refused_by_name(options, message):
    with pytest.raises(rki_assets.PlainError, match=message):
        rki_assets.forecast(VERSIONS, 34, **options)


def test_a_model_that_learns_is_fitted_once_in_13_weeks():
    fitted = []

    class Learner:
        __call__ = None

        def fit(self, snapshot):
            fitted.append(snapshot.publication_date)
            return last_value

    rki_assets.forecast(seasons(["a"], weeks=30), 34, model=Learner())
    assert fitted[0] == START + 4 * DAY and fitted[2] - fitted[1] == 91 * DAY and len(fitted) <= 4


def test_the_flat_baseline_spreads_as_the_curve_has_changed():
    versions = published(pd.DataFrame({"a": 100 + 3 * np.arange(30)}), -1)
    rows = rki_assets.forecast(versions, 34, model=rki_assets.Flat())
    assert list(rows.q50) == [187] * 4
    assert list(rows.q975) == [190, 193, 196, 199] and list(rows.q025) == [184, 181, 178, 175]


def test_our_model_is_a_value_whose_constants_are_fields():
    versions, ours, wide = seasons(["a"], 1), rki_assets.Ensemble(), rki_assets.Ensemble(width=2)
    default = rki_assets.forecast(versions, 34)
    assert_frame_equal(rki_assets.forecast(versions, 34, model=lambda s: ours(s)), default)
    assert (rki_assets.forecast(versions, 34, model=wide).q975 > default.q975).all()
    assert wide.model_version != ours.model_version == rki_assets.Ensemble().model_version
    with pytest.raises(FrozenInstanceError):
        ours.width = 2


def test_the_model_in_the_docs_runs_and_is_scored_beside_ours():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/forecasts.md").read_text(), re.S)
    names = {"versions": seasons(["a", "b"], weeks=36).query("publication_date > '2024-11-20'")}
    exec(next(block for block in blocks if "snapshot.values" in block), names)
    assert names["wis"]["ours"] < names["wis"]["mine"] < names["wis"]["flat"]
