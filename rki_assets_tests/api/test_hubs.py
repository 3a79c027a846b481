"""Submissions from a data folder, and other teams' files ranked with ours."""

import shutil
from statistics import NormalDist
from types import SimpleNamespace

import duckdb
import numpy as np
import pandas as pd
import pytest

import rki_assets
from rki_assets.api.comparing import leagues
from rki_assets_tests import made_up
from rki_assets_tests.support import SHARED, Project, needs_shared

SEVEN = {"q025": 0.025, "q10": 0.1, "q25": 0.25, "q50": 0.5, "q75": 0.75, "q90": 0.9, "q975": 0.975}
PEOPLE = {"DE": 83_138_368, "DE-BB-BE": 6_185_976, "DE-BY": 13_143_271}
THURSDAY, FRIDAY = pd.Timestamp("2024-09-19"), pd.Timestamp("2024-09-27")
DAY, WEEK = made_up.DAY, 7 * made_up.DAY


def final(sunday):
    """The made-up incidence, which is the same in every stratum. It is 10 on START."""
    return 10 + (sunday - made_up.START) // WEEK


def wis(quantiles, outcome):
    pairs = zip(SEVEN.values(), quantiles, strict=True)
    return 2 * np.mean([max(p * (outcome - q), (1 - p) * (q - outcome)) for p, q in pairs])


@pytest.fixture
def user(incidence):
    return Project(incidence.path, incidence.path)


def entry(offsets, day=THURSDAY, horizons=(1, 2), **labels):
    """A round in our layout whose quantiles lie so far from the outcome."""
    sundays = [day + (6 - day.weekday()) * DAY + (horizon - 1) * WEEK for horizon in horizons]
    rows = [[day, one, *(final(one) + np.array(offsets))] for one in sundays]
    return pd.DataFrame(rows, columns=["publication_date", "date", *SEVEN]).assign(**labels)


def long(rows, layout, location="DE", target="ARI incidence"):
    """The same round as a hub has it."""
    rows = rows.rename(columns=SEVEN).melt(["publication_date", "date"], var_name="level")
    sunday = rows.publication_date + (6 - rows.publication_date.dt.weekday) * DAY
    weeks = (rows.date - sunday) // WEEK
    common = {"location": location, "target_end_date": rows.date, "value": rows.value}
    if layout == "respinow":
        own = {"forecast_date": sunday - 3 * DAY, "horizon": weeks + 1, "age_group": "00+"}
        own |= {"type": "quantile", "quantile": rows.level}
        return pd.DataFrame(common | own | {"value": rows.value * PEOPLE[location] / 1e5})
    own = {"reference_date": sunday, "horizon": weeks}
    if layout == "respicast":
        own = {"origin_date": sunday + 3 * DAY, "horizon": weeks + 1}
    own |= {"target": target, "output_type": "quantile", "output_type_id": rows.level}
    return pd.DataFrame(common | own)


def written(file, *frames):
    file.parent.mkdir(parents=True, exist_ok=True)
    rows = pd.concat(frames)
    rows.to_parquet(file) if file.suffix == ".parquet" else rows.to_csv(file, index=False)
    return file


def ranked(data, path, indicator="sari", **options):
    found = leagues(data.path, indicator, path, **options)
    return {
        (group.kind, group.regions, group.ages): SimpleNamespace(
            **league._asdict() | {"ranking": league.ranking.set_index("model")}
        )
        for group, league in found.items()
    }


WIDE, HIGH = [-3, -2, -1, 0, 1, 2, 3], [1, 2, 3, 4, 5, 6, 7]
GERMANY = ("forecast", "Germany", "all")


