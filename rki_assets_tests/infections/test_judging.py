"""A bad file changes no figure, and says why. An odd one loads with a warning."""

import gzip
import lzma
import random
import shutil
import tempfile
import zipfile
from datetime import date, timedelta
from io import BytesIO
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from rki_assets import limits
from rki_assets.infections.bronze import judging
from rki_assets_tests.support import (
    DAYS,
    GERMAN,
    SHARED,
    Project,
    cleaned,
    doubled,
    files_of,
    needs_shared,
    read_rows,
    total,
    totals,
    write_rows,
)

BEFORE, DAY, AFTER = DAYS[:3]


@pytest.fixture(scope="module")
def first_day(built_once, simulated_source):
    def load(root):
        source = shutil.copytree(simulated_source, root / "source")
        Project(root / "data", source).posing_as_real().load(BEFORE)

    return built_once("first_day", load)


@pytest.fixture
def project(tmp_path, first_day):
    """The first day is loaded."""
    shutil.copytree(first_day, tmp_path, dirs_exist_ok=True)
    return Project(tmp_path / "data", tmp_path / "source")


def zipped(content):
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("day.csv", content)
    return buffer.getvalue()


def damaged(content):
    middle = len(content) // 2
    return content[:middle] + bytes(40) + content[middle + 40 :]


def changed(rows, count=1, **values):
    """Changes the first plain rows: one case, known since before yesterday."""
    plain = [
        at for at, row in enumerate(rows) if (row["NeuerFall"], row["AnzahlFall"]) == ("0", "1")
    ]
    return [row | values if at in plain[:count] else row for at, row in enumerate(rows)]


def aged(rows, by):
    def earlier(text):
        return date.fromisoformat(text) - timedelta(by)

    return [row | {name: earlier(row[name]) for name in GERMAN[3:5]} for row in rows]


def retracted(rows):
    return [row | {"NeuerFall": -1, "AnzahlFall": -abs(int(row["AnzahlFall"]))} for row in rows]


