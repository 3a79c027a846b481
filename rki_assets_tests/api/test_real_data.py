"""The scores that the docs give, and the Python that they show, on RKI's real versions."""

import re
import shutil
from datetime import date
from io import BytesIO

import pandas as pd
import pytest

import rki_assets
from rki_assets.api import track_record
from rki_assets.api.comparing import leagues
from rki_assets_tests.series.versions import real_versions
from rki_assets_tests.support import ROOT, SHARED, Project, needs_shared

pytestmark = [needs_shared, pytest.mark.slow]


@pytest.fixture(scope="module")
def real(tmp_path_factory, real_series):
    return rki_assets.open(shutil.copytree(real_series, tmp_path_factory.mktemp("real") / "data"))


def test_hospitalisations_beat_the_ensemble_of_the_paper(real):
    levels = track_record.by_level(
        real, "covid_hospitalisations_7d", "2021-11-22", "2022-04-29", 28, "nowcast"
    ).head(3)
    # Wolffram et al. 2023: Germany, the states, and Germany's age groups.
    assert list(levels.as_published) == pytest.approx([1167.2, 73.1, 194.6], rel=0.003)
    assert list(levels.nowcasts) == [(159 * 29 - 5) * strata for strata in (1, 16, 6)]
    assert (levels.wis < [85.9, 10.9, 16.5]).all()
    assert levels.within_95.between(0.9, 0.98).all()


def test_sari_beats_each_team_on_its_own_rows(real):
    file = SHARED / "official" / "sari_hub_nowcasts.csv"
    output = Project(real.path, SHARED).cli("score", "sari_incidence", "--against", file)
    pairs = output.partition("Each model on all its rows:\n")[2]
    rows = {name: numbers for name, *numbers in map(str.split, pairs.splitlines()[2:])}
    published = {
        "RKI-Pilot_01": (88, 0.272),
        "RIVM-GAM": (172, 0.298),
        "KIT-simple_nowcast": (96, 0.355),
        "KIT-epinowcast": (92, 0.512),
    }
    # Before the gap at Christmas, two rows of each team were made from their own outcome.
    for name, (count, wis) in published.items():
        assert int(rows[name][0]) == count - 2
        assert float(rows[name][1]) == pytest.approx(wis * count / (count - 2), abs=0.003)
    assert all(float(ours) < float(theirs) for _, theirs, ours, _ in rows.values())


@pytest.mark.parametrize("indicator", ["are_incidence", "influenza_cases", "rsv_cases"])
def test_the_season_after_the_constants_is_well_below_the_value_as_published(real, indicator):
    levels = track_record.by_level(real, indicator, "2024-10-01", None, None, "nowcast").head(2)
    assert (levels.wis < 0.7 * levels.as_published).all()


@pytest.mark.parametrize(
    ("indicator", "ensemble"),
    [("sari_incidence", [1.541, 2.881]), ("are_incidence", [170.8, 268.7])],
)
def test_forecasts_beat_the_hubs_ensemble_on_all_its_rows(real, indicator, ensemble):
    theirs = pd.read_csv(SHARED / "official" / "hub_forecasts.csv")
    theirs = theirs.query("model == 'KIT-MeanEnsemble' and indicator == @indicator")
    found = leagues(real.path, indicator, SHARED / "official" / "hub_forecasts.csv").values()
    assert sum(league.rows for league in found) == len(theirs)
    wis = pd.DataFrame([league.ranking.set_index("model").wis for league in found])
    assert list(wis["KIT-MeanEnsemble"]) == pytest.approx(ensemble, rel=0.001)
    assert (wis["rki-assets"] < 0.85 * wis["KIT-MeanEnsemble"]).all()


@pytest.mark.parametrize(("indicator", "most"), [("influenza", 0.4), ("rsv", 0.55)])
def test_forecasts_by_state_beat_the_last_value(real, indicator, most):
    for name in (f"{indicator}_cases", f"{indicator}_incidence"):
        levels = track_record.by_level(real, name, "2024-10-01", "2025-04-30", None, "forecast")
        (states,) = levels.query("regions == 'states' and ages == 'all'").itertuples()
        assert states.wis < most * states.carried_on