@pytest.mark.parametrize("day", [THURSDAY, FRIDAY])
def test_a_submission_to_respinow_keeps_the_hubs_rules(incidence, tmp_path, caplog, day):
    incidence.export("respinow-submission", tmp_path / "a.csv", indicator="sari", as_of=day)
    rows = pd.read_csv(tmp_path / "a.csv", parse_dates=["forecast_date", "target_end_date"])
    assert list(rows) == [
        *("location", "age_group", "forecast_date", "target_end_date"),
        *("horizon", "type", "quantile", "value"),
    ]
    assert set(rows.forecast_date) == {day - (day.weekday() - 3) * DAY}
    assert (rows.target_end_date == rows.forecast_date + rows.horizon * WEEK - 4 * DAY).all()
    assert set(rows.groupby(["location", "age_group"]).horizon.agg(tuple)) == {
        tuple(horizon for horizon in range(-3, 5) for _ in range(7))
    }
    assert "has no age group 00-14, 07-09" in caplog.text
    medians = rows.query("quantile == 0.5 and horizon == -1").set_index(["location", "age_group"])
    people = {(name, "00+"): n for name, n in PEOPLE.items()} | {("DE", "60+"): 24_084_393}
    rate = final(medians.target_end_date.iloc[0]) / 1e5
    assert medians.value.to_dict() == pytest.approx({k: n * rate for k, n in people.items()}, 0.02)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["respinow-submission", "--region", "Berlin"],
            "has no location DE-BE. It takes DE, DE-BB",
        ),
        (["respinow-submission", "--age", "0-14"], "has no age group 00-14. It takes 00+"),
        (["respinow-submission", "--target", "x"], "no column for a target"),
        (["respicast", "--samples", 5], "RespiCast takes no samples"),
        (["hubverse", "--as-of", "2024-06-27"], "forecast of sari. Too little history"),
        (["flusight"], "end on Saturdays, and these on Sundays"),
        (["epinowcast", "--samples", 5], "samples are for"),
        (["silver.indicators", "--newest"], "has no publication_date"),
    ],
)
def test_what_a_hub_would_refuse_is_not_written(user, tmp_path, arguments, message):
    shape, *options = arguments
    assert message in user.error(
        "export", shape, tmp_path / "a.csv", "--indicator", "sari", *options
    )
    assert not any(tmp_path.iterdir())


def test_hubverse_has_23_quantiles_of_which_seven_are_those_issued(incidence, tmp_path, caplog):
    def exported(data):
        data.export("hubverse", tmp_path / "a.csv", indicator="sari", as_of=THURSDAY)
        rows = pd.read_csv(tmp_path / "a.csv", parse_dates=["reference_date", "target_end_date"])
        assert set(rows.reference_date) == {THURSDAY + 3 * DAY}
        assert (rows.target_end_date == rows.reference_date + rows.horizon * WEEK).all()
        return rows.pivot(index="horizon", columns="output_type_id", values="value")

    where = f"indicator = 'sari' AND publication_date = '{THURSDAY:%F}'"
    stored = incidence.sql(f"""FROM gold.indicator_forecasts
        WHERE {where} AND region_id = '00' AND age_group = 'all' ORDER BY date""")[list(SEVEN)]
    values = exported(incidence)
    assert list(values) == [0.01, 0.025, *(n / 100 for n in range(5, 100, 5)), 0.975, 0.99]
    assert list(values.index) == list(range(-5, 4)) and (np.diff(values) >= 0).all()
    assert values.loc[0:, list(SEVEN.values())].to_numpy() == pytest.approx(
        stored.to_numpy(), 1e-12
    )
    assert "are a backtest" in caplog.text

    caplog.clear()
    copy = rki_assets.open(shutil.copytree(incidence.path, tmp_path / "copy"))
    with duckdb.connect(copy.path / "rki.duckdb") as db:
        for factor in (3, 2):
            scaled = ", ".join(f"{name} * {factor} AS {name}" for name in SEVEN)
            db.execute(f"""INSERT INTO gold.issued_forecasts BY NAME
                SELECT * REPLACE ({scaled}), 'sari' AS series, 'x' AS model_version,
                    true AS is_live, TIMESTAMP '2024-09-19 1{5 - factor}:00' AS issued_at
                FROM gold.indicator_forecasts WHERE {where}""")
    issued = exported(copy).loc[0:, list(SEVEN.values())]
    assert issued.to_numpy() == pytest.approx(2 * stored.to_numpy(), 1e-12)
    assert "backtest" not in caplog.text


