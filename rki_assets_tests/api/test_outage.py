"""RSV's real outage of 2025/26, and real influenza versions from which states are removed."""

import warnings
from datetime import date

import pandas as pd
import pytest

import rki_assets
from rki_assets_tests.series.versions import real_versions
from rki_assets_tests.support import SHARED, Project, needs_shared, unpack

pytestmark = [needs_shared, pytest.mark.slow]
TOLD = """SELECT publication_date::VARCHAR, kind FROM gold.signals
    WHERE series = 'rsv' AND region_id = '00' AND kind NOT LIKE 'wave%' ORDER BY ALL"""


@pytest.fixture(scope="module")
def outage(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("outage") / "data", SHARED)
    project.cli("series", "--source", SHARED / "outage")
    return project


def test_the_outage_is_told_in_autumn_and_its_end_on_the_day_of_the_correction(outage):
    (noticed, kind), *later = outage.sql(TOLD)
    assert kind == "reports_missing" and "2025-10-01" < noticed < "2025-12-01"
    assert later == [("2026-02-23", "large_revision"), ("2026-02-23", "reports_resumed")]
    meant = "indicator LIKE 'rsv%' AND region_id IN ('00', '16')"
    season = f"SELECT trend, level, reason FROM gold.season_as_of('2026-01-29') WHERE {meant}"
    assert outage.sql(season) == [(None, None, "reports missing")] * 4
    for table in ("indicator_nowcasts", "indicator_forecasts"):
        counts = f"""SELECT count(*) > 0, count(q50) FROM gold.{table}
            WHERE {meant} AND publication_date = '2026-01-29'"""
        assert outage.sql(counts) == [(True, 0)]


def test_a_frame_of_germany_alone_knows_the_outage_that_the_pipeline_noticed(outage):
    with pytest.warns(rki_assets.ErratumWarning):
        versions = rki_assets.open(outage.folder.root).versions("rsv_cases")
    assert versions.attrs["unit_kind"] == "count"
    stored = """SELECT DISTINCT publication_date::VARCHAR FROM gold.{} WHERE q50 IS NULL
        AND (indicator, region_id, reason) = ('rsv_cases', '00', 'Reports are missing.')"""
    for table, estimate in (("nowcasts", rki_assets.nowcast), ("forecasts", rki_assets.forecast)):
        rows = estimate(versions, 34).query("reason == 'Reports are missing.'")
        days = set(rows.publication_date.astype(str))
        assert "2026-01-29" in days and rows.q50.isna().all()
        assert days == {day for (day,) in outage.sql(stored.format(f"indicator_{table}"))}


def test_nowcasts_after_the_correction_expect_no_second_one(outage):
    factors = """SELECT q975 / reported FROM gold.indicator_nowcasts
        WHERE (indicator, region_id, age_group) = ('rsv_cases', '00', 'all')
            AND publication_date >= '2026-02-23' AND date < publication_date"""
    assert 1 < max(outage.sql(factors))[0] < 1.3


def test_without_its_sister_the_silent_states_give_it_away(tmp_path):
    rki_assets.load_series(tmp_path, "rsv", source=SHARED / "outage")
    (noticed, kind), *_ = Project(tmp_path, SHARED).sql(TOLD)
    print(f"Noticed on {noticed}.")
    assert kind == "reports_missing" and "2025-10-01" < noticed <= "2026-01-29"


def test_a_load_that_stops_at_a_day_has_the_signals_as_of_that_day(outage, tmp_path):
    for name in ("rsv", "sari"):
        archive = SHARED / "outage" / f"{name}.tar.xz"
        unpack(archive, tmp_path / "source", lambda file: "2" < file[-14:] < "2026-01-30")
    rki_assets.load_series(tmp_path / "data", source=tmp_path / "source")
    with pytest.warns(rki_assets.ErratumWarning):
        stopped = rki_assets.open(tmp_path / "data").table("signals")
        as_of = rki_assets.open(outage.folder.root).table("signals", as_of="2026-01-29")
    assert stopped.query("kind == 'reports_missing'").region_id.nunique() == 17
    pd.testing.assert_frame_equal(stopped, as_of)

    # In a process of its own, as pytest catches warnings.
    said = Project(tmp_path / "data", SHARED).start("rki-assets", "score").communicate()[0]
    assert said.startswith("Erratum for rsv") and ".py" not in said


@pytest.mark.parametrize(
    ("ask", "is_told"),
    [
        (lambda data: data.indicator("rsv_cases", as_of="2026-01-29"), True),
        (lambda data: data.table("season", as_of="2025-03-06"), True),
        (lambda data: data.triangle("rsv_cases"), True),
        (lambda data: data.sql("FROM gold.season_as_of(?)", [date(2026, 1, 8)]), True),
        (lambda data: data.indicator("rsv_cases", as_of="2025-02-27"), False),
        (lambda data: data.indicator("rsv_cases", as_of="2026-02-23"), False),
        (lambda data: data.indicator("sari_rsv_incidence", as_of="2026-01-29"), False),
        (lambda data: data.sql("FROM silver.indicators WHERE date = '2026-01-25'"), False),
        (lambda data: data.table("regions", as_of="2026-01-29"), False),
    ],
)
def test_an_answer_from_a_version_that_rki_declared_wrong_says_so(outage, ask, is_told):
    with warnings.catch_warnings(record=True, action="always") as warned:
        errata = ask(rki_assets.open(outage.folder.root)).attrs["errata"]
    assert [(str(one.message), one.filename) for one in warned] == [(e, __file__) for e in errata]
    assert ["did not publish all RSV cases" in one for one in errata] == [True] * is_told


def test_the_command_line_says_so_beside_its_output(outage, tmp_path):
    query = outage.attempt("query", "FROM silver.indicators_as_of('2026-01-29') LIMIT 1")
    export = outage.attempt("export", "season", tmp_path / "a.csv", "--as-of", "2026-01-29")
    for result in (query, export):
        assert "Erratum for rsv" in result.stderr and "Robert Koch-Institut" in result.stderr
        assert "Erratum" not in result.stdout


@pytest.mark.parametrize(
    ("first", "week", "states", "total"),
    [
        ("2025-01-09", "2025-W01", ["04", "10"], []),
        ("2025-02-13", "2025-W06", ["05", "09"], ["00"]),
    ],
)
def test_two_states_removed_from_influenza_are_told(tmp_path, first, week, states, total):
    (source := tmp_path / "source" / "influenza").mkdir(parents=True)
    for day, content in real_versions("influenza"):
        if -30 < (day - date.fromisoformat(first)).days <= 7:
            (file := source / f"{day}.tsv").write_bytes(content)
            rows = pd.read_csv(file, sep="\t", dtype={"Region_Id": str}, keep_default_na=False)
            is_gone = rows.Region_Id.isin(states) & (rows.Meldewoche >= week)
            gone = rows[is_gone].groupby(["Meldewoche", "Altersgruppe"]).Fallzahl.sum()
            fewer = rows.join(gone.rename("gone"), gone.index.names).gone.fillna(0).astype(int)
            rows["Fallzahl"] -= fewer * (rows.Region_Id == "00")
            rows[~is_gone].to_csv(file, sep="\t", index=False)
    assert not rki_assets.load_series(tmp_path / "data", source=source.parent).failures
    told = "SELECT region_id FROM gold.signals WHERE kind = 'reports_missing' ORDER BY 1"
    assert rki_assets.open(tmp_path / "data").sql(told).region_id.tolist() == total + states
