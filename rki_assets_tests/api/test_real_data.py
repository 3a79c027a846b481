"""The scores that the docs give, and the Python that they show, on RKI's real versions."""

import re

import pandas as pd
import pytest

import rki_assets
from rki_assets.api import track_record
from rki_assets_tests.support import ROOT, SHARED, Project, needs_shared

pytestmark = [needs_shared, pytest.mark.slow]


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    folder = tmp_path_factory.mktemp("real") / "data"
    names = ["hospitalisations", "sari", "are", "influenza", "rsv"]
    assert not rki_assets.load_series(folder, *names, source=SHARED / "series").failures
    return rki_assets.open(folder)


def test_hospitalisations_beat_the_ensemble_of_the_paper(real):
    levels = track_record.by_level(
        real, "covid_hospitalisations_7d", "2021-11-22", "2022-04-29", 28
    ).head(3)
    # Wolffram et al. 2023: Germany, the states, and Germany's age groups.
    assert list(levels.as_published) == pytest.approx([1167.2, 73.1, 194.6], rel=0.003)
    assert list(levels.nowcasts) == [(159 * 29 - 5) * strata for strata in (1, 16, 6)]
    assert (levels.wis < [85.9, 10.9, 16.5]).all()
    assert levels.within_95.between(0.9, 0.98).all()


def test_sari_beats_each_team_on_its_own_rows(real):
    file = SHARED / "official" / "sari_hub_nowcasts.csv"
    output = Project(real.path, SHARED).cli("score", "sari_incidence", "--against", file)
    rows = {name: numbers for name, *numbers in map(str.split, output.splitlines()[2:])}
    assert {name: (int(count), theirs) for name, (count, theirs, *_) in rows.items()} == {
        "RKI-Pilot_01": (88, "0.272"),
        "RIVM-GAM": (172, "0.298"),
        "KIT-simple_nowcast": (96, "0.355"),
        "KIT-epinowcast": (92, "0.512"),
    }
    assert all(float(ours) < float(theirs) for _, theirs, ours, _ in rows.values())


@pytest.mark.parametrize("indicator", ["are_incidence", "influenza_cases", "rsv_cases"])
def test_the_season_after_the_constants_is_well_below_the_value_as_published(real, indicator):
    levels = track_record.by_level(real, indicator, "2024-10-01", None, None).head(2)
    assert (levels.wis < 0.7 * levels.as_published).all()


def test_the_python_of_the_docs_runs(real, monkeypatch):
    monkeypatch.chdir(real.path.parent)
    (real.path.parent / "publications").symlink_to(SHARED / "publications")
    (real.path.parent / "series").symlink_to(SHARED / "series")
    asking, loading = re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.S)
    names = {"rki_assets": rki_assets}
    exec(loading, names)
    for day in ("2020-10-26", "2020-11-02"):
        rki_assets.load(real.path, day, source="publications")
    exec(asking, names)
    assert len(names["falling"]) == 33
    assert names["flu"].publication_date.unique().tolist() == [pd.Timestamp("2025-02-06")]
    assert "sari_incidence" in set(names["season"].indicator)
    assert names["scores"].wis.mean() < 0.25 * names["scores"].reported_wis.mean()