@pytest.mark.parametrize(
    ("indicator", "shape", "day", "first"),
    [
        ("admissions", "flusight", "2024-09-21", "2024-09-21"),
        ("by_monday", "respicast", "2024-09-25", "2024-09-08"),
    ],
)
def test_a_series_from_abroad_goes_out_and_comes_back(
    user, incidence, tmp_path, indicator, shape, day, first
):
    file = tmp_path / "a.csv"
    user.cli("export", shape, file, "--indicator", indicator, "--as-of", THURSDAY, "--target", "wk")
    rows = pd.read_csv(file, dtype=str)
    assert (set(rows.iloc[:, 0]), rows.target_end_date.min()) == ({day}, first)
    assert (set(rows.location), set(rows.target)) == ({"US", "06"}, {"wk"})
    found = ranked(incidence, file, indicator)
    for regions in ("total", "regions"):
        league = found["forecast", regions, "all"]
        assert league.rows == 4
        assert league.ranking.wis["a"] == pytest.approx(league.ranking.wis["rki-assets"])


def test_the_case_files_five_quantiles_become_23(incidence, tmp_path):
    copy = rki_assets.open(shutil.copytree(incidence.path, tmp_path / "copy"))
    normal = NormalDist(1000, 10).inv_cdf
    five = ", ".join(f"{q} = {normal(SEVEN[q])}" for q in ("q025", "q25", "q50", "q75", "q975"))
    with duckdb.connect(copy.path / "rki.duckdb") as db:
        db.execute(f"UPDATE gold.nowcast SET {five}")
    copy.export("hubverse", tmp_path / "a.csv")
    rows = pd.read_csv(tmp_path / "a.csv")
    assert set(map(tuple, rows.iloc[:, :4].values)) == {
        ("2020-06-06", "cases_7d", -1, "2020-06-05")
    }
    assert len(rows) == 23
    assert list(rows.value) == pytest.approx(list(map(normal, rows.output_type_id)), abs=0.1)


def test_samples_are_paths_with_the_quantiles_of_their_file(user, tmp_path):
    chosen = ["--indicator", "sari", "--region", "09", "--as-of", THURSDAY, "--samples", 200]
    user.cli("export", "hubverse", tmp_path / "a.csv", *chosen)
    rows = pd.read_csv(tmp_path / "a.csv").query("horizon >= 0")
    samples, quantiles = (
        rows[rows.output_type == kind].pivot(index="output_type_id", columns="horizon")["value"]
        for kind in ("sample", "quantile")
    )
    assert samples.shape == (200, 4)
    for level in (0.1, 0.5, 0.9):
        assert list((samples <= quantiles.loc[level]).mean()) == pytest.approx(
            [level] * 4, abs=0.02
        )
    assert samples[2].corr(samples[3], "spearman") > 0.3


def test_one_days_forecasts_alone(user, tmp_path):
    def days(*options):
        user.cli("export", "indicator_forecasts", tmp_path / "a.csv", "--region", "DE", *options)
        rows = pd.read_csv(tmp_path / "a.csv")
        return rows.groupby("indicator").publication_date.agg(set).to_dict()

    assert len(days("--as-of", "2024-09-21")["sari"]) == 13
    newest = days("--as-of", "2024-09-21", "--newest")
    assert (newest["sari"], newest["share"]) == ({"2024-09-19"}, {"2024-07-04"})
    # The newest forecast has no week up to then, and an older one does not stand in.
    assert "sari" not in days("--as-of", "2024-09-21", "--newest", "--until", "2024-09-15")


@pytest.mark.parametrize(
    ("shape", "name", "options"),
    [
        ("hubverse", "a.csv", ["--region", "DE", "--region", "09", "--german-excel"]),
        ("hubverse", "a.xlsx", []),
        ("respicast", "a.parquet", ["--target", "ARI incidence"]),
        ("respinow-submission", "a.csv", []),
    ],
)
def test_our_own_exports_score_as_we_do(user, incidence, tmp_path, shape, name, options):
    user.cli("export", shape, tmp_path / name, "--indicator", "sari", "--as-of", FRIDAY, *options)
    found = ranked(incidence, tmp_path / name)
    assert {kind for kind, *_ in found} == {"forecast", "nowcast"}
    assert found[GERMANY].rows == 4
    for league in found.values():
        theirs, ours = league.ranking.loc["a"], league.ranking.loc["rki-assets"]
        assert theirs.to_dict() == pytest.approx(ours.to_dict(), abs=1e-5)