def of_state(rows, state):
    return [row for row in rows if int(row["IdLandkreis"]) // 1000 == state]


def one_row_left(rows, state):
    kept = {row["IdLandkreis"]: row for row in of_state(rows, state)}
    return [row for row in rows if kept.get(row["IdLandkreis"], row) is row]


def assert_refused(project, cause, day=DAY):
    before = project.tables(), files_of(project.folder.bronze)
    assert project.load(day)[day].status == "refused"
    assert (project.tables(), files_of(project.folder.bronze)) == before
    row = project.publications()[day]
    assert row["status"] == "refused"
    assert cause in row["reason"]
    [kept] = project.folder.raw_day(day).glob("*.csv")
    assert kept.read_bytes() == project.file(day).read_bytes()


def statuses(project):
    return {day: row["status"] for day, row in project.publications().items()}


NOT_PUBLICATIONS = {
    "empty": (lambda good: b"", "is empty"),
    "header only": (lambda good: good.splitlines(True)[0], "header and no rows"),
    "error page": (lambda good: b"<!DOCTYPE html>\n<h1>Unicorn!</h1>", "HTML page"),
    "LFS pointer": (
        lambda good: b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 4\n",
        "Git LFS pointer",
    ),
    "2024-10-22, corrupt": (lambda good: damaged(lzma.compress(good)), "corrupt or cut"),
    "cut xz": (lambda good: lzma.compress(good)[:-30], "corrupt or cut"),
    "cut gzip": (lambda good: gzip.compress(good)[:-4], "corrupt or cut"),
    "cut zip": (lambda good: zipped(good)[:-40], "corrupt or cut"),
    "corrupt zip": (lambda good: damaged(zipped(good)), "corrupt or cut"),
    "missing column": (lambda good: good.replace(b"Refdatum", b"Datum"), "column Refdatum"),
    "cut line": (lambda good: good[:-12], "of 12 columns"),
    "2020-04-05, stopped on a line end": (
        lambda good: b"".join(good.splitlines(True)[:900]),
        "counties are missing",
    ),
}


@pytest.mark.parametrize(("spoil", "cause"), NOT_PUBLICATIONS.values(), ids=NOT_PUBLICATIONS)
def test_a_broken_file_is_refused(project, spoil, cause):
    project.file(DAY).write_bytes(spoil(project.file(DAY).read_bytes()))
    assert_refused(project, cause)


IMPLAUSIBLE = {
    "2020-03-26, the day before again": (
        lambda project: project.rows(BEFORE)[::-1],
        f"repeats the rows of {BEFORE}",
    ),
    "2021-02-26, doubled": (lambda project: doubled(project.rows(DAY)), "but the flags say"),
    "2021-10-26, every flag -1": (
        lambda project: [row | {"NeuerFall": -1} for row in project.rows(DAY)],
        "NeuerFall contradicts the sign of AnzahlFall",
    ),
    "one negative death": (
        lambda project: changed(project.rows(DAY), NeuerTodesfall=0, AnzahlTodesfall=-1),
        "NeuerTodesfall contradicts",
    ),
    "the last county missing": (
        lambda project: [row for row in project.rows(DAY) if row["IdLandkreis"] != "16077"],
        "1 of 411 counties is missing (16077)",
    ),
    "another Datenstand": (
        lambda project: [
            row | {"Datenstand": "01.06.2020, 00:00 Uhr"} for row in project.rows(DAY)
        ],
        f"Datenstand is {BEFORE}",
    ),
    "the next day's file": (lambda project: project.rows(AFTER), f"reported on or after {DAY}"),
    "months old": (lambda project: aged(project.rows(BEFORE), 90), "an earlier day's file"),
    "everything retracted": (lambda project: retracted(project.rows(BEFORE)), "It retracts"),
    "a state lost": (lambda project: one_row_left(project.rows(DAY), 9), "but the flags say"),
    "a state doubled": (
        lambda project: project.rows(DAY) + of_state(project.rows(DAY), 2),
        "but the flags say",
    ),
}


@pytest.mark.parametrize(("rows", "cause"), IMPLAUSIBLE.values(), ids=IMPLAUSIBLE)
@pytest.mark.slow
def test_an_implausible_file_is_refused_unless_accepted(project, rows, cause):
    project.publish(DAY, rows(project))
    assert_refused(project, cause)

    project.load(DAY, accept_implausible=True)
    row = project.publications()[DAY]
    assert (row["status"], row["accepted_implausible"]) == ("loaded", True)
    assert cause in row["reason"]
    assert project.silver(DAY) == cleaned(project.rows(DAY))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda rows: one_row_left(rows, 9), "Region 09 holds"),
        (lambda rows: rows + of_state(rows, 9), "Region 09 holds"),
        (doubled, "from before that day"),
    ],
    ids=["lost", "doubled", "all doubled"],
)
def test_across_a_gap_each_county_is_compared(project, spoil, cause):
    project.publish(DAYS[4], spoil(project.rows(DAYS[4])))
    assert_refused(project, cause, DAYS[4])


def test_a_file_past_the_size_limit_is_on_record_and_stops_no_other(project, monkeypatch):
    project.file(DAY).write_bytes(bytes(3 << 20))
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 2 << 20)
    assert "larger than the limit" in project.load(DAY, AFTER)[DAY].reason
    assert statuses(project) == {BEFORE: "loaded", DAY: "failed", AFTER: "loaded"}


def test_a_value_outside_the_schema_is_named_and_cannot_be_accepted(project):
    rows = project.rows(DAY)
    rows[40]["NeuerFall"] = "2"
    project.publish(DAY, rows)
    assert_refused(project, "line 42, column NeuerFall: '2'")
    assert project.load(DAY, accept_implausible=True)[DAY].status == "refused"


