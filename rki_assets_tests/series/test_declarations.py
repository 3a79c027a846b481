"""Made-up series, declared by the documented names alone."""

import re
import shutil
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pandera.pandas import DataFrameModel, Field

import rki_assets
from rki_assets import series
from rki_assets.series.own import known_series
from rki_assets_tests.support import ROOT, SHARED, Project, needs_shared

VISITS = series.Indicator("visits", "Made-up visits", "a week")
SUNDAYS = [date(2024, 1, 7) + timedelta(weeks=week) for week in range(70)]


class Visits(DataFrameModel):
    date: series.Day
    visits: series.Count | None
    number_of_visits: series.Count | None
    provisional: series.Category | None = Field(nullable=True)


def visits(file):
    rows = series.keys("00", "all", file.date)
    if "visits" in file:
        return {VISITS: rows.assign(value=file.visits)}
    return {VISITS: rows.assign(value=file.number_of_visits, is_estimate=file.provisional == "yes")}


WINDOW = series.Series(
    name="window",
    title="Made up",
    repository="window",
    file="visits.tsv",
    former_files=["old/visits.csv"],
    model=Visits,
    to_rows=visits,
    is_moving_window=True,
)


def visited(week, last):
    """Each version revises all its weeks a little."""
    return 500 + 37 * week % 101 + last


