"""A bad file changes no figure, and says why. An odd one loads with a warning."""

import gzip
import lzma
import shutil
import zipfile
from datetime import timedelta
from io import BytesIO

import pytest

from rki_assets_tests.support import DAYS, Project, cleaned, files_of, total, write_rows

BEFORE, DAY, AFTER = DAYS[:3]
COUNTS = ("AnzahlFall", "AnzahlTodesfall", "AnzahlGenesen")


@pytest.fixture(scope="module")
def first_day(built_once, simulated_source):
    return built_once("first_day", lambda root: Project(root, simulated_source).cli("run", BEFORE))


@pytest.fixture
def project(project, first_day):
    shutil.copytree(first_day, project.folder.root)
    return project


def zipped(content):
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("day.csv", content)
    return buffer.getvalue()


def damaged(content):
    middle = len(content) // 2
    return content[:middle] + bytes(40) + content[middle + 40 :]


def doubled(rows):
    return [row | {name: 2 * int(row[name]) for name in COUNTS} for row in rows]


def changed(rows, count=1, **values):
    """Changes the first plain rows: one case, known since before yesterday."""
    plain = [
        at for at, row in enumerate(rows) if (row["NeuerFall"], row["AnzahlFall"]) == ("0", "1")
    ]
    return [row | values if at in plain[:count] else row for at, row in enumerate(rows)]


def set_official(project, **totals_by_day):
    rows = [
        {"Berichtsdatum": day, "Faelle_gesamt": cases, "Todesfaelle_gesamt": deaths}
        for day, (cases, deaths) in totals_by_day.items()
    ]
    project.environment["RKI_TOTALS"] = str(write_rows(project.source.parent / "totals.csv", rows))


def totals(rows):
    return total(rows), total(rows, "NeuerTodesfall", "AnzahlTodesfall")


def outcome(project, columns, day=DAY):
    return project.sql(f"SELECT {columns} FROM gold.publications WHERE publication_date = '{day}'")[
        0
    ]


def assert_refused(project, cause):
    def state():
        figures = project.tables()
        del figures["gold.publications"]
        return figures, files_of(project.folder.published), files_of(project.folder.bronze)

    before = state()
    message = project.error("run", DAY)
    assert cause in message
    assert len(message.strip().splitlines()) == 1
    assert state() == before
    status, reason = outcome(project, "status, reason")
    assert status == "refused"
    assert cause in reason
    [kept] = project.folder.raw_day(DAY).glob("*.csv")
    assert kept.read_bytes() == project.file(DAY).read_bytes()


NOT_PUBLICATIONS = {
    "empty": (lambda good: b"", "is empty"),
    "header only": (lambda good: good.splitlines(True)[0], "header but no rows"),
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
    "2020-03-26 and 2024-03-03, the day before again": (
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
        "1 of 411 counties are missing (16077)",
    ),
    "another Datenstand": (
        lambda project: [
            row | {"Datenstand": "01.06.2020, 00:00 Uhr"} for row in project.rows(DAY)
        ],
        f"Datenstand is {BEFORE}",
    ),
    "the next day's file": (lambda project: project.rows(AFTER), f"reported on or after {DAY}"),
}


@pytest.mark.parametrize(("rows", "cause"), IMPLAUSIBLE.values(), ids=IMPLAUSIBLE)
def test_an_implausible_file_is_refused_unless_accepted(project, rows, cause):
    project.publish(DAY, rows(project))
    assert_refused(project, cause)

    project.cli("run", DAY, "--accept-implausible")
    status, accepted, reason = outcome(project, "status, accepted_implausible, reason")
    assert (status, accepted) == ("loaded", True)
    assert cause in reason
    assert project.silver(DAY) == cleaned(project.rows(DAY))


def test_a_value_outside_the_schema_is_named_and_cannot_be_accepted(project):
    rows = project.rows(DAY)
    rows[40]["NeuerFall"] = "2"
    project.publish(DAY, rows)
    assert_refused(project, "line 42, column NeuerFall: '2'")
    assert "line 42" in project.error("run", DAY, "--accept-implausible")


def test_dagster_fails_the_run_with_the_reason(project):
    project.publish(DAY, doubled(project.rows(DAY)))
    code, output = project.materialize(DAY)
    assert code != 0
    assert f"Refused {DAY}" in output
    assert "Traceback" not in output
    assert outcome(project, "status") == ("refused",)