@pytest.mark.parametrize(
    ("layout", "location"),
    [("ours", "00"), ("hubverse", "DE"), ("respicast", "DE"), ("respinow", "DE-BB-BE")],
)
def test_every_layout_gives_the_scores_worked_out_here(incidence, tmp_path, layout, location):
    rows = pd.concat([entry(HIGH, horizons=[0, 1]), entry(WIDE, horizons=[2])])
    rows = rows if layout == "ours" else long(rows, layout, location)
    found = ranked(incidence, written(tmp_path / "team.csv.gz", rows))
    regions = "states" if layout == "respinow" else "Germany"
    forecasts, nowcasts = (found.pop((kind, regions, "all")) for kind in ("forecast", "nowcast"))
    assert not found
    high, wide = wis(HIGH, 0), wis(WIDE, 0)
    # The week before is 22, of which 60% is published. The two to come are 23 and 24.
    carried_on = [23 - 13.2, 24 - 13.2]
    assert forecasts.ranking.loc["team"].to_dict() == pytest.approx(
        {"wis": (high + wide) / 2, "relative": (high + wide) / sum(carried_on)}
        | {"within_50": 0.5, "within_95": 0.5, "wis_h1": high, "wis_h2": wide}
    )
    assert list(forecasts.ranking.loc["carried_on", ["wis_h1", "wis_h2"]]) == pytest.approx(
        carried_on
    )
    assert nowcasts.ranking.wis_h0[["team", "as_published"]].tolist() == pytest.approx([high, 8.8])
    assert forecasts.ranking.wis.is_monotonic_increasing


def test_a_hubs_folder_is_ranked_on_common_rows(user, incidence, tmp_path):
    days = [THURSDAY + n * WEEK for n in (-2, -1, 0, 2, 3, 4)]
    for team, offsets, some in [
        ("all", HIGH, days),
        ("half", WIDE, days[:3]),
        ("one", WIDE, days[:1]),
    ]:
        for day in some:
            rows = entry(offsets if day in days[:3] else WIDE, day)
            others = long(entry(HIGH, day), "hubverse", target="ILI incidence")
            peak = others[:7].assign(target="peak", output_type="pmf", output_type_id="stable")
            file = tmp_path / "model-output" / team / f"{day:%F}-{team}"
            file = file.with_suffix(".parquet" if team == "half" else ".csv")
            every = pd.concat([long(rows, "hubverse"), others, peak])
            written(file, every.astype({"output_type_id": str}))
    written(tmp_path / "target-data" / "2024-09-19.csv", long(entry(WIDE), "hubverse"))
    written(tmp_path / "model-output" / "locations.csv", pd.DataFrame({"location": ["DE"]}))

    assert "ARI incidence, ILI incidence. Choose with --target" in user.error(
        "score", "sari", "--against", tmp_path
    )
    league = ranked(incidence, tmp_path, target="ari incidence")[GERMANY]
    assert (league.rows, league.unranked) == (6, ["one"])
    assert league.ranking.wis[["all", "half"]].tolist() == pytest.approx(
        [wis(HIGH, 0), wis(WIDE, 0)]
    )
    assert dict(zip(league.pairs.model, league.pairs.rows, strict=True)) == {
        "all": 12,
        "half": 6,
        "one": 2,
    }

    chosen = ["--target", "ARI incidence", "--since", days[2], "--forecasts"]
    printed = user.cli("score", "sari", "--against", tmp_path, *chosen)
    assert "Forecasts, Germany, all ages: 2 common rows. Ours are a backtest." in printed
    assert "no columns of estimates: locations.csv" in printed


def test_respinows_file_names_tell_the_team_and_the_disease(incidence, tmp_path):
    for disease, offsets in [("icosari-sari", WIDE), ("agi-are", HIGH)]:
        folder = tmp_path / "submissions" / disease.replace("-", "/") / "KIT-x"
        written(folder / f"2024-09-19-{disease}-KIT-x.csv", long(entry(offsets), "respinow"))
    for path, target in [(tmp_path, "icosari-sari"), (tmp_path / "submissions/icosari", None)]:
        ranking = ranked(incidence, path, target=target)[GERMANY].ranking
        assert ranking.wis["KIT-x"] == pytest.approx(wis(WIDE, 0))