def window(last):
    """It moves by a quarter at a time, and changes its format with week 53."""
    weeks = range(last // 13 * 13 - 26, last + 1)
    if last < 53:
        lines = ["date,visits", *(f"{SUNDAYS[w]},{visited(w, last)}" for w in weeks)]
        return {"old/visits.csv": "\n".join(lines).encode()}
    lines = (f"{SUNDAYS[w]}\t{visited(w, last)}\t{'yes' if w == last else ''}" for w in weeks)
    return {"visits.tsv": "\n".join(["date\tnumber_of_visits\tprovisional", *lines]).encode()}


def day(last):
    return SUNDAYS[last] + timedelta(4)


def test_a_moving_window_that_changes_from_csv_to_tsv(store, github):
    github.publish(WINDOW, {day(last): window(last) for last in range(50, 55)})
    assert [one.reason for one in store.update(WINDOW, github.url).values()] == [None] * 5
    found = store.rows("SELECT date, value, is_estimate FROM silver.indicators ORDER BY date")
    assert found == [(SUNDAYS[w], visited(w, 51 if w < 26 else 54), w == 54) for w in range(13, 55)]
    assert len(store.rows(f"FROM silver.indicators_as_of('{day(51)}')")) == 39
    assert store.rows("FROM gold.indicator_revisions WHERE value IS NULL") == []
    assert sorted(path.suffixes[0] for path in store.folder.root.glob("raw/window/*.gz")) == [
        *[".csv"] * 3,
        *[".tsv"] * 2,
    ]


@pytest.mark.parametrize(("is_moving_window", "gone"), [(False, range(0)), (True, range(8, 14))])
def test_only_a_window_may_lose_weeks_and_only_its_oldest(store, is_moving_window, gone):
    declared = replace(WINDOW, is_moving_window=is_moving_window)
    store.load(declared, *window(51).values(), day(51))
    lines = window(52)["old/visits.csv"].decode().splitlines()
    kept = "\n".join(line for at, line in enumerate(lines) if at not in gone)
    assert "History is gone" in store.load(declared, kept, day(52)).reason


@settings(max_examples=3, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.permutations([38, 39, 51, 52, 53]))
@pytest.mark.slow
def test_a_window_ends_the_same_in_any_order(stores, order):
    at_once, one_by_one = stores(), stores()
    for last in order:
        at_once.serve("window", day(last), *window(last).values())
        one_by_one.load(WINDOW, *window(last).values(), day(last))
    at_once.update(WINDOW)
    assert one_by_one.tables() == at_once.tables()


def test_a_balance_may_change_its_sign_and_still_may_not_lose_its_past(store):
    balance = series.Indicator("balance", "Made up", "beds", may_be_negative=True)
    declared = replace(
        WINDOW, to_rows=lambda file: {balance: visits(file)[VISITS]}, is_moving_window=False
    )

    def load(last, values):
        lines = (f"{SUNDAYS[week]},{value}" for week, value in values)
        return store.load(declared, "\n".join(["date,visits", *lines]), day(last))

    assert load(29, ((week, week % 7 - 3) for week in range(30))).is_loaded
    assert load(30, [*((week, 5 * (3 - week % 7)) for week in range(30)), (30, -900)]).is_loaded
    assert "History is gone" in load(31, ((week, 1) for week in range(15, 32))).reason


def test_germany_is_the_sum_only_where_every_state_has_a_value():
    states = pd.Series([f"{number:02}" for number in range(1, 17)] * 3)
    rows = series.keys(series.region_ids(states), "all", pd.Series(np.repeat(SUNDAYS[:3], 16)))
    rows = rows.assign(value=[*range(31), None, *range(16)], is_estimate=rows.index == 3)
    total = series.with_germany(rows[:-1]).query("region_id == '00'")
    assert total[["date", "value", "is_estimate"]].values.tolist() == [[SUNDAYS[0], 120, True]]


def test_rows_that_were_dropped_leave_no_label_behind():
    file = pd.DataFrame(
        {
            "region": ["Bayern", "Kinder"],
            "age": ["0-4", "in Heimen"],
            "week": ["2026-W41", "Summe"],
            "virus": ["RSV", "alle"],
        },
        dtype="category",
    )[:1]
    regions = series.region_ids(file.region, file.region)
    rows = series.keys(regions, series.age_groups(file.age), series.week_ends(file.week))
    assert rows.values.tolist() == [["09", "A00-A04", pd.Timestamp("2026-10-11")]]
    assert list(series.split_by(rows, file.virus)) == ["RSV"]
    two_ages = series.keys("09", series.age_groups(pd.Series(["0-4", "60+"])), rows.date[0])
    assert set(series.with_zeros(two_ages[:1].assign(value=1)).age_group) == {"A00-A04"}


def test_states_are_known_by_their_codes():
    typed = pd.Series(["NW", "de-by", "DE", "NRW", "th", "Saarland", "8"])
    assert list(series.region_ids(typed)) == ["05", "09", "00", "05", "16", "10", "08"]


def declaration(folder, name):
    """Writes a file of docs/own-series.md."""
    page = (ROOT / "docs" / "own-series.md").read_text("utf-8")
    text = page.partition(f"`{name}`:\n\n```python\n")[2].partition("```")[0]
    (folder / name).write_text(text, "utf-8")
    return folder / name


PLANT_FILE = "plant,state,people,date,load\nA,9,5,2024-01-07,7"
SARI_FILE = "Kalenderwoche,Altersgruppe,SARI,Hospitalisierungsinzidenz\n2024-W01,00+,Gesamt,20"
PLANTS = ["Aachen", "Bremen", "Köln Nord", "09", "=1+1 O'Hara", *(f"Werk {n}" for n in range(145))]


@pytest.fixture(scope="module")
def plants(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("plants"), np.random.default_rng(0)
    rows = pd.DataFrame(
        [
            (name, ["NW", "Bayern"][at % 2], 1000 * (at + 1), sunday)
            for at, name in enumerate(PLANTS)
            for sunday in SUNDAYS[:30]
        ],
        columns=["plant", "state", "people", "date"],
    )
    rows["load"] = random.lognormal(8, 0.4, len(rows)).round()
    # Among so many, a few are always odd.
    rows.loc[rows.plant.isin(PLANTS[-3:]) & (rows.date == SUNDAYS[29]), "load"] *= 100
    (folder / "source" / "plants").mkdir(parents=True)
    for last in (27, 28, 29):
        version = rows[rows.date <= SUNDAYS[last]]
        version.to_csv(folder / "source" / "plants" / f"{day(last)}_simulated.csv", index=False)
    own = declaration(folder, "plants.py")
    done = rki_assets.load_series(folder / "data", source=folder / "source", own_series=own)
    assert not done.failures
    return rki_assets.open(folder / "data"), rows


@pytest.mark.slow
@pytest.mark.parametrize(
    ("typed", "name"), [*zip(PLANTS[:5], PLANTS, strict=False), ("koeln nord", "Köln Nord")]
)
def test_a_plant_is_asked_for_by_its_name(plants, typed, name):
    data, rows = plants
    assert data.indicator("plant_load", region=typed).value.tolist() == [
        *rows[rows.plant == name].load
    ]


@pytest.mark.slow
def test_plants_have_their_names_states_and_people_in_tables_and_exports(plants, tmp_path):
    data, rows = plants
    listed = data.table("series_regions").set_index("name")
    assert len(listed) == 150
    assert listed.loc["Köln Nord", ["state_id", "population"]].tolist() == ["05", 3000]
    assert set(data.table("season").name) == set(PLANTS)
    assert len(data.table("silver.indicators", region="Aachen")) == 30
    options = {"indicator": "plant_load", "region": "Bayern", "names": True}
    data.export("silver.indicators", tmp_path / "bavaria.parquet", **options)
    found = pd.read_parquet(tmp_path / "bavaria.parquet").groupby("region_name").value.sum()
    assert found.to_dict() == rows[rows.state == "Bayern"].groupby("plant").load.sum().to_dict()
    assert (
        data.export("epiprocess", tmp_path / "a.csv", indicator="plant_load", region="Aachen").rows
        == 30
    )
    with pytest.raises(rki_assets.PlainError, match=r"no region Werk 999. gold.series_regions has"):
        data.indicator("plant_load", region="Werk 999")
    with pytest.raises(rki_assets.PlainError, match="series_regions has Werk 0, Werk 1,"):
        data.indicator("plant_load", region="werk")


@needs_shared
@pytest.mark.slow
def test_the_case_of_a_dropped_region(tmp_path):
    case = SHARED / "cases" / "own-series-filter"
    rki_assets.load_series(tmp_path, source=case / "v", own_series=case / "kinds.py")
    found = rki_assets.open(tmp_path).sql(
        "SELECT region_id, value FROM silver.indicators ORDER BY 1"
    )
    assert found.values.tolist() == [["00", 120], ["09", 70]]


@needs_shared
@pytest.mark.slow
def test_the_case_of_a_misspelled_column(project):
    case = SHARED / "cases" / "own-crash"
    project.posing_as_real().environment["RKI_OWN_SERIES"] = str(case / "cw.py")
    output = project.error("series", "--source", case)
    assert (
        "covid_weekly: The newest file" in output
        and "cw.py fails in line 23: AttributeError" in output
    )
    project.cli("run", "2020-06-01")
    assert "failing" in project.cli("status")


def with_a_plant(root):
    """A project whose source has one version of the docs' series, and that declaration."""
    project, own = Project(root / "data", root), declaration(root, "plants.py")
    project.environment |= {"RKI_OWN_SERIES": str(own), "RKI_SERIES_SOURCE": str(root)}
    (root / "plants").mkdir()
    (root / "plants/2024-01-11.csv").write_text(PLANT_FILE)
    return project, own


@pytest.mark.slow
@pytest.mark.parametrize(
    ("right", "wrong", "error"),
    [
        ("file.load", "file.laod", "AttributeError"),
        ("return {", "return None and {", "TypeError"),
        ("import series", "import seires", "ImportError"),
        ("def to_rows(file):", "def to_rows(file)", "SyntaxError"),
    ],
)
def test_a_broken_declaration_fails_its_series_alone_and_loses_nothing(
    tmp_path, built_once, right, wrong, error
):
    def load(root):
        root.mkdir()
        with_a_plant(root)[0].cli("series", "plants")

    project, own = with_a_plant(tmp_path)
    shutil.copytree(built_once("a_plant", load) / "data", project.folder.root)
    text = own.read_text("utf-8")
    (tmp_path / "sari").mkdir()
    (tmp_path / "sari/2024-01-11.csv").write_text(SARI_FILE)
    own.write_text(text.replace(right, wrong), "utf-8")
    output = project.error("series")
    line = text[: text.index("def to_rows" if "None" in wrong else right)].count("\n") + 1
    assert "Failed: plants." in output and f"plants.py fails in line {line}: {error}" in output
    values = "SELECT value FROM silver.indicators ORDER BY 1"
    assert rki_assets.open(project.folder.root).sql(values).value.tolist() == [7, 20]
    assert "failing" in project.cli("status")
    own.write_text(text, "utf-8")
    assert "failing" not in project.cli("series")


@pytest.mark.slow
def test_a_file_that_never_ran_is_failing_and_leaves_nothing_behind(tmp_path):
    project, own = Project(tmp_path / "data", tmp_path), tmp_path / "new.py"
    project.environment |= {"RKI_OWN_SERIES": str(own), "RKI_SERIES_SOURCE": str(tmp_path)}
    own.write_text("\nimport nothing_of_that_name")
    assert "own_new: The declaration in new.py fails in line 2" in project.error("series")
    assert "failing" in project.cli("status")
    assert list(project.folder.root.glob("raw/*/last-look.json")) == []


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("model=File", "model=None", "argument model is None"),
        ("max_megabytes=200", "period='month'", "argument period is 'month'.*'week' or 'day'"),
        ("max_megabytes=200", "max_megabytes='big'", "argument max_megabytes is 'big'"),
        ("max_megabytes=200", "megabytes=200", "argument megabytes is 200: Unexpected"),
        ("max_megabytes=200", "checks=len", "argument checks is"),
        ('file="plants.csv",', "", "argument file: Field required"),
        ('"Viral load"', "None", "argument 2 is None"),
        ("load: series.Real", "load: float", "column load must be a series.Count, Real or Day"),
        ("load: series.Real", "load = 1", "missing annotations"),
        ("load: series.Real", "load: 'series.Reel'", "Reel"),
        (
            "    load: series.Real",
            "    to_schema = classmethod(lambda _: int('x'))",
            "invalid literal",
        ),
    ],
)
def test_a_mistaken_argument_fails_where_it_is_declared(tmp_path, right, wrong, cause):
    own = declaration(tmp_path, "plants.py")
    own.write_text(own.read_text("utf-8").replace(right, wrong), "utf-8")
    *ours, plants = known_series(str(own))
    assert not any(one.fault for one in ours)
    assert plants.name == "plants"
    assert re.match(rf"The declaration in plants.py fails in line \d+: .*{cause}", plants.fault)


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"to_rows": lambda file: visits(file)[VISITS]}, "must return a dict"),
        ({"to_rows": lambda file: {"visits": visits(file)[VISITS]}}, "must return a dict"),
        ({"to_rows": lambda file: {VISITS: file}}, "visits lacks region_id, age_group, value"),
        (
            {"to_rows": lambda file: {VISITS.detail("lower", "low", "Low"): visits(file)[VISITS]}},
            "the indicator that detail_of names",
        ),
        ({"checks": [lambda rows: True]}, "must return a sentence or None"),
    ],
)
def test_a_mistaken_result_refuses_the_version_with_its_cause(store, mistake, cause):
    verdict = store.load(replace(WINDOW, **mistake), window(30)["old/visits.csv"], day(30))
    assert not verdict.is_loaded
    assert "test_declarations.py fails in line" in verdict.reason and cause in verdict.reason


@pytest.mark.slow
def test_a_series_that_takes_the_name_of_our_indicator_is_the_one_that_fails(tmp_path):
    project, own = with_a_plant(tmp_path)
    text = own.read_text("utf-8")
    (tmp_path / "sari").mkdir()
    (tmp_path / "sari/2024-01-11.csv").write_text(SARI_FILE)
    own.write_text(text.replace("plant_load", "sari_incidence"), "utf-8")
    for _ in range(2):
        assert "Failed: plants." in project.error("series")
        assert re.search("plants .* failing", project.cli("status"))
    own.write_text(text, "utf-8")
    assert "failing" not in project.cli("series")