def test_2026_07_28_a_wrong_reference_refuses_a_good_file_until_it_is_accepted(project):
    cases, deaths = totals(project.rows(DAY))
    set_official(project, **{str(DAY): (cases * 2 // 3, deaths)})
    assert_refused(project, f"RKI's official total is {cases * 2 // 3:,}")
    project.cli("run", DAY, "--accept-implausible")
    assert outcome(project, "cases_total, agrees_with_rki") == (cases, False)


def test_official_totals_that_are_close_lag_or_are_absent_fail_nothing(project):
    cases, deaths = totals(project.rows(DAY))
    set_official(project, **{str(DAY): (cases + 1, deaths)})
    assert "DIFFER" in project.cli("run", DAY)
    assert "not compared" in project.cli("run", AFTER)
    assert outcome(project, "agrees_with_rki", AFTER) == (None,)

    set_official(project, **{str(AFTER): totals(project.rows(AFTER))})
    project.cli("run", DAYS[3])
    assert outcome(project, "agrees_with_rki", AFTER) == (True,)
    project.environment["RKI_TOTALS"] += ".gone"
    assert "not compared" in project.cli("run", DAYS[4])


def test_exact_agreement_overrides_the_day_before(project):
    rows = doubled(project.rows(DAY))
    project.publish(DAY, rows)
    set_official(project, **{str(DAY): totals(rows)})
    project.cli("run", DAY)
    assert outcome(project, "agrees_with_rki, accepted_implausible") == (True, False)


@pytest.mark.parametrize("options", [(), ("--accept-implausible",)], ids=["refused", "accepted"])
def test_a_bad_day_does_not_cost_its_good_neighbour(project, options):
    project.publish(DAY, doubled(project.rows(DAY)))
    project.attempt("run", DAY, *options)
    project.cli("run", AFTER)
    assert outcome(project, "status, warnings", AFTER) == ("loaded", None)


def test_a_refused_replacement_leaves_the_good_version_loaded(project):
    good = project.rows(DAY)
    project.cli("run", DAY)
    project.publish(DAY, doubled(good))
    project.error("run", DAY, "--force")
    status, cases, reason = outcome(project, "status, cases_total, reason")
    assert (status, cases) == ("loaded", total(good))
    assert reason.startswith("A replacement was refused.")
    assert project.silver(DAY) == cleaned(good)
    project.cli("run", AFTER)

    project.publish(DAY, good)
    project.cli("run", DAY, "--force")
    assert outcome(project, "reason") == (None,)


def test_oddities_load_with_warnings_and_still_count(project):
    rows = project.rows(DAY)
    one = rows[0] | dict.fromkeys(COUNTS, "0") | {"AnzahlFall": "1", "NeuerFall": "0"}
    one |= {"NeuerTodesfall": "-9", "NeuGenesen": "-9"}
    odd = [
        one | {"IdLandkreis": "0-1"},
        one | {"IdLandkreis": "9999"},
        one | {"IdLandkreis": "16056"},
        one | {"Refdatum": "1956-03-01", "IstErkrankungsbeginn": "1"},
        one | {"Meldedatum": str(DAY + timedelta(3))},
        one | {"Altersgruppe": "", "Geschlecht": ""},
    ]
    project.publish(DAY, rows + odd)
    output = project.cli("run", DAY)
    for warning in (
        "Unknown county ids (0-1, 09999)",
        "onset date",
        "on or after",
        "the flags say",
    ):
        assert warning in output

    def cases_in(region):
        return project.sql(
            f"""SELECT cases_total FROM gold.incidence_as_published
            WHERE publication_date = '{DAY}' AND region_id = '{region}'"""
        )[0][0]

    assert cases_in("00") == total(rows) + 6
    assert cases_in("09") == total(row for row in rows if int(row["IdLandkreis"]) // 1000 == 9) + 1
    assert cases_in("16063") == total(row for row in rows if row["IdLandkreis"] == "16063") + 1
    unknown = one | {"Altersgruppe": "unbekannt", "Geschlecht": "unbekannt"}
    assert project.silver(DAY).keys() >= cleaned([unknown]).keys()


def test_a_quiet_sunday_is_normal_and_a_falling_total_only_warns(project):
    settled = [
        row
        | {flag: "0" for flag in ("NeuerFall", "NeuerTodesfall", "NeuGenesen") if row[flag] == "1"}
        for row in project.rows(BEFORE)
        if row["NeuerFall"] != "-1"
    ]
    project.publish(DAY, settled)
    project.publish(AFTER, settled)
    project.publish(DAYS[3], changed(settled, 3, NeuerFall=-1, AnzahlFall=-1))
    project.cli("run", DAY, DAYS[3])
    assert outcome(project, "new_cases, rows_added, warnings", AFTER) == (0, 0, None)
    assert outcome(project, "new_cases, warnings", DAYS[3]) == (-3, "The total of cases fell by 3.")