def test_samples_alone_are_scored_by_their_quantiles(incidence, tmp_path):
    rows = long(entry(WIDE, horizons=[1]), "hubverse").iloc[[0] * 41]
    rows = rows.assign(output_type="sample", output_type_id=[f"s{n}" for n in range(41)])
    file = written(tmp_path / "a.csv", rows.assign(value=range(41)))
    expected = wis([40 * level for level in SEVEN.values()], 23)
    assert ranked(incidence, file)[GERMANY].ranking.wis["a"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (entry(WIDE, region_id="BE"), "sari has no region BE. It has 00, 09, 11"),
        (entry(WIDE, age_group="5-14"), "sari has no age group 5-14 in 00"),
        (entry(WIDE, THURSDAY + DAY), "loaded for 2024-09-20. The nearest is of 2024-09-19"),
        (long(entry(WIDE, THURSDAY + 99 * WEEK), "respinow"), "no version of sari is loaded"),
        (entry(WIDE).assign(date=["2024-09-21", "2024-09-28"]), "Saturday, 2024-09-21 does not"),
        (entry(WIDE, horizons=[9]), "we have no estimate to set beside them"),
        (entry(WIDE, THURSDAY + 9 * WEEK), "no later version has given their outcome"),
        (entry(WIDE, indicator="rsv_cases"), "No estimate is of sari. They are of rsv_cases"),
        (long(entry(WIDE), "hubverse", target="share"), "No estimate is of sari"),
        (long(entry(WIDE), "respinow").assign(age_group="07-09"), "population is not known"),
        (long(entry(WIDE), "respinow").query("quantile != 0.1"), "lack one of the quantiles"),
        (pd.concat([entry(WIDE), entry(HIGH)]), "a has two different estimates for 00"),
        (long(pd.concat([entry(WIDE), entry(HIGH)]), "hubverse"), "two different estimates"),
        (entry(WIDE[::-1]), "has quantiles that fall"),
        (entry(WIDE).assign(q975=np.inf), "has an infinite quantile"),
        (entry(WIDE).assign(q50="many"), "many"),
        (entry(WIDE).assign(publication_date="soon"), "soon"),
        (entry(WIDE).drop(columns="q10"), "It lacks q10"),
        (entry(WIDE)[:0], "holds no quantiles"),
    ],
)
def test_a_file_that_cannot_be_scored_is_told_why(user, tmp_path, rows, message):
    assert message in user.error("score", "sari", "--against", written(tmp_path / "a.csv", rows))


def test_a_folders_damaged_file_is_named(user, tmp_path):
    written(tmp_path / "a.csv", entry(WIDE))
    written(tmp_path / "b.csv", entry(WIDE).assign(q50="many"))
    assert "b.csv: " in user.error("score", "sari", "--against", tmp_path)
    (tmp_path / "b.csv").write_text((tmp_path / "a.csv").read_text()[:-8])
    assert "b.csv: Line 3 has 7 cells" in user.error("score", "sari", "--against", tmp_path)


def test_rows_that_cannot_be_scored_are_counted_and_stop_no_others(user, tmp_path):
    rows = long(entry(WIDE, FRIDAY), "respinow")
    file = written(tmp_path / "a.csv", rows, rows.assign(location="DE-XX"))
    printed = user.cli("score", "sari", "--against", file)
    assert "Left out 2 of 4 rows, as sari has no region DE-XX" in printed
    assert "The version came out after the round of 2024-09-26" in printed
    assert "2 common rows" in printed


@needs_shared
@pytest.mark.slow
def test_an_own_series_is_ranked_with_a_submission(tmp_path):
    case = SHARED / "cases" / "hub-formats"
    user = Project(tmp_path, case)
    user.environment["RKI_OWN_SERIES"] = str(shutil.copy(case / "own.py", tmp_path))
    user.cli("series", "--source", case / "versions")
    theirs = pd.read_csv(case / "submission.csv").groupby("target_end_date").value.agg(list)
    outcomes = pd.read_csv(case / "versions/hub/2026-03-26.csv", index_col="date").value
    expected = np.mean([wis(quantiles, outcomes[day]) for day, quantiles in theirs.items()])
    printed = user.cli("score", "hub_cases", "--against", case / "submission.csv")
    (row,) = (line.split() for line in printed.splitlines() if line.startswith("submission"))
    assert float(row[1]) == pytest.approx(expected, abs=0.001)
