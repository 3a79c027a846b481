"""`rki-assets forecast`, from a file to what it prints and writes."""

import csv
import os
import re
import subprocess
import sys
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from babel.messages.extract import extract_from_dir
from click.testing import CliRunner
from openpyxl import load_workbook

import rki_assets
from rki_assets.cli.main import main
from rki_assets.forecast_file.catalogues import FOLDER, all_catalogues
from rki_assets_tests.forecast_file.files import save, sundays, winters
from rki_assets_tests.support import SHARED, needs_shared

# Simulated. It ends in December, on the way up.
WARD = pd.DataFrame({"date": pd.to_datetime(sundays(180)), "value": winters(180, 200, seed=1)})
HOSTILE = ['=1+1</script><img src=x onerror="alert(1)">', "{day} \x1b[31m"]
CASES = SHARED / "cases"


def run(*arguments, fails=False):
    result = CliRunner().invoke(main, ["forecast", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == fails, result.output
    return result.output


def saved(folder, frame):
    frame.to_csv(folder / "ward.csv", index=False)
    return folder / "ward.csv"


def written(path):
    return pd.read_csv(path, parse_dates=["publication_date", "date"])


@pytest.fixture
def hostile(tmp_path):
    rows = [(name, *row) for name in HOSTILE for row in WARD.tail(20).itertuples(index=False)]
    pd.DataFrame(rows, columns=["ward", "date", "<b>n"]).to_csv(tmp_path / "<i>.csv", index=False)
    return tmp_path / "<i>.csv"


def test_it_gives_the_librarys_forecast_outlook_and_scores(tmp_path):
    said = run(saved(tmp_path, WARD), "--out", tmp_path / "out.csv")
    thursdays = WARD.date.tail(53) + timedelta(4)
    versions = pd.concat([WARD[WARD.date < day].assign(publication_date=day) for day in thursdays])
    newest = versions[versions.publication_date == thursdays.max()]
    expected = rki_assets.forecast(newest, 7).astype({"reason": float})
    pd.testing.assert_frame_equal(written(tmp_path / "out.csv"), expected)
    assert f"({rki_assets.outlook(newest, 7).peak_q10[0]:.0f} to " in said

    def error(model):
        rows = rki_assets.forecast(versions, 7, model=model).merge(WARD)
        levels = np.array([0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975])
        over = rows.filter(regex=r"^q\d").to_numpy() - rows[["value"]].to_numpy()
        return (((over > 0) - levels) * over).sum()

    assert f"(WIS) was {error(None) / error(rki_assets.Flat()):.0%} of that of no change" in said
    assert said.startswith("What was understood")


def test_a_day_knows_no_later_week(tmp_path):
    day = WARD.date[24] + timedelta(2)
    said = run(saved(tmp_path, WARD), "--as-of", day.date())
    assert said == run(saved(tmp_path, WARD.head(25)), "--as-of", day.date())
    assert said.startswith("Caution: the file's past is too short")


def test_it_says_first_when_no_change_is_as_good(tmp_path):
    said = run(saved(tmp_path, WARD.head(40).assign(value=50)), "--language", "de")
    assert re.match("Vorsicht: .* nicht besser als", said)


def test_the_newest_week_of_versions_is_nowcast(tmp_path):
    weeks = WARD.head(70).assign(value=1000 + np.random.default_rng(0).integers(-20, 20, 70))
    versions = pd.concat(
        weeks[weeks.date < day].assign(stand=day) for day in weeks.date.tail(30) + timedelta(4)
    )
    versions.loc[(versions.stand - versions.date).dt.days < 7, "value"] //= 2
    said = run(saved(tmp_path, versions), "--out", tmp_path / "out.csv")
    first = written(tmp_path / "out.csv").iloc[0]
    assert first.reported < 520 < 950 < first.q50 < 1050
    assert "as they are now" not in said


@pytest.mark.parametrize(
    ("weeks", "options", "message"),
    [
        (10, [], "fewer than 16 weeks.*The file has 10 weeks"),
        (20, ["--as-of", "2020-01-01"], "more than 6 weeks before"),
        (20, ["--as-of", "2010-01-01"], "nothing from 2010-01-01 or before"),
        (20, ["--out", "out.pdf"], "must end in"),
        (20, ["--out", "ward.csv"], "overwrite"),
        (20, ["--in", "Bayern"], "--with"),
        (20, ["--value", "cases"], "names no column.*'date', 'value'"),
    ],
)
def test_refusals(tmp_path, monkeypatch, weeks, options, message):
    monkeypatch.chdir(tmp_path)
    assert re.search(message, run(saved(tmp_path, WARD.head(weeks)), *options, fails=True))


def test_labels_stay_text(tmp_path, hostile):
    assert "\x1b" not in run(hostile, "--out", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        assert {row["region_id"] for row in csv.DictReader(file)} == {f"'{HOSTILE[0]}", HOSTILE[1]}
    run(hostile, "--out", tmp_path / "out.xlsx")
    book = load_workbook(tmp_path / "out.xlsx")
    assert (book["forecast"]["A2"].value, book["forecast"]["A2"].data_type) == (HOSTILE[0], "s")
    assert book["forecast"]["C2"].value.date() == WARD.date.max().date() + timedelta(7)
    assert book["Notes"]["A2"].value.startswith("Caution")


@pytest.mark.slow
def test_the_page(tmp_path, hostile, page):
    run(hostile, "--out", tmp_path / "out.html", "--language", "de")
    problems = []
    page.on("pageerror", lambda error: problems.append(error.message))
    page.on(
        "request", lambda sent: sent.url.startswith(("file:", "data:")) or problems.append(sent)
    )
    page.goto((tmp_path / "out.html").as_uri())
    assert page.locator("h1").inner_text() == "Prognose für <i>.csv"
    assert page.locator("#forecast-title").inner_text() == HOSTILE[0]
    assert page.locator("#forecast .plot .band path").count() == 2
    page.select_option("#curve", "1")
    page.click("#language-en")
    assert page.locator("#forecast-title").inner_text().startswith("{day}")
    assert page.locator("main .notice").inner_text().startswith("Caution")
    assert page.locator("img, main b, h1 i").count() == 0
    assert problems == []


def test_every_text_is_translated_with_its_figures():
    methods = [("**.py", "python"), ("**.js", "javascript")]
    found = extract_from_dir(FOLDER.parent, methods, keywords={"t": None, "note": None})
    texts, german = {text for _, _, text, *_ in found}, all_catalogues()["de"]
    assert len(texts) > 70
    for text in texts:
        assert set(re.findall(r"\{\w+\}", german[text])) == set(re.findall(r"\{\w+\}", text))


@pytest.mark.slow
def test_it_needs_neither_dagster_nor_a_data_folder(tmp_path):
    program = "import sys; sys.modules['dagster'] = None; import rki_assets.cli.main as m; m.main()"
    arguments = ["forecast", saved(tmp_path, WARD.head(20)), "--out", "out.html"]
    variables = {name: value for name, value in os.environ.items() if not name.startswith("RKI_")}
    subprocess.run(
        [sys.executable, "-c", program, *arguments], cwd=tmp_path, env=variables, check=True
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.html", "ward.csv"]


@pytest.mark.slow
def test_with_a_loaded_series(tmp_path, demo_folder, monkeypatch):
    monkeypatch.setenv("RKI_DATA_DIR", str(demo_folder.root))
    germany = rki_assets.open(demo_folder.root).indicator("influenza_cases").tail(30)
    path = save(tmp_path, [("date", "n"), *zip(germany.date, germany.value // 10, strict=True)])
    said = run(path, "--with", "influenza_cases", "--in", "Deutschland")
    assert "influenza_cases (Deutschland) helps" in said
    assert "That series is simulated" in said
    assert "no region Atlantis" in run(path, "--with", "rsv_cases", "--in", "Atlantis", fails=True)


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "curves", "curve", "newest", "value"),
    [
        ("one-hospital/admissions.csv", 1, None, date(2026, 1, 25), 34),
        ("survstat-download/survstat.zip", 2, "Grippe", date(2026, 12, 20), 390),
        ("survstat-download/essen.zip", 95, "Norovirus-Gastroenteritis", date(2019, 11, 17), 5),
    ],
)
def test_the_shared_files(tmp_path, name, curves, curve, newest, value):
    run(CASES / name, "--out", tmp_path / "out.csv")
    rows = written(tmp_path / "out.csv")
    assert rows.q50.count() == 4 * curves
    own = rows[rows.region_id == curve] if curve else rows
    assert own.date.dt.date.tolist() == [newest + timedelta(weeks=ahead) for ahead in (1, 2, 3, 4)]
    assert set(own.reported) == {value}
