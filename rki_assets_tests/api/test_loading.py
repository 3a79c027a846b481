import json

import bokeh.io
import pytest
from pandas.testing import assert_frame_equal

import rki_assets
from rki_assets_tests.series.versions import DAYS, Store, notified
from rki_assets_tests.support import ROOT, Project, tables_of

pytestmark = pytest.mark.slow


def test_runs_keep_the_published_nowcasts_those_of_the_versions(tmp_path):
    store = Store(tmp_path)
    root = store.folder.root
    # A version between others, and then a later one.
    for numbers in ([0, 1, 2, 4], [3], [5]):
        for number in numbers:
            store.serve("rsv", DAYS[number], notified(number))
        assert rki_assets.load_series(root, source=store.source).failures == {}
        assert tables_of(store.folder.published_database) == tables_of(store.folder.warehouse)

    data = rki_assets.open(root)
    expected = rki_assets.nowcast(data.versions("rsv_cases", region=None, age_group=None), 34)
    stored = data.table("gold.indicator_nowcasts", indicator="rsv_cases")[list(expected)]
    assert_frame_equal(stored, expected, check_dtype=False, atol=0.006)
    (season,) = data.table("season", indicator="rsv_cases", region="Hamburg").itertuples()
    # Both age groups gain 20 in each of the next two weeks.
    assert season.estimate == pytest.approx(season.value + 80, rel=0.01)
    assert (season.basis, season.trend) == ("nowcast", "steady")
    assert "none is loaded" in Project(root, store.source).error(
        "export", "respinow", tmp_path / "a.csv"
    )
    assert "known outcome yet" in Project(root, store.source).error("score")


def test_the_notebook_goes_from_a_raw_file_to_a_curve(monkeypatch, tmp_path):
    shown, names = [], {}
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(bokeh.io, "output_notebook", lambda _: None)
    monkeypatch.setattr(bokeh.io, "show", shown.append)
    for cell in json.loads((ROOT / "docs/example.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert names["in_silver"] == names["in_raw"] > 0
    then, now = (line.data_source.data["y"] for line in shown[0].renderers)
    assert (len(then), len(now)) == (31, 33)
    assert now[30] > then[30]
    assert "simulated" in shown[0].title.text