def test_2026_07_28_a_wrong_reference_refuses_a_good_file_until_it_is_put_right(project):
    cases, deaths = totals(project.rows(DAY))
    project.set_totals({DAY: (cases * 2 // 3, deaths)})
    assert_refused(project, f"RKI's official total is {cases * 2 // 3:,}")
    project.set_totals({DAY: (cases, deaths)})
    assert project.load()[DAY].status == "loaded"
    project.set_totals({DAY: (0, 0)})
    assert project.load() == {}
    assert project.publications()[DAY]["agrees_with_rki"]


def test_totals_that_contradict_very_many_days_withdraw_none(project, monkeypatch, caplog):
    monkeypatch.setattr(judging, "_MOST_WITHDRAWN_BY_TOTALS", 1)
    project.load(DAY)
    project.set_totals({BEFORE: (5, 5), DAY: (5, 5)})
    assert project.load() == {}
    assert "The totals are not used" in caplog.text


def test_official_totals_that_are_close_lag_or_are_absent_fail_nothing(project):
    cases, deaths = totals(project.rows(DAY))
    project.set_totals({DAY: (cases + 1, deaths)})
    project.load(DAY, AFTER)
    assert [row["agrees_with_rki"] for row in project.publications().values()] == [
        None,
        False,
        None,
    ]
    project.set_totals({AFTER: totals(project.rows(AFTER))})
    project.load()
    project.environment["RKI_TOTALS"] += ".gone"
    project.load(DAYS[3])
    agreements = [row["agrees_with_rki"] for row in project.publications().values()]
    assert agreements == [None, False, True, None]


def test_simulated_files_are_not_compared_with_rkis_totals(tmp_path, simulated_source):
    project = Project(tmp_path / "data", shutil.copytree(simulated_source, tmp_path / "source"))
    project.set_totals({DAY: (5, 5)})
    project.load(DAY)
    row = project.publications()[DAY]
    assert (row["status"], row["agrees_with_rki"], row["warnings"]) == ("loaded", None, None)


def test_a_real_correction_that_the_totals_vouch_for_loads(project):
    rows = one_row_left(project.rows(DAY), 9)
    project.publish(DAY, rows)
    project.set_totals({BEFORE: totals(project.rows(BEFORE)), DAY: totals(rows)})
    project.load(DAY)
    assert statuses(project) == {BEFORE: "loaded", DAY: "loaded"}


@pytest.mark.parametrize("accept", [False, True], ids=["refused", "accepted"])
def test_a_bad_day_does_not_cost_its_good_neighbour(project, accept):
    project.publish(DAY, doubled(project.rows(DAY)))
    project.load(DAY, accept_implausible=accept)
    project.load(AFTER)
    row = project.publications()[AFTER]
    assert (row["status"], row["warnings"]) == ("loaded", None)


@pytest.mark.parametrize("evidence", ["totals", "neighbours"])
@pytest.mark.slow
def test_a_bad_day_that_came_first_is_withdrawn_and_its_victim_let_in(project, evidence):
    shutil.rmtree(project.folder.root)
    good = project.rows(DAY)
    project.publish(DAY, doubled(good))
    project.load(DAY, AFTER, prune_keep=0)
    assert statuses(project) == {DAY: "loaded", AFTER: "refused"}
    if evidence == "totals":
        project.set_totals({DAY: totals(good)})
    outcomes = project.load(*[BEFORE] * (evidence == "neighbours"))
    assert (outcomes[DAY].status, outcomes[AFTER].status) == ("withdrawn", "loaded")
    assert project.silver(AFTER) == cleaned(project.rows(AFTER))

    # It was pruned, and still none of its rows is lost.
    project.file(DAY).unlink()
    project.set_totals({BEFORE: totals(project.rows(BEFORE)), DAY: totals(doubled(good))})
    assert project.load()[DAY].status == "loaded"
    assert project.silver(DAY) == cleaned(doubled(good))


SPOILERS = [
    doubled,
    retracted,
    lambda rows: one_row_left(rows, 9),
    lambda rows: aged([row for row in rows if row["NeuerFall"] == "0"], 60),
]


@pytest.mark.slow
@settings(
    max_examples=3,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(seed=st.integers(0, 10_000))
def test_good_and_bad_days_in_any_order_with_late_totals_end_the_same(project, seed):
    rng = random.Random(seed)
    bad = rng.sample(DAYS, 2)
    official = {day: totals(project.rows(day)) for day in rng.sample(DAYS, rng.randrange(1, 7))}
    with tempfile.TemporaryDirectory() as name:
        source = shutil.copytree(project.source, Path(name, "source"))
        in_order, shuffled = (Project(Path(name, part), source) for part in ("a", "b"))
        for day in bad:
            in_order.publish(day, rng.choice(SPOILERS)(project.rows(day)))
        in_order.set_totals(official)
        in_order.load(*DAYS)
        order, late = rng.sample(DAYS, len(DAYS)), rng.randrange(7)
        shuffled.load(*order[:late])
        shuffled.set_totals(official)
        shuffled.load(*order[late:])

        assert shuffled.publications() == in_order.publications()
        assert shuffled.tables() == in_order.tables()
        assert statuses(shuffled) == {day: "refused" if day in bad else "loaded" for day in DAYS}


def test_a_refused_replacement_leaves_the_good_version_loaded(project):
    good = project.rows(DAY)
    project.load(DAY)
    project.publish(DAY, doubled(good))
    project.load(DAY, AFTER)
    row = project.publications()[DAY]
    assert (row["status"], row["cases_total"]) == ("loaded", total(good))
    assert row["reason"].startswith("A replacement was refused.")
    assert project.silver(DAY) == cleaned(good)

    project.publish(DAY, good)
    project.load(DAY)
    assert project.publications()[DAY]["reason"] is None


@pytest.mark.parametrize("with_totals", [False, True])
def test_2024_03_03_a_new_file_with_yesterdays_flags_has_no_news(project, with_totals):
    rows = project.rows(BEFORE)
    project.publish(DAY, changed(rows, NeuGenesen=1, AnzahlGenesen=1, Geschlecht="unbekannt"))
    if with_totals:
        shutil.rmtree(project.folder.root)
        project.set_totals({BEFORE: totals(rows), DAY: totals(rows)})
    project.load(DAY)
    row = project.publications()[DAY]
    assert (row["status"], row["new_cases"], row["new_deaths"]) == ("loaded", 0, 0)
    assert "but the flags say" in row["warnings"]


def test_a_quiet_sunday_is_normal_and_a_falling_total_only_warns(project):
    settled = [
        row | {flag: "0" for flag in GERMAN[6:9] if row[flag] == "1"}
        for row in project.rows(BEFORE)
        if row["NeuerFall"] != "-1"
    ]
    project.publish(DAY, settled)
    project.publish(AFTER, settled)
    project.publish(DAYS[3], changed(settled, 3, NeuerFall=-1, AnzahlFall=-1))
    project.load(*DAYS[1:4])
    quiet, falling = (project.publications()[day] for day in DAYS[2:4])
    assert (quiet["new_cases"], quiet["rows_added"], quiet["warnings"]) == (0, 0, None)
    assert (falling["new_cases"], falling["warnings"]) == (-3, "The total of cases fell by 3.")


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize("evidence", ["totals", "2020-11-01", "2020-10-24"])
def test_the_real_file_cut_after_the_first_row_of_its_last_county(tmp_path, evidence):
    project, day = Project(tmp_path / "data", tmp_path / "source"), date(2020, 11, 2)
    project.source.mkdir()
    rows = read_rows(next((SHARED / "publications").glob(f"{day}*")))
    cut = [row["IdLandkreis"] for row in rows].index("16077") + 1
    write_rows(project.source / f"{day}.csv", rows[:cut])
    if evidence == "totals":
        project.environment["RKI_TOTALS"] = str(next((SHARED / "official").glob("COVID-19-Tod*")))
    else:
        shutil.copy(next((SHARED / "publications").glob(f"{evidence}*")), project.source)
        project.load(date.fromisoformat(evidence))
    assert project.load(day)[day].status == "refused"