@pytest.mark.parametrize(
    ("indicator", "region", "years"),
    [
        ("sari_incidence", "00", (2016, 2017, 2018, 2022, 2023)),
        ("are_incidence", "00", (2016, 2017, 2018, 2022, 2023)),
        ("influenza_cases", "states", (2022, 2023)),
    ],
)
def test_forecasts_hold_in_each_earlier_season(real, indicator, region, years):
    """Those seasons have no versions, so each week is given the final values up to it."""
    final = real.indicator(indicator, region=region, as_of="2025-09-30")
    covered = {}
    for year in years:
        days = pd.date_range(f"{year}-10-01", f"{year + 1}-05-31", freq="W-THU")
        versions = pd.concat(final[final.date < day].assign(publication_date=day) for day in days)
        scores = rki_assets.score(rki_assets.forecast(versions, 34), versions, 34)
        scores = scores[scores.publication_date < f"{year + 1}-04-01"]
        assert scores.wis.mean() < 0.52 * scores.reported_wis.mean(), year
        covered[year] = scores[["within_50", "within_95"]].astype(float).mean()
    covered = pd.DataFrame(covered).T
    # Neighbouring weeks and states err together, so a season is worth about nine trials.
    # Intervals that are right stay within these bounds in at least nine cases of ten.
    assert (covered.within_95 >= 0.75).all(), covered
    assert covered.within_95.mean() >= 0.85, covered
    assert 0.25 <= covered.within_50.mean() <= 0.75, covered


@pytest.mark.parametrize(
    ("indicator", "region", "first"),
    [
        ("sari_incidence", "00", 2016),
        ("are_incidence", "00", 2014),
        ("influenza_cases", "states", 2022),
    ],
)
def test_the_peak_has_passed_when_the_outlook_says_so(real, indicator, region, first):
    """Final values stand in for versions, in each winter but the pandemic's two."""
    final = real.indicator(indicator, region=region, as_of="2025-09-30")
    errors = []
    for year in sorted(set(range(first, 2025)) - {2020, 2021}):
        days = pd.date_range(f"{year}-12-01", f"{year + 1}-02-28", freq="2W-THU")
        versions = pd.concat(final[final.date < day].assign(publication_date=day) for day in days)
        rows = rki_assets.outlook(versions, 34, "DE")
        winter = final[final.date.between(f"{year}-10-05", f"{year + 1}-05-20")]
        peaks = winter.set_index("date").groupby("region_id").value.idxmax()
        errors += [*rows.chance_peak_passed - (rows.region_id.map(peaks) < rows.publication_date)]
    assert pd.Series(errors).notna().mean() > 0.98
    assert (pd.Series(errors) ** 2).mean() < 0.1


@pytest.mark.filterwarnings("ignore::rki_assets.ErratumWarning")
def test_chances_come_true_about_as_often_as_stated(real):
    record = real.sql("""SELECT sum(outlooks * stated) / sum(outlooks) AS stated,
            sum(outlooks * came_true) / sum(outlooks) AS came_true
        FROM gold.chance_record WHERE question = 'peak passed' GROUP BY stated_from""")
    assert len(record) == 6
    assert list(record.came_true) == pytest.approx(list(record.stated), abs=0.12)


def test_the_planners_answers_are_those_that_the_docs_give(real):
    forecasts, outlook = (
        (ROOT / "docs" / name).read_text() for name in ("forecasts.md", "outlook.md")
    )
    names = {"rki_assets": rki_assets, "data": real, "versions": real.versions("sari_incidence")}
    for page in (forecasts, outlook):
        exec(re.findall(r"```python\n(.*?)```", page, re.S)[0], names)
        if page is forecasts:
            peak = names["peak"]
    for said in [
        f"About {round(peak.peak_q50, -2):,.0f} cases",
        f"the week to {peak.peak_date_q50.day} February",
        f"| {names['any_week']:.0%} | `any_week`",
        f"| {names['in_all']:.0%} | `in_all`",
    ]:
        assert said in forecasts
    assert len(names["totals"]) == 1000


def test_us_peaks_beat_flusights_ensemble_and_totals_are_covered():
    """On every third round. `make bench ARGS=peaks` takes all."""
    versions, theirs = (
        pd.read_parquet(SHARED / "hubs" / f"us_influenza_{name}.parquet")
        for name in ("versions", "peak_heights")
    )
    final = versions.sort_values("publication_date").groupby(["region_id", "date"]).value.last()
    final = final.unstack().loc[:, "2024-11-21":"2025-05-30"]
    errors, held = [], []
    for day, rows in list(theirs.groupby("publication_date"))[::3]:
        drawn = rki_assets.paths(versions, 34, as_of=day, until="2025-05-30", samples=200)
        paths = drawn.set_index(["region_id", "sample", "date"]).value.unstack()
        known = versions[(versions.publication_date == day) & versions.date.isin(final.columns)]
        ours = paths.max(axis=1).groupby("region_id").median()
        ours = ours.clip(known.groupby("region_id").value.max().reindex(ours.index))
        both = pd.DataFrame({"ours": ours, "theirs": rows.set_index("region_id").q50}).dropna()
        errors.append(both.sub(final.max(axis=1), axis=0).abs().mean())
        totals, outcome = paths.iloc[:, :4].sum(axis=1), final[paths.columns[:4]].sum(axis=1)
        bounds = (totals.groupby("region_id").quantile(level) for level in (0.025, 0.975))
        held += [*outcome[ours.index].between(*bounds)]
    assert sum(errors).ours < 0.85 * sum(errors).theirs
    assert 0.8 < pd.Series(held).mean() < 0.99


def test_every_indicators_forecast_intervals_hold_what_they_claim(real):
    covered = real.sql("""SELECT avg(within_50::INT) AS half, avg(within_95::INT) AS most
        FROM gold.indicator_forecast_scores GROUP BY indicator""")
    assert len(covered) == 11
    assert covered.half.between(0.4, 0.6).all()
    assert covered.most.between(0.88, 0.99).all()


def test_the_api_and_the_command_give_the_same_scores(real):
    versions = real.versions("sari_incidence")
    scores = rki_assets.score(rki_assets.nowcast(versions, 34), versions, 34)
    stored = track_record.by_level(real, "sari_incidence", None, None, None, "nowcast").iloc[0]
    assert (len(scores), scores.wis.mean()) == (stored.nowcasts, pytest.approx(stored.wis, 0.01))


def test_dengue_beats_a_textbook_chain_ladder():
    reports = pd.read_csv(SHARED / "official" / "dengue_reports.csv", parse_dates=[0, 1])
    weeks = pd.date_range(reports.onset_week.min(), reports.onset_week.max(), freq="7D")
    reports["delay"] = (reports.report_week - reports.onset_week).dt.days
    triangle = reports.pivot_table("cases", "onset_week", "delay", "sum")
    so_far = triangle.reindex(weeks, columns=range(0, 85, 7)).fillna(0).cumsum(axis=1).stack()
    versions = so_far.rename_axis(["date", "delay"]).reset_index(name="value")
    versions["publication_date"] = versions.date + pd.to_timedelta(versions.delay, "D")
    versions = versions[versions.publication_date <= weeks[-1]]
    scores = rki_assets.score(rki_assets.nowcast(versions, 70), versions, 70)
    assert scores.reported_wis.mean() == pytest.approx(8.29, rel=0.02)
    assert scores.wis.mean() < 3.25
    assert scores.query("date == publication_date").within_95.mean() >= 0.88


def test_the_python_of_the_docs_runs(real, monkeypatch):
    monkeypatch.chdir(real.path.parent)
    (real.path.parent / "publications").symlink_to(SHARED / "publications")
    (real.path.parent / "series").symlink_to(SHARED / "series")
    asking, loading = re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.S)
    names = {"rki_assets": rki_assets}
    exec(loading, names)
    Project(real.path, SHARED / "publications").load(date(2020, 10, 26))
    rki_assets.load(real.path, "2020-11-02", source="publications")
    exec(asking, names)
    falling = names["falling"].eval("incidence_7d / incidence_7d_week_before")
    assert 10 < len(falling) < 33 and falling.max() < 0.9
    assert names["flu"].publication_date.unique().tolist() == [pd.Timestamp("2025-02-06")]
    assert "sari_incidence" in set(names["season"].indicator)
    assert names["scores"].wis.mean() < 0.25 * names["scores"].reported_wis.mean()


def test_few_directions_are_wrong_and_most_large_moves_are_caught(real):
    final = real.sql("FROM silver.indicators WHERE age_group = 'all'")
    final = final.set_index(["indicator", "region_id", "date"]).value.sort_index()
    peaks = final.loc[:, :, "2024-08-01":"2025-09-30"].groupby(["indicator", "region_id"]).max()
    thursdays = pd.date_range("2024-10-03", "2025-09-25", freq="7D")
    said = pd.concat(real.sql(f"FROM gold.season_as_of('{day.date()}')") for day in thursdays)
    said = said[said.indicator.str.endswith("incidence")].drop_duplicates(final.index.names)
    rows = said.join(final.rename("now"), final.index.names)
    rows = rows.assign(date=rows.date - pd.Timedelta(weeks=1))
    rows = rows.join(final.rename("before"), final.index.names).dropna(subset=["now", "before"])
    rows = rows.join(peaks.rename("top"), ["indicator", "region_id"])
    right = rows.eval("trend == 'rising' and now > before or trend == 'falling' and now < before")
    large = rows.eval("abs(now - before) > 0.2 * before and (now > top / 20 or before > top / 20)")
    wrong, caught = 1 - right[rows.trend.isin(["rising", "falling"])].mean(), right[large].mean()
    print(f"Of {len(rows)} rows: {wrong:.1%} wrong, {caught:.1%} of {large.sum()} caught.")
    assert len(rows) > 3000
    assert wrong <= 0.04 and caught >= 0.9


def test_influenza_has_one_wave_a_season_and_no_missing_reports(real):
    signals = real.sql("""FROM gold.signals WHERE series = 'influenza'
        AND (kind LIKE 'wave%' AND region_id = '00' OR kind = 'reports_missing') ORDER BY 1""")
    assert list(zip(signals.kind, signals.publication_date.dt.strftime("%Y-%m"), strict=True)) == [
        *[("wave_started", "2024-01"), ("wave_ended", "2024-04")],
        *[("wave_started", "2025-01"), ("wave_ended", "2025-04")],
    ]
    levels = """SELECT indicator, level FROM gold.season_as_of(?)
        WHERE region_id = '00' AND indicator SIMILAR TO '(influenza|rsv)_incidence' ORDER BY 1"""
    autumn, peak = (real.sql(levels, [day]).level.tolist() for day in ("2024-10-17", "2025-02-06"))
    assert (autumn, peak) == (["baseline", None], ["high", None])


def test_the_worked_query_gives_what_the_newest_version_changed(real):
    page = (ROOT / "docs" / "queries.md").read_text("utf-8").partition("last week's version")[2]
    found = real.sql(re.search(r"```sql\n(.*?)```", page, re.DOTALL)[1])
    files = (
        pd.read_csv(BytesIO(one), sep="\t") for _, one in sorted(real_versions("influenza"))[-2:]
    )
    before, now = (
        file.query("Region_Id == 0 and Altersgruppe == '00+'").set_index("Meldewoche").Fallzahl
        for file in files
    )
    added = (now - before).loc[lambda change: change.abs() > 0]
    assert len(added) > 5
    assert dict(zip(found.date.dt.strftime("%G-W%V"), found.added, strict=True)) == added.to_dict()
